//! The texts that are open in the editor, which stand in for their files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use url::Url;

use crate::policy::resolve::{Document, Loader};
use crate::session::source::{self, Disk};

#[derive(Clone)]
pub struct Buffer {
    /// As [`Document::key`]: the file's real path, or the URI of a text that has no file.
    pub key: String,
    pub path: Option<PathBuf>,
    pub version: i32,
    pub text: Arc<str>,
}

impl Buffer {
    pub fn new(uri: &str, version: i32, text: &str) -> Self {
        let path = path_of(uri);
        let mut buffer = Self {
            key: path.as_deref().map_or(uri.to_owned(), key_of),
            path,
            version,
            text: "".into(),
        };
        buffer.set_text(text);
        buffer
    }

    /// An editor that sends a byte-order mark counts a column for it, as it would for a space.
    pub fn set_text(&mut self, text: &str) {
        self.text = match text.strip_prefix('\u{feff}') {
            Some(rest) => format!(" {rest}").into(),
            None => text.into(),
        };
    }

    fn document(&self) -> Document {
        let name = self
            .path
            .as_ref()
            .map_or("<unsaved>".to_owned(), |path| path.display().to_string());
        Document {
            name,
            key: self.key.clone(),
            path: self.path.clone(),
            bytes: self.text.as_bytes().to_vec(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Buffers {
    /// Each URI is spelt as the editor spells it.
    pub by_uri: BTreeMap<String, Buffer>,
}

impl Buffers {
    fn find(&self, key: &str) -> Option<(&String, &Buffer)> {
        self.by_uri.iter().find(|(_, buffer)| buffer.key == key)
    }

    pub fn open_document(&self, key: &str) -> Option<Document> {
        self.find(key).map(|(_, buffer)| buffer.document())
    }

    pub fn document(&self, key: &str) -> Result<Document, String> {
        match self.open_document(key) {
            Some(open) => Ok(open),
            None => source::file(Path::new(key)),
        }
    }

    pub fn uri(&self, key: &str) -> Option<String> {
        match self.find(key) {
            Some((uri, _)) => Some(uri.clone()),
            None => Url::from_file_path(key).ok().map(String::from),
        }
    }
}

impl Loader for Buffers {
    fn include(&self, from: &Document, path: &str) -> Result<Document, String> {
        if from.path.is_some()
            && let Some(open) = self.open_document(&key_beside(&from.key, path))
        {
            return Ok(open);
        }
        Disk.include(from, path)
    }
}

pub fn path_of(uri: &str) -> Option<PathBuf> {
    Url::parse(uri)
        .ok()
        .filter(|url| url.scheme() == "file")?
        .to_file_path()
        .ok()
}

/// The real path, also of a file that has not been saved yet.
pub fn key_of(path: &Path) -> String {
    for ancestor in path.ancestors() {
        if let Ok(mut real) = fs::canonicalize(ancestor)
            && let Ok(unsaved) = path.strip_prefix(ancestor)
        {
            real.extend(unsaved);
            return real.to_string_lossy().into_owned();
        }
    }
    path.to_string_lossy().into_owned()
}

/// The key of the file that `from` includes as `path`.
pub fn key_beside(from: &str, path: &str) -> String {
    key_of(&Path::new(from).with_file_name("").join(path))
}
