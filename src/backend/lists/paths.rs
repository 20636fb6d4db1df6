//! Paths, as four lists. For reading the deepest entry wins; for writing any deny does.

use super::wildcards;
use crate::backend::Access;
use crate::backend::GapKind;
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, beneath, is_fresh};
use crate::host::{Kind, Os};
use crate::pattern::{AbsPath, Glob};
use crate::policy::Role;

/// What stays read-only in the workspace, whatever the settings say.
const SELF_PROTECTED: [&str; 13] = [
    ".git/hooks",
    ".git/config",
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

pub const NO_PLACEHOLDER: &str = "a placeholder would break git, so from commands these are protected only if they existed when the settings were emitted, or by the tool itself";

/// Where the tools differ.
pub struct Tool {
    /// The folders that are writable unless they are denied.
    pub open: Vec<AbsPath>,
    /// What it adds to [`SELF_PROTECTED`].
    pub protected: &'static [&'static str],
    /// Whether what is hidden cannot be written either.
    pub hiding_protects: bool,
}

impl Tool {
    pub fn protected_names(&self) -> impl Iterator<Item = &'static str> {
        SELF_PROTECTED
            .into_iter()
            .chain(self.protected.iter().copied())
    }
}

#[derive(Default)]
pub struct Lists {
    pub deny_read: Vec<Glob>,
    pub allow_read: Vec<Glob>,
    pub allow_write: Vec<Glob>,
    pub deny_write: Vec<Glob>,
}

/// The places, with the access that the lists can give them.
pub fn places<'a>(cx: &mut Lowering<'a>, tool: &Tool) -> Vec<Place<'a>> {
    let mut places = cx.places(cx.bound.matches.iter().chain(&tool.open).cloned());
    places.retain(|place| !is_fresh(&place.path));
    let workspace = &cx.layout.workspace;
    // The tool has a temp folder of its own. The machine's would make all beneath it writable.
    let holds_own_rules = |temp: &AbsPath| cx.layout.home.is_beneath(temp);
    let is_temp = |place: &Place| {
        place.access == Access::Write
            && place.cause.origin.role == Role::Default
            && place.cause.pattern.base() != workspace
    };
    let dropped = places
        .iter()
        .find(|place| is_temp(place) && holds_own_rules(&place.path))
        .map(|place| place.cause);
    let mut above: Vec<(AbsPath, bool)> = Vec::new();
    for place in &mut places {
        while above
            .pop_if(|(path, _)| !place.path.is_within(path))
            .is_some()
        {}
        let is_open = tool.open.contains(&place.path);
        if let Some(temp) = dropped.filter(|temp| std::ptr::eq(*temp, place.cause) && !is_open) {
            cx.narrower(
                GapKind::WRITE_IN_DENY,
                &temp.origin,
                "home lies in the temp folder, so only the tool's own temp folder is writable",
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
                    GapKind::WRITE_IN_DENY,
                    &deny.unwrap_or(place.cause).origin,
                    "a folder cannot be opened for writing inside a read-only one",
                );
            }
            place.access = Access::Read;
        }
        let is_in_writable = !above.is_empty() || is_open;
        match place.access {
            Access::Write => above.push((place.path.clone(), false)),
            Access::Read if is_in_writable => above.push((place.path.clone(), true)),
            Access::Hidden if is_open || (is_in_writable && !tool.hiding_protects) => {
                above.push((place.path.clone(), true))
            }
            Access::Read | Access::Hidden => {}
        }
    }
    places
}

