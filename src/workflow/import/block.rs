//! The top level or one agent of a policy in the making.

use std::collections::{BTreeMap, BTreeSet};

use super::entry::{Entry, Keyword, Text};
use crate::policy::Section;

#[derive(Clone, Default)]
pub struct Block {
    /// Whole statements that stand outside any section.
    pub settings: Vec<&'static str>,
    pub section_settings: Vec<(Section, &'static str)>,
    pub entries: BTreeSet<Entry>,
}

impl Block {
    /// All of it: `mode strict` alone leaves git's settings readable.
    pub fn hide_home(&mut self) {
        self.settings.push("mode strict");
        for path in ["~/.gitconfig", "~/.config/git"] {
            self.entries.insert(Entry {
                because: Some("the file hides all of home"),
                ..Entry::new(Section::Reads, Keyword::Deny, path)
            });
        }
    }

    /// Writes the implied denies of one folder as `folder/{a,b}`.
    pub fn gather_implied_denies(&mut self) {
        let mut folders = BTreeMap::<Entry, Vec<String>>::new();
        for entry in self.entries.extract_if(.., can_be_gathered) {
            let (folder, name) = entry.pattern.0.rsplit_once('/').unwrap_or_default();
            let folder = Entry {
                pattern: Text(folder.to_owned()),
                ..entry
            };
            folders.entry(folder).or_default().push(name.to_owned());
        }
        for (mut entry, names) in folders {
            entry.pattern.0 += &match names.as_slice() {
                [name] => format!("/{name}"),
                _ => format!("/{{{}}}", names.join(",")),
            };
            self.entries.insert(entry);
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
