//! Paths. The deepest entry wins, except that `read` beneath `deny` has no effect; and several forms
//! load but make every command fail, so each entry is emitted only where it changes something.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::config::Filesystem;
use super::globs::Globs;
use super::keys::{Keys, SELF_PROTECTED};
use crate::backend::Access;
use crate::backend::GapKind;
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, beneath, is_fresh};
use crate::host::{Kind, Os};
use crate::pattern::{AbsPath, Glob};
use crate::policy::Rule;

/// What `:minimal` shows on Linux.
const MINIMAL: [&str; 6] = ["/bin", "/sbin", "/usr", "/lib", "/lib64", "/etc"];

/// What to show of a root whose real listing is not known. Nobody's home is in these.
const USUAL: [&str; 5] = ["/sys", "/nix", "/opt/homebrew", "/Applications", "/Library"];

pub struct Entries<'a>(FxHashMap<AbsPath, (Access, &'a Rule<Glob>)>);

impl Entries<'_> {
    /// Whether any entry above `path` is writable, even with a read-only one between.
    fn is_in_writable(&self, path: &AbsPath) -> bool {
        path.ancestors()
            .any(|above| matches!(self.0.get(&above), Some((Access::Write, _))))
    }

    pub fn closes(&self, path: &AbsPath) -> bool {
        self.0
            .get(path)
            .is_some_and(|(access, _)| *access != Access::Write)
    }

    /// The entry that holds `path`. Where there is none, nothing shows.
    pub fn around(&self, path: &AbsPath) -> Option<(AbsPath, Access)> {
        path.ancestors()
            .find_map(|above| self.0.get(&above).map(|(access, _)| (above, *access)))
    }
}

pub fn lower(cx: &mut Lowering) -> Filesystem {
    cx.report_mount_gaps();
    cx.report_closed_devices();
    cx.report_shared_gaps(|_, _| false);
    let program = own_program(cx);
    cx.own_program.clone_from(&program);
    let left_out = left_out(cx, &places(cx, program.as_ref(), []));
    // A folder that is left out takes the folders above with it, so all else in those is named.
    let usual = USUAL
        .iter()
        .filter(|_| cx.layout.is_portable)
        .chain(&MINIMAL)
        .map(|path| AbsPath::new(path));
    let siblings = left_out
        .iter()
        .flat_map(|folder| cx.machine.children(folder))
        .chain(usual.filter(|_| !left_out.is_empty()));
    let places = places(cx, program.as_ref(), siblings);

    let mut entries = Entries(FxHashMap::default());
    let minimal = MINIMAL
        .map(AbsPath::new)
        .into_iter()
        .filter(|path| !left_out.is_empty() && cx.machine.is_real(path));
    let implied: Vec<AbsPath> = minimal.collect();
    entries.0.extend(
        implied
            .iter()
            .map(|path| (path.clone(), (Access::Read, cx.bound.reads.decide(path)))),
    );
    let globs = Globs::new(cx);
    for place in places
        .iter()
        .filter(|place| !left_out.contains(&place.path))
    {
        if !globs.hides(cx, &place.path) {
            enter(cx, place, &mut entries);
        }
    }
    let patterns = globs.keep(cx, &mut entries, |cx, entries, path| {
        enter(cx, &cx.place(path), entries)
    });
    pin(cx, &mut entries);
    if !left_out.is_empty() {
        hide_behind_system_links(cx, &places, &mut entries);
    }
    for (link, cause) in cx.mountable_links() {
        match entries.around(&link) {
            None => entries.0.extend([(link, (Access::Read, cause))]),
            Some(_) => cx.narrower(
                GapKind::LINK,
                &cause.origin,
                "a link in a denied folder cannot be shown; its target is reachable by its real name",
            ),
        }
    }
    if !left_out.is_empty() {
        cx.narrows_broadly(
            "beside a hidden folder with readable parts, only what was there when the profile was emitted shows",
        );
    }
    entries
        .0
        .retain(|path, (access, _)| !(implied.contains(path) && *access == Access::Read));
    let mut keys = Keys::new(!left_out.is_empty());
    let entries = lift_own_protection(cx, entries);
    for (path, (access, cause)) in &entries.0 {
        // Codex's own placeholder for these names is a folder, on which its mask for a missing path fails.
        let is_codexs = SELF_PROTECTED.contains(&path.name())
            && entries.around(path) == path.parent().map(|folder| (folder, Access::Write));
        match access {
            Access::Hidden if is_codexs && cx.machine.kind(path).is_none() => {
                cx.by_name(GapKind::MISSING_PATH, &cause.origin, "of a missing .git, .codex, .agents or .aws that appears later, Codex hides the files and not their names");
                keys.glob(cx, &(path.clone(), "**".to_owned()));
            }
            _ => keys.path(cx, path, *access, cause, &entries),
        }
    }
    patterns.iter().for_each(|pattern| keys.glob(cx, pattern));
    keys.finish()
}

