//! What Seatbelt does with a profile, read from its text. Only the forms that can be emitted are
//! known, and any other is an error.

mod filters;
mod reader;
mod regex;
mod renames;
mod statements;

use self::renames::Renames;
use self::statements::{Sorted, Surroundings};
use super::parameters;
use crate::backend::{Model, Options};
use crate::bind::{Bound, Rules};
use crate::host::Machine;
use crate::pattern::{Case, Pattern};
use crate::policy::{Origin, Role, Rule, Verdict};

/// The profile by itself.
pub fn alone(text: &str, machine: &dyn Machine) -> Result<Model, String> {
    let (bound, _) = read(text, &Surroundings::default(), machine)?;
    Ok(bound.into())
}

/// The profile, with the parts of `policy` that a launcher or a proxy enforces.
pub fn with_launcher(
    text: &str,
    policy: &Bound,
    options: Options,
    machine: &dyn Machine,
) -> Result<Model, String> {
    let surroundings = Surroundings {
        client_folder: options
            .has_launcher
            .then(|| parameters::client_folders(machine.layout())),
        proxy_port: options.proxy_port,
    };
    let (mut bound, reaches_proxy) = read(text, &surroundings, machine)?;
    if reaches_proxy {
        // What the profile opens directly does not pass the proxy.
        let list = [bound.hosts.list(), policy.hosts.list()].concat();
        bound.hosts = in_place_of(&policy.hosts, list);
    }
    if options.has_launcher {
        bound.env = policy.env.clone();
        bound.sets.clone_from(&policy.sets);
        if reaches_proxy {
            bound.masks.clone_from(&policy.masks);
        }
    }
    Ok(bound.into())
}

/// Also whether a command can reach the proxy.
fn read(
    text: &str,
    surroundings: &Surroundings,
    machine: &dyn Machine,
) -> Result<(Bound, bool), String> {
    let case = machine.layout().case();
    let statements = reader::statements(text)?;
    if let [only] = statements.as_slice()
        && only.spelling() == "(allow default)"
    {
        return Ok((Bound::uniform(Verdict::Allow, &only.origin, case), false));
    }
    let sorted = statements::sort(&statements, surroundings, case)?;
    let reaches_proxy = sorted.reaches_proxy;
    Ok((enforced(sorted, case, machine)?, reaches_proxy))
}

fn enforced(mut sorted: Sorted, case: Case, machine: &dyn Machine) -> Result<Bound, String> {
    let uniform =
        |verdict, text| Bound::uniform(verdict, &Origin::built_in(Role::Default, text), case);
    let closed = uniform(Verdict::Deny, "(deny default)");
    // In a list of rules the first match wins.
    sorted.reads.reverse();
    sorted.writes.reverse();
    sorted.sockets.reverse();
    sorted.services.reverse();

    let services = in_place_of(&closed.services, sorted.services);
    for service in sorted.served_by_operations {
        if services.decide(service).denies() {
            return Err(format!("it denies {service}, yet allows its operation"));
        }
    }

    let by_name = in_place_of(&closed.writes, sorted.writes);
    let renames = Renames::new(&sorted.pins, &by_name);
    renames.check_named_folders(&sorted.reads)?;
    renames.check_named_folders(by_name.list())?;
    let mut writes = sorted.pins.missing_folders(machine);
    writes.extend(renames.of_writes(by_name.list()));

    Ok(Bound {
        reads: in_place_of(&closed.reads, renames.of_reads(&sorted.reads)),
        writes: in_place_of(&closed.writes, writes),
        sockets: in_place_of(&closed.sockets, sorted.sockets),
        hosts: in_place_of(&closed.hosts, sorted.hosts),
        services,
        listens: sorted.listens,
        env: uniform(Verdict::Allow, "a profile does not govern variables").env,
        ..closed
    })
}

/// `list`, with the fallback of `rules`.
fn in_place_of<P: Pattern>(rules: &Rules<P>, list: Vec<Rule<P>>) -> Rules<P> {
    Rules::new(list, rules.fallback().clone(), rules.case())
}
