//! One policy as `check` finds it, with its reports placed where an editor can show them.

use std::collections::BTreeMap;

use gen_lsp_types::Diagnostic;

use super::buffers::{Buffers, key_of};
use super::editor::{File, fixes};
use crate::diagnostic::{FileId, Report, Sources, Span, json};
use crate::session::{Effort, Session};

pub struct CheckedPolicy {
    /// The key of the policy's own file.
    pub key: String,
    pub session: Session,
    /// Each has a place in one of `files`.
    pub reports: Vec<Report>,
    pub effort: Effort,
    /// The texts that an editor can open, which the built-in ones are not.
    files: BTreeMap<FileId, Address>,
}

/// What the compiler calls a file, and what the editor calls it.
pub struct Address {
    pub key: String,
    pub uri: String,
}

impl CheckedPolicy {
    pub fn new(
        key: &str,
        session: Session,
        reports: Vec<Report>,
        effort: Effort,
        buffers: &Buffers,
    ) -> Self {
        let on_disk = session.resolved.sources.on_disk();
        let keys = on_disk.map(|(file, path)| (file, key_of(path)));
        let mut files = BTreeMap::new();
        for (file, key) in keys.chain([(session.resolved.main, key.to_owned())]) {
            if let Some(uri) = buffers.uri(&key) {
                files.insert(file, Address { key, uri });
            }
        }
        let mut policy = Self {
            key: key.to_owned(),
            session,
            reports: Vec::new(),
            effort,
            files,
        };
        policy.reports = reports
            .into_iter()
            .flat_map(fixes::on_every_rule)
            .map(|report| policy.within_reach(report))
            .collect();
        policy
    }

    /// Drops the places that an editor cannot open. A report without one goes to the policy's top.
    fn within_reach(&self, mut report: Report) -> Report {
        if !report.span.is_some_and(|span| self.can_open(span)) {
            let top = self.sources().start(self.session.resolved.main);
            report.span = Some(Span::new(top, top));
        }
        report.related.retain(|label| self.can_open(label.span));
        report.fix = report.fix.filter(|fix| self.can_open(fix.span));
        report
    }

    fn can_open(&self, span: Span) -> bool {
        self.address(span).is_some()
    }

    pub fn sources(&self) -> &Sources {
        &self.session.resolved.sources
    }

    pub fn file(&self, key: &str) -> Option<File<'_>> {
        let (&id, _) = self.files.iter().find(|(_, address)| address.key == key)?;
        Some(File {
            resolved: &self.session.resolved,
            id,
        })
    }

    /// The address of the file that holds `span`.
    pub fn address(&self, span: Span) -> Option<&Address> {
        self.files.get(&self.sources().file_of(span))
    }

    pub fn reports_touching(&self, wanted: Span) -> impl Iterator<Item = &Report> {
        self.reports.iter().filter(move |report| {
            report
                .span
                .is_some_and(|span| span.start <= wanted.end && wanted.start <= span.end)
        })
    }

    pub fn diagnostic(&self, report: &Report) -> Diagnostic {
        json::diagnostic(report, self.sources(), &|file| {
            let address = self.files.get(&file);
            address.map_or_else(String::new, |address| address.uri.clone())
        })
    }
}
