//! Loads documents and their includes, and keeps count of fields and limits.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::agents::AgentBlock;
use super::builtin::PRESETS;
use super::error::ResolveError;
use super::limits::Spent;
use super::placement::Place;
use super::{Document, Loader, Vocabulary};
use crate::diagnostic::{FileId, Report, Sources, Span, closest, did_you_mean, indexed};
use crate::policy::{Block, Class, Layer, Origin, Role, Side, Word};
use crate::syntax::{self, Kind, Statement, Text, Tree};

const DEEPEST_INCLUDE: usize = 16;

/// What one file and its includes declare.
#[derive(Default)]
pub struct Unit {
    pub block: Block,
    pub agents: Vec<AgentBlock>,
    pub classes: Vec<Class>,
    pub targets: Vec<&'static str>,
    pub delegates: Vec<(String, Arc<Origin>)>,
    /// For each variable, its first place in the block's `sets`.
    pub first_sets: HashMap<String, usize>,
    /// A file that is included twice into one block counts once.
    included: HashSet<String>,
}

/// Where the statements at hand stand.
#[derive(Clone)]
pub struct Scope {
    pub place: Place,
    /// The start of every field here, such as `agents.ci.`.
    pub prefix: String,
    pub layer: Layer,
    pub side: Side,
    pub has_authority: bool,
    /// The name of the built-in text, for what is not a user's.
    pub built_in: Option<&'static str>,
    /// The file with whose voice `--with` text speaks.
    pub speaks_for: Option<FileId>,
}

impl Scope {
    pub fn top(layer: Layer, side: Side, has_authority: bool) -> Self {
        let place = if layer == Layer::With {
            Place::With
        } else {
            Place::Top
        };
        Self {
            place,
            prefix: String::new(),
            layer,
            side,
            has_authority,
            built_in: None,
            speaks_for: None,
        }
    }

    pub fn inside(&self, place: Place, name: &str) -> Self {
        Self {
            place,
            prefix: [&self.prefix, name, "."].concat(),
            ..self.clone()
        }
    }

    pub fn field(&self, name: &str) -> String {
        [&self.prefix, name].concat()
    }

    pub fn origin(&self, role: Role, span: Span, field: String, text: String) -> Origin {
        let text = match self.built_in {
            Some(preset) if role != Role::Member => format!("preset {preset}: {text}"),
            _ => text,
        };
        let (layer, side, has_authority) = (self.layer, self.side, self.has_authority);
        Origin {
            span: Some(span),
            field,
            text,
            role,
            layer,
            side,
            is_written: self.built_in.is_none(),
            has_authority,
            ..Origin::default()
        }
    }
}

/// A file that is being read.
struct Open {
    document: Document,
    counts: HashMap<String, usize>,
}

pub struct Reader<'a> {
    pub sources: Sources,
    pub reports: Vec<Report>,
    pub spent: Spent,
    pub vocabulary: &'a Vocabulary,
    loader: &'a dyn Loader,
    trees: HashMap<String, (FileId, Arc<Tree>)>,
    presets: HashMap<(&'static str, Side), Arc<Block>>,
    open: Vec<Open>,
}