pub fn lower<'a>(cx: &mut Lowering<'a>, tool: &Tool, places: &[Place<'a>]) -> Lists {
    let (layout, mut lists) = (cx.layout, Lists::default());
    let (workspace, plain) = (&layout.workspace, |path: &AbsPath| {
        layout.plain(path.clone())
    });
    let globs = wildcards::expanded(cx);
    let (mut above, mut read_only): (Vec<&Place>, Option<&AbsPath>) = (Vec::new(), None);
    for (index, place) in places.iter().enumerate() {
        let Place {
            path,
            access,
            cause,
            ..
        } = place;
        while above.pop_if(|outer| !path.is_within(&outer.path)).is_some() {}
        let outer = above.last().map_or(Access::Read, |outer| outer.access);
        let is_open = tool.open.contains(path);
        let is_in_writable = tool.open.iter().any(|open| path.is_within(open))
            || above.iter().any(|outer| outer.access == Access::Write);
        let is_globbed = globs.iter().any(|rule| rule.pattern.starts_at(path));
        let opens_inside = || beneath(places, index).any(|inner| inner.access == Access::Write);
        let is_denied_above = read_only.is_some_and(|above| path.is_within(above));
        above.push(place);
        // To the tools, a character beyond 16 bits is two, and so no match for a `?`.
        let may_be_missed = || path.as_str().contains(|c: char| c.len_utf16() > 1);
        match access {
            Access::Hidden if outer != Access::Hidden && (!is_globbed || may_be_missed()) => {
                lists.deny_read.push(plain(path));
            }
            Access::Read | Access::Write if outer == Access::Hidden || is_globbed => {
                lists.allow_read.push(plain(path))
            }
            _ => {}
        }
        if *access == Access::Write {
            if outer != Access::Write {
                lists.allow_write.push(plain(path));
                if place.kind.is_none() && !cx.layout.is_portable {
                    cx.narrower(
                        GapKind::MISSING_PATH,
                        &cause.origin,
                        "a writable path that is missing cannot be made from inside; make it first",
                    );
                }
            }
            if cause.origin.is_written
                && path.is_beneath(workspace)
                && tool
                    .protected_names()
                    .any(|name| path.is_within(&workspace.join(name)))
            {
                cx.narrower(
                    GapKind::TOOL_PROTECTED,
                    &cause.origin,
                    "the tool keeps this path read-only, whatever the settings say",
                );
            }
        } else if is_in_writable
            && !is_denied_above
            && (*access == Access::Read
                || is_open
                || (outer == Access::Write && !opens_inside() && !is_globbed))
            && ((is_open && outer != Access::Write) || protects(cx, place))
        {
            lists.deny_write.push(plain(path));
            read_only = Some(path);
        }
    }
    for (link, _) in cx.mountable_links() {
        if cx
            .machine
            .resolve(&link)
            .0
            .ancestors()
            .any(|folder| cx.access(&folder) == Access::Hidden)
        {
            lists.allow_read.push(plain(&link));
        } else {
            cx.narrower(GapKind::LINK, &cx.bound.reads.decide(&link).origin, "commands cannot be shown a link that leads out of a hidden folder; its target is reachable by its real name");
        }
    }
    wildcards::reading(cx, &mut lists, tool.hiding_protects);
    wildcards::writing(cx, &mut lists);
    hide_root(cx, &mut lists);
    lists
}

/// On Linux, a deny of the root is one of each folder in it but /sys.
fn hide_root(cx: &mut Lowering, lists: &mut Lists) {
    if cx.layout.os == Os::Linux && cx.access(&AbsPath::root()) == Access::Hidden {
        cx.limits(&["the names directly inside a hidden root show"]);
        let files = cx.machine.children(&AbsPath::root()).into_iter();
        let rest = files
            .filter(|path| cx.machine.kind(path) == Some(Kind::File))
            .chain([AbsPath::new("/sys")]);
        lists.deny_read.extend(
            rest.filter(|path| cx.access(path) == Access::Hidden)
                .map(|path| cx.layout.plain(path)),
        );
    }
}

/// Whether a read-only place gets its `denyWrite`, which puts a placeholder where nothing is.
pub fn is_protected(cx: &Lowering, place: &Place) -> bool {
    place.kind.is_some() || cx.layout.os == Os::Macos || !place.is_in_gits_way(cx)
}

fn protects(cx: &mut Lowering, place: &Place) -> bool {
    let origin = &place.cause.origin;
    if !is_protected(cx, place) {
        if cx.blocking_file(&place.path).is_none() {
            cx.wider(GapKind::MISSING_PATH, origin, NO_PLACEHOLDER);
        }
        return false;
    }
    if place.kind.is_none() && !cx.layout.is_portable && cx.layout.os == Os::Linux {
        cx.at_launch(
            GapKind::PLACEHOLDER,
            origin,
            "while a denied path is missing, a device stands in for it, which makes `git add -A` fail",
        );
        if place
            .path
            .parent()
            .is_some_and(|folder| cx.machine.kind(&folder) != Some(Kind::Folder))
        {
            cx.narrower(
                GapKind::MISSING_PATH,
                origin,
                "a missing folder above a denied path cannot be made from inside",
            );
        }
    }
    true
}
