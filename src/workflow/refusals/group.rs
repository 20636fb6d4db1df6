//! Refusals that one statement would mend, or that one rule has caused, taken together.

use std::collections::BTreeMap;
use std::fs;

use super::folders::{Folders, Place};
use super::presets;
use super::probes::is_probe;
use super::remedy::Remedy;
use crate::host::{Layout, Os};
use crate::journal::{Cause, Entry, Refusal, Subject};
use crate::pattern::AbsPath;

/// From this many refused files in one folder on, the folder is named.
const MANY: usize = 3;

pub struct Group {
    /// The first in the order of names.
    pub first: Entry,
    /// How many more subjects there are.
    pub others: usize,
    /// As [`Entry::latest`].
    pub latest: usize,
    pub remedy: Remedy,
    /// What the remedy opens, if it is an allow of a path.
    pub opens: Option<AbsPath>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Bond {
    Remedy(Remedy),
    Rule(String),
    Alone(Subject),
}

struct Adviser<'a> {
    layout: &'a Layout,
    folders: Folders<'a>,
    used_presets: &'a [&'static str],
    /// How many refusals of an action lie directly in a folder.
    crowds: BTreeMap<(&'static str, AbsPath), usize>,
}

/// In the order of their first subjects.
pub fn gather(mut entries: Vec<Entry>, layout: &Layout, presets: &[&'static str]) -> Vec<Group> {
    entries.retain(|entry| !is_probe(&entry.refusal.subject, layout));
    let adviser = Adviser {
        layout,
        folders: Folders::new(layout),
        used_presets: presets,
        crowds: crowds(&entries),
    };
    let mut groups = BTreeMap::new();
    for entry in entries {
        let (remedy, opens) = adviser.remedy(&entry.refusal);
        let key = (
            entry.refusal.subject.action(),
            bond(&entry.refusal, &remedy),
        );
        groups
            .entry(key)
            .and_modify(|group: &mut Group| {
                group.others += 1;
                group.latest = group.latest.max(entry.latest);
            })
            .or_insert_with(|| Group {
                others: 0,
                latest: entry.latest,
                remedy,
                opens,
                first: entry.clone(),
            });
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by(|a, b| a.subject().cmp(b.subject()));
    groups
}

impl Group {
    pub fn subject(&self) -> &Subject {
        &self.first.refusal.subject
    }
}

fn bond(refusal: &Refusal, remedy: &Remedy) -> Bond {
    match (&refusal.subject, &refusal.cause) {
        (Subject::Host(_) | Subject::System(_), _) => Bond::Alone(refusal.subject.clone()),
        (_, Cause::Closed(_) | Cause::Unclear) => Bond::Rule(refusal.why.clone()),
        _ => Bond::Remedy(remedy.clone()),
    }
}

fn crowds(entries: &[Entry]) -> BTreeMap<(&'static str, AbsPath), usize> {
    let mut crowds = BTreeMap::new();
    for Refusal { subject, cause, .. } in entries.iter().map(|entry| &entry.refusal) {
        if let (Some(folder), Cause::Unlisted) = (subject.path().and_then(AbsPath::parent), cause) {
            *crowds.entry((subject.action(), folder)).or_default() += 1;
        }
    }
    crowds
}

impl Adviser<'_> {
    fn remedy(&self, refusal: &Refusal) -> (Remedy, Option<AbsPath>) {
        let subject = &refusal.subject;
        let remedy = match (&refusal.cause, subject) {
            (Cause::Closed(origin), _) => Remedy::reopen(subject, origin, self.layout),
            (Cause::UnlistedHost(endpoint), _) => Remedy::allow_host(endpoint),
            (_, Subject::Read(path)) => return self.allow("reads", path, refusal),
            (_, Subject::Write(path)) => return self.allow("writes", path, refusal),
            // Whatever listens there acts outside the sandbox.
            (_, Subject::Socket(path)) => {
                let socket = Place {
                    path: path.clone(),
                    is_folder: false,
                };
                Remedy::allow_path("sockets", &socket, self.layout).only_if("by the owner")
            }
            (_, Subject::Port(port)) => Remedy::listen(*port),
            (
                _,
                Subject::Host(_) | Subject::Request(_) | Subject::Command(_) | Subject::System(_),
            ) => Remedy::None,
        };
        (remedy, None)
    }

    fn allow(
        &self,
        section: &'static str,
        path: &AbsPath,
        refusal: &Refusal,
    ) -> (Remedy, Option<AbsPath>) {
        let preset = presets::fitting(path, self.layout);
        if let Some(preset) = preset.filter(|preset| !self.used_presets.contains(preset)) {
            return (Remedy::Preset(preset), None);
        }
        let is_new = fs::symlink_metadata(path).is_err();
        let place = match self.crowded_folder(path, refusal) {
            Some(folder) => self.folders.place_for(&folder, true, false),
            None => self.folders.place_for(path, refusal.is_folder, is_new),
        };
        let allow = Remedy::allow_path(section, &place, self.layout);
        if place.is_folder && self.folders.is_too_wide(&place.path) {
            (allow.only_if("which opens all that it holds"), None)
        } else if is_new && !place.is_folder && self.layout.os == Os::Linux {
            // Only a mount needs something to be there.
            (allow.only_if("once you have made that file"), None)
        } else {
            (allow, Some(place.path))
        }
    }

    fn crowded_folder(&self, path: &AbsPath, refusal: &Refusal) -> Option<AbsPath> {
        let folder = path.parent()?;
        let crowd = self
            .crowds
            .get(&(refusal.subject.action(), folder.clone()))?;
        (*crowd >= MANY && !self.folders.is_too_wide(&folder)).then_some(folder)
    }
}
