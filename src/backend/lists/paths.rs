//! Paths, as four lists. For reading the deepest entry wins; for writing any deny does.

use super::entries::Lists;
use super::missing::{first_missing_folder, is_known_missing};
use super::open::Open;
use super::tool::Tool;
use super::{limits, wildcards};
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, beneath, is_fresh};
use crate::backend::{Access, GapKind};
use crate::host::{Kind, Os};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Role, Rule};
use crate::region::Region;

pub const NO_PLACEHOLDER: &str = "a placeholder would break git, so from commands these are \
    protected only if they existed when the settings were emitted, or by the tool itself";

/// A folder in one of the write lists.
struct WriteEntry {
    path: AbsPath,
    is_denied: bool,
}

/// The places, with the access that the lists can give them.
pub fn places<'a>(cx: &mut Lowering<'a>, tool: &Tool) -> Vec<Place<'a>> {
    let more = cx.bound.matches.iter().chain(&tool.writable_by_default);
    let mut places = cx.places(more.cloned());
    places.retain(|place| !is_fresh(&place.path));
    let dropped_temp = temp_around_home(cx, &places);
    if let Some(temp) = dropped_temp {
        report_dropped_temp(cx, tool, temp);
    }
    let mut above: Vec<WriteEntry> = Vec::new();
    for place in &mut places {
        while above
            .last()
            .is_some_and(|outer| !place.path.is_within(&outer.path))
        {
            above.pop();
        }
        let is_writable_by_default = tool.writable_by_default.contains(&place.path);
        if dropped_temp.is_some_and(|temp| std::ptr::eq(temp, place.cause))
            && !is_writable_by_default
        {
            place.access = Access::Read;
        }
        if place.access == Access::Write && above.iter().any(|outer| outer.is_denied) {
            if place.outer != Access::Write {
                report_write_in_deny(cx, place);
            }
            place.access = Access::Read;
        }
        let is_in_writable = !above.is_empty() || is_writable_by_default;
        let is_listed = match place.access {
            Access::Write => true,
            Access::Read => is_in_writable,
            Access::Hidden => is_writable_by_default || (is_in_writable && !tool.hiding_protects),
        };
        if is_listed {
            above.push(WriteEntry {
                path: place.path.clone(),
                is_denied: place.access != Access::Write,
            });
        }
    }
    places
}

/// The default rule that opens the temp folder, if home lies there. It would make all of home
/// writable, and the tool has a temp folder of its own.
fn temp_around_home<'a>(cx: &Lowering, places: &[Place<'a>]) -> Option<&'a Rule<Glob>> {
    let temp = places.iter().find(|place| {
        place.access == Access::Write
            && place.cause.origin.role == Role::Default
            && *place.cause.pattern.base() != cx.layout.workspace
            && cx.layout.home.is_beneath(&place.path)
    })?;
    Some(temp.cause)
}

fn report_dropped_temp(cx: &mut Lowering, tool: &Tool, temp: &Rule<Glob>) {
    let decided = cx.bound.writes.decided_by(|rule| std::ptr::eq(rule, temp));
    let own = tool.writable_by_default.iter();
    let own: Vec<Glob> = own.map(|path| cx.layout.plain(path.clone())).collect();
    cx.narrower(
        GapKind::WRITE_IN_DENY,
        &temp.origin,
        "home lies in the temp folder, so only the tool's own temp folder is writable",
        Loss::write(
            Region::from(temp)
                .and(&decided)
                .minus(&Region::any_of(&own)),
        ),
    );
}

fn writing_in(cx: &Lowering, path: &AbsPath) -> Loss {
    Loss::write(&cx.layout.plain(path.clone()))
}

/// The gap is on the allow if a user wrote that, and otherwise on the deny around it.
fn report_write_in_deny(cx: &mut Lowering, place: &Place) {
    let mut rule = place.cause;
    if !rule.origin.is_written
        && let Some(folder) = place.path.parent()
    {
        let outer = cx.bound.writes.decide(&folder);
        if outer.denies() {
            rule = outer;
        }
    }
    cx.narrower(
        GapKind::WRITE_IN_DENY,
        &rule.origin,
        "a folder cannot be opened for writing inside a read-only one",
        writing_in(cx, &place.path),
    );
}

pub fn lower<'a>(cx: &mut Lowering<'a>, tool: &Tool, places: &[Place<'a>]) -> Lists {
    let mut lists = Lists::default();
    list_places(cx, tool, places, &mut lists);
    show_links(cx, &mut lists);
    hide_root(cx, &mut lists);
    let open = Open::under(cx, tool, &lists);
    limits::report(cx, &lists, &open);
    wildcards::lower(cx, tool, &open, &mut lists);
    lists
}

