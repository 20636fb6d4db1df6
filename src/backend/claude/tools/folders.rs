//! Holds the file tools to named folders.
//!
//! Where the user would be asked, omission takes two switches that no allow rule overrides.

use super::allowed::Allowed;
use super::omitted::{Omitted, stays_clear};
use crate::backend::claude::gap_kinds::TOOL_READS;
use crate::backend::claude::settings::Settings;
use crate::backend::claude::spelling::{self, Syntax};
use crate::backend::lowering::Lowering;
use crate::backend::places::Place;
use crate::backend::{Access, Direction, GapKind, Loss};
use crate::host::{Kind, Layout, Os};
use crate::pattern::{AbsPath, Glob};
use crate::region::Region;

/// What the switch for the tools' reads hides from Bash as well, beside home.
const HIDDEN_FROM_BASH: [&str; 5] = ["/home", "/root", "/mnt", "/media", "/srv"];

pub fn hold_tools<'a>(
    cx: &mut Lowering<'a>,
    places: &[Place<'a>],
    omitted: &Omitted,
    settings: &mut Settings,
    allowed: &mut Allowed,
) {
    let all_omitted = omitted.all();
    if all_omitted.is_empty() {
        return;
    }
    settings
        .permissions
        .block_writes_outside_working_directories = Some(true);
    if !omitted.reads.is_empty() {
        settings.permissions.block_reads_outside_working_directories = Some(true);
        show_again_to_bash(cx, settings);
    }
    let system: Vec<Place> = system_folders(cx)
        .into_iter()
        .map(|path| cx.place(path))
        .filter(|place| place.access == Access::Read)
        .collect();
    let workspace = &cx.layout.workspace;
    let opened = places.iter().filter(|place| {
        place.access > place.outer && !place.path.is_root() && !place.path.is_within(workspace)
    });
    for place in opened.chain(&system) {
        if stays_clear(cx, &place.path, &all_omitted) {
            let_tools_into(cx, place, places, omitted, settings, allowed);
        }
    }
    report_outside(cx, omitted, &Region::any_of(&allowed.folders).inverted());
}

fn report_outside(cx: &mut Lowering, omitted: &Omitted, outside: &Region<Glob>) {
    for rule in &omitted.reads {
        cx.narrower(
            TOOL_READS,
            &rule.origin,
            "to refuse this without asking, the file tools are held to the workspace, the \
             allowed folders and the system's",
            Loss::read(outside.clone()).for_tools(),
        );
    }
    cx.limit(
        Direction::Narrower,
        "beside a denied folder with open parts, the file tools write only in the workspace and \
         in allowed folders that exist",
        Loss::write(outside.clone()).for_tools(),
    );
}

/// What the tools keep of the system. Someone's home may be in /opt, so a shared file leaves it
/// out.
pub fn system_folders(cx: &Lowering) -> Vec<AbsPath> {
    let mut folders = vec!["/usr", "/etc"];
    if !cx.layout.is_shared {
        folders.push("/opt");
    }
    folders
        .into_iter()
        .map(|path| Layout::spelling(cx.layout.os, AbsPath::new(path)))
        .collect()
}

fn show_again_to_bash(cx: &mut Lowering, settings: &mut Settings) {
    let layout = cx.layout;
    let others = HIDDEN_FROM_BASH.map(|path| Layout::spelling(layout.os, AbsPath::new(path)));
    let (mut unreadable, mut unwritable) = (Vec::new(), Vec::new());
    for path in others.into_iter().chain([layout.home.clone()]) {
        // On some systems /home is a link.
        let path = cx.machine.resolve(&path).0;
        let access = cx.access(&path);
        if access == Access::Hidden {
            continue;
        }
        // In a shared file, one of the others may be someone's home.
        let can_be_shown = cx.machine.kind(&path) == Some(Kind::Folder)
            && (!layout.is_shared || path == layout.home);
        if can_be_shown {
            let spelt = spelling::path(cx, &path, Syntax::ReadList);
            settings.sandbox.filesystem.allow_read.extend(spelt);
        } else {
            unreadable.push(layout.plain(path.clone()));
        }
        if access == Access::Write {
            unwritable.push(layout.plain(path));
        }
    }
    let shown = [&layout.home, &layout.workspace].map(|path| layout.plain(path.clone()));
    let shown = Region::any_of(&shown);
    cx.limit(
        Direction::Narrower,
        "the switch that holds the file tools hides /home, /root, /mnt, /media and /srv from Bash; \
         a file that is not shared shows those again that exist, for reading",
        Loss::read(Region::any_of(&unreadable).minus(&shown))
            .and(Loss::write(Region::any_of(&unwritable))),
    );
}

fn let_tools_into(
    cx: &mut Lowering,
    place: &Place,
    places: &[Place],
    omitted: &Omitted,
    settings: &mut Settings,
    allowed: &mut Allowed,
) {
    let in_rule = spelling::path(cx, &place.path, Syntax::Rule);
    let in_list = spelling::path(cx, &place.path, Syntax::WriteList);
    let permissions = &mut settings.permissions;
    let glob = cx.layout.plain(place.path.clone());
    let shut_out = if omitted.reads.is_empty() {
        Loss::write(&glob)
    } else {
        Loss::access(&glob)
    };
    match (place.access, in_rule.zip(in_list)) {
        // The tools take the entry as text, and Bash there as a pattern.
        (_, Some((_, folder))) if cx.layout.os == Os::Macos && folder.contains('[') => cx.narrower(
            GapKind::PATH_TEXT,
            &place.cause.origin,
            "on macOS the file tools cannot be let into a folder whose path holds `[`, `*` or `?`",
            shut_out.for_tools(),
        ),
        (Access::Write, Some((_, folder))) if is_folder(cx, place) => {
            permissions.additional_directories.insert(folder);
            allowed.folders.push(glob);
        }
        (Access::Write, _) if place.kind == Some(Kind::File) => cx.narrower(
            GapKind::WRITE_IN_DENY,
            &place.cause.origin,
            "the file tools can be let into folders only, so Bash alone can write this file",
            Loss::write(&glob).for_tools(),
        ),
        // Bash may write in such a folder, unless a rule that also closes all inside it says
        // otherwise.
        (Access::Read, Some((rule, folder)))
            if is_folder(cx, place)
                && !omitted.reads.is_empty()
                && !holds_writable(places, &place.path) =>
        {
            permissions.deny.insert(format!("Edit({rule})"));
            settings
                .sandbox
                .filesystem
                .deny_write
                .insert(folder.clone());
            permissions.additional_directories.insert(folder);
            allowed.folders.push(glob);
        }
        _ => {}
    }
}

/// With no machine to ask, the policy says so, or else a name without a dot does.
fn is_folder(cx: &Lowering, place: &Place) -> bool {
    match &place.kind {
        Some(kind) => *kind == Kind::Folder,
        None => {
            cx.layout.is_portable
                && (cx.bound.folders.binary_search(&place.path).is_ok()
                    || !place.path.name().contains('.'))
        }
    }
}

fn holds_writable(places: &[Place], folder: &AbsPath) -> bool {
    places
        .iter()
        .skip(places.partition_point(|other| other.path < *folder))
        .take_while(|inner| inner.path.is_within(folder))
        .any(|inner| inner.access == Access::Write)
}
