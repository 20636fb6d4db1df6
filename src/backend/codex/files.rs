//! Paths. The deepest entry wins, except that `read` beneath `deny` has no effect; and several
//! forms load but make every command fail, so each entry is emitted only where it changes
//! something.

use super::config::Filesystem;
use super::entries::Entries;
use super::globs::{self, GlobDeny};
use super::keys::{Keys, SELF_PROTECTED};
use super::spelling::SpeltGlob;
use super::tree::{Tree, taken_by};
use super::{devices, minimal};
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, is_fresh};
use crate::backend::{Access, Direction, GapKind, Loss};
use crate::host::{Kind, Os};
use crate::pattern::AbsPath;
use crate::region::Region;

pub fn lower(cx: &mut Lowering) -> Filesystem {
    cx.report_mount_gaps();
    devices::report(cx);
    cx.report_shared_gaps(|_, _| false);
    let program = own_program(cx);

    let left_out = minimal::left_out(cx, &places(cx, program.as_ref(), []));
    let places = places(cx, program.as_ref(), minimal::contents(cx, &left_out));
    let tree = Tree::new(&places, cx.layout);
    let is_minimal = !left_out.is_empty();
    let mut entries = Entries::default();
    let implied = if is_minimal {
        minimal::add_implied(cx, &mut entries)
    } else {
        Vec::new()
    };

    let denies = globs::denies(cx, &tree);
    for place in &places {
        if !left_out.contains(&place.path) && !globs::hide(cx, &denies, &place.path) {
            add_place(cx, &tree, place, &mut entries);
        }
    }
    let globs = add_globs(cx, &tree, denies, &mut entries);
    pin_folders(cx, &mut entries);
    match cx.layout.os {
        Os::Linux if is_minimal => minimal::hide_behind_system_links(cx, &tree, &mut entries),
        Os::Macos if is_minimal => minimal::report_shown_on_macos(cx),
        _ => {}
    }
    show_links(cx, &mut entries);

    let mut keys = Keys::default();
    if is_minimal {
        minimal::report_unnamed(cx, &places, &left_out);
        keys.add_minimal();
    }
    entries
        .by_path
        .retain(|path, entry| !(implied.contains(path) && entry.access == Access::Read));
    let hides_a_links_target = undo_self_protection(cx, &mut entries);
    report_missing_denies(cx, &entries);
    report_still_protected(cx, &entries);
    keys.add_entries(cx, &entries);
    for glob in &globs {
        keys.add_glob(cx, glob);
    }
    Filesystem {
        hides_a_links_target,
        ..keys.finish()
    }
}

fn places<'a>(
    cx: &Lowering<'a>,
    program: Option<&AbsPath>,
    more: impl IntoIterator<Item = AbsPath>,
) -> Vec<Place<'a>> {
    let mut places = cx.places(cx.bound.matches.iter().chain(program).cloned().chain(more));
    places.retain(|place| !is_fresh(&place.path));
    for place in &mut places {
        if Some(&place.path) == program {
            place.access = Access::Read;
        }
    }
    places
}

/// Codex's program, if the policy hides it. Codex starts itself again inside the sandbox.
fn own_program(cx: &mut Lowering) -> Option<AbsPath> {
    const TEXT: &str = "Codex's own program must be readable; where it is hidden, the one that was \
                        on the PATH when the profile was emitted is shown";
    cx.limits(&[TEXT]);
    if cx.layout.is_shared {
        return None;
    }
    let program = cx.machine.program("codex")?.real;
    // The npm launcher's native program is in a package inside or beside its own.
    let package = program
        .ancestors()
        .find(|folder| folder.name() == "@openai");
    let path = package.unwrap_or(program);
    if cx.access(&path) != Access::Hidden {
        return None;
    }
    let shown = cx.layout.plain(path.clone());
    cx.limit(Direction::Wider, TEXT, Loss::read(&shown));
    Some(path)
}

