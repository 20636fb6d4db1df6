//! Hidden folders with readable parts. `read` beneath `deny` has no effect, so such a folder and
//! all above it are left out: they get no entry. The profile then starts from `:minimal`, and names
//! what else those folders hold. On macOS `read` has its effect, so that only a hidden root is
//! left out.

use std::collections::BTreeSet;

use super::entries::Entries;
use super::gap_kinds::SYSTEM_PATH;
use super::tree::Tree;
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, beneath};
use crate::backend::{Access, Direction, GapKind, Loss};
use crate::host::{Kind, Layout, Os};
use crate::pattern::{AbsPath, Pattern};
use crate::region::Region;

/// What `:minimal` shows on Linux.
const MINIMAL: [&str; 6] = ["/bin", "/sbin", "/usr", "/lib", "/lib64", "/etc"];

/// What it shows on macOS, whatever the profile denies.
const MINIMAL_ON_MACOS: &str = "/Applications /Library/Apple /Library/Filesystems/NetFSPlugins \
    /Library/Preferences /System/Library/Frameworks /System/Library/PrivateFrameworks \
    /System/Library/SubFrameworks /bin /opt/homebrew/lib /private/etc /private/var/db /sbin \
    /usr/bin /usr/lib /usr/libexec /usr/local/lib /usr/sbin /usr/share";

/// What it makes writable there. An entry outranks that.
const SCRATCH_ON_MACOS: [&str; 2] = ["/private/tmp", "/private/var/tmp"];

/// What to show of a root whose real listing is not known. Nobody's home is in these.
const USUAL: [&str; 5] = ["/sys", "/nix", "/opt/homebrew", "/Applications", "/Library"];

/// The folders that `:minimal` opens unless an entry closes them, and how far.
fn implied(os: Os) -> (Vec<AbsPath>, Access) {
    match os {
        Os::Linux => (MINIMAL.map(AbsPath::new).into(), Access::Read),
        Os::Macos => (SCRATCH_ON_MACOS.map(AbsPath::new).into(), Access::Write),
    }
}

/// The hidden folders that have readable parts, and all above them.
pub fn left_out(cx: &Lowering, places: &[Place]) -> BTreeSet<AbsPath> {
    let mut folders = BTreeSet::new();
    for (index, place) in places.iter().enumerate() {
        if place.access != Access::Hidden {
            continue;
        }
        let has_readable_parts = cx.layout.os == Os::Linux
            && beneath(places, index).any(|inner| is_lost_beneath_a_deny(cx, inner));
        if place.path.is_root() || (has_readable_parts && can_be_left_out(cx, &place.path)) {
            folders.extend(place.path.ancestors());
            folders.insert(place.path.clone());
        }
    }
    folders
}

/// Inside a denied folder Codex can open only writable folders.
fn is_lost_beneath_a_deny(cx: &Lowering, place: &Place) -> bool {
    let may_exist = place.kind.is_some() || cx.layout.is_portable;
    let is_writable_file = place.access == Access::Write && place.kind == Some(Kind::File);
    place.outer == Access::Hidden && may_exist && (place.access == Access::Read || is_writable_file)
}

/// Inside a writable folder or one of `:minimal`, a folder without an entry would show.
fn can_be_left_out(cx: &Lowering, folder: &AbsPath) -> bool {
    let (shown, _) = implied(cx.layout.os);
    !folder
        .ancestors()
        .chain([folder.clone()])
        .any(|path| cx.access(&path) == Access::Write || shown.contains(&path))
}

/// All that the folders which are left out hold, as far as that is known.
pub fn contents(cx: &Lowering, left_out: &BTreeSet<AbsPath>) -> Vec<AbsPath> {
    let mut paths = Vec::new();
    if left_out.is_empty() {
        return paths;
    }
    for folder in left_out {
        let children = cx.machine.children(folder).into_iter();
        paths.extend(children.map(|path| Layout::spelling(cx.layout.os, path)));
    }
    if cx.layout.is_portable {
        paths.extend(USUAL.map(AbsPath::new));
    }
    paths.extend(implied(cx.layout.os).0);
    paths
}

