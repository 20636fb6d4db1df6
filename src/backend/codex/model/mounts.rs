//! What becomes of each named path on this machine: links, missing paths, and Codex's own protection.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::{Entry, Grant};
use super::section::Remarks;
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
        let (mut wanted, mut linked) = (Vec::new(), Vec::new());
        let (mut aliases, mut denied_through_links) = (Vec::new(), BTreeMap::new());
        for (path, entry) in paths {
            let path = Layout::spelling(machine.layout().os, path);
            let (real, links) = machine.resolve(&path);
            let name = match path.parent().filter(|_| !links.is_empty()) {
                Some(folder) => machine.resolve(&folder).0.join(path.name()),
                None => real.clone(),
            };
            if entry.grant == Grant::Deny && name != real && mounts.is_linux() {
                mounts
                    .remarks
                    .fatal(&entry.origin, "a link cannot be denied; deny its target");
            }
            match entry.grant {
                Grant::Read if path != real => {
                    aliases.push((path, real.clone(), entry.origin.clone()))
                }
                Grant::Deny if path != real => {
                    drop(denied_through_links.insert(path, real.clone()))
                }
                _ => {}
            }
            if entry.grant == Grant::Read && name != real {
                linked.push((name.clone(), real, entry.clone()));
            } else {
                wanted.push((real, entry.clone()));
            }
            mounts
                .links
                .extend(links.into_iter().filter(|_| entry.grant == Grant::Read));
            mounts.named.insert(name);
        }
        // In this order, all above a path is placed before it.
        wanted.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.grant.cmp(&a.1.grant)));
        wanted.dedup_by(|a, b| a.0 == b.0);
        wanted
            .into_iter()
            .for_each(|(path, entry)| mounts.place(path, entry));
        linked
            .into_iter()
            .for_each(|(link, target, entry)| mounts.show_through(&link, target, entry));
        for (name, target, origin) in aliases {
            if mounts.is_linux() && mounts.around(&name).is_none() {
                let inside = denied_through_links
                    .range(name.clone()..)
                    .take_while(|(path, _)| path.is_within(&name));
                let denied = inside.map(|(_, real)| real.clone()).collect();
                mounts.aliases.push(Alias {
                    name,
                    target,
                    origin,
                    denied,
                });
            }
        }
        mounts.links.sort();
        mounts.links.dedup();
        mounts
    }

    /// Only there does Codex mount paths. On macOS it writes rules, which need nothing to exist.
    fn is_linux(&self) -> bool {
        self.machine.layout().os == Os::Linux
    }

    fn around(&self, path: &AbsPath) -> Option<(AbsPath, Grant)> {
        path.ancestors()
            .find_map(|above| self.placed.get(&above).map(|entry| (above, entry.grant)))
    }

    fn place(&mut self, path: AbsPath, entry: Entry) {
        let (kind, around) = (self.machine.kind(&path), self.around(&path));
        let given = around.as_ref().map(|(_, grant)| *grant);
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
            if let Some((top, Grant::Write)) = around
                && entry.grant != Grant::Write
                && path.parent() != Some(top)
            {
                let text = "renaming a folder above this path escapes the entry; give each folder between a `write` entry";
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
            // Such an entry is there to model Codex's protection.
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
        let is_in_writable = |folder: &AbsPath| {
            self.around(folder)
                .is_some_and(|(_, grant)| grant == Grant::Write)
        };
        let is_writable = |folder: AbsPath| {
            self.placed
                .get(&folder)
                .is_some_and(|entry| entry.grant == Grant::Write)
        };
        if let Some(file) = first
            .parent()
            .filter(|parent| self.machine.kind(parent) == Some(Kind::File))
        {
            if file.name() == ".git" {
                self.remarks
                    .fatal(&entry.origin, &format!("{file} is a file"));
            }
        } else if self.placed.contains_key(&first) && is_in_writable(&first) {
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
            && path.ancestors().any(is_writable)
        {
            self.remarks.fatal(
                &entry.origin,
                "Codex cannot hold this missing path's place in a read-only folder",
            );
        }
        // It holds from the first command after the path appears.
        if (given, entry.grant) != (Some(Grant::Deny), Grant::Read) {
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
            (_, Grant::Write)
                if is_file
                    && !PROTECTED
                        .iter()
                        .all(|name| self.named.contains(&path.join(name))) =>
            {
                "a writable file needs `write` on `.git`, `.codex`, `.agents` and `.aws` beneath it too"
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

    fn protect(&mut self, folder: &AbsPath, writable: &Entry) {
        let text = [
            "Codex keeps this name read-only beneath ",
            &writable.origin.text,
        ]
        .concat();
        // A name like `.git/.git` is of no use to anyone, so only an ordinary folder's can be a loss.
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
            self.placed.insert(
                path,
                Entry {
                    grant: Grant::Read,
                    origin: Arc::clone(&origin),
                },
            );
        }
    }

    /// `read` on a link shows its target, and takes nothing from what other entries say of that.
    fn show_through(&mut self, link: &AbsPath, target: AbsPath, entry: Entry) {
        match self.around(link).filter(|_| self.is_linux()) {
            Some((_, Grant::Write)) => self.remarks.fatal(
                &entry.origin,
                "a link in a writable folder cannot be `read`",
            ),
            Some((_, Grant::Deny)) => {
                self.links.retain(|other| other.path != *link);
                self.remarks.note(
                    &entry.origin.field,
                    "`read` beneath a denied folder has no effect",
                );
            }
            _ if self.around(&target).is_none() => drop(self.placed.entry(target).or_insert(entry)),
            _ => {}
        }
    }
}
