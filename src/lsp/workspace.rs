//! The policies that the open files belong to, each as `check` judges it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::buffers::{Buffer, Buffers, key_of};
use super::includes::Includes;
use crate::diagnostic::{Failure, FileId, Report, Result, Span, json, tidy};
use crate::lsp::editor::{File, fixes};
use crate::policy::resolve::Document;
use crate::session::{Effort, Session, Setup};

pub struct Workspace {
    pub setup: Setup,
    /// The editor's.
    pub folders: Vec<PathBuf>,
    pub buffers: Buffers,
    /// None when the disk may have changed.
    includes: Option<Includes>,
    /// By the key of the policy's own file.
    judged: BTreeMap<String, Judged>,
    /// The URIs that were edited since the last refresh.
    edited: BTreeSet<String>,
    /// What the editor shows, by URI.
    published: BTreeMap<String, Vec<Value>>,
}

pub struct Judged {
    pub key: String,
    pub session: Session,
    /// Each with a place in one of `files`.
    pub reports: Vec<Report>,
    effort: Effort,
    /// The key and the URI of each text that an editor can open.
    files: BTreeMap<FileId, (String, String)>,
}

impl Judged {
    pub fn file(&self, key: &str) -> Option<File<'_>> {
        let (id, _) = self.files.iter().find(|(_, (own, _))| own == key)?;
        Some(File {
            resolved: &self.session.resolved,
            id: *id,
        })
    }

    /// The key and the URI of the file that holds `span`.
    pub fn place(&self, span: Span) -> Option<&(String, String)> {
        self.files
            .get(&self.session.resolved.sources.locate(span).0)
    }

    pub fn diagnostic(&self, report: &Report) -> Value {
        let uri = |file| {
            self.files
                .get(&file)
                .map(|(_, uri)| uri.clone())
                .unwrap_or_default()
        };
        json::diagnostic(report, &self.session.resolved.sources, &uri)
    }
}

impl Workspace {
    pub fn new(setup: Setup) -> Self {
        let (folders, buffers, includes, judged, edited, published) = Default::default();
        Self {
            setup,
            folders,
            buffers,
            includes,
            judged,
            edited,
            published,
        }
    }

    pub fn open(&mut self, uri: String, version: Option<i64>, text: String) {
        self.buffers
            .0
            .insert(uri.clone(), Buffer::new(&uri, version, &text));
        self.edited.insert(uri);
        self.forget_the_disk();
    }

    pub fn change(&mut self, uri: &str, version: Option<i64>, text: String) {
        let Some(buffer) = self.buffers.0.get_mut(uri) else {
            return;
        };
        buffer.version = version;
        buffer.set_text(&text);
        self.judged
            .retain(|_, judged| judged.file(&buffer.key).is_none());
        self.edited.insert(uri.to_owned());
    }

    pub fn close(&mut self, uri: &str) {
        self.buffers.0.remove(uri);
        self.forget_the_disk();
    }

    pub fn forget_the_disk(&mut self) {
        self.includes = None;
        self.judged.clear();
    }

    /// The policies that hold the file, and the file in each.
    pub fn holding(&self, key: &str) -> impl Iterator<Item = (&Judged, File<'_>)> {
        // An open owner file is loaded by every policy, and is best explained as itself.
        let own = self.judged.get(key);
        let others = self.judged.values().filter(move |judged| judged.key != key);
        own.into_iter()
            .chain(others)
            .filter_map(move |judged| Some((judged, judged.file(key)?)))
    }

    /// The keys of the policies that include the file, whether or not anything of them is open.
    pub fn policies_of<'k>(&'k self, key: &'k str) -> Vec<&'k str> {
        self.includes
            .iter()
            .flat_map(|includes| includes.policies_of(key))
            .collect()
    }

    /// Judges what has changed, and returns the `PublishDiagnosticsParams` that the editor lacks.
    pub fn refresh(&mut self) -> Vec<Value> {
        // An edit is answered at once, and its proofs wait for a pause.
        let effort = if self.includes.is_some() {
            Effort::Expectations
        } else {
            Effort::Proofs
        };
        match &mut self.includes {
            Some(_) if self.edited.is_empty() => return Vec::new(),
            Some(includes) => {
                let edited = self.edited.iter().filter_map(|uri| self.buffers.0.get(uri));
                edited.for_each(|buffer| includes.update(&buffer.key, &self.buffers));
            }
            None => self.includes = Some(Includes::survey(&self.buffers, &self.folders)),
        }
        let (mut earlier, mut judged) = (std::mem::take(&mut self.judged), BTreeMap::new());
        let mut need = |key: &str, judged: &mut BTreeMap<String, Judged>| {
            if !judged.contains_key(key) {
                judged.extend(
                    earlier
                        .remove(key)
                        .or_else(|| self.judge(key, effort))
                        .map(|own| (key.to_owned(), own)),
                );
            }
        };
        for Buffer { key, .. } in self.buffers.0.values() {
            self.policies_of(key)
                .into_iter()
                .for_each(|policy| need(policy, &mut judged));
            // It is part of a loop, or its policy stops before the include.
            if !judged.values().any(|policy| policy.file(key).is_some()) {
                need(key, &mut judged);
            }
        }
        self.judged = judged;
        self.news()
    }

