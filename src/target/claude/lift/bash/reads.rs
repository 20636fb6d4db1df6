//! What is hidden from Bash, and what is shown again.

use std::collections::HashSet;

use super::super::file::File;
use super::super::paths;
use super::super::permissions::{Effect, Permissions};
use super::super::syntax::Syntax;
use super::List;
use crate::machine::Kind;
use crate::pattern::{AbsPath, Glob, Pattern, PrefixIndex};
use crate::policy::{Link, Origin, Os, Role, Rule, Rules, Verdict};

const PRESET: [&str; 5] = [".ssh", ".aws", ".gnupg", ".azure", ".config/gcloud"];
const BLOCK_READS: &str = "permissions.blockReadsOutsideWorkingDirectories";
/// What that key, which is meant for the tools, takes from Bash beside the home folder.
const BLOCKED: [&str; 5] = ["/home", "/root", "/mnt", "/media", "/srv"];

pub fn hidden(file: &File, permissions: &Permissions) -> List {
    let site = file.site;
    let mut denies = listed(file, "sandbox.filesystem.denyRead", Verdict::Deny);
    for rule in permissions.reads.iter().filter(|rule| rule.effect == Effect::Deny) {
        // The sandbox reads the rule in its own syntax, in which a backslash escapes nothing.
        let glob = rule.subject.as_ref().map(|path| path.glob(site, Syntax::List));
        denies.extend(glob.map(|glob| Rule::new(Verdict::Deny, glob, &rule.origin)));
    }
    if file.word("sandbox.credentials.preset") != Some("none") {
        let origin = Origin::built_in(Role::Default, "Claude Code's preset of credentials");
        denies.extend(PRESET.map(|path| Rule::new(Verdict::Deny, site.plain(site.home.join(path)), &origin)));
    }
    if file.is_on(BLOCK_READS) && site.os == Os::Linux {
        let origin = file.origin(BLOCK_READS);
        let blocked = BLOCKED.map(AbsPath::new).into_iter().chain([site.home.clone()]);
        denies.extend(blocked.map(|path| Rule::new(Verdict::Deny, site.plain(path), &origin)));
    }
    with_real_names(file, denies)
}

/// Unlike the other denies, these beat an equal allow.
pub fn credential_files(file: &File) -> List {
    let entries = file.credentials("sandbox.credentials.files", "path").into_iter();
    let denies = entries.filter_map(|entry| {
        Some(Rule::new(Verdict::Deny, paths::of_list(file, &entry)?.glob(file.site, Syntax::List), &entry.origin))
    });
    with_real_names(file, denies.collect())
}

pub fn shown(file: &File) -> List {
    listed(file, "sandbox.filesystem.allowRead", Verdict::Allow)
}

/// An allow of a hidden link shows its target under the link's name, if the target is hidden too.
/// A `Bound` decides by real names, so it opens the target under both.
pub fn follow_links(file: &File, shown: &mut List, decided: impl Fn(&[Rule<Glob>]) -> Rules<Glob>) -> Vec<Link> {
    let (mut reads, mut followed, mut twins) = (None, Vec::new(), Vec::new());
    let mut lost = HashSet::new();
    for rule in shown.iter() {
        let (real, links) = file.machine.resolve(rule.pattern.base());
        let mut is_hidden = |path: &AbsPath| reads.get_or_insert_with(|| decided(shown)).decide(path).denies();
        if links.iter().filter_map(|link| link.path.parent()).any(|folder| is_hidden(&folder)) {
            if !is_hidden(&real) {
                file.remark(&rule.origin.field, "this link leads out of its hidden folder, so it stays hidden");
                lost.insert(rule.pattern.clone());
                continue;
            }
            twins.push(Rule::new(Verdict::Allow, rule.pattern.with_base(real), &rule.origin));
            followed.extend(links);
        }
    }
    shown.retain(|rule| !lost.contains(&rule.pattern));
    shown.extend(twins);
    followed.sort();
    followed.dedup();
    followed
}

/// A folder that is shown again is read-only. For a file the deny is just left out, so it may be writable.
pub fn without_cancelled(file: &File, hidden: &[Rule<Glob>], shown: &[Rule<Glob>]) -> List {
    let is_file = |glob: &&Glob| glob.as_plain().is_some_and(|path| file.machine.kind(path) != Some(Kind::Folder));
    let files: Vec<&Glob> = shown.iter().map(|rule| &rule.pattern).filter(is_file).collect();
    let index = PrefixIndex::new(files.iter().copied());
    let rest = |deny: &Rule<Glob>| {
        let near = index.near(&deny.pattern.prefix());
        let near = near.iter().filter_map(|position| files.get(*position).copied());
        deny.excepting(near.filter(|glob| deny.pattern.starts_at(glob.base())))
    };
    hidden.iter().map(rest).collect()
}

fn listed(file: &File, key: &'static str, verdict: Verdict) -> List {
    let rules = file.list(key).filter_map(|entry| {
        Some(Rule::new(verdict, paths::of_list(file, &entry)?.glob(file.site, Syntax::List), &entry.origin))
    });
    rules.collect()
}

fn with_real_names(file: &File, denies: List) -> List {
    let both = |Rule { pattern, origin, .. }| {
        paths::with_real_name(file, pattern).map(move |glob| Rule::new(Verdict::Deny, glob, &origin))
    };
    denies.into_iter().flat_map(both).collect()
}