/// Gives the place an entry, if that changes something and Codex can take it.
fn add_place<'a>(cx: &mut Lowering<'a>, tree: &Tree, place: &Place<'a>, entries: &mut Entries<'a>) {
    let Place {
        path,
        access,
        cause,
        kind,
        ..
    } = place;
    let given = entries.access_at(path).or_else(|| entries.inherited(path));
    let is_missing = kind.is_none() && !cx.layout.is_portable;
    match (given, *access) {
        (None, Access::Hidden) => return,
        (Some(given), wanted) if given == wanted => return,
        // Seatbelt opens any path inside a denied folder.
        (Some(Access::Hidden), _) if cx.layout.os == Os::Macos => {}
        (Some(Access::Hidden), Access::Read) if is_missing => {
            let text = "in a denied folder, a readable path that was missing when the profile was \
                        emitted stays hidden";
            let loss = Loss::read(tree.share_of(place, cx.layout));
            return cx.limit(Direction::Narrower, text, loss);
        }
        (Some(Access::Hidden), wanted) if wanted == Access::Read || *kind == Some(Kind::File) => {
            return report_read_in_deny(cx, tree, place);
        }
        (_, Access::Write) if is_missing && cx.layout.os == Os::Linux => cx.narrower(
            GapKind::MISSING_PATH,
            &cause.origin,
            "Codex ignores a writable path that is missing; make it first",
            taken_by(
                given.unwrap_or(Access::Hidden),
                &cx.layout.plain(path.clone()),
            ),
        ),
        (Some(_), Access::Hidden | Access::Read)
            if kind.is_none() && cx.layout.os == Os::Linux && entries.is_in_writable(path) =>
        {
            return hold(cx, tree, place, entries);
        }
        _ if cx.blocking_file(path).is_some() => return,
        _ => {}
    }
    entries.insert(path.clone(), *access, cause);
}

fn report_read_in_deny(cx: &mut Lowering, tree: &Tree, place: &Place) {
    // A deny's exception is opened by a default that nobody wrote, so the gap goes to the deny.
    let deny = place
        .path
        .parent()
        .map(|folder| cx.bound.reads.decide(&folder))
        .filter(|rule| rule.denies() && !place.cause.origin.is_written);
    cx.narrower(
        GapKind::READ_IN_DENY,
        &deny.unwrap_or(place.cause).origin,
        "inside this denied folder Codex can open only writable folders, so the rest stays hidden",
        Loss::access(tree.share_of(place, cx.layout)),
    );
}

/// Protects a missing path in a writable folder. Codex puts an empty file on its first missing
/// name.
fn hold<'a>(cx: &mut Lowering<'a>, tree: &Tree, place: &Place<'a>, entries: &mut Entries<'a>) {
    let Place { path, cause, .. } = place;
    if let Some(file) = cx.blocking_file(path) {
        // As a mount of its own, the file cannot give way to a folder.
        let given = entries.inherited(&file).unwrap_or(Access::Hidden);
        if given == Access::Write && cx.access(&file) == Access::Write {
            entries.get_or_insert(file, Access::Write, cause);
        }
        return;
    }
    if entries
        .inherited(path)
        .is_some_and(|given| given != Access::Write)
    {
        // Codex would try to make its placeholder in the read-only folder, and fail.
        let loss = Loss::read(tree.share_of(place, cx.layout));
        if cx.layout.is_shared {
            let detail = "a managed file cannot hide a path inside a read-only part of a writable \
                          folder";
            return cx.wider(GapKind::MISSING_PATH, &cause.origin, detail, loss);
        }
        let detail = "inside a read-only part of a writable folder, Codex hides a path only if it \
                      existed when the profile was emitted";
        return cx.at_launch(GapKind::MISSING_PATH, &cause.origin, detail, loss);
    }
    if place.is_in_gits_way(cx)
        && !(SELF_PROTECTED.contains(&path.name())
            && path.parent().as_ref() == Some(&cx.layout.workspace))
    {
        return cx.wider(
            GapKind::MISSING_PATH,
            &cause.origin,
            "a placeholder would be committed or break git, so these are protected only if they \
             existed when the profile was emitted",
            taken_by(place.access, tree.share_of(place, cx.layout)),
        );
    }
    // The writable folder may be missing too, and an entry above it would show too much.
    let first_missing = path
        .ancestors()
        .take_while(|folder| cx.machine.kind(folder).is_none())
        .take_while(|folder| entries.access_at(folder).is_none())
        .last()
        .filter(|_| !cx.layout.is_portable);
    if !cx.layout.is_portable || cx.layout.is_shared {
        cx.at_launch(
            GapKind::PLACEHOLDER,
            &cause.origin,
            "while a denied path is missing, an empty file stands in for it, which `git add -A` \
             would commit",
            Loss::side_effect(),
        );
    }
    let Some(folder) = first_missing else {
        entries.insert(path.clone(), place.access, cause);
        return;
    };
    // Two entries beneath one missing folder make every command fail, so the folder stands for all.
    cx.narrower(
        GapKind::MISSING_PATH,
        &cause.origin,
        "a missing folder above a denied path is closed whole; make it, then emit again",
        taken_by(place.access, &cx.layout.plain(folder.clone())),
    );
    let entry = entries.get_or_insert(folder, place.access, cause);
    entry.access = entry.access.min(place.access);
}

