//! The pieces of one statement, and the statement that they make.

use super::broken::Piece;
use super::grammar::Rule;
use super::tree::{Kind, Statement, Text, Word};
use crate::diagnostic::{Report, Span};

/// Each list is in the order of the text.
#[derive(Default)]
pub struct Parts<'a> {
    pub keywords: Vec<Word>,
    /// Names and numbers.
    pub words: Vec<Word>,
    /// The names after `expect on`.
    pub targets: Vec<Word>,
    /// The strings outside `except` and `because`.
    pub texts: Vec<Text>,
    pub except: Vec<Text>,
    pub because: Vec<Text>,
    /// All that a broken statement has before its block.
    pub unparsed: Vec<Piece<'a>>,
    pub body: Option<Vec<Statement>>,
    pub start: usize,
    /// Without the block.
    pub end: usize,
    pub block_end: usize,
    pub faults: Vec<Report>,
}

impl Parts<'_> {
    pub fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }

    fn span_with_block(&self) -> Span {
        Span::new(self.start, self.end.max(self.block_end))
    }

    /// None if `rule` is not that of a statement.
    pub fn into_statement(mut self, rule: Rule) -> Option<Statement> {
        let span = self.span();
        let whole = self.span_with_block();
        let owner_only = self.keywords.first()?.text == "owner-only";
        let keyword = self.keywords.into_iter().nth(usize::from(owner_only))?;
        let mut words = self.words.into_iter();
        let mut texts = self.texts.into_iter();
        let kind = match rule {
            Rule::version => Kind::Version(words.next()?),
            Rule::name_list => Kind::Names(words.collect()),
            Rule::include => Kind::Include(texts.next()?),
            Rule::audit => Kind::Audit(texts.next()?),
            Rule::setting => Kind::Setting(words.next()?),
            Rule::agent => Kind::Agent {
                name: words.next()?,
                id: texts.next(),
                body: self.body?,
            },
            Rule::class => Kind::Class {
                name: words.next()?,
                owner_only,
                body: self.body?,
            },
            Rule::section => Kind::Section(self.body?),
            Rule::members => Kind::Members(texts.collect()),
            Rule::verdict => Kind::Rule {
                entries: texts.collect(),
                except: self.except,
                because: self.because.pop(),
            },
            Rule::grant => Kind::Grant {
                class: words.next()?,
                only: texts.collect(),
            },
            Rule::tolerate => Kind::Tolerate {
                direction: words.next()?,
                kind: words.next()?,
                target: words.next()?,
                because: self.because.pop()?,
            },
            Rule::listen => Kind::Listen(words.collect()),
            Rule::set => Kind::Set {
                name: texts.next()?,
                value: texts.next()?,
            },
            Rule::mask => Kind::Mask {
                name: texts.next()?,
                hosts: texts.collect(),
            },
            Rule::expect => Kind::Expect {
                on: self.targets,
                except: words.collect(),
                body: self.body?,
            },
            Rule::can | Rule::cannot => Kind::Claim {
                action: words.next()?,
                subjects: texts.collect(),
                except: self.except,
            },
            _ => return None,
        };
        Some(Statement {
            keyword,
            kind,
            span,
            whole,
            faults: self.faults,
        })
    }

    /// Keeps the keyword and the name that were most likely meant.
    pub fn into_broken_statement(self, fault: Report) -> Statement {
        let span = self.span();
        let whole = self.span_with_block();
        let keyword = self.unparsed_word(0).unwrap_or(Word::new("", span));
        let name_index = if keyword.text == "owner-only" { 2 } else { 1 };
        let kind = Kind::Broken {
            fault: Box::new(fault),
            name: self.unparsed_word(name_index),
            body: self.body,
        };
        Statement {
            keyword,
            kind,
            span,
            whole,
            faults: self.faults,
        }
    }

    fn unparsed_word(&self, index: usize) -> Option<Word> {
        let piece = self.unparsed.get(index)?;
        Some(Word::new(piece.text, piece.span))
    }
}
