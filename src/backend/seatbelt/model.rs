//! What Seatbelt does with a profile, read back as rules: on each operation the last match wins.

use std::sync::Arc;

use super::sbpl::{Filter, Profile, Reason, Statement};
use crate::bind::{Bound, Rules};
use crate::host::Layout;
use crate::pattern::{AbsPath, Case, HostPattern, Pattern, Wildcard};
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
    let devices = layout.plain(AbsPath::new("/dev"));
    let tree = |filter: &Filter| match filter {
        Filter::Tree(glob) => Some(glob.clone()),
        // The fixed rules on devices, taken together.
        Filter::Raw(text) if text.contains("^/dev/.") => Some(devices.clone()),
        _ => None,
    };
    let service = |filter: &Filter| {
        if let Filter::Service(name) = filter {
            Some(name.clone())
        } else {
            None
        }
    };
    let is_raw = |filter: &Filter, wanted: &str| matches!(filter, Filter::Raw(text) if text.starts_with(wanted));
    let every_host = |filter: &Filter| is_raw(filter, "(remote ip)").then_some(HostPattern::ANY);
    let passes = Origin::built_in(Role::Default, "a profile does not govern variables");
    Bound {
        reads: rules(profile, "file-read*", tree, &default.reads),
        writes: rules(profile, "file-write*", tree, &default.writes),
        sockets: rules(profile, "network-outbound", tree, &default.sockets),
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

fn rules<P: Pattern>(
    profile: &Profile,
    operation: &str,
    read: impl Fn(&Filter) -> Option<P>,
    default: &Rules<P>,
) -> Rules<P> {
    let mut list = Vec::new();
    for Statement {
        reason,
        verdict,
        operations,
        filters,
        ..
    } in profile.statements.iter().rev()
    {
        if !operations.split(' ').any(|own| own == operation) {
            continue;
        }
        let origin = match reason {
            Reason::Policy(origin) => Arc::clone(origin),
            Reason::Ours(text) => Origin::built_in(
                if operation == "network-outbound" {
                    Role::Statement
                } else {
                    Role::Baseline
                },
                text,
            ),
        };
        for filter in filters {
            let (first, others) = match filter {
                Filter::All(all) => all.split_first().unwrap_or((filter, &[])),
                _ => (filter, &[][..]),
            };
            let except = others.iter().filter_map(|other| {
                if let Filter::Not(inner) = other {
                    read(inner)
                } else {
                    None
                }
            });
            list.extend(read(first).map(|pattern| Rule {
                except: except.collect(),
                ..Rule::new(*verdict, pattern, &origin)
            }));
        }
    }
    Rules::new(list, default.fallback().clone(), default.case())
}