/// Returns the globs to emit. On Linux, one that matches inside a denied folder makes every command
/// fail, so its matches get entries instead.
fn add_globs<'a>(
    cx: &mut Lowering<'a>,
    tree: &Tree,
    denies: Vec<GlobDeny<'a>>,
    entries: &mut Entries<'a>,
) -> Vec<SpeltGlob> {
    let mut kept = Vec::new();
    let mut to_name = Vec::new();
    for deny in denies {
        let files = deny.matched_files(cx);
        let inside_base = deny.rule.pattern.base().join("any");
        let reaches_denied_folder = std::iter::once(&inside_base)
            .chain(files.iter().copied())
            .any(|path| entries.inherited(path) == Some(Access::Hidden));
        if reaches_denied_folder && cx.layout.os == Os::Linux {
            globs::report_matches_only(cx, deny.rule, deny.left_open(tree));
            to_name.extend(files);
        } else if deny.gives_way_to_exceptions(cx, tree) {
            to_name.extend(files);
        } else {
            kept.push(deny);
        }
    }
    for file in to_name {
        if !globs::hide(cx, &kept, file) {
            add_place(cx, tree, &cx.place(file.clone()), entries);
        }
    }
    let spelt = kept.into_iter().flat_map(|deny| deny.finish(cx, tree));
    spelt.collect()
}

/// Outside the writable folders, Codex puts nothing in the place of a missing path.
fn report_missing_denies(cx: &mut Lowering, entries: &Entries) {
    let mut unheld = Vec::new();
    for (path, entry) in &entries.by_path {
        if entry.access != Access::Hidden
            || cx.layout.is_portable
            || cx.machine.kind(path).is_some()
        {
            continue;
        }
        let present = path
            .ancestors()
            .find(|above| cx.machine.kind(above).is_some());
        if present.is_none_or(|folder| cx.access(&folder) != Access::Write) {
            unheld.push(cx.layout.plain(path.clone()));
        }
    }
    unheld.sort_by(|a, b| a.base().cmp(b.base()));
    cx.limit(
        Direction::AtLaunch,
        "a denied path outside the writable folders that appears later is hidden from the next \
         command on",
        Loss::read(Region::any_of(&unheld)).later(),
    );
}

