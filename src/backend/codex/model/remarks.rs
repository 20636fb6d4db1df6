//! What the model has to say about a file, beside what the file allows.

use crate::backend::{Remark, RemarkKind};
use crate::policy::Origin;

#[derive(Default)]
pub struct Remarks(Vec<Remark>);

impl Remarks {
    fn add(&mut self, kind: RemarkKind, key: impl Into<String>, text: impl Into<String>) {
        self.0.push(Remark {
            key: key.into(),
            text: text.into(),
            kind,
        });
    }

    pub fn note(&mut self, key: impl Into<String>, text: impl Into<String>) {
        self.add(RemarkKind::Note, key, text);
    }

    pub fn opening(&mut self, key: impl Into<String>, text: impl Into<String>) {
        self.add(RemarkKind::Opening, key, text);
    }

    pub fn bypass(&mut self, key: impl Into<String>, text: impl Into<String>) {
        self.add(RemarkKind::Bypass, key, text);
    }

    pub fn unknown(&mut self, key: impl Into<String>, text: impl Into<String>) {
        self.add(RemarkKind::Unknown, key, text);
    }

    /// The entry loads, and then no sandbox starts.
    pub fn fatal(&mut self, origin: &Origin, why: &str) {
        self.note(&origin.field, format!("every command fails: {why}"));
    }

    pub fn finish(mut self) -> Vec<Remark> {
        // An entry beneath `:workspace_roots` is looked at once for each root.
        self.0.dedup_by(|a, b| a.key == b.key && a.text == b.text);
        self.0
    }
}
