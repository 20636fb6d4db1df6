//! Says the same in fewer entries, as a person would.

use std::collections::{BTreeMap, BTreeSet};

use super::entry::{Entry, Text};
use crate::policy::Section;

/// Two brace lists of this length stay within the limit on one pattern's choices.
const MOST_CHOICES: usize = 16;

pub fn shorten(entries: &mut BTreeSet<Entry>) {
    join_hosts(entries);
    gather_implied_denies(entries);
}

/// `a.test` and `*.a.test` are `**.a.test`.
fn join_hosts(entries: &mut BTreeSet<Entry>) {
    let hosts = entries
        .iter()
        .filter(|entry| entry.section == Section::Hosts);
    for entry in Vec::from_iter(hosts.cloned()) {
        let beneath = with_pattern(&entry, format!("*.{}", entry.pattern.0));
        if entries.remove(&beneath) {
            entries.remove(&entry);
            entries.insert(with_pattern(&entry, format!("**.{}", entry.pattern.0)));
        }
    }
}

/// The same names in several folders are `{folder,other}/{a,b}`.
fn gather_implied_denies(entries: &mut BTreeSet<Entry>) {
    let mut names_by_folder = BTreeMap::<Entry, Vec<String>>::new();
    for entry in entries.extract_if(.., can_be_gathered) {
        let (folder, name) = entry.pattern.0.rsplit_once('/').unwrap_or_default();
        let names = names_by_folder.entry(with_pattern(&entry, folder.to_owned()));
        names.or_default().push(name.to_owned());
    }
    let mut folders_by_names = BTreeMap::<Entry, Vec<String>>::new();
    for (folder, names) in names_by_folder {
        for names in names.chunks(MOST_CHOICES) {
            let folders = folders_by_names.entry(with_pattern(&folder, choice(names)));
            folders.or_default().push(folder.pattern.0.clone());
        }
    }
    for (names, folders) in folders_by_names {
        for folders in folders.chunks(MOST_CHOICES) {
            let pattern = format!("{}/{}", choice(folders), names.pattern.0);
            entries.insert(with_pattern(&names, pattern));
        }
    }
}

fn can_be_gathered(entry: &Entry) -> bool {
    let path = &entry.pattern.0;
    let is_in_a_folder = path.rfind('/').is_some_and(|slash| slash > 0);
    entry.because.is_some()
        && entry.is_pattern_alone()
        && is_in_a_folder
        && !path.contains([',', '\\', '"'])
}

fn choice(texts: &[String]) -> String {
    match texts {
        [only] => only.clone(),
        _ => format!("{{{}}}", texts.join(",")),
    }
}

fn with_pattern(entry: &Entry, pattern: String) -> Entry {
    Entry {
        pattern: Text(pattern),
        ..entry.clone()
    }
}