fn list_places<'a>(cx: &mut Lowering<'a>, tool: &Tool, places: &[Place<'a>], lists: &mut Lists) {
    let globs = wildcards::expanded(cx);
    let mut above: Vec<&Place> = Vec::new();
    let mut last_denied: Option<&AbsPath> = None;
    for (index, place) in places.iter().enumerate() {
        let path = &place.path;
        while above
            .last()
            .is_some_and(|outer| !path.is_within(&outer.path))
        {
            above.pop();
        }
        let outer = above.last().map_or(Access::Read, |outer| outer.access);
        let is_in_writable = tool
            .writable_by_default
            .iter()
            .any(|folder| path.is_within(folder))
            || above.iter().any(|outer| outer.access == Access::Write);
        above.push(place);

        let is_globbed = globs.iter().any(|rule| rule.pattern.starts_at(path));
        let is_left_to_wildcard = is_globbed && !outlasts_wildcard(cx, path);
        if place.access == Access::Hidden {
            if outer != Access::Hidden && (!is_left_to_wildcard || wildcard_may_miss(path)) {
                lists.deny_read.push(cx.layout.plain(path.clone()));
            }
        } else if outer == Access::Hidden || is_globbed {
            lists.allow_read.push(cx.layout.plain(path.clone()));
        }

        if place.access == Access::Write {
            if outer != Access::Write {
                allow_write(cx, place, lists);
            }
            report_if_tool_protects(cx, tool, place);
            continue;
        }
        if !is_in_writable || last_denied.is_some_and(|denied| path.is_within(denied)) {
            continue;
        }
        let is_writable_by_default = tool.writable_by_default.contains(path);
        let is_hidden_in_writable =
            place.access == Access::Hidden && outer == Access::Write && !is_left_to_wildcard;
        let needs_deny = place.access == Access::Read
            || is_writable_by_default
            || (is_hidden_in_writable && !holds_writable(places, index));
        if is_hidden_in_writable && !needs_deny {
            report_if_creatable(cx, place);
        }
        let only_undoes_default = is_writable_by_default && outer != Access::Write;
        if needs_deny && (only_undoes_default || protects(cx, place)) {
            lists.deny_write.push(cx.layout.plain(path.clone()));
            last_denied = Some(path);
        }
    }
}

fn holds_writable(places: &[Place], index: usize) -> bool {
    beneath(places, index).any(|inner| inner.access == Access::Write)
}

/// On Linux a wildcard holds only for what exists, so a plain deny of a match keeps its own entry.
fn outlasts_wildcard(cx: &Lowering, path: &AbsPath) -> bool {
    let mut rules = cx.bound.writes.candidates(path);
    cx.layout.os == Os::Linux
        && rules.any(|rule| rule.denies() && rule.pattern.as_plain() == Some(path))
}

/// A `denyWrite` would close what is writable inside, and nothing else holds a missing folder.
fn report_if_creatable(cx: &mut Lowering, place: &Place) {
    if place.kind.is_none() && cx.layout.os == Os::Linux {
        cx.at_launch(
            GapKind::MISSING_PATH,
            &place.cause.origin,
            "while a hidden folder that holds something writable is missing, a command can make it",
            // The placeholder for a deny inside may take its place.
            writing_in(cx, &place.path).later().at_worst(),
        );
    }
}

/// To the tools, a character beyond 16 bits is two, and so no match for a `?`.
fn wildcard_may_miss(path: &AbsPath) -> bool {
    path.as_str().contains(|c: char| c.len_utf16() > 1)
}

fn allow_write(cx: &mut Lowering, place: &Place, lists: &mut Lists) {
    lists.allow_write.push(cx.layout.plain(place.path.clone()));
    if is_known_missing(cx, &place.path) {
        cx.narrower(
            GapKind::MISSING_PATH,
            &place.cause.origin,
            "a writable path that is missing cannot be made from inside; make it first",
            writing_in(cx, &place.path),
        );
    }
}

/// What the tool keeps read-only at the top of the workspace.
pub fn protected_paths(cx: &Lowering, tool: &Tool) -> impl Iterator<Item = AbsPath> + use<> {
    let workspace = cx.layout.workspace.clone();
    let is_repository = cx.machine.kind(&workspace.join(".git")) == Some(Kind::Folder);
    tool.protected_names()
        .filter(move |name| is_repository || !name.starts_with(".git/"))
        .map(move |name| workspace.join(name))
}

fn report_if_tool_protects(cx: &mut Lowering, tool: &Tool, place: &Place) {
    let workspace = &cx.layout.workspace;
    if place.cause.origin.is_written
        && place.path.is_beneath(workspace)
        && protected_paths(cx, tool).any(|path| place.path.is_within(&path))
    {
        cx.narrower(
            GapKind::TOOL_PROTECTED,
            &place.cause.origin,
            "the tool keeps this path read-only, whatever the settings say",
            writing_in(cx, &place.path),
        );
    }
}

fn show_links(cx: &mut Lowering, lists: &mut Lists) {
    for (link, _) in cx.mountable_links() {
        let (real, _) = cx.machine.resolve(&link);
        if real
            .ancestors()
            .any(|folder| cx.access(&folder) == Access::Hidden)
        {
            lists.allow_read.push(cx.layout.plain(link.clone()));
        } else {
            cx.narrower(
                GapKind::LINK,
                &cx.bound.reads.decide(&link).origin,
                "commands cannot be shown a link that leads out of a hidden folder; its target \
                 is reachable by its real name",
                Loss::side_effect(),
            );
        }
    }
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

/// Like [`is_protected`], and reports the gaps of either answer.
fn protects(cx: &mut Lowering, place: &Place) -> bool {
    let origin = &place.cause.origin;
    if !is_protected(cx, place) {
        if cx.blocking_file(&place.path).is_none() {
            cx.wider(
                GapKind::MISSING_PATH,
                origin,
                NO_PLACEHOLDER,
                writing_in(cx, &place.path),
            );
        }
        return false;
    }
    if is_known_missing(cx, &place.path) {
        cx.at_launch(
            GapKind::PLACEHOLDER,
            origin,
            "while a denied path is missing, a device stands in for it, which makes `git add \
             -A` fail",
            Loss::side_effect(),
        );
        if let Some(folder) = first_missing_folder(cx, &place.path) {
            cx.narrower(
                GapKind::MISSING_PATH,
                origin,
                "a missing folder above a denied path cannot be made from inside",
                writing_in(cx, &folder),
            );
        }
    }
    true
}