/// Adds an entry for each folder that `:minimal` opens. Returns those that it only shows, whose
/// entries say nothing new while they are `read`.
pub fn add_implied<'a>(cx: &Lowering<'a>, entries: &mut Entries<'a>) -> Vec<AbsPath> {
    let (mut folders, access) = implied(cx.layout.os);
    folders.retain(|folder| cx.machine.is_real(folder));
    entries.by_path.reserve(folders.len());
    for folder in &folders {
        entries.insert(folder.clone(), access, cx.bound.reads.decide(folder));
    }
    folders.retain(|_| access == Access::Read);
    folders
}

/// On macOS no deny holds in what `:minimal` shows.
pub fn report_shown_on_macos(cx: &mut Lowering) {
    let folders = MINIMAL_ON_MACOS.split(' ');
    let folders = Vec::from_iter(folders.map(|folder| cx.layout.plain(AbsPath::new(folder))));
    let shown = Region::any_of(&folders);
    let reads = &cx.bound.reads;
    let rules = reads.list().iter().chain([reads.fallback()]);
    for rule in rules.filter(|rule| rule.denies()) {
        if folders.iter().any(|folder| rule.pattern.overlaps(folder)) {
            cx.wider(
                SYSTEM_PATH,
                &rule.origin,
                "beneath a hidden root, Codex on macOS shows the system's folders whatever is \
                 denied",
                Loss::read(reads.scope_of(rule).and(&shown)),
            );
        }
    }
}

/// Reports what no entry names in the folders that are left out, and those folders themselves.
pub fn report_unnamed(cx: &mut Lowering, places: &[Place], left_out: &BTreeSet<AbsPath>) {
    let mut named = Vec::new();
    for place in places {
        let may_exist = place.kind.is_some() || cx.layout.is_portable;
        if may_exist && place.access != Access::Hidden && !left_out.contains(&place.path) {
            named.push(cx.layout.plain(place.path.clone()));
        }
    }
    cx.limit(
        Direction::Narrower,
        "beside a hidden folder with readable parts, only what was there when the profile was \
         emitted shows",
        Loss::read(Region::any_of(&named).inverted()),
    );
}

/// Where /bin is a link to /usr/bin, `:minimal` mounts it a second time, without the denies inside.
pub fn hide_behind_system_links<'a>(
    cx: &mut Lowering<'a>,
    tree: &Tree<'_, 'a>,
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
        let behind = cx.layout.plain(target.clone());
        if cx.access(&target) == Access::Hidden && !cx.layout.is_shared {
            cx.wider(
                GapKind::LINK,
                &cx.bound.reads.decide(&target).origin,
                "Codex always shows /bin, /sbin and /lib, and so what they lead to",
                Loss::read(&behind),
            );
        }
        for rule in cx.read_denies().filter(|rule| !rule.pattern.is_plain()) {
            if rule.pattern.overlaps(&behind) && !cx.layout.is_shared {
                let detail = "through /bin, /sbin and /lib, a wildcard hides only what it matched \
                              when the profile was emitted";
                let paths = Region::of(&rule.pattern).and(&Region::of(&behind));
                let loss = Loss::read(paths.and(&tree.readable));
                cx.at_launch(GapKind::LINK, &rule.origin, detail, loss);
            }
        }
        for place in tree.places {
            if place.access == Access::Hidden
                && place.outer != Access::Hidden
                && let Some(rest) = place.path.relative_to(&target)
                && !rest.is_empty()
            {
                entries.insert(link.join(rest), Access::Hidden, place.cause);
                if cx.layout.is_shared {
                    let text = "what is denied in /usr/bin, /usr/sbin or /usr/lib is denied in \
                                /bin, /sbin or /lib too";
                    let twin = cx.layout.plain(link.join(rest));
                    cx.limit(Direction::Narrower, text, Loss::read(&twin));
                }
            }
        }
    }
}
