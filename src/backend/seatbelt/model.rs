//! What Seatbelt does with a profile, read back as rules: on each operation the last match wins.

use std::sync::Arc;

use super::filter::Filter;
use super::profile::{Profile, Reason};
use crate::bind::{Bound, Rules};
use crate::host::Layout;
use crate::pattern::{AbsPath, Case, Glob, HostPattern, Pattern, Wildcard};
use crate::policy::{Origin, Role, Rule, Verdict};

pub fn model(profile: &Profile, layout: &Layout) -> Bound {
    let by_default = profile
        .statements
        .iter()
        .rfind(|statement| statement.operations == "default");
    let verdict = by_default.map_or(Verdict::Deny, |statement| statement.verdict);
    let default = Bound::uniform(
        verdict,
        &Origin::built_in(Role::Default, &format!("({verdict} default)")),
        Case::Ignored,
    );
    let passes = Origin::built_in(Role::Default, "a profile does not govern variables");
    Bound {
        reads: rules(
            profile,
            "file-read*",
            |filter| tree(filter, layout),
            &default.reads,
        ),
        writes: rules(
            profile,
            "file-write*",
            |filter| tree(filter, layout),
            &default.writes,
        ),
        sockets: rules(
            profile,
            "network-outbound",
            |filter| tree(filter, layout),
            &default.sockets,
        ),
        hosts: rules(profile, "network-outbound", every_host, &default.hosts),
        services: rules(profile, "mach-lookup", service, &default.services),
        env: Rules::new(
            Vec::new(),
            Rule::new(Verdict::Allow, Wildcard::any(), &passes),
            Case::Sensitive,
        ),
        ..default
    }
}

fn tree(filter: &Filter, layout: &Layout) -> Option<Glob> {
    match filter {
        Filter::Tree(glob) => Some(glob.clone()),
        // The fixed rules on devices, taken together.
        Filter::Raw(text) if text.contains("^/dev/.") => Some(layout.plain(AbsPath::new("/dev"))),
        _ => None,
    }
}

fn service(filter: &Filter) -> Option<Wildcard> {
    match filter {
        Filter::Service(name) => Some(name.clone()),
        _ => None,
    }
}

fn every_host(filter: &Filter) -> Option<HostPattern> {
    match filter {
        Filter::Raw(text) if text.starts_with("(remote ip)") => Some(HostPattern::ANY),
        _ => None,
    }
}

/// The rules on `operation`, from the filters for which `pattern_of` has an answer.
fn rules<P: Pattern>(
    profile: &Profile,
    operation: &str,
    pattern_of: impl Fn(&Filter) -> Option<P>,
    default: &Rules<P>,
) -> Rules<P> {
    let mut list = Vec::new();
    for statement in profile.statements.iter().rev() {
        if !statement.operations.split(' ').any(|own| own == operation) {
            continue;
        }
        let origin = origin(&statement.reason, operation);
        for filter in &statement.filters {
            let (first, conditions) = match filter {
                Filter::All(all) => all.split_first().unwrap_or((filter, &[])),
                _ => (filter, &[][..]),
            };
            let Some(pattern) = pattern_of(first) else {
                continue;
            };
            let except = conditions
                .iter()
                .filter_map(negated)
                .filter_map(&pattern_of);
            list.push(Rule {
                except: except.collect(),
                ..Rule::new(statement.verdict, pattern, &origin)
            });
        }
    }
    Rules::new(list, default.fallback().clone(), default.case())
}

fn negated(filter: &Filter) -> Option<&Filter> {
    match filter {
        Filter::Not(inner) => Some(inner),
        _ => None,
    }
}

fn origin(reason: &Reason, operation: &str) -> Arc<Origin> {
    match reason {
        Reason::Policy(origin) => Arc::clone(origin),
        // The network is opened for the policy's sake, so that is no part of the baseline.
        Reason::Ours(text) if operation == "network-outbound" => {
            Origin::built_in(Role::Statement, text)
        }
        Reason::Ours(text) => Origin::built_in(Role::Baseline, text),
    }
}
