//! Paths for Bash. For reading the deepest entry wins; for writing any deny does.

use super::settings::{Filesystem, List};
use super::spelling::{self, Syntax};
use crate::machine::Kind;
use crate::pattern::{AbsPath, Glob, Segment, Wildcard};
use crate::policy::{GapKind, Os, Role};
use crate::target::gaps::Lowering;
use crate::target::places::{Place, beneath};
use crate::target::{Access, Scope};

/// What Claude Code keeps read-only in the workspace, whatever the settings say.
const SELF_PROTECTED: [&str; 14] = [
    ".git/hooks",
    ".git/config",
    ".claude",
    ".mcp.json",
    ".vscode",
    ".idea",
    ".gitmodules",
    ".gitconfig",
    ".ripgreprc",
    ".bashrc",
    ".bash_profile",
    ".zshrc",
    ".zprofile",
    ".profile",
];

/// The places, with the access that Claude Code can give them.
pub fn places<'a>(cx: &mut Lowering<'a>) -> Vec<Place<'a>> {
    let mut places = cx.places(cx.bound.matches.iter().cloned());
    places.retain(|place| !matches!(place.path.names().next(), Some("dev" | "proc")));
    let workspace = &cx.site.workspace;
    // Bash has a temp folder of its own. The machine's would make all beneath it writable.
    let holds_own_rules = |temp: &AbsPath| cx.site.home.is_beneath(temp);
    let is_temp = |place: &Place| {
        place.access == Access::Write
            && place.cause.origin.role == Role::Default
            && place.cause.pattern.base() != workspace
    };
    let dropped = places.iter().find(|place| is_temp(place) && holds_own_rules(&place.path)).map(|place| place.cause);
    let mut above: Vec<(AbsPath, bool)> = Vec::new();
    for place in &mut places {
        while above.pop_if(|(path, _)| !place.path.is_within(path)).is_some() {}
        if let Some(temp) = dropped.filter(|temp| std::ptr::eq(*temp, place.cause)) {
            cx.narrower(
                GapKind::WriteInDeny,
                &temp.origin,
                "home lies in the temp folder, so only Claude Code's own temp folder is writable",
            );
            place.access = Access::Read;
        }
        let is_sealed_off = above.iter().any(|(_, is_denied)| *is_denied);
        if place.access == Access::Write && is_sealed_off {
            if place.outer != Access::Write {
                let deny = place
                    .path
                    .parent()
                    .map(|folder| cx.bound.writes.decide(&folder))
                    .filter(|rule| rule.denies() && !place.cause.origin.is_written);
                cx.narrower(
                    GapKind::WriteInDeny,
                    &deny.unwrap_or(place.cause).origin,
                    "Claude Code cannot open a folder for writing inside a read-only one",
                );
            }
            place.access = Access::Read;
        }
        // The workspace is writable unless it is denied.
        let is_in_writable = !above.is_empty() || place.path == *workspace;
        match place.access {
            Access::Write => above.push((place.path.clone(), false)),
            Access::Read if is_in_writable => above.push((place.path.clone(), true)),
            Access::Hidden if place.path == *workspace => above.push((place.path.clone(), true)),
            Access::Read | Access::Hidden => {}
        }
    }
    places
}

