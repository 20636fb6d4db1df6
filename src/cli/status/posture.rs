//! What one agent can do, as data.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::Subject;
use crate::backend::{Access, Lowered, tolerance};
use crate::bind::Rules;
use crate::pattern::{Glob, Pattern};
use crate::policy::{Mode, Origin, Role, Rule, Target, Word};

#[derive(Serialize)]
pub struct Posture {
    /// None for the top level.
    pub agent: Option<String>,
    pub modes: BTreeMap<&'static str, &'static str>,
    /// Each folder before what it holds.
    pub paths: Vec<Place>,
    pub hosts: Lists,
    pub env: Lists,
    pub sockets: Lists,
    pub services: Lists,
    pub listen: Vec<String>,
    pub grants: Vec<String>,
    /// The classes that are closed, wholly or in part.
    pub closed: Vec<String>,
    /// Names only: no value is ever shown.
    pub set: Vec<String>,
    pub masked: Vec<String>,
    pub target: Option<Losses>,
}

#[derive(Serialize)]
pub struct Place {
    pub path: String,
    pub access: &'static str,
    pub rule: String,
    pub except: Vec<String>,
    pub built_in: bool,
    /// How many of the listed places hold it.
    pub depth: usize,
}

#[derive(Serialize)]
pub struct Lists {
    pub allow: Vec<String>,
    /// Without the built-in classes' members.
    pub deny: Vec<String>,
}

