//! Loads documents and their includes, and keeps count of fields and limits.

use std::collections::HashMap;
use std::sync::Arc;

use super::builtin::PRESETS;
use super::error::ResolveError;
use super::scope::Scope;
use super::unit::Unit;
use super::{Document, Loader, Vocabulary};
use crate::diagnostic::{FileId, Report, Sources, Span, closest, did_you_mean, indexed};
use crate::policy::{Block, Layer, Side, Word};
use crate::syntax::{self, Kind, Statement, Text, Tree};

const DEEPEST_INCLUDE: usize = 16;

/// What counts towards the limits. A file counts each time that it is included.
#[derive(Default)]
pub struct Spent {
    pub entries: usize,
    pub tokens: usize,
    /// The included files, and each further copy of a string that braces or a shared `because`
    /// make.
    pub bytes: usize,
    pub refusal: Option<Report>,
}

/// A file that is being read.
struct Open {
    document: Document,
    /// How many entries each list has had, by its field.
    counts: HashMap<String, usize>,
}

pub struct Reader<'a> {
    pub sources: Sources,
    pub reports: Vec<Report>,
    pub spent: Spent,
    pub vocabulary: &'a Vocabulary,
    /// The later built-in classes whose names a user's class has taken.
    pub displaced: Vec<String>,
    loader: &'a dyn Loader,
    trees: HashMap<String, (FileId, Arc<Tree>)>,
    presets: HashMap<(&'static str, Side), Arc<Block>>,
    open: Vec<Open>,
}

impl<'a> Reader<'a> {
    pub fn new(loader: &'a dyn Loader, vocabulary: &'a Vocabulary) -> Self {
        Self {
            sources: Sources::default(),
            reports: Vec::new(),
            spent: Spent::default(),
            vocabulary,
            displaced: Vec::new(),
            loader,
            trees: HashMap::new(),
            presets: HashMap::new(),
            open: Vec::new(),
        }
    }

    pub fn read(&mut self, document: &Document, scope: Scope, unit: &mut Unit) -> FileId {
        let (file, tree) = self.parse(document);
        let newer = tree
            .statements
            .iter()
            .find_map(|statement| match &statement.kind {
                Kind::Version(number) if number.text != "1" => Some(number),
                _ => None,
            });
        if let Some(number) = newer {
            // The rest may be right in that version, so no more is said about it.
            self.fail(
                ResolveError::Version {
                    version: number.text.clone(),
                },
                number.span,
                "fence",
            );
            return file;
        }
        let start = self.sources.start(file);
        if !self.spend_tokens(tree.tokens, Span::new(start, start)) {
            return file;
        }
        self.reports.extend(tree.faults.iter().cloned());
        self.open.push(Open {
            document: Document {
                bytes: Vec::new(),
                ..document.clone()
            },
            counts: HashMap::new(),
        });
        for statement in &tree.statements {
            // An included file may state its version wherever it is included.
            if !matches!(statement.kind, Kind::Version(_)) || !statement.faults.is_empty() {
                self.statement(statement, &scope, unit);
            }
        }
        self.open.pop();
        file
    }

    pub fn read_built_in(&mut self, name: &'static str, text: &str, side: Side, unit: &mut Unit) {
        let scope = Scope {
            built_in: Some(name),
            ..Scope::top(Layer::Preset, side)
        };
        let spent = std::mem::take(&mut self.spent);
        self.read(
            &Document::in_memory(&format!("<built-in/{name}.fence>"), text),
            scope,
            unit,
        );
        self.spent = spent;
    }

    pub fn preset(&mut self, name: &'static str, side: Side) -> Arc<Block> {
        if let Some(block) = self.presets.get(&(name, side)) {
            return Arc::clone(block);
        }
        let mut unit = Unit::default();
        for preset in PRESETS.iter().filter(|preset| preset.name == name) {
            self.read_built_in(name, preset.text, side, &mut unit);
            for (name, text) in preset.later {
                self.read_built_in(name, text, side, &mut unit);
            }
            unit.block.runs_an_agent = preset.runs_an_agent;
        }
        let block = Arc::new(unit.block);
        self.presets.insert((name, side), Arc::clone(&block));
        block
    }

    fn parse(&mut self, document: &Document) -> (FileId, Arc<Tree>) {
        let sources = &mut self.sources;
        let parsed = self.trees.entry(document.key.clone()).or_insert_with(|| {
            let (text, fault) = syntax::decode(&document.bytes);
            let (file, start) = sources.add(&document.name, document.path.clone(), &text);
            let tree = match fault {
                Some(fault) => Tree::refused(vec![fault.report(start)]),
                None => syntax::parse(&text, start),
            };
            (file, Arc::new(tree))
        });
        parsed.clone()
    }

