//! The paths at which an agent's access changes, as a tree.

use serde::Serialize;

use crate::backend::Access;
use crate::bind::{Bound, Rules};
use crate::host::{Layout, Machine};
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::policy::{Role, Rule};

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

/// A pattern, with the access that it has and the rule that gives it.
struct Boundary<'a> {
    glob: Glob,
    access: Access,
    rule: &'a Rule<Glob>,
}

pub fn list(bound: &Bound, machine: &dyn Machine) -> Vec<Place> {
    let mut boundaries = Vec::new();
    for rule in in_force(&bound.reads).chain(in_force(&bound.writes)) {
        let plain_paths = rule
            .except
            .iter()
            .chain([&rule.pattern])
            .filter_map(Glob::as_plain);
        boundaries.extend(plain_paths.filter_map(|path| boundary_at(path, bound, machine)));
    }
    boundaries.extend(wildcards(&bound.reads, Access::Hidden, Access::Read));
    boundaries.extend(wildcards(&bound.writes, Access::Read, Access::Write));
    // Of one pattern in both lists, hiding and writing say the most.
    boundaries.sort_by_cached_key(|own| {
        (
            own.glob.base().clone(),
            own.glob.to_string(),
            own.access == Access::Read,
        )
    });
    boundaries.dedup_by(|a, b| a.glob == b.glob);

    let mut above: Vec<&Glob> = Vec::new();
    let mut places = Vec::new();
    for boundary in &boundaries {
        while above
            .pop_if(|outer| !outer.matches(boundary.glob.base()))
            .is_some()
        {}
        places.push(boundary.place(above.len(), machine.layout()));
        if boundary.glob.is_plain() {
            above.push(&boundary.glob);
        }
    }
    places
}

fn in_force(rules: &Rules<Glob>) -> impl Iterator<Item = &Rule<Glob>> {
    rules
        .list()
        .iter()
        .chain([rules.fallback()])
        .filter(|rule| !rules.is_beaten(rule))
}

/// None where nothing changes, or where a built-in rule names something that is not there.
fn boundary_at<'a>(
    path: &AbsPath,
    bound: &'a Bound,
    machine: &dyn Machine,
) -> Option<Boundary<'a>> {
    let layout = machine.layout();
    let access = Access::of(bound, path);
    let outer = path.parent().map(|parent| Access::of(bound, &parent));
    if outer == Some(access) && *path != layout.workspace {
        return None;
    }
    let is_about_writing =
        access == Access::Write || (access == Access::Read && outer == Some(Access::Write));
    let rules = if is_about_writing {
        &bound.writes
    } else {
        &bound.reads
    };
    let mut rule = rules.decide(path);
    let glob = layout.plain(path.clone());
    if rule.origin.role == Role::Default {
        // An exception is owed to the rule that it is an exception to.
        rule = bound
            .reads
            .above(path)
            .find(|deny| deny.except.contains(&glob))
            .unwrap_or(rule);
    } else if !rule.origin.is_written && !layout.is_portable && machine.kind(path).is_none() {
        return None;
    }
    Some(Boundary { glob, access, rule })
}

fn wildcards(
    rules: &Rules<Glob>,
    denied: Access,
    allowed: Access,
) -> impl Iterator<Item = Boundary<'_>> {
    let wild = rules
        .list()
        .iter()
        .filter(|rule| !rule.pattern.is_plain() && !rules.is_beaten(rule));
    wild.map(move |rule| Boundary {
        glob: rule.pattern.clone(),
        access: if rule.allows() { allowed } else { denied },
        rule,
    })
}

impl Boundary<'_> {
    fn place(&self, depth: usize, layout: &Layout) -> Place {
        let origin = &self.rule.origin;
        // The exceptions of a plain path are places of their own.
        let except = if self.glob.is_plain() {
            &[]
        } else {
            &self.rule.except[..]
        };
        Place {
            path: spell(&self.glob, layout),
            access: match self.access {
                Access::Hidden => "hidden",
                Access::Read => "read",
                Access::Write => "write",
            },
            rule: origin.text.clone(),
            except: except.iter().map(|glob| spell(glob, layout)).collect(),
            built_in: !origin.is_written && matches!(origin.role, Role::Member | Role::OwnFile),
            depth,
        }
    }
}

fn spell(glob: &Glob, layout: &Layout) -> String {
    let mut text = layout.abbreviate(glob.base());
    for segment in glob.tail() {
        text = format!("{}/{segment}", text.trim_end_matches('/'));
    }
    text
}
