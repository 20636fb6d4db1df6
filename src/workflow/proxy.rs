//! Serves a policy's rules on hosts and requests by themselves, for a sandbox that `run` did not start.

use std::path::Path;
use std::sync::Arc;

use super::User;
use super::run::open_log;
use crate::bind::Bound;
use crate::diagnostic::{Failure, Result};
use crate::host::{ORDINARY_FILE, write_file};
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
    certificates: Option<&Path>,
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
    let proxy = Proxy::new(&rules, journal)
        .map_err(|error| Failure::cannot("make the proxy's certificate", &error))?;
    let bundle = proxy.certificates();
    let listening = proxy
        .listen_on_loopback(port, None)
        .map_err(|error| Failure::cannot(format_args!("listen on 127.0.0.1:{port}"), &error))?;
    if listening.is_its_own_outer_proxy() {
        return Err(Failure::new(
            "a variable such as HTTPS_PROXY names this very proxy, which would then call itself; unset it here",
        ));
    }
    match (bundle, certificates) {
        (Some(text), Some(file)) => write_file(file, &text, ORDINARY_FILE)?,
        (Some(_), None) => user.warn(
            "HTTPS to a host with a rule on requests fails until the client trusts this proxy; \
             pass --certificates FILE, and name that file in SSL_CERT_FILE and GIT_SSL_CAINFO",
        ),
        (None, _) => {}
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