fn places<'a>(
    cx: &Lowering<'a>,
    program: Option<&AbsPath>,
    more: impl IntoIterator<Item = AbsPath>,
) -> Vec<Place<'a>> {
    let mut places = cx.places(cx.bound.matches.iter().chain(program).cloned().chain(more));
    places.retain(|place| !is_fresh(&place.path));
    places
        .iter_mut()
        .filter(|place| Some(&place.path) == program)
        .for_each(|place| place.access = Access::Read);
    places
}

/// Codex's program, if the policy hides it. Codex starts itself again inside the sandbox.
fn own_program(cx: &mut Lowering) -> Option<AbsPath> {
    cx.limits(&["Codex's own program must be readable; where it is hidden, the one that was on the PATH when the profile was emitted is shown"]);
    let program = cx
        .machine
        .program("codex")
        .map(|found| found.real)
        .filter(|_| !cx.layout.is_shared)?;
    // The npm launcher's native program is in a package inside or beside its own.
    let package = program
        .ancestors()
        .find(|folder| folder.name() == "@openai");
    Some(package.unwrap_or(program)).filter(|path| cx.access(path) == Access::Hidden)
}

/// The hidden folders that hold something read-only, and all above them. They get no entry at all.
fn left_out(cx: &Lowering, places: &[Place]) -> BTreeSet<AbsPath> {
    let mut folders = BTreeSet::new();
    for (index, place) in places
        .iter()
        .enumerate()
        .filter(|(_, place)| place.access == Access::Hidden)
    {
        let exists = |inner: &Place| inner.kind.is_some() || cx.layout.is_portable;
        let needs_it = |inner: &Place| {
            inner.outer == Access::Hidden
                && exists(inner)
                && (inner.access == Access::Read
                    || (inner.access == Access::Write && inner.kind == Some(Kind::File)))
        };
        let is_given = |folder: AbsPath| {
            cx.access(&folder) == Access::Write || MINIMAL.contains(&folder.as_str())
        };
        let can = || {
            !place
                .path
                .ancestors()
                .chain([place.path.clone()])
                .any(is_given)
        };
        if place.path.is_root() || (beneath(places, index).any(needs_it) && can()) {
            folders.extend(place.path.ancestors().chain([place.path.clone()]));
        }
    }
    folders
}

fn enter<'a>(cx: &mut Lowering<'a>, place: &Place<'a>, entries: &mut Entries<'a>) {
    let Place {
        path,
        access,
        cause,
        kind,
        ..
    } = place;
    let given = entries
        .0
        .get(path)
        .map(|entry| entry.0)
        .or(entries.around(path).map(|entry| entry.1));
    let is_missing = kind.is_none() && !cx.layout.is_portable;
    match (given, *access) {
        (None, Access::Hidden) => return,
        (Some(given), wanted) if given == wanted => return,
        (Some(Access::Hidden), Access::Read) if is_missing => return,
        (Some(Access::Hidden), wanted) if wanted == Access::Read || *kind == Some(Kind::File) => {
            // An exception's place is decided by what lies beneath the deny, which is not to blame.
            let deny = path
                .parent()
                .map(|folder| cx.bound.reads.decide(&folder))
                .filter(|rule| rule.denies() && !cause.origin.is_written);
            let detail = "inside this denied folder Codex can open only writable folders, so the rest stays hidden";
            return cx.narrower(GapKind::READ_IN_DENY, &deny.unwrap_or(cause).origin, detail);
        }
        (_, Access::Write) if is_missing => cx.narrower(
            GapKind::MISSING_PATH,
            &cause.origin,
            "Codex ignores a writable path that is missing; make it first",
        ),
        (Some(_), Access::Hidden | Access::Read)
            if kind.is_none() && cx.layout.os == Os::Linux && entries.is_in_writable(path) =>
        {
            return hold(cx, place, entries);
        }
        _ if cx.blocking_file(path).is_some() => return,
        _ => {}
    }
    entries.0.insert(path.clone(), (*access, cause));
}