impl<'a> Reader<'a> {
    pub fn new(loader: &'a dyn Loader, vocabulary: &'a Vocabulary) -> Self {
        let (sources, reports, spent, trees, presets, open) = Default::default();
        Self {
            sources,
            reports,
            spent,
            vocabulary,
            loader,
            trees,
            presets,
            open,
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
        // An included file may state its version wherever it is included.
        let statements = tree
            .statements
            .iter()
            .filter(|s| !matches!(s.kind, Kind::Version(_)) || !s.faults.is_empty());
        for statement in statements {
            self.statement(statement, &scope, unit);
        }
        self.open.pop();
        file
    }

    pub fn read_built_in(&mut self, name: &'static str, text: &str, side: Side, unit: &mut Unit) {
        let scope = Scope {
            built_in: Some(name),
            ..Scope::top(Layer::Preset, side, false)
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
            unit.block.runs_an_agent = preset.runs_an_agent;
        }
        Arc::clone(
            self.presets
                .entry((name, side))
                .or_insert(Arc::new(unit.block)),
        )
    }

    fn parse(&mut self, document: &Document) -> (FileId, Arc<Tree>) {
        let sources = &mut self.sources;
        let parsed = self.trees.entry(document.key.clone()).or_insert_with(|| {
            let (text, fault) = syntax::decode(&document.bytes);
            let (file, start) = sources.add(&document.name, document.path.clone(), &text);
            let unread = |fault: Report| Tree::refused(vec![fault]);
            (
                file,
                Arc::new(
                    fault.map_or_else(|| syntax::parse(&text, start), |fault| unread(fault(start))),
                ),
            )
        });
        parsed.clone()
    }

    pub fn include(&mut self, path: &Text, scope: &Scope, unit: &mut Unit) {
        let field = self.next_field(scope, "include");
        let (true, true, Some(from)) = (
            self.accept(path, &field),
            self.spend(1, path.span, &field),
            self.open.last(),
        ) else {
            return;
        };
        let refuse = |why| ResolveError::Include {
            path: path.plain(),
            why,
        };
        let found = self.loader.include(&from.document, &path.plain());
        if !self.spend_bytes(
            found.as_ref().map_or(0, |found| found.bytes.len()),
            path.span,
            &field,
        ) {
            return;
        }
        let error = match found {
            Err(why) => refuse(why),
            Ok(found) if self.open.iter().any(|open| open.document.key == found.key) => {
                refuse("the includes form a loop".to_owned())
            }
            Ok(_) if self.open.len() > DEEPEST_INCLUDE => ResolveError::Limit {
                what: format!("includes nest more than {DEEPEST_INCLUDE} deep"),
                help: "include the files side by side",
            },
            Ok(found) => {
                if unit.included.insert(found.key.clone()) {
                    self.read(
                        &found,
                        Scope {
                            has_authority: false,
                            speaks_for: None,
                            ..scope.clone()
                        },
                        unit,
                    );
                }
                return;
            }
        };
        self.fail(error, path.span, &field);
    }

    /// Reports a statement's faults. Returns the keyword that it has or most likely means, and none past a limit.
    pub fn admit(&mut self, statement: &Statement, scope: &Scope) -> Option<&'static str> {
        if !self.is_within_limits(statement.span, scope.prefix.trim_end_matches('.')) {
            return None;
        }
        let (keyword, refusal) = scope.place.admit(statement);
        if refusal.is_some() || !statement.faults.is_empty() {
            let field = match (keyword, &statement.kind) {
                (
                    Some("agent"),
                    Kind::Agent { name, .. }
                    | Kind::Broken {
                        name: Some(name), ..
                    },
                ) => {
                    format!("agents.{}", name.text)
                }
                (
                    Some("class"),
                    Kind::Class { name, .. }
                    | Kind::Broken {
                        name: Some(name), ..
                    },
                ) => {
                    format!("classes.{}", name.text)
                }
                _ if statement.keyword.text.starts_with(char::is_alphabetic) => {
                    scope.field(keyword.unwrap_or(&statement.keyword.text))
                }
                _ => scope.prefix.trim_end_matches('.').to_owned(),
            };
            self.reports.extend(
                statement
                    .faults
                    .iter()
                    .cloned()
                    .chain(refusal)
                    .map(|fault| fault.in_field(&field)),
            );
        }
        keyword
    }

    /// The field of the next entry of the list `name`, counted in the open file.
    pub fn next_field(&mut self, scope: &Scope, name: &str) -> String {
        let field = scope.field(name);
        let count = self
            .open
            .last_mut()
            .map(|open| open.counts.entry(field.clone()).or_default());
        indexed(
            &field,
            count.map_or(0, |count| std::mem::replace(count, *count + 1)),
        )
    }

    /// The same for an entry that is no pattern, and so is counted here. None past a limit.
    pub fn next_entry(&mut self, scope: &Scope, name: &str, span: Span) -> Option<String> {
        (self.spent.refusal.is_none())
            .then(|| self.next_field(scope, name))
            .filter(|field| self.spend(1, span, field))
    }

    /// The file that answers for a statement at `span`.
    pub fn speaker(&self, scope: &Scope, span: Span) -> FileId {
        scope
            .speaks_for
            .unwrap_or_else(|| self.sources.locate(span).0)
    }

    /// Whether a string is free of faults.
    pub fn accept(&mut self, text: &Text, field: &str) -> bool {
        self.reports.extend(
            text.fault
                .iter()
                .map(|fault| (**fault).clone().in_field(field)),
        );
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

pub fn unknown(noun: &str, word: &str, span: Option<Span>, known: &[&str]) -> Report {
    let error = ResolveError::UnknownName {
        noun: noun.to_owned(),
        word: word.to_owned(),
        help: did_you_mean(word, known),
    };
    Report::new(error, span).with_fix(closest(word, known).map(str::to_owned))
}
