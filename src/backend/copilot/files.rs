//! Paths. Copilot shows only what is listed, knows no wildcards, and makes a folder where a denied
//! path is missing.

use super::path_gaps::{self, Flaw};
use super::settings::Filesystem;
use super::tree::{SYSTEM, Source, Tree};
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, is_fresh};
use crate::backend::{Access, Direction, Loss, Scope};
use crate::host::{Kind, Layout, Os};
use crate::pattern::{AbsPath, Glob, Segment, Wildcard};
use crate::policy::Role;
use crate::region::Region;

/// What these hold can start a program or change Copilot's settings, so they are never left open
/// for being missing. An empty folder is nothing to git.
const OWN_IN_WORKSPACE: [&str; 2] = [".github/copilot", ".github/hooks"];

struct Builder<'c, 'a> {
    cx: &'c mut Lowering<'a>,
    tree: Tree,
    flaws: Vec<(Flaw, Place<'a>)>,
    is_managed: bool,
}

pub fn lower(cx: &mut Lowering, hook_program: Option<&AbsPath>) -> Filesystem {
    let layout = cx.layout;
    let opens_working_folder = cx.access(&layout.workspace) == Access::Write;
    let mut builder = Builder {
        is_managed: cx.options.scope == Scope::Managed,
        cx,
        tree: Tree::default(),
        flaws: Vec::new(),
    };
    builder.add_implied();
    if builder.is_managed && opens_working_folder {
        let workspace = layout.workspace.clone();
        builder
            .tree
            .insert(workspace, Access::Write, Source::Implied);
    }
    let places = builder.places();
    for (index, place) in places.iter().enumerate() {
        let mut inner = crate::backend::places::beneath(&places, index);
        builder.add(place, inner.any(|own| own.access != Access::Hidden));
    }
    if !builder.is_managed {
        builder.show_own_programs(hook_program);
        builder.hide_sockets();
        builder.pin_folders();
    }
    let Builder {
        cx, tree, flaws, ..
    } = builder;
    path_gaps::report(cx, &tree, &flaws, &places);

    let mut lists = Filesystem {
        opens_working_folder,
        ..Filesystem::default()
    };
    for (path, (access, source)) in &tree.entries {
        let list = match access {
            Access::Hidden => &mut lists.denied_paths,
            Access::Read => &mut lists.readonly_paths,
            Access::Write => &mut lists.readwrite_paths,
        };
        list.extend((*source != Source::Implied).then(|| spell(layout, path)));
    }
    if !layout.is_shared {
        let links = cx.mountable_links().into_iter();
        let links = links.map(|(link, _)| link.to_string());
        lists.readonly_paths.extend(links);
    }
    lists
}

fn spell(layout: &Layout, path: &AbsPath) -> String {
    if layout.is_shared {
        layout.abbreviate(path)
    } else {
        path.to_string()
    }
}

impl<'a> Builder<'_, 'a> {
    fn is_missing(&self, path: &AbsPath) -> bool {
        !self.is_managed
            && self.cx.layout.shows_absence(path)
            && self.cx.machine.kind(path).is_none()
    }

    fn real(&self, path: AbsPath) -> AbsPath {
        self.cx.machine.resolve(self.cx.layout.plain(path).base()).0
    }

    fn add_implied(&mut self) {
        let layout = self.cx.layout;
        let own = layout.variable("COPILOT_HOME");
        let own = self.real(own.unwrap_or_else(|| layout.home.join(".copilot")));
        let temp = layout.variable("TMPDIR").map(|folder| self.real(folder));
        for folder in temp.iter().chain([&layout.temp()]) {
            self.tree
                .insert(folder.clone(), Access::Write, Source::Implied);
        }
        let skills = [own.join("skills"), layout.home.join(".agents/skills")];
        let mut read_only = Vec::from(skills.map(|folder| self.real(folder)));
        read_only.retain(|folder| !self.is_missing(folder));
        read_only.push(own.join("logs"));
        for folder in &read_only {
            self.tree
                .insert(folder.clone(), Access::Read, Source::Implied);
        }

        let read_only = Vec::from_iter(read_only.into_iter().map(|folder| layout.plain(folder)));
        let read_only = Region::any_of(&read_only);
        let tail = [
            Segment::Wild(Wildcard::any()),
            Segment::Name("files".to_owned()),
        ];
        let sessions = Glob::new(&own.join("session-state"), &tail, layout.case());
        let temp = temp.filter(|folder| *folder != layout.temp());
        let temp = temp.map(|folder| layout.plain(folder));
        let text = "`$TMPDIR` and the session's own folder are writable, and Copilot's logs and the \
                    user's skills are read-only";
        let opened = Loss::access(Region::any_of(temp.iter().chain([&sessions])));
        let opened = opened
            .and(Loss::read(read_only.clone()))
            .for_commands_and_tools();
        self.cx.limit(Direction::Wider, text, opened);
        let closed = Loss::write(read_only).for_commands_and_tools();
        self.cx.limit(Direction::Narrower, text, closed);
    }