/// The self-protected names that have no entry, and that Codex keeps read-only all the same.
fn report_still_protected(cx: &mut Lowering, entries: &Entries) {
    let mut closed = Vec::new();
    for (folder, entry) in &entries.by_path {
        if entry.access != Access::Write {
            continue;
        }
        for name in SELF_PROTECTED {
            let (inner, _) = cx.machine.resolve(&folder.join(name));
            if entries.access_at(&inner).is_some() {
                continue;
            }
            if cx.access(&inner) != Access::Write {
                // Only a wildcard denies it, whose exceptions are lost there.
                closed.push(cx.layout.plain(inner));
            } else if cx.machine.kind(&inner) == Some(Kind::Folder) {
                // Calling it writable makes an entry of it, in which Codex protects the names
                // again.
                closed.extend(SELF_PROTECTED.map(|name| cx.layout.plain(inner.join(name))));
            }
        }
    }
    if !closed.is_empty() {
        closed.sort_by(|a, b| a.base().cmp(b.base()));
        let text = "a .git, .codex, .agents or .aws may be read-only whole if it is denied, or \
                    lies directly inside another of these";
        cx.limit(
            Direction::Narrower,
            text,
            Loss::write(Region::any_of(&closed)),
        );
    }
}

/// A folder above a denied path could be renamed, unless it has an entry and so a mount of its own.
fn pin_folders(cx: &Lowering, entries: &mut Entries) {
    let closed = entries
        .by_path
        .iter()
        .filter(|(_, entry)| entry.access != Access::Write)
        .map(|(path, _)| path);
    let matched = cx
        .bound
        .matches
        .iter()
        .filter(|path| cx.access(path) == Access::Hidden);
    let denied: Vec<AbsPath> = closed.chain(matched).cloned().collect();
    for path in denied {
        if let Some((top, entry)) = entries.nearest_above(&path)
            && entry.access == Access::Write
        {
            for folder in path.ancestors().take_while(|folder| *folder != top) {
                entries.insert(folder, Access::Write, entry.cause);
            }
        }
    }
}

/// Shows the links through which an allow leads.
fn show_links<'a>(cx: &mut Lowering<'a>, entries: &mut Entries<'a>) {
    for (link, cause) in cx.mountable_links() {
        if entries.inherited(&link).is_none() {
            entries.insert(link, Access::Read, cause);
        } else {
            cx.narrower(
                GapKind::LINK,
                &cause.origin,
                "a link in a denied folder cannot be shown; its target is reachable by its real \
                 name",
                Loss::side_effect(),
            );
        }
    }
}

/// Codex makes four names read-only in every writable entry. Where one is a file or a link, undoing
/// that takes more than the line that [`Keys`] writes for a folder. Says whether it hid a link's target.
fn undo_self_protection<'a>(cx: &mut Lowering<'a>, entries: &mut Entries<'a>) -> bool {
    let mut has_hidden = false;
    let protected: Vec<_> = entries
        .by_path
        .iter()
        .filter(|(_, entry)| entry.access == Access::Write)
        .flat_map(|(folder, entry)| SELF_PROTECTED.map(|name| (folder.join(name), entry.cause)))
        .collect();
    for (path, cause) in protected {
        let (target, _) = cx.machine.resolve(&path);
        match cx.machine.kind(&path) {
            Some(Kind::File) if cx.access(&path) == Access::Write => {
                entries.insert(path, Access::Write, cause);
            }
            // No command starts unless the link is called writable, and that would open its target.
            Some(Kind::Link(_)) if cx.access(&target) != Access::Write => {
                // A placeholder stands at the first missing name.
                let above = target.ancestors();
                let missing = above.take_while(|folder| cx.machine.kind(folder).is_none());
                let closed = missing.last().unwrap_or_else(|| target.clone());
                cx.narrower(
                    GapKind::LINK,
                    &cx.bound.writes.decide(&target).origin,
                    "Codex can keep the target of a linked .git, .codex, .agents or .aws from \
                     being written only by hiding it",
                    Loss::access(&cx.layout.plain(closed)),
                );
                entries
                    .by_path
                    .retain(|inner, _| !inner.is_beneath(&target));
                entries.insert(target, Access::Hidden, cause);
                has_hidden = true;
            }
            _ => {}
        }
    }
    has_hidden
}
