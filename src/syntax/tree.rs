//! The syntax tree.

use crate::diagnostic::{Report, Span};

pub(super) const LONGEST_NAME: usize = 256;

#[derive(Debug, Default)]
pub struct Tree {
    pub statements: Vec<Statement>,
    /// Faults outside any statement: in comments, or a stray brace.
    pub faults: Vec<Report>,
    pub tokens: usize,
}

impl Tree {
    /// For a text that is not read any further.
    pub fn refused(faults: Vec<Report>) -> Self {
        Self {
            faults,
            ..Self::default()
        }
    }

    /// Every fault, wherever it hangs, in source order.
    pub fn into_faults(self) -> Vec<Report> {
        let Self {
            mut statements,
            mut faults,
            ..
        } = self;
        while let Some(statement) = statements.pop() {
            faults.extend(statement.faults);
            let mut texts = Vec::new();
            match statement.kind {
                Kind::Version(_) | Kind::Names(_) | Kind::Setting(_) | Kind::Listen(_) => {}
                Kind::Include(text) | Kind::Audit(text) | Kind::Tolerate { because: text, .. } => {
                    texts.push(text)
                }
                Kind::Agent { id, body, .. } => {
                    texts.extend(id);
                    statements.extend(body);
                }
                Kind::Class { body, .. } | Kind::Section(body) | Kind::Expect { body, .. } => {
                    statements.extend(body)
                }
                Kind::Members(members) | Kind::Grant { only: members, .. } => texts = members,
                Kind::Rule {
                    entries,
                    except,
                    because,
                } => texts.extend(entries.into_iter().chain(except).chain(because)),
                Kind::Set { name, value } => texts.extend([name, value]),
                Kind::Mask { name, hosts } => texts.extend(hosts.into_iter().chain([name])),
                Kind::Claim {
                    subjects, except, ..
                } => texts.extend(subjects.into_iter().chain(except)),
                Kind::Broken { fault, body, .. } => {
                    faults.push(*fault);
                    statements.extend(body.unwrap_or_default());
                }
            }
            faults.extend(texts.into_iter().filter_map(|text| Some(*text.fault?)));
        }
        faults.sort_by_key(|fault| fault.span);
        faults
    }
}

#[derive(Debug)]
pub struct Statement {
    /// The first word, in lower case; for `owner-only class`, the second.
    pub keyword: Word,
    pub kind: Kind,
    /// Without the block, if there is one.
    pub span: Span,
    /// With the block.
    pub whole: Span,
    pub faults: Vec<Report>,
}

impl Statement {
    /// What its block holds.
    pub fn body(&self) -> &[Statement] {
        match &self.kind {
            Kind::Agent { body, .. }
            | Kind::Class { body, .. }
            | Kind::Section(body)
            | Kind::Expect { body, .. }
            | Kind::Broken {
                body: Some(body), ..
            } => body,
            _ => &[],
        }
    }
}

#[derive(Debug)]
pub enum Kind {
    Version(Word),
    /// `targets`, `use` or `delegate`.
    Names(Vec<Word>),
    Include(Text),
    Audit(Text),
    /// `mode`, `sandbox`, `prompts`, `defaults` or `owner`.
    Setting(Word),
    Agent {
        name: Word,
        id: Option<Text>,
        body: Vec<Statement>,
    },
    Class {
        name: Word,
        owner_only: bool,
        body: Vec<Statement>,
    },
    Section(Vec<Statement>),
    Members(Vec<Text>),
    /// `allow`, `ask` or `deny`.
    Rule {
        entries: Vec<Text>,
        except: Vec<Text>,
        because: Option<Text>,
    },
    Grant {
        class: Word,
        only: Vec<Text>,
    },
    Tolerate {
        direction: Word,
        kind: Word,
        target: Word,
        because: Text,
    },
    /// No ports for `listen any`.
    Listen(Vec<Word>),
    Set {
        name: Text,
        value: Text,
    },
    Mask {
        name: Text,
        hosts: Vec<Text>,
    },
    Expect {
        on: Vec<Word>,
        except: Vec<Word>,
        body: Vec<Statement>,
    },
    /// `can` or `cannot`.
    Claim {
        action: Word,
        subjects: Vec<Text>,
        except: Vec<Text>,
    },
    /// Text that is no statement. Its fault matters only if the keyword is a known one.
    Broken {
        fault: Box<Report>,
        name: Option<Word>,
        body: Option<Vec<Statement>>,
    },
}

/// A keyword, name or number.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

impl Word {
    /// A long name is cut, since every field beneath it would repeat it.
    pub(super) fn new(text: &str, span: Span) -> Self {
        Self {
            text: text[..text.floor_char_boundary(LONGEST_NAME)].to_owned(),
            span,
        }
    }
}

/// A string.
#[derive(Debug)]
pub struct Text {
    /// What stands between the quotes, with its escapes.
    pub raw: String,
    /// With the quotes.
    pub span: Span,
    pub fault: Option<Box<Report>>,
}

impl Text {
    pub fn plain(&self) -> String {
        Self::unescape(&self.raw)
    }

    pub fn unescape(raw: &str) -> String {
        let mut chars = raw.chars();
        let mut plain = String::with_capacity(raw.len());
        while let Some(c) = chars.next() {
            match c {
                '\\' => plain.extend(chars.next()),
                _ => plain.push(c),
            }
        }
        plain
    }
}
