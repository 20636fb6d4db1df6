//! What is hidden from Bash, and what is shown again.

use rustc_hash::FxHashSet;

use super::super::paths;
use super::super::permissions::{Effect, Permissions};
use super::closed::Closed;
use crate::backend::lists::model::file::{Entry, File};
use crate::backend::lists::model::mounts::{List, hiding, mounted_at_launch, with_real_names};
use crate::backend::lists::model::syntax::Syntax;
use crate::host::Os;
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::policy::{Origin, Role, Rule, Verdict};

const PRESET: [&str; 5] = [".ssh", ".aws", ".gnupg", ".azure", ".config/gcloud"];
const BLOCK_READS: &str = "permissions.blockReadsOutsideWorkingDirectories";
/// What that key, which is meant for the tools, takes from Bash beside the home folder.
const BLOCKED: [&str; 5] = ["/home", "/root", "/mnt", "/media", "/srv"];

pub fn of_closed(file: &File, closed: &[Closed]) -> List {
    let mut denies = Vec::new();
    for Closed { path, origin, .. } in closed.iter().filter(|entry| entry.is_hidden) {
        let glob = path.glob(file.layout, Syntax::List);
        denies.push(Rule::new(Verdict::Deny, glob, origin));
    }
    denies
}

pub fn hidden(file: &File, permissions: &Permissions, mut denies: List) -> List {
    let layout = file.layout;
    denies.extend(listed(file, "sandbox.filesystem.denyRead", Verdict::Deny));
    denies.extend(from_rules(file, permissions, &denies));
    if file.word("sandbox.credentials.preset") != Some("none") {
        let origin = Origin::built_in(Role::Default, "Claude Code's preset of credentials");
        denies.extend(
            PRESET.map(|path| {
                Rule::new(Verdict::Deny, layout.plain(layout.home.join(path)), &origin)
            }),
        );
    }
    if file.is_on(BLOCK_READS) && layout.os == Os::Linux {
        let origin = file.origin(BLOCK_READS);
        let blocked = BLOCKED
            .map(AbsPath::new)
            .into_iter()
            .chain([layout.home.clone()]);
        denies.extend(blocked.map(|path| Rule::new(Verdict::Deny, layout.plain(path), &origin)));
    }
    hiding(file, without_dropped(file, denies))
}

/// The `Read(…)` denies, but for those to which an entry of the list leaves nothing to hide.
fn from_rules(file: &File, permissions: &Permissions, listed: &[Rule<Glob>]) -> List {
    let listed = listed.iter().map(|rule| &rule.pattern);
    let (plain, wild): (Vec<&Glob>, Vec<&Glob>) = listed.partition(|glob| glob.is_plain());
    let plain = FxHashSet::from_iter(plain);
    let mut denies = Vec::new();
    for rule in &permissions.reads {
        let Some(path) = rule
            .subject
            .as_ref()
            .filter(|_| rule.effect == Effect::Deny)
        else {
            continue;
        };
        // The sandbox reads the rule in its own syntax, in which a backslash escapes nothing.
        let glob = path.glob(file.layout, Syntax::List);
        if !plain.contains(&glob) && !wild.iter().any(|own| stands_for(own, &glob)) {
            denies.push(Rule::new(Verdict::Deny, glob, &rule.origin));
        }
    }
    denies
}

/// Whether `wider` matches all that the other wildcard does, and ranks as deep.
fn stands_for(wider: &Glob, other: &Glob) -> bool {
    let (Some((name, above)), Some((other_name, other_above))) =
        (wider.tail().split_last(), other.tail().split_last())
    else {
        return false;
    };
    wider.base() == other.base()
        && above == other_above
        && (name == other_name || wider.contains(other))
}

fn without_dropped(file: &File, mut rules: List) -> List {
    for rule in rules.extract_if(.., |rule| is_dropped(file, &rule.pattern)) {
        file.remark(
            &rule.origin.field,
            "on Linux, Bash's sandbox drops a pattern with a wildcard in its first name",
        );
    }
    rules
}

fn is_dropped(file: &File, glob: &Glob) -> bool {
    file.layout.os == Os::Linux && glob.base().is_root() && !glob.is_plain()
}

/// Unlike the other denies, these beat an equal allow.
pub fn credential_files(file: &File) -> List {
    let entries = file
        .credentials("sandbox.credentials.files", "path")
        .into_iter();
    let denies = entries.filter_map(|entry| rule_of(file, &entry, Verdict::Deny));
    let denies = without_dropped(file, denies.collect());
    mounted_at_launch(file, with_real_names(file, denies))
}

pub fn shown(file: &File) -> List {
    let allows = listed(file, "sandbox.filesystem.allowRead", Verdict::Allow);
    mounted_at_launch(file, without_dropped(file, allows))
}

fn listed(file: &File, key: &'static str, verdict: Verdict) -> List {
    file.list(key)
        .filter_map(|entry| rule_of(file, &entry, verdict))
        .collect()
}

fn rule_of(file: &File, entry: &Entry, verdict: Verdict) -> Option<Rule<Glob>> {
    let glob = paths::of_list(file, entry)?.glob(file.layout, Syntax::List);
    Some(Rule::new(verdict, glob, &entry.origin))
}
