//! Paths. In the shell the deepest entry wins. The file tools check the same lists themselves, and for
//! them any deny wins.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::backend::lists::model::file::{Entry, File};
use crate::backend::{Access, Scope};
use crate::bind::{Bound, Rules};
use crate::host::Layout;
use crate::pattern::{AbsPath, Glob, Segment, Wildcard};
use crate::policy::{Origin, Role, Rule, Verdict};

const DENIED: &str = "sandbox.userPolicy.filesystem.deniedPaths";
const GRANTS: [(&str, Access); 2] = [
    ("sandbox.userPolicy.filesystem.readonlyPaths", Access::Read),
    (
        "sandbox.userPolicy.filesystem.readwritePaths",
        Access::Write,
    ),
];
const WORKING_FOLDER: &str = "sandbox.addCurrentWorkingDirectory";
/// Mounted before all else, so any entry above one covers it.
const SYSTEM: &str = "/bin /sbin /lib /lib32 /lib64 /libx32 /usr/bin /usr/sbin /usr/lib /usr/lib32 \
    /usr/lib64 /usr/libexec /usr/share /etc";

#[derive(Clone)]
struct Mount {
    place: Glob,
    access: Access,
    origin: Arc<Origin>,
    /// It is a grant of a path that is not there, which the shell goes without.
    is_dropped: bool,
}

pub fn own_folder(layout: &Layout) -> AbsPath {
    let chosen = layout.variable("COPILOT_HOME");
    chosen.unwrap_or_else(|| layout.home.join(".copilot"))
}

pub fn model(file: &File, commands: &mut Bound, tools: &mut Bound) {
    let mut mounts = Vec::from_iter(
        file.list(DENIED)
            .map(|entry| listed(file, &entry, Access::Hidden)),
    );
    let through_links = add_grants(file, &mut mounts);
    mounts.extend(implied(file));
    mounts.sort_by_cached_key(|mount| {
        let depth = mount.place.base().names().count() + mount.place.tail().len();
        (Reverse(depth), mount.access)
    });

    let mut in_shell = of_system(file, "/dev /proc", Access::Write, "");
    in_shell.extend(mounts.iter().filter(|mount| !mount.is_dropped).cloned());
    in_shell.extend(through_links);
    in_shell.extend(of_system(file, SYSTEM, Access::Read, "sandbox.enabled"));
    commands.reads = rules(file, &in_shell, Access::Read);
    commands.writes = rules(file, &in_shell, Access::Write);
    let visible = Origin::built_in(Role::Baseline, "a socket being reachable where it is shown");
    for mount in &mut in_shell {
        mount.origin = Arc::clone(&visible);
    }
    commands.sockets = rules(file, &in_shell, Access::Read);

    mounts.sort_by_key(|mount| mount.access != Access::Hidden);
    tools.reads = rules(file, &mounts, Access::Read);
    tools.writes = rules(file, &mounts, Access::Write);
}

fn rules(file: &File, mounts: &[Mount], needed: Access) -> Rules<Glob> {
    let list = mounts.iter().map(|mount| {
        let verdict = if mount.access >= needed {
            Verdict::Allow
        } else {
            Verdict::Deny
        };
        Rule::new(verdict, mount.place.clone(), &mount.origin)
    });
    let unlisted = Origin::built_in(
        Role::Default,
        "Copilot's default, which shows only what is listed",
    );
    let rest = Rule::new(Verdict::Deny, file.layout.plain(AbsPath::root()), &unlisted);
    Rules::new(list.collect(), rest, file.layout.case())
}

