//! What `apply` has put into one file, as it is stored.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use similar::{DiffOp, DiffTag, TextDiff};

use super::merge::Step;
use crate::diagnostic::{Failure, Result, digest};
use crate::host::{Layout, remove_drafts, write_private_file};
use crate::pattern::AbsPath;

/// Every later version must still read this one.
const FORMAT: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    file: String,
    /// The latest comes last. There are two only while the file is being replaced, which may be cut short.
    pub merges: Vec<Merge>,
    /// Only while the file is being replaced: the digest of its text without fencec's part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    /// What the file's own keys open beyond the policy, with the user's consent.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub accepted: BTreeSet<String>,
    #[serde(skip)]
    place: PathBuf,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Merge {
    pub steps: Vec<Step>,
    /// Of the merged text.
    digest: String,
    /// None if there was no file. What did not change is not kept, since it may hold secrets.
    before: Option<Vec<Edit>>,
}

/// The first byte and the end of a piece of the merged text, and what stood there before.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Edit(usize, usize, String);

impl Merge {
    pub fn new(steps: Vec<Step>, before: Option<&str>, merged: &str) -> Self {
        Self {
            steps,
            digest: digest(merged),
            before: before.map(|before| edits_back(merged, before)),
        }
    }

    /// Whether `text` is still just what this merge made.
    pub fn made(&self, text: &str) -> bool {
        digest(text) == self.digest
    }

    pub fn made_the_file(&self) -> bool {
        self.before.is_none()
    }

    /// The file as it was, byte for byte, from the text that this merge made.
    pub fn undo(&self, merged: &str) -> Option<String> {
        let mut original = String::new();
        let mut copied = 0;
        for Edit(start, end, old) in self.before.as_ref()? {
            original.extend([merged.get(copied..*start)?, old]);
            copied = *end;
        }
        Some(original + merged.get(copied..)?)
    }
}

fn edits_back(merged: &str, before: &str) -> Vec<Edit> {
    let diff = TextDiff::from_words(merged, before);
    let mut edits = Vec::new();
    let mut start = 0;
    for (tag, merged_words, old_words) in diff.ops().iter().map(DiffOp::as_tag_tuple) {
        let length: usize = merged_words
            .filter_map(|index| diff.old_slice(index))
            .map(str::len)
            .sum();
        if tag != DiffTag::Equal {
            let old = old_words
                .filter_map(|index| diff.new_slice(index))
                .collect();
            edits.push(Edit(start, start + length, old));
        }
        start += length;
    }
    edits
}

impl Record {
    /// Without its record, a file's old allows would pass for the user's own. So a damaged one is an error.
    pub fn load(file: &AbsPath, layout: &Layout) -> Result<Self> {
        let name = digest(file.as_str());
        let place = PathBuf::from(format!("{}/applied/{name:.32}.json", layout.records()));
        let stored = match fs::read(&place) {
            Ok(bytes) => serde_json::from_slice::<Self>(&bytes).ok(),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self {
                    format: FORMAT,
                    file: file.to_string(),
                    merges: Vec::new(),
                    original: None,
                    accepted: BTreeSet::new(),
                    place,
                });
            }
            Err(_) => None,
        };
        match stored {
            Some(stored) if stored.format == FORMAT && stored.file == file.as_str() => {
                Ok(Self { place, ..stored })
            }
            _ => Err(Failure(format!(
                "{} is damaged or from a later fencec; \
                 take the old rules out of {file} by hand, and remove it",
                place.display()
            ))),
        }
    }

    /// Forgets what `current`, the file's text, shows to be over or never to have happened.
    pub fn settle(&mut self, current: Option<&str>) {
        let original = self.original.take();
        let Some(current) = current else {
            self.accepted.clear();
            return self.merges.clear();
        };
        if let Some(merge) = self.merges.iter().rfind(|merge| merge.made(current)) {
            self.merges = vec![merge.clone()];
        } else if original == Some(digest(current)) {
            self.merges.clear();
        }
    }

    pub fn remove_drafts(&self) {
        remove_drafts(&self.place);
    }

    fn is_empty(&self) -> bool {
        self.merges.is_empty() && self.accepted.is_empty()
    }

    pub fn save(&self) -> Result<()> {
        if self.is_empty() {
            return match fs::remove_file(&self.place) {
                Err(error) if error.kind() != ErrorKind::NotFound => Err(Failure::cannot(
                    format_args!("write {}", self.place.display()),
                    &error,
                )),
                _ => Ok(()),
            };
        }
        let text = serde_json::to_string(self).map_err(|error| Failure(error.to_string()))?;
        write_private_file(&self.place, &text)
    }
}
