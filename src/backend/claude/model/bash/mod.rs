//! Paths for Bash. For reading the deepest entry wins; for writing any deny does.

mod closed;
mod reads;
mod writes;

use super::bypasses::can_nest;
use super::permissions::Permissions;
use crate::backend::lists::model::depth;
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::mounts::{self, List, by_default, system};
use crate::bind::{Bound, Rules};
use crate::host::Os;
use crate::pattern::{Glob, Pattern};
use crate::policy::{Rule, Verdict};

pub fn model(file: &File, permissions: &Permissions, bound: &mut Bound) {
    let is_linux = file.layout.os == Os::Linux;
    let closed = closed::read(file);
    let shut = reads::of_closed(file, &closed);
    let mut writes = writes::entries(file, permissions, &closed);
    if is_linux {
        // Unlike `denyRead`, these hide even what is writable inside them.
        let is_shut = |allow: &Rule<Glob>| {
            shut.iter()
                .any(|deny| deny.pattern.contains(&allow.pattern))
        };
        writes.allows.retain(|allow| !is_shut(allow));
    }
    let ranking = Ranking {
        credentials: &reads::credential_files(file),
        writable: &writes.allows,
    };
    let hidden = reads::hidden(file, permissions, shut);
    let mut shown = reads::shown(file);
    bound.links = mounts::follow_links(file, &mut shown, |shown| {
        read_rules(file, ranking.rank(shown, &hidden))
    });
    // No deny holds there against a command with a user namespace of its own.
    let unguarded = if can_nest(file) {
        writes.allows.clone()
    } else {
        Vec::new()
    };
    bound.reads = read_rules(
        file,
        [unguarded.clone(), ranking.rank(&shown, &hidden)].concat(),
    );

    // A mount hides a path from writing too. On macOS a rule denies reading alone.
    let writable = if is_linux {
        ranking.rank(&[], &mounts::without_cancelled(file, &hidden, &shown))
    } else {
        writes.allows
    };
    let read_only = by_default(
        file,
        Verdict::Deny,
        "Claude Code's default, which lets commands write only where listed",
    );
    let list = [
        system(file, Verdict::Deny),
        unguarded,
        writes.denies,
        writable,
    ]
    .concat();
    bound.writes = Rules::new(list, read_only, file.layout.case());
}

/// The entries that are ranked by depth together with those of the read lists.
struct Ranking<'a> {
    credentials: &'a [Rule<Glob>],
    /// What is writable is shown.
    writable: &'a [Rule<Glob>],
}

impl Ranking<'_> {
    fn rank(&self, shown: &[Rule<Glob>], hidden: &[Rule<Glob>]) -> List {
        // Between equals, the earlier of these wins.
        depth::deepest_first([self.credentials, shown, self.writable, hidden].concat())
    }
}

fn read_rules(file: &File, ranked: List) -> Rules<Glob> {
    let readable = by_default(
        file,
        Verdict::Allow,
        "Claude Code's default, which lets commands read everywhere",
    );
    let list = [system(file, Verdict::Allow), ranked].concat();
    Rules::new(list, readable, file.layout.case())
}
