//! What becomes of each named path on this machine: links, missing paths, and Codex's own
//! protection.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layers::{Entry, Grant};
use super::remarks::Remarks;
use crate::host::{Kind, Layout, Link, Machine, Os};
use crate::pattern::AbsPath;
use crate::policy::{Origin, Role};

/// Read-only directly under every writable entry, unless an entry names them.
const PROTECTED: [&str; 4] = [".git", ".codex", ".agents", ".aws"];

/// A link that no other entry shows becomes a second mount of its target, under the link's name.
/// Only the denies that are written with that name reach into it.
pub struct Alias {
    pub name: AbsPath,
    pub target: AbsPath,
    pub origin: Arc<Origin>,
    /// By real name.
    pub denied: Vec<AbsPath>,
}

/// An entry with the links on its path followed.
struct Resolved {
    /// As it was written.
    path: AbsPath,
    /// With a link in its last name left as it is.
    name: AbsPath,
    real: AbsPath,
    entry: Entry,
}

impl Resolved {
    fn is_read_on_a_link(&self) -> bool {
        self.entry.grant == Grant::Read && self.name != self.real
    }

    fn leads_through_a_link(&self) -> bool {
        self.path != self.real
    }
}

pub struct Mounts<'a> {
    machine: &'a dyn Machine,
    remarks: &'a mut Remarks,
    /// By real name. The deepest one above a path decides it.
    pub placed: FxHashMap<AbsPath, Entry>,
    pub links: Vec<Link>,
    pub aliases: Vec<Alias>,
    /// Every path that an entry names, with a link in its last name left as it is.
    named: FxHashSet<AbsPath>,
}

impl<'a> Mounts<'a> {
    pub fn new(
        paths: Vec<(AbsPath, Entry)>,
        machine: &'a dyn Machine,
        remarks: &'a mut Remarks,
    ) -> Self {
        let mut mounts = Self {
            machine,
            remarks,
            placed: FxHashMap::default(),
            links: Vec::new(),
            aliases: Vec::new(),
            named: FxHashSet::default(),
        };
        let mut all = Vec::with_capacity(paths.len());
        for (path, entry) in paths {
            all.push(mounts.resolve(path, entry));
        }
        mounts.place_all(&all);
        for link in all.iter().filter(|one| one.is_read_on_a_link()) {
            mounts.show_through(&link.name, link.real.clone(), link.entry.clone());
        }
        if mounts.is_linux() {
            mounts.find_aliases(&all);
        }
        mounts.links.sort();
        mounts.links.dedup();
        mounts
    }

    /// Follows the links on an entry's path, and records its name and the links that it shows.
    fn resolve(&mut self, path: AbsPath, entry: Entry) -> Resolved {
        let path = Layout::spelling(self.machine.layout().os, path);
        let (real, links) = self.machine.resolve(&path);
        let name = match path.parent() {
            Some(folder) if !links.is_empty() => self.machine.resolve(&folder).0.join(path.name()),
            _ => real.clone(),
        };
        if entry.grant == Grant::Deny && name != real && self.is_linux() {
            self.remarks
                .fatal(&entry.origin, "a link cannot be denied; deny its target");
        }
        if entry.grant == Grant::Read {
            self.links.extend(links);
        }
        self.named.insert(name.clone());
        Resolved {
            path,
            name,
            real,
            entry,
        }
    }

    fn place_all(&mut self, all: &[Resolved]) {
        let mut wanted: Vec<_> = all.iter().filter(|one| !one.is_read_on_a_link()).collect();
        // All above a path is placed before it, and of two on one path the greater grant stays.
        wanted.sort_by(|a, b| a.real.cmp(&b.real).then(b.entry.grant.cmp(&a.entry.grant)));
        wanted.dedup_by(|a, b| a.real == b.real);
        for one in wanted {
            self.place(one.real.clone(), one.entry.clone());
        }
    }

    fn find_aliases(&mut self, all: &[Resolved]) {
        let linked = all.iter().filter(|one| one.leads_through_a_link());
        let denies: BTreeMap<&AbsPath, &AbsPath> = linked
            .clone()
            .filter(|one| one.entry.grant == Grant::Deny)
            .map(|one| (&one.path, &one.real))
            .collect();
        for one in linked {
            if one.entry.grant != Grant::Read || self.nearest_above(&one.path).is_some() {
                continue;
            }
            let inside = denies
                .range::<&AbsPath, _>(&one.path..)
                .take_while(|(path, _)| path.is_within(&one.path));
            self.aliases.push(Alias {
                name: one.path.clone(),
                target: one.real.clone(),
                origin: one.entry.origin.clone(),
                denied: inside.map(|(_, real)| (*real).clone()).collect(),
            });
        }
    }

    /// Only there does Codex mount paths. On macOS it writes rules, which need nothing to exist.
    fn is_linux(&self) -> bool {
        self.machine.layout().os == Os::Linux
    }

    fn nearest_above(&self, path: &AbsPath) -> Option<(AbsPath, Grant)> {
        path.ancestors()
            .find_map(|above| self.placed.get(&above).map(|entry| (above, entry.grant)))
    }

    /// Whether any entry above `path` is writable, even with a read-only one between.
    fn is_in_writable(&self, path: &AbsPath) -> bool {
        path.ancestors()
            .filter_map(|folder| self.placed.get(&folder))
            .any(|entry| entry.grant == Grant::Write)
    }

