//! What Seatbelt does with a profile, read from its text. Only the forms that can be emitted are
//! known, and any other is an error.

mod filters;
mod preparation;
mod reader;
mod regex;
mod renames;
mod script;
mod statements;

use self::renames::Renames;
use self::statements::{Sorted, Surroundings};
use super::parameters;
use super::preparation::Preparation;
use crate::backend::Model;
use crate::bind::{Bound, Rules};
use crate::host::Machine;
use crate::pattern::{AbsPath, Case, Glob, Pattern, RequestPattern};
use crate::policy::{Origin, Role, Rule, Verdict};
use crate::region::Region;

/// The user's own proxy, and the rules that it is taken to enforce.
#[derive(Clone, Copy)]
pub struct Proxy<'a> {
    pub port: u16,
    pub rules: &'a Bound,
}

/// A profile by itself, or a script that carries one.
pub fn of_text(text: &str, proxy: Option<Proxy>, machine: &dyn Machine) -> Result<Model, String> {
    let script = script::read(text)?;
    let (profile, preparation) = match &script {
        Some((profile, preparation)) => (profile.as_str(), Some(preparation)),
        None => (text, None),
    };
    let surroundings = Surroundings {
        proxy_port: proxy.map(|proxy| proxy.port),
        ..Surroundings::default()
    };
    let (mut bound, reaches_proxy) = read(profile, &surroundings, preparation, machine)?;
    if let Some(proxy) = proxy.filter(|_| reaches_proxy) {
        add_proxy(&mut bound, proxy.rules);
    }
    Ok(bound.into())
}

/// The profile, with all that the launcher does around it.
pub fn with_launcher(
    profile: &str,
    preparation: &Preparation,
    machine: &dyn Machine,
) -> Result<Model, String> {
    let surroundings = Surroundings {
        has_log_tag: true,
        client_folder: preparation
            .has_proxy
            .then(|| parameters::client_folders(machine.layout())),
        proxy_port: None,
    };
    let (mut bound, reaches_proxy) = read(profile, &surroundings, Some(preparation), machine)?;
    if reaches_proxy {
        add_proxy(&mut bound, &preparation.rules);
        bound.masks.clone_from(&preparation.rules.masks);
    }
    Ok(bound.into())
}

/// What the profile opens directly does not pass the proxy.
fn add_proxy(
    bound: &mut Bound,
    Bound {
        hosts, requests, ..
    }: &Bound,
) {
    let direct = bound.hosts.list().iter().chain([bound.hosts.fallback()]);
    let direct = direct.filter(|rule| rule.allows());
    let direct = Vec::from_iter(direct.map(|rule| RequestPattern::to(rule.pattern.clone())));
    let denies = requests.list().iter().map(|deny| deny.excepting(&direct));
    bound.requests = Rules::narrowed_by(denies.collect());
    bound.hosts = in_place_of(hosts, [bound.hosts.list(), hosts.list()].concat());
}

/// Also whether a command can reach the proxy.
fn read(
    profile: &str,
    surroundings: &Surroundings,
    preparation: Option<&Preparation>,
    machine: &dyn Machine,
) -> Result<(Bound, bool), String> {
    let case = machine.layout().case();
    let statements = reader::statements(profile)?;
    if let [only] = statements.as_slice()
        && only.spelling() == "(allow default)"
    {
        return Ok((Bound::uniform(Verdict::Allow, &only.origin, case), false));
    }
    let sorted = statements::sort(statements, surroundings, case)?;
    let reaches_proxy = sorted.reaches_proxy;
    let made = preparation.map_or(&[][..], |preparation| &preparation.folders);
    let mut bound = enforced(sorted, made, case, machine)?;
    if let Some(preparation) = preparation {
        preparation::apply(preparation, &mut bound, machine.layout())?;
    }
    Ok((bound, reaches_proxy))
}

fn enforced(
    mut sorted: Sorted,
    made: &[AbsPath],
    case: Case,
    machine: &dyn Machine,
) -> Result<Bound, String> {
    let uniform =
        |verdict, text| Bound::uniform(verdict, &Origin::built_in(Role::Default, text), case);
    let closed = uniform(Verdict::Deny, "(deny default)");
    // A rule on the narrower operation wins, wherever it stands.
    sorted.reads.append(&mut sorted.listings);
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
    let mut writes = sorted.pins.missing_folders(machine, made);
    writes.extend(renames.of_writes(by_name.list()));

    let reads = in_place_of(&closed.reads, renames.of_reads(&sorted.reads));
    sorted
        .clonable
        .iter()
        .try_for_each(|folder| check_clonable(folder, &reads))?;

    Ok(Bound {
        reads,
        shared_memory: sorted.shared_memory,
        writes: in_place_of(&closed.writes, writes),
        sockets: in_place_of(&closed.sockets, sorted.sockets),
        hosts: in_place_of(&closed.hosts, sorted.hosts),
        services,
        listens: sorted.listens,
        env: uniform(Verdict::Allow, "a profile does not govern variables").env,
        ..closed
    })
}

/// A clone of a folder has all that is in it, under names that no deny knows.
fn check_clonable(folder: &Glob, reads: &Rules<Glob>) -> Result<(), String> {
    match Region::of(folder).minus(reads.allowed()).example() {
        Ok(None) => Ok(()),
        _ => Err(format!(
            "a clone of {folder} could show what is hidden in it"
        )),
    }
}

/// `list`, with the fallback of `rules`.
fn in_place_of<P: Pattern>(rules: &Rules<P>, list: Vec<Rule<P>>) -> Rules<P> {
    Rules::new(list, rules.fallback().clone(), rules.case())
}