/// Returns those that name a link. Each shows all that its target holds, under the link's name.
fn add_grants(file: &File, mounts: &mut Vec<Mount>) -> Vec<Mount> {
    let mut through_links = Vec::new();
    for (key, access) in GRANTS {
        if file.scope == Scope::Managed {
            if file.get(key).is_some() {
                file.remark(
                    key,
                    "a managed list grants nothing, and only filters the user's",
                );
            }
            continue;
        }
        for entry in file.list(key) {
            let mount = listed(file, &entry, access);
            if mount.place.base().is_root() {
                file.unknown(
                    &entry.origin.field,
                    "a grant of `/` covers /dev, and breaks commands",
                );
            }
            if file.machine.is_real(&spelt(file.layout, entry.text)) {
                mounts.push(mount);
            } else {
                through_links.push(mount);
            }
        }
    }
    for link in &through_links {
        let mut inner = mounts
            .iter()
            .filter(|own| own.place.base().is_within(link.place.base()));
        if inner.any(|own| own.access < link.access) {
            let text = "through this link, what is denied in its target is open";
            file.bypass(&link.origin.field, text);
        }
    }
    through_links
}

fn spelt(layout: &Layout, text: &str) -> AbsPath {
    let path = match text.strip_prefix("~/") {
        Some(rest) => layout.home.join(rest),
        None if text == "~" => layout.home.clone(),
        None if text.starts_with('/') => AbsPath::new(text),
        None => layout.workspace.join(text),
    };
    Layout::spelling(layout.os, path)
}

fn listed(file: &File, Entry { text, origin }: &Entry, access: Access) -> Mount {
    let path = file.machine.resolve(&spelt(file.layout, text)).0;
    let is_absent = file.machine.kind(&path).is_none();
    if is_absent && (text.contains('*') || text.starts_with('$')) {
        let text = "wildcards and variables are plain text here, so this names one odd path";
        file.remark(&origin.field, text);
    }
    Mount {
        is_dropped: access != Access::Hidden && is_absent && file.layout.shows_absence(&path),
        place: file.layout.plain(path),
        access,
        origin: Arc::clone(origin),
    }
}

/// What Copilot adds to the lists.
fn implied(file: &File) -> Vec<Mount> {
    let layout = file.layout;
    let real = |path: AbsPath| file.machine.resolve(&Layout::spelling(layout.os, path)).0;
    let mount = |place, access, origin: &Arc<Origin>| Mount {
        place,
        access,
        origin: Arc::clone(origin),
        is_dropped: false,
    };
    let own = &Origin::built_in(Role::Baseline, "Copilot's own folders");
    let temp = &Origin::built_in(
        Role::Default,
        "Copilot's default, which opens the temp folder",
    );
    let folder = real(own_folder(layout));
    let session = [
        Segment::Wild(Wildcard::any()),
        Segment::Name("files".to_owned()),
    ];
    let sessions = Glob::new(&folder.join("session-state"), &session, layout.case());
    let mut mounts = vec![
        mount(layout.plain(layout.temp()), Access::Write, temp),
        mount(layout.plain(folder.join("logs")), Access::Read, own),
        mount(sessions, Access::Write, own),
    ];
    for skills in [folder.join("skills"), layout.home.join(".agents/skills")].map(real) {
        if !layout.shows_absence(&skills) || file.machine.kind(&skills).is_some() {
            mounts.push(mount(layout.plain(skills), Access::Read, own));
        }
    }
    if let Some(folder) = layout.variable("TMPDIR") {
        mounts.push(mount(layout.plain(real(folder)), Access::Write, own));
    }
    if file.flag(WORKING_FOLDER) != Some(false) {
        let workspace = layout.plain(layout.workspace.clone());
        mounts.push(mount(
            workspace,
            Access::Write,
            &file.origin(WORKING_FOLDER),
        ));
    }
    mounts
}

/// With a `field`, `import` takes them over.
fn of_system(file: &File, folders: &str, access: Access, field: &str) -> Vec<Mount> {
    let origin = Arc::new(Origin {
        field: field.to_owned(),
        text: "the system's folders, which Copilot shows".to_owned(),
        role: Role::Baseline,
        ..Origin::default()
    });
    let mount = |folder| Mount {
        place: file.layout.plain(AbsPath::new(folder)),
        access,
        origin: Arc::clone(&origin),
        is_dropped: false,
    };
    folders.split_whitespace().map(mount).collect()
}
