//! A tool's own settings file, with the record of fencec's part in it.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::document::Document;
use super::lock::{Lock, Purpose};
use super::merge;
use super::record::{Merge, Record};
use crate::backend::{Scope, Target};
use crate::diagnostic::{Failure, Result, digest};
use crate::host::{Machine, ORDINARY_FILE, remove_drafts, write_file};
use crate::pattern::AbsPath;
use crate::session::source;
use crate::workflow::line_diff;

pub struct Settings {
    pub target: Target,
    pub scope: Scope,
    pub file: AbsPath,
    /// None if there is no file.
    pub current: Option<String>,
    record: Record,
    /// As it stands on the disk, where a call that was cut short may have left more.
    stored: Record,
    _lock: Lock,
}

/// None if there is no such file.
pub fn read(file: &AbsPath) -> Result<Option<String>> {
    match fs::metadata(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        _ => source::text(file.as_ref()).map(Some),
    }
}

impl Settings {
    pub fn find(
        target: Target,
        scope: Scope,
        machine: &dyn Machine,
        purpose: Purpose,
    ) -> Result<Self> {
        let files = target.backend().settings_files(machine.layout());
        let Some(named) = files.into_iter().find(|file| file.scope == Some(scope)) else {
            return Err(Failure(format!(
                "{target} has no settings file of that scope; use `fencec emit`"
            )));
        };
        let lock = Lock::take(machine.layout(), purpose)?;
        let file = machine.resolve(&named.path).0;
        let current = read(&file)?;
        let stored = Record::load(&file, machine.layout())?;
        let mut record = stored.clone();
        record.settle(current.as_deref());
        Ok(Self {
            target,
            scope,
            file,
            current,
            record,
            stored,
            _lock: lock,
        })
    }

    /// A target whose artifact is the same everywhere knows only one scope.
    pub fn artifact_scope(&self) -> Scope {
        if self.target.backend().scopes().contains(&self.scope) {
            self.scope
        } else {
            Scope::Flag
        }
    }

    pub fn has_our_part(&self) -> bool {
        !self.record.merges.is_empty()
    }

    pub fn accepted(&self) -> &BTreeSet<String> {
        &self.record.accepted
    }

    pub fn refusal(&self, why: &str) -> Failure {
        Failure(format!("{} is left alone: {why}", self.file))
    }

    pub fn parse(&self, text: Option<&str>) -> Result<Document> {
        Document::parse(text.unwrap_or(""), self.target.backend().syntax())
            .map_err(|why| self.refusal(&why))
    }

    /// The file without fencec's part. None if there would be no file.
    pub fn original(&self) -> Result<Option<String>> {
        let Some(current) = self.current.as_deref() else {
            return Ok(None);
        };
        let mut document = self.parse(Some(current))?;
        if !self.has_our_part() {
            return Ok(self.current.clone());
        }
        if let Some(merge) = self.record.merges.iter().find(|merge| merge.made(current)) {
            if merge.made_the_file() {
                return Ok(None);
            }
            if let Some(original) = merge.undo(current) {
                return Ok(Some(original));
            }
        }
        // Someone has edited the file since.
        for merge in self.record.merges.iter().rev() {
            merge::take_back(&mut document, &merge.steps);
        }
        Ok(Some(document.text()))
    }

    /// Without context, since the other lines may hold secrets.
    pub fn difference_to(&self, text: Option<&str>) -> String {
        line_diff::unified(
            self.file.as_str(),
            self.current.as_deref().unwrap_or(""),
            text.unwrap_or(""),
            0,
        )
    }

    /// Leaves the file as it is, and brings its record up to date.
    pub fn accept(&mut self, accepted: BTreeSet<String>) -> Result<()> {
        remove_drafts(self.file.as_ref());
        self.record.remove_drafts();
        self.record.accepted = accepted;
        self.save_record()
    }

    /// The record covers both the old file and the new until the new one stands.
    pub fn replace(&mut self, text: Option<&str>, merge: Option<Merge>) -> Result<()> {
        self.record.original = self.original()?.as_deref().map(digest);
        self.record.merges.extend(merge.clone());
        self.save_record()?;
        // The tool and editors know nothing of the lock.
        if read(&self.file)? != self.current {
            return Err(self.refusal("it has just changed; try again"));
        }
        let path: &Path = self.file.as_ref();
        if let Some(text) = text {
            path.parent()
                .map_or(Ok(()), fs::create_dir_all)
                .map_err(|error| self.cannot_change(&error))?;
            write_file(path, text, ORDINARY_FILE)?;
        } else if self.current.is_some() {
            fs::remove_file(path).map_err(|error| self.cannot_change(&error))?;
        }
        self.current = text.map(str::to_owned);
        self.record.original = None;
        self.record.merges = Vec::from_iter(merge);
        self.save_record()
    }

    fn save_record(&mut self) -> Result<()> {
        if self.record != self.stored {
            self.record.save()?;
            self.stored = self.record.clone();
        }
        Ok(())
    }

    fn cannot_change(&self, error: &io::Error) -> Failure {
        Failure::cannot(format_args!("change {}", self.file), error)
    }
}
