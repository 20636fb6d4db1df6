//! What `apply` has put into one file, as it is stored.

use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};

use super::merge::Step;
use crate::cli::output::write_file;
use crate::cli::{Failure, Result};
use crate::diagnostic::{cause, digest};
use crate::host::Layout;
use crate::pattern::AbsPath;

/// Every later version must still read this one.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    format: u32,
    file: String,
    /// The latest comes last. There are two only while the file is being replaced, which may be cut short.
    pub merges: Vec<Merge>,
    #[serde(skip)]
    place: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Merge {
    pub steps: Vec<Step>,
    /// Of the merged text.
    digest: String,
    /// Byte ranges of the merged text, each with what stood there; None if there was no file. The
    /// rest is not kept, since it may hold secrets.
    before: Option<Vec<(usize, usize, String)>>,
}

impl Merge {
    pub fn new(steps: Vec<Step>, before: Option<&str>, merged: &str) -> Self {
        let edits = |before: &str| {
            let (diff, mut at) = (TextDiff::from_words(merged, before), 0);
            let mut edits = Vec::new();
            for (tag, old, new) in diff.ops().iter().map(similar::DiffOp::as_tag_tuple) {
                let end = at
                    + old
                        .filter_map(|index| diff.old_slice(index))
                        .map(str::len)
                        .sum::<usize>();
                let text = || new.filter_map(|index| diff.new_slice(index)).collect();
                edits.extend((tag != DiffTag::Equal).then(|| (at, end, text())));
                at = end;
            }
            edits
        };
        Self {
            steps,
            digest: digest(merged),
            before: before.map(edits),
        }
    }

    /// The file as it was, byte for byte, unless `text` has changed since.
    pub fn original(&self, text: &str) -> Option<Option<String>> {
        let (mut original, mut at) = (String::new(), 0);
        let Some(edits) = Some(&self.before).filter(|_| digest(text) == self.digest)? else {
            return Some(None);
        };
        for (start, end, old) in edits {
            original.extend([text.get(at..*start)?, old]);
            at = *end;
        }
        Some(Some(original + text.get(at..)?))
    }
}

impl Record {
    /// Without its record, a file's old allows would pass for the user's own. So a damaged one is an error.
    pub fn load(file: &AbsPath, layout: &Layout) -> Result<Self> {
        let name: String = digest(file.as_str()).chars().take(32).collect();
        let place = PathBuf::from(format!("{}/applied/{name}.json", layout.records()));
        let empty = Self {
            format: FORMAT,
            file: file.to_string(),
            merges: Vec::new(),
            place,
        };
        let stored = match fs::read(&empty.place) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(empty),
            read => read
                .ok()
                .and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok()),
        };
        match stored.filter(|stored| stored.format == FORMAT && stored.file == empty.file) {
            Some(stored) => Ok(Self {
                merges: stored.merges,
                ..empty
            }),
            None => Err(Failure(format!(
                "{} is damaged or from a later fencec; take the old rules out of {file} by hand, and remove it",
                empty.place.display()
            ))),
        }
    }

    pub fn save(&self) -> Result<()> {
        let failure = |error: std::io::Error| {
            Failure(format!(
                "cannot write {}: {}",
                self.place.display(),
                cause(&error)
            ))
        };
        if self.merges.is_empty() {
            return fs::remove_file(&self.place).map_err(failure);
        }
        self.place
            .parent()
            .map_or(Ok(()), |up| {
                DirBuilder::new().recursive(true).mode(0o700).create(up)
            })
            .map_err(failure)?;
        write_file(
            &self.place,
            &serde_json::to_string(self).map_err(|error| failure(error.into()))?,
            0o600,
        )
    }
}