    pub fn lacks_proofs(&self) -> bool {
        self.judged
            .values()
            .any(|judged| judged.effort != Effort::Proofs)
    }

    /// As `refresh`, for what only the proofs find.
    pub fn prove(&mut self) -> Vec<Value> {
        let judged = std::mem::take(&mut self.judged)
            .into_iter()
            .filter_map(|(key, judged)| {
                let proved = if judged.effort == Effort::Proofs {
                    judged
                } else {
                    self.judge(&key, Effort::Proofs)?
                };
                Some((key, proved))
            });
        self.judged = judged.collect();
        self.news()
    }

    fn news(&mut self) -> Vec<Value> {
        let mut current: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        let mut seen = HashSet::new();
        for (judged, report) in self
            .judged
            .values()
            .flat_map(|own| own.reports.iter().map(move |report| (own, report)))
        {
            let Some((span, (_, uri))) = report
                .span
                .and_then(|span| Some((span, judged.place(span)?)))
            else {
                continue;
            };
            // Two policies may find the same fault in a file that they share.
            if seen.insert((
                uri,
                judged.session.resolved.sources.locate(span).1,
                &report.message,
            )) {
                current
                    .entry(uri.clone())
                    .or_default()
                    .push(judged.diagnostic(report));
            }
        }
        let earlier = std::mem::replace(&mut self.published, current);
        let mut uris = std::mem::take(&mut self.edited);
        let differs = |uri: &&String| earlier.get(*uri) != self.published.get(*uri);
        uris.extend(
            earlier
                .keys()
                .chain(self.published.keys())
                .filter(differs)
                .cloned(),
        );
        let params = |uri: String| {
            let mut params = json!({"uri": uri});
            params["diagnostics"] = self.published.get(&uri).cloned().unwrap_or_default().into();
            if let Some(version) = self.buffers.0.get(&uri).and_then(|buffer| buffer.version) {
                params["version"] = version.into();
            }
            params
        };
        uris.into_iter().map(params).collect()
    }

    /// The file that every other policy is judged under.
    pub fn owner(&self) -> Result<Option<Document>> {
        self.setup.owner_file()
    }

    /// None if the policy's own file cannot be read.
    pub fn load(&self, key: &str, buffers: &Buffers) -> Option<Session> {
        // An owner file that cannot be read is reported, and the rest is still of use.
        let owner = self
            .owner()
            .ok()
            .flatten()
            .map(|owner| buffers.open_document(&owner.key).unwrap_or(owner));
        Some(Session::new(
            &self.setup,
            buffers.document(key).ok()?,
            owner,
            buffers,
        ))
    }

    pub fn judge(&self, key: &str, effort: Effort) -> Option<Judged> {
        let session = self.load(key, &self.buffers)?;
        let mut reports = session.check_all(self.setup.os(), effort).reports;
        reports.extend(self.owner().err().map(|Failure(why)| Report::failure(why)));
        tidy(&mut reports);
        let (sources, main) = (&session.resolved.sources, session.resolved.main);
        let keys = sources
            .on_disk()
            .map(|(file, path)| (file, key_of(path)))
            .chain([(main, key.to_owned())]);
        let files: BTreeMap<_, _> = keys
            .filter_map(|(file, key)| self.buffers.uri(&key).map(|uri| (file, (key, uri))))
            .collect();
        let can_open = |span: &Span| files.contains_key(&sources.locate(*span).0);
        let top = Span::new(sources.start(main), sources.start(main));
        let reports = reports
            .into_iter()
            .flat_map(fixes::on_every_rule)
            .map(|mut report| {
                report.span = report.span.filter(can_open).or(Some(top));
                report.related.retain(|label| can_open(&label.span));
                report.fix.take_if(|fix| !can_open(&fix.span));
                report
            });
        Some(Judged {
            key: key.to_owned(),
            reports: reports.collect(),
            session,
            effort,
            files,
        })
    }
}
