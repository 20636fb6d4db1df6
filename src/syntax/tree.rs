//! The syntax tree.

use crate::diagnostic::{Report, Span};

#[derive(Debug, Default)]
pub struct Tree {
    pub statements: Vec<Statement>,
    /// Faults outside any statement: in comments, or a stray brace.
    pub faults: Vec<Report>,
}

#[derive(Debug)]
pub struct Statement {
    /// The first word, in lower case; for `owner-only class`, the second.
    pub keyword: Word,
    pub kind: Kind,
    /// Without the block, if there is one.
    pub span: Span,
    pub faults: Vec<Report>,
}

#[derive(Debug)]
pub enum Kind {
    Version(Word),
    /// `targets`, `use` or `delegate`.
    Names(Vec<Word>),
    Include(Text),
    /// `mode`, `sandbox`, `prompts` or `defaults`.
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
    /// `allow` or `deny`.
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
        let mut chars = self.raw.chars();
        std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) })).collect()
    }
}