#[derive(Serialize)]
pub struct Losses {
    pub name: &'static str,
    pub gaps: Vec<Loss>,
    pub baseline: Vec<String>,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loss {
    pub rule: String,
    pub direction: &'static str,
    pub kind: &'static str,
    pub detail: &'static str,
    pub tolerated: bool,
}

impl Posture {
    pub fn new(subject: Subject, lowered: Option<(Target, &Lowered)>) -> Self {
        let Subject { profile, bound, .. } = subject;
        let is_open = |allows: bool, open, closed| if allows { open } else { closed };
        let hosts = is_open(
            bound.hosts.fallback().allows(),
            "open",
            is_open(
                bound.hosts.list().iter().any(Rule::allows),
                "allowlist",
                "none",
            ),
        );
        let modes = [
            ("sandbox", is_open(bound.unconfined.is_some(), "none", "os")),
            (
                "mode",
                profile
                    .stated(|settings| &settings.mode)
                    .map_or(Mode::default(), |mode| mode.value)
                    .word(),
            ),
            ("hosts", hosts),
            (
                "env",
                is_open(bound.env.fallback().allows(), "blocklist", "allowlist"),
            ),
            ("prompts", bound.prompts.word()),
        ];
        let origins = origins(&bound.writes)
            .chain(origins(&bound.hosts))
            .chain(origins(&bound.env))
            .chain(origins(&bound.sockets))
            .chain(origins(&bound.services));
        let mut closed: Vec<String> = origins
            .filter_map(|origin| origin.class.as_deref().map(str::to_owned))
            .collect();
        closed.sort();
        closed.dedup();
        let grants = profile.all(|block| &block.grants).flat_map(|grant| {
            grant
                .only
                .iter()
                .map(|entry| &entry.origin)
                .chain(grant.only.is_empty().then_some(&grant.origin))
        });
        let (set, masked): (Vec<_>, Vec<_>) = (
            bound.sets.iter().map(|set| set.name.clone()).collect(),
            bound.masks.iter().map(|mask| mask.name.clone()).collect(),
        );
        let mut env = lists(&bound.env);
        env.deny
            .retain(|name| !set.contains(name) && !masked.contains(name));
        Self {
            agent: profile.name().map(str::to_owned),
            modes: modes.into(),
            paths: paths(subject),
            hosts: lists(&bound.hosts),
            env,
            sockets: lists(&bound.sockets),
            services: lists(&bound.services),
            listen: bound
                .listens
                .iter()
                .map(|listen| {
                    listen
                        .port
                        .map_or("any".to_owned(), |port| port.to_string())
                })
                .collect(),
            grants: grants
                .map(|origin| origin.text.replacen("grant ", "", 1))
                .collect(),
            closed,
            set,
            masked,
            target: lowered.map(|(target, lowered)| losses(subject, target, lowered)),
        }
    }
}

fn origins<P: Pattern>(rules: &Rules<P>) -> impl Iterator<Item = &Origin> {
    rules.list().iter().map(|rule| &*rule.origin)
}

fn lists<P: Pattern>(rules: &Rules<P>) -> Lists {
    let spell = |rule: &Rule<P>| {
        let except: Vec<String> = rule.except.iter().map(ToString::to_string).collect();
        if except.is_empty() {
            rule.pattern.to_string()
        } else {
            format!("{} (except {})", rule.pattern, except.join(", "))
        }
    };
    let (allows, denies): (Vec<_>, Vec<_>) = rules
        .list()
        .iter()
        .filter(|rule| !rules.is_beaten(rule))
        .partition(|rule| rule.allows());
    Lists {
        allow: allows.into_iter().map(spell).collect(),
        deny: denies
            .into_iter()
            .filter(|rule| rule.origin.is_written)
            .map(spell)
            .collect(),
    }
}

fn paths(Subject { bound, machine, .. }: Subject) -> Vec<Place> {
    let layout = machine.layout();
    let all = || {
        [&bound.reads, &bound.writes].into_iter().flat_map(|rules| {
            rules
                .list()
                .iter()
                .chain([rules.fallback()])
                .filter(|rule| !rules.is_beaten(rule))
        })
    };
    let mut found: Vec<(Glob, Access, &Rule<Glob>)> = Vec::new();
    for path in all()
        .flat_map(|rule| rule.except.iter().chain([&rule.pattern]))
        .filter_map(Glob::as_plain)
    {
        let access = Access::of(bound, path);
        let outer = path.parent().map(|parent| Access::of(bound, &parent));
        let is_about_writing =
            access == Access::Write || (access == Access::Read && outer == Some(Access::Write));
        let rule = if is_about_writing {
            &bound.writes
        } else {
            &bound.reads
        }
        .decide(path);
        // An exception is owed to the rule that it is an exception to.
        let excepting = bound.reads.above(path).find(|deny| {
            rule.origin.role == Role::Default && deny.except.contains(&layout.plain(path.clone()))
        });
        let is_idle = !rule.origin.is_written
            && rule.origin.role != Role::Default
            && !layout.is_portable
            && machine.kind(path).is_none();
        found.extend(
            ((outer != Some(access) || *path == layout.workspace) && !is_idle).then(|| {
                (
                    layout.plain(path.clone()),
                    access,
                    excepting.unwrap_or(rule),
                )
            }),
        );
    }
    for (rules, denied, allowed) in [
        (&bound.reads, Access::Hidden, Access::Read),
        (&bound.writes, Access::Read, Access::Write),
    ] {
        for rule in rules
            .list()
            .iter()
            .filter(|rule| !rule.pattern.is_plain() && !rules.is_beaten(rule))
        {
            found.push((
                rule.pattern.clone(),
                if rule.allows() { allowed } else { denied },
                rule,
            ));
        }
    }
    // Of one pattern in both lists, hiding and writing say the most.
    found.sort_by_cached_key(|(glob, access, _)| {
        (
            glob.base().clone(),
            glob.to_string(),
            *access == Access::Read,
        )
    });
    found.dedup_by(|a, b| a.0 == b.0);
    let mut above: Vec<&Glob> = Vec::new();
    let mut places = Vec::new();
    for (glob, access, rule) in &found {
        while above.pop_if(|outer| !outer.matches(glob.base())).is_some() {}
        let spell = |glob: &Glob| {
            glob.tail()
                .iter()
                .fold(layout.abbreviate(glob.base()), |text, step| {
                    format!("{}/{step}", text.trim_end_matches('/'))
                })
        };
        places.push(Place {
            path: spell(glob),
            access: match access {
                Access::Hidden => "hidden",
                Access::Read => "read",
                Access::Write => "write",
            },
            rule: rule.origin.text.clone(),
            except: rule
                .except
                .iter()
                .filter(|_| !glob.is_plain())
                .map(spell)
                .collect(),
            built_in: !rule.origin.is_written
                && matches!(rule.origin.role, Role::Member | Role::OwnFile),
            depth: above.len(),
        });
        above.extend(Some(glob).filter(|glob| glob.is_plain()));
    }
    places
}

fn losses(subject: Subject, target: Target, lowered: &Lowered) -> Losses {
    let loss = |gap: &crate::backend::Gap| Loss {
        rule: gap.origin.text.clone(),
        direction: gap.direction.word(),
        kind: gap.kind.word(),
        detail: gap.detail,
        tolerated: tolerance(&subject.bound.tolerances, target, gap).is_some(),
    };
    let mut gaps: Vec<Loss> = lowered.gaps.iter().map(loss).collect();
    gaps.sort();
    gaps.dedup();
    Losses {
        name: target.word(),
        gaps,
        baseline: lowered.baseline(),
    }
}
