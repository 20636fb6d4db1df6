//! The top level or one agent of a policy in the making.

use std::collections::BTreeSet;

use super::entry::{Entry, Keyword};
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
}