pub fn lower<'a>(cx: &mut Lowering<'a>, places: &[Place<'a>], lists: &mut Filesystem) {
    let workspace = &cx.site.workspace;
    let globs: Vec<_> = cx.read_denies().filter(|rule| !rule.pattern.is_plain()).collect();
    let add = |cx: &Lowering, list: &mut List, path: &AbsPath, syntax| list.extend(spelling::path(cx, path, syntax));
    let (mut above, mut read_only): (Vec<&Place>, Option<&AbsPath>) = (Vec::new(), None);
    for (index, place) in places.iter().enumerate() {
        let Place { path, access, cause, .. } = place;
        while above.pop_if(|outer| !path.is_within(&outer.path)).is_some() {}
        let outer = above.last().map_or(Access::Read, |outer| outer.access);
        let is_in_writable = path.is_within(workspace) || above.iter().any(|outer| outer.access == Access::Write);
        let is_globbed = globs.iter().any(|rule| rule.pattern.starts_at(path));
        let opens_inside = || beneath(places, index).any(|inner| inner.access == Access::Write);
        let is_denied_above = read_only.is_some_and(|above| path.is_within(above));
        above.push(place);
        match access {
            // The current folder is always shown, but what it holds need not be.
            Access::Hidden if path == workspace => {
                let inside = cx.site.plain(path.clone()).with_tail(&[Segment::Wild(Wildcard::any())]);
                lists.deny_read.extend(spelling::glob(cx, &inside, Syntax::ReadList));
                cx.limits(&["the names directly inside a hidden workspace show"]);
            }
            Access::Hidden if outer != Access::Hidden && !is_globbed => {
                add(cx, &mut lists.deny_read, path, Syntax::ReadList)
            }
            Access::Hidden => {}
            // A grant is named even where all is readable, since Claude Code hides some credentials by itself.
            _ if outer == Access::Hidden || is_globbed || cx.bound.reads.decide(path).origin.role == Role::Grant => {
                add(cx, &mut lists.allow_read, path, Syntax::ReadList);
            }
            _ => {}
        }
        if *access == Access::Write {
            let is_granted = || cx.bound.reads.decide(path).origin.role == Role::Grant && !path.is_within(workspace);
            if (outer != Access::Write || is_granted()) && path != workspace {
                add(cx, &mut lists.allow_write, path, Syntax::WriteList);
                if place.kind.is_none() && !cx.site.is_portable {
                    cx.narrower(
                        GapKind::MissingPath,
                        &cause.origin,
                        "a writable path that is missing cannot be made from inside; make it first",
                    );
                }
            }
            if cause.origin.is_written
                && path.is_beneath(workspace)
                && SELF_PROTECTED.iter().any(|name| path.is_within(&workspace.join(name)))
            {
                cx.narrower(
                    GapKind::ToolProtected,
                    &cause.origin,
                    "Claude Code keeps this path read-only, whatever the settings say",
                );
            }
        } else if is_in_writable
            && !is_denied_above
            && (*access == Access::Read
                || path == workspace
                || (outer == Access::Write && !opens_inside() && !is_globbed))
            && protects(cx, place)
        {
            add(cx, &mut lists.deny_write, path, Syntax::WriteList);
            read_only = Some(path);
        }
    }
    for (link, _) in cx.mountable_links() {
        if cx.machine.resolve(&link).0.ancestors().any(|folder| cx.access(&folder) == Access::Hidden) {
            add(cx, &mut lists.allow_read, &link, Syntax::ReadList);
        } else {
            cx.narrower(GapKind::Link, &cx.bound.reads.decide(&link).origin, "Bash cannot be shown a link that leads out of a hidden folder; its target is reachable by its real name");
        }
    }
    for rule in globs {
        lists.deny_read.extend(spelling::glob(cx, &rule.pattern, Syntax::ReadList));
        if !rule.except.is_empty() || cx.bound.reads.rivals(rule).next().is_some() {
            cx.always_narrower(
                GapKind::GlobExcept,
                &rule.origin,
                "for Bash, what is open inside a wildcard is what existed when the settings were emitted",
            );
        }
        cx.at_launch(GapKind::Glob, &rule.origin, "for Bash, wildcards cover what exists when each command starts");
    }
    wildcards(cx, lists);
}

/// Whether a read-only place gets its `denyWrite`, which puts a placeholder where nothing is.
pub fn is_protected(cx: &Lowering, place: &Place) -> bool {
    place.kind.is_some() || cx.site.os == Os::Macos || !place.is_gits_business(cx)
}

fn protects(cx: &mut Lowering, place: &Place) -> bool {
    let origin = &place.cause.origin;
    if !is_protected(cx, place) {
        if cx.blocking_file(&place.path).is_none() {
            cx.wider(GapKind::MissingPath, origin, "a placeholder would break git, so from Bash these are protected only if they existed when the settings were emitted, or by Claude Code itself");
        }
        return false;
    }
    if place.kind.is_none() && !cx.site.is_portable && cx.site.os == Os::Linux {
        cx.at_launch(
            GapKind::Placeholder,
            origin,
            "while a denied path is missing, a device stands in for it, which makes `git add -A` fail",
        );
        if place.path.parent().is_some_and(|folder| cx.machine.kind(&folder) != Some(Kind::Folder)) {
            cx.narrower(
                GapKind::MissingPath,
                origin,
                "a missing folder above a denied path cannot be made from inside",
            );
        }
    }
    true
}

/// On Linux the write lists drop wildcards, so the places of their matches stand for them.
fn wildcards(cx: &mut Lowering, lists: &mut Filesystem) {
    const NAMED: &str = "for Bash, this wildcard covers what existed when the settings were emitted";
    for rule in
        cx.write_denies().filter(|rule| !rule.pattern.is_plain() && cx.lies_in_writable(rule)).collect::<Vec<_>>()
    {
        match (cx.site.os, cx.options.scope) {
            (Os::Macos, _) => lists.deny_write.extend(spelling::glob(cx, &rule.pattern, Syntax::WriteList)),
            (Os::Linux, Scope::Managed) => cx.wider(
                GapKind::Glob,
                &rule.origin,
                "Bash drops this wildcard, and a managed file cannot name its matches",
            ),
            (Os::Linux, _) => cx.by_name(GapKind::Glob, &rule.origin, NAMED),
        }
    }
    let opens_by_wildcard = |rule: &&crate::policy::Rule<Glob>| {
        if rule.allows() { !rule.pattern.is_plain() } else { !rule.except.iter().all(Glob::is_plain) }
    };
    let is_globbed = |rule: &&crate::policy::Rule<Glob>| rule.denies() && !rule.pattern.is_plain();
    for rule in cx.path_rules().filter(opens_by_wildcard).filter(|rule| !is_globbed(rule)) {
        cx.by_name(GapKind::Glob, &rule.origin, NAMED);
    }
}
