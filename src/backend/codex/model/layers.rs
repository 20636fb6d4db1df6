//! The `filesystem` tables of a profile and of those that it extends, merged key by key.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::choice::Profile;
use super::section::{Result, Section};
use crate::diagnostic::quoted;
use crate::policy::Origin;

/// The one key of the table that is no path.
pub const DEPTH: &str = "glob_scan_max_depth";

/// Of two on one path, the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grant {
    Read,
    Write,
    Deny,
}

#[derive(Clone)]
pub struct Entry {
    pub grant: Grant,
    pub origin: Arc<Origin>,
}

impl Entry {
    pub fn new(grant: Grant, origin: &Arc<Origin>) -> Self {
        Self {
            grant,
            origin: Arc::clone(origin),
        }
    }

    fn read(section: &Section, key: &str) -> Result<Self> {
        let grant = match section.word(key, &["read", "write", "deny", "none"])? {
            Some("read") => Grant::Read,
            Some("write") => Grant::Write,
            _ => Grant::Deny,
        };
        Ok(Self {
            grant,
            origin: section.origin(key),
        })
    }

    /// The error for an entry that Codex refuses.
    pub fn refusal(&self, why: &str) -> String {
        format!("{}: {why}", self.origin.field)
    }
}

#[derive(Default)]
pub struct Merged<'a> {
    /// By key, then by the key in its sub-table, if it has one.
    pub keys: BTreeMap<&'a str, BTreeMap<Option<&'a str>, Entry>>,
    pub scan_depth: Option<usize>,
}

impl<'a> Merged<'a> {
    pub fn new(profile: &Profile<'a>) -> Result<Self> {
        let mut merged = Self::default();
        merged.add_built_in(profile)?;
        for layer in &profile.layers {
            merged.add_layer(&layer.section("filesystem")?)?;
        }
        Ok(merged)
    }

    fn add_built_in(&mut self, profile: &Profile) -> Result<()> {
        let Some(base) = &profile.base else {
            return Ok(());
        };
        self.set(":root", None, Entry::new(Grant::Read, &base.origin));
        if !base.writes_workspace {
            return Ok(());
        }
        let writable = Entry::new(Grant::Write, &base.origin);
        self.set(":workspace_roots", Some("."), writable.clone());
        if !profile.legacy.is_on("exclude_slash_tmp")? {
            self.set(":slash_tmp", None, writable.clone());
        }
        if !profile.legacy.is_on("exclude_tmpdir_env_var")? {
            self.set(":tmpdir", None, writable);
        }
        Ok(())
    }

    /// The later layer wins key by key, even over a deny, and a word and a sub-table replace each
    /// other.
    fn add_layer(&mut self, filesystem: &Section<'a>) -> Result<()> {
        self.scan_depth = filesystem.count(DEPTH)?.or(self.scan_depth);
        for (key, value) in filesystem.pairs().filter(|(key, _)| *key != DEPTH) {
            if !value.is_table() {
                self.set(key, None, Entry::read(filesystem, key)?);
                continue;
            }
            let table = filesystem.section(key)?;
            let inside = self.keys.entry(key).or_default();
            inside.remove(&None);
            for relative in table.keys() {
                let mut entry = Entry::read(&table, relative)?;
                let origin = Arc::make_mut(&mut entry.origin);
                origin.text = [&quoted(key), ".", &origin.text].concat();
                inside.insert(Some(relative), entry);
            }
        }
        Ok(())
    }

    /// Replaces all that `key` held.
    fn set(&mut self, key: &'a str, relative: Option<&'a str>, entry: Entry) {
        self.keys.insert(key, [(relative, entry)].into());
    }
}
