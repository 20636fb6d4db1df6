//! Two things that Bun needs and that no rule can say. They are open where the policy names Bun's
//! cache, as the preset `node` does.

use super::files::folder_filter;
use super::filter::Filter;
use super::profile::Profile;
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, Loss, exactly};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Role, Rule};
use crate::region::Region;

const CACHE_VARIABLE: &str = "BUN_INSTALL_CACHE_DIR";

pub fn rules(cx: &mut Lowering, profile: &mut Profile) {
    let mut sets = cx.bound.sets.iter();
    if let Some(cache) = sets.find(|set| set.name == CACHE_VARIABLE) {
        profile.heading("Bun");
        list_folders_above(cx, profile);
        clone_from(cx, profile, &AbsPath::new(&cache.value));
    }
}

/// Only those that `mode strict` alone hides.
fn list_folders_above(cx: &mut Lowering, profile: &mut Profile) {
    const LIMIT: &str = "the names in the folders above the workspace can be listed, since Bun does \
                         not start without that";
    let bound = cx.bound;
    let mut folders = Vec::new();
    for folder in cx.layout.workspace.ancestors() {
        let forbids = |rule: &Rule<Glob>| {
            rule.denies() && rule.origin.role != Role::Mode && rule.matches(&folder)
        };
        if bound.reads.decide(&folder).denies()
            && !bound.reads.candidates(&folder).any(forbids)
            && !cx.is_held_to(&bound.expected.reads, forbids)
            && Filter::can_spell(&folder)
        {
            let folder = cx.layout.plain(folder);
            cx.limit(Direction::Wider, LIMIT, Loss::read(exactly(&folder)));
            folders.push(folder_filter(folder));
        }
    }
    profile.allow(
        "The names above the workspace, and no content",
        "file-read-data",
        folders,
    );
}

/// A clone of a folder takes along whatever is hidden in it, so nothing may be.
fn clone_from(cx: &mut Lowering, profile: &mut Profile, cache: &AbsPath) {
    if !cache.is_within(&cx.layout.cache()) || !Filter::can_spell(cache) {
        return;
    }
    let cache = cx.layout.plain(cache.clone());
    let hidden = Region::of(&cache).minus(cx.bound.reads.allowed());
    if matches!(hidden.example(), Ok(None)) {
        let reason = "`bun install` clones whole folders from its cache";
        profile.allow(reason, "file-clone", [Filter::Tree(cache)]);
    } else {
        cx.limits(&[
            "a deny reaches into Bun's cache, so `bun install` needs `--backend=copyfile`",
        ]);
    }
}