    pub fn include(&mut self, path: &Text, scope: &Scope, unit: &mut Unit) {
        let field = self.next_field(scope, "include");
        let is_sound = self.accept(path, &field);
        if !self.spend(1, path.span, &field) || !is_sound {
            return;
        }
        let Some(from) = self.open.last() else { return };
        let found = self.loader.include(&from.document, &path.plain());
        let size = found.as_ref().map_or(0, |found| found.bytes.len());
        if !self.spend_bytes(size, path.span, &field) {
            return;
        }
        match self.includable(path, found) {
            Ok(document) => {
                if unit.included.insert(document.key.clone()) {
                    let scope = Scope {
                        has_authority: false,
                        speaks_for: None,
                        ..scope.clone()
                    };
                    self.read(&document, scope, unit);
                }
            }
            Err(error) => self.fail(error, path.span, &field),
        }
    }

    /// What the loader found, if it may be read inside the files that are open.
    fn includable(
        &self,
        path: &Text,
        found: Result<Document, String>,
    ) -> Result<Document, ResolveError> {
        let path = path.plain();
        match found {
            Err(why) => Err(ResolveError::Include { path, why }),
            Ok(found) if self.open.iter().any(|open| open.document.key == found.key) => {
                let why = "the includes form a loop".to_owned();
                Err(ResolveError::Include { path, why })
            }
            Ok(_) if self.open.len() > DEEPEST_INCLUDE => Err(ResolveError::Limit {
                what: format!("includes nest more than {DEEPEST_INCLUDE} deep"),
                help: "include the files side by side",
            }),
            Ok(found) => Ok(found),
        }
    }

    /// Reports a statement's faults. Returns the keyword that it has or most likely means, and
    /// none past a limit.
    pub fn admit(&mut self, statement: &Statement, scope: &Scope) -> Option<&'static str> {
        if !self.is_within_limits(statement.span, scope.own_field()) {
            return None;
        }
        let (keyword, refusal) = scope.place.admit(statement);
        for fault in statement.faults.iter().cloned().chain(refusal) {
            let field = field_of(statement, keyword, scope);
            self.reports.push(fault.in_field(&field));
        }
        keyword
    }

    /// The field of the next entry of the list `name`, counted in the open file.
    pub fn next_field(&mut self, scope: &Scope, name: &str) -> String {
        let field = scope.field(name);
        let Some(open) = self.open.last_mut() else {
            return indexed(&field, 0);
        };
        let count = open.counts.entry(field.clone()).or_default();
        *count += 1;
        indexed(&field, *count - 1)
    }

    /// The same for an entry that is no pattern, and so is counted here. None past a limit.
    pub fn next_entry(&mut self, scope: &Scope, name: &str, span: Span) -> Option<String> {
        if self.spent.refusal.is_some() {
            return None;
        }
        let field = self.next_field(scope, name);
        self.spend(1, span, &field).then_some(field)
    }

    /// The file that answers for a statement at `span`.
    pub fn speaker(&self, scope: &Scope, span: Span) -> FileId {
        scope
            .speaks_for
            .unwrap_or_else(|| self.sources.locate(span).0)
    }

    /// Whether a string is free of faults.
    pub fn accept(&mut self, text: &Text, field: &str) -> bool {
        if let Some(fault) = &text.fault {
            self.reports.push(Report::clone(fault).in_field(field));
        }
        text.fault.is_none()
    }

    pub fn word<W: Word>(&mut self, word: &syntax::Word, noun: &str, field: &str) -> Option<W> {
        self.known(word, noun, &W::words(), field)
            .and_then(W::parse)
    }

    pub fn known(
        &mut self,
        word: &syntax::Word,
        noun: &str,
        known: &[&'static str],
        field: &str,
    ) -> Option<&'static str> {
        let found = known.iter().copied().find(|name| *name == word.text);
        if found.is_none() {
            self.reports
                .push(unknown(noun, &word.text, Some(word.span), known).in_field(field));
        }
        found
    }

    pub fn fail(&mut self, problem: impl miette::Diagnostic, span: Span, field: &str) {
        self.reports
            .push(Report::new(problem, span).in_field(field));
    }
}

/// The field under which a statement's own faults are reported.
fn field_of(statement: &Statement, keyword: Option<&str>, scope: &Scope) -> String {
    let name = match &statement.kind {
        Kind::Agent { name, .. } | Kind::Class { name, .. } => Some(name),
        Kind::Broken { name, .. } => name.as_ref(),
        _ => None,
    };
    let written = &statement.keyword.text;
    match (keyword, name) {
        (Some("agent"), Some(name)) => format!("agents.{}", name.text),
        (Some("class"), Some(name)) => format!("classes.{}", name.text),
        _ if written.starts_with(char::is_alphabetic) => scope.field(keyword.unwrap_or(written)),
        _ => scope.own_field().to_owned(),
    }
}

pub fn unknown(noun: &str, word: &str, span: Option<Span>, known: &[&str]) -> Report {
    let error = ResolveError::UnknownName {
        noun: noun.to_owned(),
        word: word.to_owned(),
        help: did_you_mean(word, known),
    };
    Report::new(error, span).with_fix(closest(word, known).map(str::to_owned))
}
