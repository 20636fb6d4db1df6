//! The policies that the open files belong to, checked again as the files change.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem;
use std::path::PathBuf;

use gen_lsp_types::{Diagnostic, PublishDiagnosticsParams};

use super::buffers::{Buffer, Buffers};
use super::checked::CheckedPolicy;
use super::editor::File;
use super::includes::Includes;
use crate::diagnostic::{Failure, Report, tidy};
use crate::session::{Effort, Session, Setup};

/// By the key of the policy's own file.
type Policies = BTreeMap<String, CheckedPolicy>;
/// By URI.
type Diagnostics = BTreeMap<String, Vec<Diagnostic>>;

pub struct Workspace {
    pub setup: Setup,
    pub editor_folders: Vec<PathBuf>,
    pub buffers: Buffers,
    /// None when the disk may have changed.
    includes: Option<Includes>,
    policies: Policies,
    /// The URIs that were edited since the last refresh.
    edited: BTreeSet<String>,
    /// What the editor shows.
    published: Diagnostics,
}

impl Workspace {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            editor_folders: Vec::new(),
            buffers: Buffers::default(),
            includes: None,
            policies: Policies::new(),
            edited: BTreeSet::new(),
            published: Diagnostics::new(),
        }
    }

    pub fn open(&mut self, uri: String, version: i32, text: &str) {
        let buffer = Buffer::new(&uri, version, text);
        self.buffers.by_uri.insert(uri.clone(), buffer);
        self.edited.insert(uri);
        self.forget_the_disk();
    }

    pub fn change(&mut self, uri: &str, version: i32, text: &str) {
        let Some(buffer) = self.buffers.by_uri.get_mut(uri) else {
            return;
        };
        buffer.version = version;
        buffer.set_text(text);
        self.policies
            .retain(|_, policy| policy.file(&buffer.key).is_none());
        self.edited.insert(uri.to_owned());
    }

    pub fn close(&mut self, uri: &str) {
        self.buffers.by_uri.remove(uri);
        self.forget_the_disk();
    }

    pub fn forget_the_disk(&mut self) {
        self.includes = None;
        self.policies.clear();
    }

    /// The policies that hold the file, and the file in each.
    pub fn holding(&self, key: &str) -> impl Iterator<Item = (&CheckedPolicy, File<'_>)> {
        // An open owner file is loaded by every policy, and is best explained as itself.
        let own = self.policies.get(key);
        let others = self
            .policies
            .values()
            .filter(move |policy| policy.key != key);
        own.into_iter()
            .chain(others)
            .filter_map(move |policy| Some((policy, policy.file(key)?)))
    }

    /// The keys of the policies that include the file, whether or not anything of them is open.
    pub fn policies_of<'k>(&'k self, key: &'k str) -> Vec<&'k str> {
        match &self.includes {
            Some(includes) => includes.policies_of(key),
            None => Vec::new(),
        }
    }

    /// Checks what has changed, and returns the diagnostics that the editor lacks.
    pub fn refresh(&mut self) -> Vec<PublishDiagnosticsParams> {
        match &mut self.includes {
            Some(_) if self.edited.is_empty() => return Vec::new(),
            Some(includes) => {
                for buffer in self
                    .edited
                    .iter()
                    .filter_map(|uri| self.buffers.by_uri.get(uri))
                {
                    includes.update(&buffer.key, &self.buffers);
                }
                // An edit is answered at once, and its proofs wait for a pause.
                self.check_open_files(Effort::Expectations);
            }
            None => {
                self.includes = Some(Includes::search(&self.buffers, &self.editor_folders));
                self.check_open_files(Effort::Proofs);
            }
        }
        self.take_unpublished()
    }

    fn check_open_files(&mut self, effort: Effort) {
        let mut unchanged = mem::take(&mut self.policies);
        let mut needed = Policies::new();
        for Buffer { key, .. } in self.buffers.by_uri.values() {
            for policy in self.policies_of(key) {
                self.add_policy(policy, effort, &mut unchanged, &mut needed);
            }
            // The file is part of a loop, or its policy stops before the include.
            if !needed.values().any(|policy| policy.file(key).is_some()) {
                self.add_policy(key, effort, &mut unchanged, &mut needed);
            }
        }
        self.policies = needed;
    }

    /// Checks the policy only if it is in neither map.
    fn add_policy(
        &self,
        key: &str,
        effort: Effort,
        unchanged: &mut Policies,
        needed: &mut Policies,
    ) {
        if !needed.contains_key(key)
            && let Some(policy) = unchanged.remove(key).or_else(|| self.check(key, effort))
        {
            needed.insert(key.to_owned(), policy);
        }
    }

    pub fn lacks_proofs(&self) -> bool {
        self.policies
            .values()
            .any(|policy| policy.effort != Effort::Proofs)
    }

    /// As `refresh`, for what only the proofs find.
    pub fn prove(&mut self) -> Vec<PublishDiagnosticsParams> {
        for (key, policy) in mem::take(&mut self.policies) {
            if policy.effort == Effort::Proofs {
                self.policies.insert(key, policy);
            } else if let Some(proved) = self.check(&key, Effort::Proofs) {
                self.policies.insert(key, proved);
            }
        }
        self.take_unpublished()
    }

    /// The diagnostics of each file that was edited, or whose diagnostics have changed.
    fn take_unpublished(&mut self) -> Vec<PublishDiagnosticsParams> {
        let current = self.diagnostics();
        let mut uris = mem::take(&mut self.edited);
        for uri in self.published.keys().chain(current.keys()) {
            if self.published.get(uri) != current.get(uri) {
                uris.insert(uri.clone());
            }
        }
        self.published = current;
        uris.into_iter()
            .map(|uri| PublishDiagnosticsParams {
                version: self.buffers.by_uri.get(&uri).map(|buffer| buffer.version),
                diagnostics: self.published.get(&uri).cloned().unwrap_or_default(),
                uri: uri.into(),
            })
            .collect()
    }

    fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = Diagnostics::new();
        // Two policies may find the same fault in a file that they share.
        let mut seen = HashSet::new();
        for policy in self.policies.values() {
            for report in &policy.reports {
                let Some(span) = report.span else { continue };
                let Some(address) = policy.address(span) else {
                    continue;
                };
                let (_, bytes) = policy.sources().locate(span);
                if seen.insert((&address.uri, bytes, &report.message)) {
                    let of_file = diagnostics.entry(address.uri.clone()).or_default();
                    of_file.push(policy.diagnostic(report));
                }
            }
        }
        diagnostics
    }

    /// None if the policy's own file cannot be read.
    pub fn load(&self, key: &str, buffers: &Buffers) -> Option<Session> {
        // An owner file that cannot be read is reported by `check`, and the rest is still of use.
        let saved_owner = self.setup.owner_file().ok().flatten();
        let owner = saved_owner.map(|saved| buffers.open_document(&saved.key).unwrap_or(saved));
        let policy = buffers.document(key).ok()?;
        Some(Session::new(&self.setup, policy, owner, buffers))
    }

    pub fn check(&self, key: &str, effort: Effort) -> Option<CheckedPolicy> {
        let session = self.load(key, &self.buffers)?;
        let mut reports = session.check_all(self.setup.os(), effort).reports;
        if let Err(Failure(why)) = self.setup.owner_file() {
            reports.push(Report::failure(why));
        }
        tidy(&mut reports);
        Some(CheckedPolicy::new(
            key,
            session,
            reports,
            effort,
            &self.buffers,
        ))
    }
}
