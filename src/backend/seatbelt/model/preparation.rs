//! What the work of a launcher or a script adds to a profile.

use super::in_place_of;
use crate::backend::seatbelt::preparation::{Inherited, Preparation};
use crate::bind::Bound;
use crate::host::Layout;
use crate::pattern::{Glob, Wildcard};
use crate::policy::{Origin, Role, Rule, Set, Verdict};

/// `bound` is what the profile enforces.
pub fn apply(preparation: &Preparation, bound: &mut Bound, layout: &Layout) -> Result<(), String> {
    let Preparation {
        rules,
        folders,
        temp_folder,
        variables,
        has_proxy: _,
    } = preparation;
    for folder in folders.iter().chain(temp_folder) {
        check_made(&layout.plain(folder.clone()), bound)?;
    }
    let mut replaced: Vec<_> = rules.sets.iter().map(hiding).collect();
    bound.sets.clone_from(&rules.sets);
    for variable in variables {
        let name = &variable.name;
        if bound.sets.iter().any(|set| set.name == *name) {
            return Err(format!("it sets `{name}` twice"));
        }
        let set = Set {
            name: name.clone(),
            value: variable.value.clone(),
            origin: Origin::built_in(Role::Baseline, &format!("`{name}` is set for the sandbox")),
        };
        if variable.inherited == Inherited::IsReplaced {
            replaced.push(hiding(&set));
        }
        bound.sets.push(set);
    }
    bound.env = in_place_of(&rules.env, [&replaced, rules.env.list()].concat());
    Ok(())
}

/// The deny of the inherited value.
fn hiding(set: &Set<String>) -> Rule<Wildcard> {
    Rule::new(Verdict::Deny, Wildcard::literal(&set.name), &set.origin)
}

/// A folder is made outside the sandbox, so it must be one that a command is meant to write in.
fn check_made(folder: &Glob, bound: &Bound) -> Result<(), String> {
    if bound.writes.touching(folder).any(Rule::allows) {
        Ok(())
    } else {
        Err(format!("it makes {folder}, in which nothing is writable"))
    }
}