    /// The root cannot be granted, so what it holds is. So it is with the folders above a hidden one
    /// that holds the workspace, since a deny there would shut the file tools out of the workspace.
    fn places(&self) -> Vec<Place<'a>> {
        let (cx, layout) = (&*self.cx, self.cx.layout);
        let above = layout.workspace.ancestors();
        let mut split = Vec::from_iter(above.skip_while(|own| cx.access(own) != Access::Hidden));
        split.retain(|folder| cx.access(folder) == Access::Read);
        split.push(AbsPath::root());

        let mut more = cx.bound.matches.clone();
        if !self.is_managed {
            let children = split.iter().flat_map(|folder| cx.machine.children(folder));
            more.extend(children.filter(|path| self.is_worth_showing(path)));
        }
        let usual = ["/etc", "/opt", "/usr", "/var"].map(AbsPath::new);
        let usual = usual.map(|folder| Layout::spelling(layout.os, folder));
        more.extend(usual.into_iter().filter(|_| layout.is_portable));
        // Only an entry of its own hides one of these.
        let system = SYSTEM.map(|folder| Layout::spelling(layout.os, AbsPath::new(folder)));
        more.extend(
            system
                .into_iter()
                .filter(|own| cx.access(own) == Access::Hidden),
        );

        let mut places = cx.places(more);
        places.retain(|place| !is_fresh(&place.path) && !split.contains(&place.path));
        places
    }

    /// Whoever sees a socket can use it, and most are in /run. What /var/tmp holds is too
    /// short-lived to be listed.
    fn is_worth_showing(&self, path: &AbsPath) -> bool {
        let is_at_the_top = path.names().count() == 1;
        let is_folder = self.cx.machine.kind(path) == Some(Kind::Folder);
        let scratch = Layout::spelling(self.cx.layout.os, AbsPath::new("/var/tmp"));
        path.parent() != Some(scratch) && (!is_at_the_top || (is_folder && path.name() != "run"))
    }

    /// What the shell gets at `path`, by the entries so far.
    fn given_at(&self, path: &AbsPath) -> Access {
        let os = self.cx.layout.os;
        let holds_it = |own: &&str| path.is_within(&Layout::spelling(os, AbsPath::new(own)));
        match self.tree.nearest(path) {
            Some((_, access)) => access,
            None if SYSTEM.iter().any(holds_it) => Access::Read,
            None => Access::Hidden,
        }
    }

    fn add(&mut self, place: &Place<'a>, holds_something_open: bool) {
        let Place { path, access, .. } = place;
        let given = self.given_at(path);
        if *access == Access::Hidden {
            // A user's settings may grant the folder above.
            let is_demanded = self.is_managed && is_named(place) && !holds_something_open;
            if given != Access::Hidden || (is_demanded && place.outer != Access::Hidden) {
                self.hide(place);
            }
        } else if given != *access || self.tree.nearest(path).is_none() {
            self.grant(place, given);
        }
    }

    fn hide(&mut self, place: &Place<'a>) {
        let path = &place.path;
        if self.cx.blocking_file(path).is_some() {
            return;
        }
        if self.is_missing(path) && !self.takes_a_placeholder(place) {
            return self.flaws.push((Flaw::MissingDeny, place.clone()));
        }
        if self.is_managed || self.is_missing(path) {
            self.flaws.push((Flaw::Placeholder, place.clone()));
        }
        self.tree
            .insert(path.clone(), Access::Hidden, Source::Listed);
    }

    fn grant(&mut self, place: &Place<'a>, given: Access) {
        let Place { path, access, .. } = place;
        if self.is_managed {
            let flaw = if *access < given {
                Flaw::ManagedReadOnly
            } else {
                Flaw::ManagedGrant
            };
            return self.flaws.push((flaw, place.clone()));
        }
        if !self.is_missing(path) {
            return self.tree.insert(path.clone(), *access, Source::Listed);
        }
        if *access < given && self.takes_a_placeholder(place) {
            return self.hide(place);
        }
        self.tree.insert(path.clone(), *access, Source::Missing);
        let flaw = if *access < given {
            Flaw::MissingReadOnly
        } else {
            Flaw::MissingGrant
        };
        self.flaws.push((flaw, place.clone()));
    }

    /// A folder in the place of a file would do harm, and many of them would be litter.
    fn takes_a_placeholder(&self, place: &Place) -> bool {
        let (path, workspace) = (&place.path, &self.cx.layout.workspace);
        let is_own = OWN_IN_WORKSPACE
            .iter()
            .any(|own| workspace.join(own) == *path);
        let is_folder = is_named(place) && self.cx.bound.folders.binary_search(path).is_ok();
        (is_own || is_folder)
            && self.given_at(path) == Access::Write
            && self.cx.blocking_file(path).is_none()
    }

    /// Copilot starts its ripgrep and its hooks inside the sandbox.
    fn show_own_programs(&mut self, hook_program: Option<&AbsPath>) {
        let layout = self.cx.layout;
        let caches = match layout.os {
            Os::Linux => layout.variable("XDG_CACHE_HOME"),
            Os::Macos => Some(layout.home.join("Library/Caches")),
        };
        let usual = caches.unwrap_or_else(|| layout.home.join(".cache"));
        let chosen = ["COPILOT_PKG_CACHE_HOME", "COPILOT_CACHE_HOME"].iter();
        let cache = chosen.filter_map(|name| layout.variable(name)).next();
        let package = cache.unwrap_or_else(|| usual.join("copilot")).join("pkg");
        for path in [self.real(package)]
            .into_iter()
            .chain(hook_program.cloned())
        {
            if self.given_at(&path) != Access::Hidden || self.tree.entries.contains_key(&path) {
                continue;
            }
            let text =
                "Copilot's own programs are readable, and so is fencec where a hook calls it";
            let loss = Loss::read(&layout.plain(path.clone())).for_commands_and_tools();
            self.cx.limit(Direction::Wider, text, loss);
            let source = if self.is_missing(&path) {
                Source::Missing
            } else {
                Source::Listed
            };
            self.tree.insert(path, Access::Read, source);
        }
    }

    /// A socket comes and goes, and a folder in its place would stop its server. So the folder that
    /// holds it is hidden, where nothing else is known to lie there.
    fn hide_sockets(&mut self) {
        let (layout, sockets) = (self.cx.layout, &self.cx.bound.sockets);
        let denies = sockets.list().iter().filter(|rule| rule.denies());
        for path in denies.filter_map(|rule| rule.pattern.as_plain()) {
            let folder = match self.cx.machine.kind(path) {
                Some(Kind::Folder) => Some(path.clone()),
                Some(Kind::File) => path.parent(),
                _ => None,
            };
            let Some(folder) = folder.filter(|folder| {
                let mut known = self
                    .tree
                    .entries
                    .keys()
                    .chain([&layout.home, &layout.workspace]);
                self.given_at(folder) != Access::Hidden
                    && self.cx.machine.is_real(folder)
                    && !folder.is_within(&layout.workspace)
                    && !known.any(|own| own.is_within(folder))
            }) else {
                continue;
            };
            let text = "the folder of a denied socket is hidden";
            let loss = Loss::access(&layout.plain(folder.clone())).for_commands_and_tools();
            self.cx.limit(Direction::Narrower, text, loss);
            self.tree.insert(folder, Access::Hidden, Source::Listed);
        }
    }

    /// A folder above a denied path could be renamed, unless it has an entry and so a mount of its own.
    fn pin_folders(&mut self) {
        let mut pins = Vec::new();
        for (path, (access, source)) in &self.tree.entries {
            if *access != Access::Write
                && *source == Source::Listed
                && let Some(folder) = path.parent()
                && let Some((top, Access::Write)) = self.tree.nearest(&folder)
            {
                pins.extend(path.ancestors().take_while(|folder| folder != top));
            }
        }
        for folder in pins {
            let source = if self.is_missing(&folder) {
                Source::Missing
            } else {
                Source::Listed
            };
            self.tree.insert(folder, Access::Write, source);
        }
    }
}

/// Whether the user named it, in a rule or in a class.
fn is_named(place: &Place) -> bool {
    let origin = &place.cause.origin;
    origin.is_written && origin.role != Role::Mode
}