/// Protects a missing path in a writable folder. Codex puts an empty file on its first missing name.
fn hold<'a>(cx: &mut Lowering<'a>, place: &Place<'a>, entries: &mut Entries<'a>) {
    let Place { path, cause, .. } = place;
    if let Some(file) = cx.blocking_file(path) {
        // As a mount of its own, the file cannot give way to a folder.
        let given = entries
            .around(&file)
            .map_or(Access::Hidden, |(_, given)| given);
        if given == Access::Write && cx.access(&file) == Access::Write {
            entries.0.entry(file).or_insert((Access::Write, cause));
        }
        return;
    }
    if entries
        .around(path)
        .is_some_and(|(_, given)| given != Access::Write)
    {
        // Codex would try to make its placeholder in the read-only folder, and fail.
        return cx.by_name(GapKind::MISSING_PATH, &cause.origin, "inside a read-only part of a writable folder, Codex hides a path only if it existed when the profile was emitted");
    }
    if place.is_in_gits_way(cx)
        && !(SELF_PROTECTED.contains(&path.name())
            && path.parent().as_ref() == Some(&cx.layout.workspace))
    {
        return cx.wider(GapKind::MISSING_PATH, &cause.origin, "a placeholder would be committed or break git, so these are protected only if they existed when the profile was emitted");
    }
    let first_missing = path
        .ancestors()
        .take_while(|folder| cx.machine.kind(folder).is_none())
        .last()
        .filter(|_| !cx.layout.is_portable);
    if !cx.layout.is_portable || cx.layout.is_shared {
        cx.at_launch(
            GapKind::PLACEHOLDER,
            &cause.origin,
            "while a denied path is missing, an empty file stands in for it, which `git add -A` would commit",
        );
    }
    let Some(folder) = first_missing else {
        entries.0.insert(path.clone(), (place.access, cause));
        return;
    };
    // Two entries beneath one missing folder make every command fail, so the folder stands for all.
    cx.narrower(
        GapKind::MISSING_PATH,
        &cause.origin,
        "a missing folder above a denied path is closed whole; make it, then emit again",
    );
    let entry = entries.0.entry(folder).or_insert((place.access, cause));
    entry.0 = entry.0.min(place.access);
}

/// Where /bin is a link to /usr/bin, `:minimal` mounts it a second time, without the denies inside.
fn hide_behind_system_links<'a>(
    cx: &mut Lowering<'a>,
    places: &[Place<'a>],
    entries: &mut Entries<'a>,
) {
    for link in MINIMAL.map(AbsPath::new) {
        let target = if cx.layout.is_shared {
            AbsPath::new(&format!("/usr{link}"))
        } else {
            cx.machine.resolve(&link).0
        };
        if target == link {
            continue;
        }
        if cx.access(&target) == Access::Hidden && !cx.layout.is_shared {
            let detail = "Codex always shows /bin, /sbin and /lib, and so what they lead to";
            cx.wider(
                GapKind::LINK,
                &cx.bound.reads.decide(&target).origin,
                detail,
            );
        }
        let hidden = places
            .iter()
            .filter(|place| place.access == Access::Hidden && place.outer != Access::Hidden);
        let aliases = hidden.filter_map(|place| {
            Some((
                place
                    .path
                    .relative_to(&target)
                    .filter(|rest| !rest.is_empty())?,
                place.cause,
            ))
        });
        entries
            .0
            .extend(aliases.map(|(rest, cause)| (link.join(rest), (Access::Hidden, cause))));
    }
}

/// A folder above a denied path could be renamed, unless it has an entry and so a mount of its own.
fn pin(cx: &Lowering, entries: &mut Entries) {
    let matched = cx
        .bound
        .matches
        .iter()
        .filter(|path| cx.access(path) == Access::Hidden);
    let closed = entries
        .0
        .iter()
        .filter(|(_, entry)| entry.0 != Access::Write)
        .map(|(path, _)| path);
    for path in closed.chain(matched).cloned().collect::<Vec<_>>() {
        if let Some((top, Access::Write)) = entries.around(&path)
            && let Some(entry) = entries.0.get(&top).copied()
        {
            entries.0.extend(
                path.ancestors()
                    .take_while(|folder| *folder != top)
                    .map(|folder| (folder, entry)),
            );
        }
    }
}

/// Codex makes four names read-only in every writable entry. Where one is a file or a link, lifting
/// that takes more than the line that [`Keys`] writes for a folder.
fn lift_own_protection<'a>(cx: &mut Lowering<'a>, mut entries: Entries<'a>) -> Entries<'a> {
    let writable = entries
        .0
        .iter()
        .filter(|(_, entry)| entry.0 == Access::Write);
    for (path, cause) in writable
        .flat_map(|(path, entry)| SELF_PROTECTED.map(|name| (path.join(name), entry.1)))
        .collect::<Vec<_>>()
    {
        let target = cx.machine.resolve(&path).0;
        match cx.machine.kind(&path) {
            Some(Kind::File) if cx.access(&path) == Access::Write => {
                entries.0.insert(path, (Access::Write, cause));
            }
            // No command starts unless the link is called writable, and that would open its target.
            Some(Kind::Link(_)) if cx.access(&target) != Access::Write => {
                let detail = "Codex can keep the target of a linked .git, .codex, .agents or .aws from being written only by hiding it";
                cx.narrower(
                    GapKind::LINK,
                    &cx.bound.writes.decide(&target).origin,
                    detail,
                );
                entries.0.retain(|inner, _| !inner.is_beneath(&target));
                entries.0.insert(target, (Access::Hidden, cause));
            }
            _ => {}
        }
    }
    entries
}
