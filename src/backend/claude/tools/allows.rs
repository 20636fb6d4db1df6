//! The `Read(…)` and `Edit(…)` allow rules.

use super::allowed::Allowed;
use super::folders::system_folders;
use super::omitted::{Omitted, stays_clear};
use crate::backend::Loss;
use crate::backend::claude::spelling::{self, Syntax};
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, is_fresh};
use crate::backend::{Access, GapKind};
use crate::host::Kind;
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Role, Rule};
use crate::region::Region;

#[derive(Clone, Copy)]
struct FileTool {
    name: &'static str,
    needs: Access,
}

const READ: FileTool = FileTool {
    name: "Read",
    needs: Access::Read,
};
const EDIT: FileTool = FileTool {
    name: "Edit",
    needs: Access::Write,
};

/// Unattended, the tools need an allow for everything that they may do.
pub fn everything<'a>(
    cx: &mut Lowering<'a>,
    places: &[Place<'a>],
    omitted: &Omitted,
    allowed: &mut Allowed,
) {
    let mut regions = Vec::new();
    for path in paths_beside(cx, &omitted.reads) {
        let mut place = cx.place(path);
        place.access = place.access.min(Access::Read);
        regions.push(place);
    }
    regions.extend_from_slice(places);
    regions.sort_by(|a, b| a.path.cmp(&b.path));
    allow_outermost(cx, READ, &regions, &omitted.reads, allowed);
    allow_outermost(cx, EDIT, &regions, &omitted.all(), allowed);
}

/// No folder above an omitted deny can be allowed whole, so what it holds is allowed one by one.
fn paths_beside(cx: &Lowering, omitted: &[&Rule<Glob>]) -> Vec<AbsPath> {
    let mut paths = Vec::new();
    if !cx.layout.is_shared {
        for Rule { pattern, .. } in omitted {
            for folder in pattern.base().ancestors() {
                paths.extend(cx.machine.children(&folder));
            }
            if !pattern.is_plain() {
                paths.extend(cx.machine.children(pattern.base()));
            }
        }
    }
    if !omitted.is_empty() {
        paths.extend(system_folders(cx));
    }
    paths.retain(|path| !is_fresh(path) && cx.machine.is_real(path));
    paths
}

fn allow_outermost(
    cx: &mut Lowering,
    tool: FileTool,
    regions: &[Place],
    omitted: &[&Rule<Glob>],
    allowed: &mut Allowed,
) {
    let mut last: Option<&AbsPath> = None;
    for place in regions.iter().filter(|place| place.access >= tool.needs) {
        let is_covered = last.is_some_and(|outer| place.path.is_within(outer));
        if !is_covered && stays_clear(cx, &place.path, omitted) {
            allow(cx, tool, place, allowed);
            last = Some(&place.path);
        }
    }
}

/// The user is not asked about what the policy allows in writing.
pub fn written(cx: &mut Lowering, places: &[Place], omitted: &Omitted, allowed: &mut Allowed) {
    let omitted = omitted.all();
    for place in places {
        if !stays_clear(cx, &place.path, &omitted) {
            continue;
        }
        for (tool, rules) in [(READ, &cx.bound.reads), (EDIT, &cx.bound.writes)] {
            let rule = rules.decide(&place.path);
            if place.access >= tool.needs
                && rule.origin.role != Role::Default
                && rule.pattern.starts_at(&place.path)
            {
                allow(cx, tool, place, allowed);
            }
        }
    }
}

fn allow(cx: &mut Lowering, tool: FileTool, place: &Place, allowed: &mut Allowed) {
    let glob = cx.layout.plain(place.path.clone());
    if !spelling::is_exact(cx, &glob) {
        let region = Region::of(&glob);
        let mut loss = Loss::read(region.minus(&allowed.readable()));
        if place.access == Access::Write {
            loss = loss.and(Loss::write(region.minus(&allowed.writable())));
        }
        return cx.narrower(
            GapKind::PATH_TEXT,
            &place.cause.origin,
            "a permission rule cannot spell `?` or `\\`, so the file tools get no allow",
            loss.for_tools(),
        );
    }
    let Some(path) = spelling::glob(cx, &glob, Syntax::Rule) else {
        return;
    };
    match tool.needs {
        Access::Write => allowed.edits.push(glob),
        Access::Read | Access::Hidden => allowed.reads.push(glob),
    }
    // What is missing may become a folder or a file, and so gets both rules.
    let needs_folder_rule = place.kind != Some(Kind::File) && !path.ends_with("/**");
    if needs_folder_rule {
        allowed.rules.insert(format!("{}({path}/**)", tool.name));
    }
    if !needs_folder_rule || place.kind != Some(Kind::Folder) {
        allowed.rules.insert(format!("{}({path})", tool.name));
    }
}
