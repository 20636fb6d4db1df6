//! The comment above an imported policy: what the file says and the policy does not.

use std::collections::BTreeSet;

use crate::backend::without_index;
use crate::diagnostic::printable;

pub const HEADING: &str = "# Imported. Credentials and hooks are closed by default; \
                           `fencec status` shows all that follows.";

const MOST_ITEMS: usize = 30;

#[derive(Clone, Default)]
pub struct Notes {
    /// In the order in which they came, each once.
    notes: Vec<Note>,
    known: BTreeSet<Note>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Note {
    why: String,
    what: String,
}

impl Notes {
    /// `what` may be a key of the file, or an item as in `key[0]`.
    pub fn add(&mut self, what: &str, why: &str) {
        let note = Note {
            why: why.to_owned(),
            what: what.to_owned(),
        };
        if self.known.insert(note.clone()) {
            self.notes.push(note);
        }
    }

    pub fn speaks_of(&self, key: &str) -> bool {
        self.notes
            .iter()
            .any(|note| without_index(&note.what) == key)
    }

    /// Names each key that has not been spoken of. Values are never shown.
    pub fn add_keys(&mut self, keys: &[String]) {
        for key in keys {
            if !self.speaks_of(key) {
                self.add(key, "a policy has nothing like it");
            }
        }
    }

    /// One line for each reason.
    pub fn print(&self) -> String {
        let mut notes = Vec::from_iter(&self.notes);
        notes.sort_by_key(|note| (&note.why, without_index(&note.what)));
        let mut lines = BTreeSet::new();
        for alike in notes.chunk_by(|a, b| a.why == b.why) {
            let keys = alike.chunk_by(|a, b| without_index(&a.what) == without_index(&b.what));
            let what = Vec::from_iter(keys.map(items_of_one_list)).join(", ");
            lines.extend(
                alike
                    .first()
                    .map(|note| printable(&format!("{what}: {}", note.why))),
            );
        }
        let mut text = format!("{HEADING}\n");
        if !lines.is_empty() {
            text += "# Not carried over, or not as the file says:\n";
        }
        for line in lines {
            text += &format!("# - {line}\n");
        }
        text
    }
}

/// Such as `deny[1, 4]`.
fn items_of_one_list(notes: &[&Note]) -> String {
    let list = notes.first().map_or("", |note| without_index(&note.what));
    let shown = notes.iter().take(MOST_ITEMS);
    let mut indexes = String::from_iter(shown.filter_map(|note| note.what.strip_prefix(list)));
    if notes.len() > MOST_ITEMS {
        indexes += &format!("[and {} more]", notes.len() - MOST_ITEMS);
    }
    list.to_owned() + &indexes.replace("][", ", ")
}