    fn place(&mut self, path: AbsPath, entry: Entry) {
        let kind = self.machine.kind(&path);
        let above = self.nearest_above(&path);
        let given = above.as_ref().map(|(_, grant)| *grant);
        if self.is_linux() {
            if kind.is_none() && !self.machine.layout().is_portable {
                return self.place_missing(path, entry, given);
            }
            if (given, entry.grant) == (Some(Grant::Deny), Grant::Read) {
                return self.remarks.note(
                    &entry.origin.field,
                    "`read` beneath a denied folder has no effect",
                );
            }
            self.report_failure(&path, &entry, given);
            if let Some((top, Grant::Write)) = above
                && entry.grant != Grant::Write
                && path.parent() != Some(top)
            {
                let text = "renaming a folder above this path escapes the entry; give each folder \
                            between a `write` entry";
                self.remarks.note(&entry.origin.field, text);
            }
        }
        // A portable layout has no `.git` or `.aws` but those that it knows of.
        let is_there = kind.is_some() || !PROTECTED.contains(&path.name());
        if entry.grant == Grant::Write && kind != Some(Kind::File) && is_there {
            self.protect(&path, &entry);
        }
        self.placed.insert(path, entry);
    }

    fn place_missing(&mut self, path: AbsPath, entry: Entry, given: Option<Grant>) {
        if entry.grant == Grant::Write {
            // An entry for a protected name only undoes Codex's protection, so nothing is lost.
            if !PROTECTED.contains(&path.name()) && entry.origin.role == Role::Statement {
                self.remarks.note(
                    &entry.origin.field,
                    format!("{path} is missing, so Codex drops this entry"),
                );
            }
            return;
        }
        let missing = path
            .ancestors()
            .take_while(|folder| self.machine.kind(folder).is_none());
        let first = missing.last().unwrap_or_else(|| path.clone());
        let is_already_held = self.placed.contains_key(&first)
            && matches!(self.nearest_above(&first), Some((_, Grant::Write)));
        if let Some(file) = first
            .parent()
            .filter(|parent| self.machine.kind(parent) == Some(Kind::File))
        {
            if file.name() == ".git" {
                self.remarks
                    .fatal(&entry.origin, &format!("{file} is a file"));
            }
        } else if is_already_held {
            self.remarks.fatal(
                &entry.origin,
                &format!("two entries share the missing folder {first}"),
            );
        } else if given == Some(Grant::Write) {
            // An empty file holds the place.
            self.placed.insert(first, entry);
            return;
        } else if given == Some(Grant::Read)
            && entry.grant == Grant::Deny
            && self.is_in_writable(&path)
        {
            self.remarks.fatal(
                &entry.origin,
                "Codex cannot hold this missing path's place in a read-only folder",
            );
        }
        // It holds from the first command after the path appears.
        if (given, entry.grant) != (Some(Grant::Deny), Grant::Read) {
            let entry = Entry::new(entry.grant, &entry.origin.only_at_launch());
            self.placed.insert(path, entry);
        }
    }

    fn report_failure(&mut self, path: &AbsPath, entry: &Entry, given: Option<Grant>) {
        let kind = self.machine.kind(path);
        let is_file = kind == Some(Kind::File);
        let why = match (given, entry.grant) {
            (Some(Grant::Deny), Grant::Write) if is_file => {
                "a single file cannot be writable beneath a denied folder"
            }
            (_, Grant::Write) if is_file && !self.names_all_protected(path) => {
                "a writable file needs `write` on `.git`, `.codex`, `.agents` and `.aws` beneath \
                 it too"
            }
            (_, Grant::Write) if path.is_root() && !self.machine.is_root() => {
                "only root can make files in /"
            }
            (Some(Grant::Deny), Grant::Deny) if kind.is_some() => {
                let text = "a deny beneath a denied folder can make every command fail; remove it";
                return self.remarks.note(&entry.origin.field, text);
            }
            _ => return,
        };
        self.remarks.fatal(&entry.origin, why);
    }

    fn names_all_protected(&self, path: &AbsPath) -> bool {
        PROTECTED
            .iter()
            .all(|name| self.named.contains(&path.join(name)))
    }

    /// Makes the protected names in a writable folder read-only.
    fn protect(&mut self, folder: &AbsPath, writable: &Entry) {
        let text = [
            "Codex keeps this name read-only beneath ",
            &writable.origin.text,
        ]
        .concat();
        // A name like `.git/.git` is of no use to anyone, so only an ordinary folder's can be a
        // loss.
        let role = if PROTECTED.contains(&folder.name()) {
            Role::Baseline
        } else {
            Role::Default
        };
        let origin = Arc::new(Origin {
            role,
            text,
            field: writable.origin.field.clone(),
            ..Origin::default()
        });
        for path in PROTECTED
            .map(|name| folder.join(name))
            .into_iter()
            .filter(|path| !self.named.contains(path))
        {
            if self.is_linux() && matches!(self.machine.kind(&path), Some(Kind::Link(_))) {
                self.remarks.fatal(
                    &writable.origin,
                    &format!("Codex cannot protect {path}, which is a link"),
                );
            }
            self.placed.insert(path, Entry::new(Grant::Read, &origin));
        }
    }

    /// `read` on a link shows its target, and takes nothing from what other entries say of that.
    fn show_through(&mut self, link: &AbsPath, target: AbsPath, entry: Entry) {
        match self.nearest_above(link) {
            Some((_, Grant::Write)) if self.is_linux() => self.remarks.fatal(
                &entry.origin,
                "a link in a writable folder cannot be `read`",
            ),
            Some((_, Grant::Deny)) if self.is_linux() => {
                self.links.retain(|other| other.path != *link);
                self.remarks.note(
                    &entry.origin.field,
                    "`read` beneath a denied folder has no effect",
                );
            }
            _ if self.nearest_above(&target).is_none() => {
                self.placed.entry(target).or_insert(entry);
            }
            _ => {}
        }
    }
}
