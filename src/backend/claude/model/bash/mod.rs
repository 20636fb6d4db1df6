//! Paths for Bash. For reading the deepest entry wins; for writing any deny does.

mod reads;
mod writes;

use super::permissions::Permissions;
use crate::backend::lists::model::depth;
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::mounts::{self, List, system};
use crate::bind::{Bound, Rules};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Rule, Verdict};

pub fn model(file: &File, permissions: &Permissions, bound: &mut Bound) {
    let layout = file.layout;
    let fallback = |verdict, text| {
        Rule::new(
            verdict,
            layout.plain(AbsPath::root()),
            &Origin::built_in(Role::Default, text),
        )
    };
    let readable = fallback(
        Verdict::Allow,
        "Claude Code's default, which lets commands read everywhere",
    );
    let read_only = fallback(
        Verdict::Deny,
        "Claude Code's default, which lets commands write only where listed",
    );

    let (write_denies, writable) = writes::entries(file, permissions);
    let (credentials, hidden) = (
        reads::credential_files(file),
        reads::hidden(file, permissions),
    );
    // What is writable is shown. Between equals, the earlier of these wins.
    let ranked = |shown: &[Rule<Glob>], hidden: &[Rule<Glob>]| {
        depth::deepest_first([&credentials, shown, &writable, hidden].concat())
    };
    let reads = |shown: &[Rule<Glob>]| {
        Rules::new(
            [system(file, Verdict::Allow), ranked(shown, &hidden)].concat(),
            readable.clone(),
            layout.case(),
        )
    };
    let mut shown = reads::shown(file);
    bound.links = mounts::follow_links(file, &mut shown, reads);
    bound.reads = reads(&shown);

    let mounted = ranked(&[], &mounts::without_cancelled(file, &hidden, &shown));
    bound.writes = Rules::new(
        [system(file, Verdict::Deny), write_denies, mounted].concat(),
        read_only,
        layout.case(),
    );
}
