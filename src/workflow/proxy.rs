//! Serves a policy's host rules by themselves, for a sandbox that `run` did not start.

use std::path::Path;
use std::sync::Arc;

use super::User;
use super::run::open_log;
use crate::bind::Bound;
use crate::diagnostic::{Failure, Result};
use crate::journal::Journal;
use crate::proxy::Proxy;
use crate::sandbox::start_proxy;
use crate::session::{BoundAgent, Session, has_error};

/// Returns the port on which a thread now serves. None if the policy has errors.
pub fn start(
    session: &Session,
    user: &dyn User,
    port: u16,
    log: Option<&Path>,
) -> Result<Option<u16>> {
    let Some(mut rules) = valid_rules(session, user)? else {
        return Ok(None);
    };
    // The stand-ins would have to reach the command's environment.
    for mask in std::mem::take(&mut rules.masks) {
        user.warn(&format!(
            "`{}` has no effect here; only `fencec run` can mask",
            mask.origin.text
        ));
    }
    let journal = Arc::new(Journal::new(log.map(open_log).transpose()?));
    let listening = Proxy::new(&rules, journal)
        .and_then(|proxy| proxy.listen_on_loopback(port, None))
        .map_err(|error| Failure::cannot(format_args!("listen on 127.0.0.1:{port}"), &error))?;
    if listening.is_its_own_outer_proxy() {
        return Err(Failure::new(
            "a variable such as HTTPS_PROXY names this very proxy, which would then call itself; unset it here",
        ));
    }
    let port = listening.port;
    start_proxy(listening)?;
    Ok(Some(port))
}

fn valid_rules(session: &Session, user: &dyn User) -> Result<Option<Bound>> {
    let selected = session.selected()?;
    let machine = session.this_machine()?;
    let agent = BoundAgent::new(session.policy(), selected.profile, None, machine.as_ref());
    let mut reports = session.errors(machine.layout());
    if reports.is_empty() {
        reports = agent.examine();
    }
    reports.extend(selected.note);
    user.report(session, &reports);
    Ok((!has_error(&reports)).then(|| agent.into_bound()))
}
