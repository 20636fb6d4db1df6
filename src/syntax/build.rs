//! Builds statements from pest's nodes, and turns each near miss into a fault with a fix.

use std::cell::Cell;

use super::broken::{self, Piece};
use super::error::{SyntaxError, limit};
use super::grammar::{Node, Rule};
use super::parts::Parts;
use super::strings;
use super::tree::{LONGEST_NAME, Statement, Word};
use crate::diagnostic::{Fix, Report, Span};

pub const MOST_ERRORS: usize = 10_000;
pub const DEEPEST_BLOCK: usize = 16;

pub struct Builder<'a> {
    text: &'a str,
    /// The offset of the text's first byte.
    start: usize,
    errors: Cell<usize>,
}

impl<'a> Builder<'a> {
    pub fn new(text: &'a str, start: usize) -> Self {
        Self {
            text,
            start,
            errors: Cell::new(0),
        }
    }

    pub fn span(&self, node: &Node) -> Span {
        let span = node.as_span();
        Span::new(self.start + span.start(), self.start + span.end())
    }

    fn source(&self, span: Span) -> &'a str {
        self.text
            .get(span.start - self.start..span.end - self.start)
            .unwrap_or("")
    }

    /// Counts the fault towards `MOST_ERRORS`.
    pub fn counted(&self, fault: Report) -> Report {
        self.errors.update(|errors| errors + 1);
        fault
    }

    pub fn has_too_many_errors(&self) -> bool {
        self.errors.get() > MOST_ERRORS
    }

    pub fn until_too_many_errors(
        &self,
        nodes: impl Iterator<Item = Node<'a>>,
    ) -> impl Iterator<Item = Node<'a>> {
        nodes.take_while(|_| !self.has_too_many_errors())
    }

    /// None if the node is no statement.
    pub fn statement(&self, node: Node<'a>, depth: usize) -> Option<Statement> {
        let rule = node.as_rule();
        let start = self.span(&node).start;
        let mut parts = Parts {
            start,
            end: start,
            ..Parts::default()
        };
        self.gather(node, rule, depth, &mut parts);
        if rule != Rule::broken {
            return parts.into_statement(rule);
        }
        let fault = broken::diagnose(self.source(parts.span()), start, &parts.unparsed);
        Some(parts.into_broken_statement(self.counted(fault)))
    }

    /// Sorts the children of `node` into `parts`.
    /// `clause` is the rule of the statement, or else `except`, `because` or `targets`.
    fn gather(&self, node: Node<'a>, clause: Rule, depth: usize, parts: &mut Parts<'a>) {
        let is_list = matches!(
            node.as_rule(),
            Rule::strings | Rule::names | Rule::targets | Rule::listen
        );
        let mut item_without_comma = None;
        let mut open_bracket = None;
        for child in self.until_too_many_errors(node.into_inner()) {
            let rule = child.as_rule();
            let span = self.span(&child);
            let text = child.as_str();
            let is_item = is_list && matches!(rule, Rule::string | Rule::name | Rule::number);
            if is_item && let Some(previous) = item_without_comma.replace(span) {
                self.near_miss(SyntaxError::MissingComma, previous.after(), ",", parts);
            }
            // Only a token moves the statement's end, so the other arms skip the last line.
            match rule {
                Rule::COMMENT | Rule::end | Rule::EOI => continue,
                Rule::strings | Rule::names => {
                    self.gather(child, clause, depth, parts);
                    continue;
                }
                Rule::except | Rule::because | Rule::targets => {
                    self.gather(child, rule, depth, parts);
                    continue;
                }
                Rule::block => {
                    parts.block_end = span.end;
                    parts.body = Some(self.block(child, depth + 1, &mut parts.faults));
                    continue;
                }
                Rule::comma => item_without_comma = None,
                Rule::equals | Rule::open | Rule::close => {}
                Rule::assign => {
                    let sign = text.to_owned();
                    self.near_miss(SyntaxError::Assignment { sign }, span, "", parts);
                }
                Rule::bracket_open => open_bracket = Some(span),
                Rule::bracket_close => {
                    let list = open_bracket.unwrap_or(span).to(span);
                    let inside = self.source(Span::new(list.start + 1, list.end - 1));
                    self.near_miss(SyntaxError::Brackets, list, inside.trim(), parts);
                }
                Rule::debris => parts.unparsed.push(Piece { text, span }),
                Rule::string => self.add_string(text, span, clause, parts),
                Rule::name | Rule::number => self.add_word(text, span, clause, parts),
                _ => self.add_keyword(text, span, parts),
            }
            parts.end = span.end;
        }
    }

    fn near_miss(&self, error: SyntaxError, span: Span, fix: &str, parts: &mut Parts) {
        let fault = Report::new(error, span).with_fix(fix.to_owned());
        parts.faults.push(self.counted(fault));
    }

    fn add_string(&self, source: &str, span: Span, clause: Rule, parts: &mut Parts) {
        let text = strings::text(source, span);
        if text.fault.is_some() {
            self.errors.update(|errors| errors + 1);
        }
        match clause {
            Rule::except => parts.except.push(text),
            Rule::because => parts.because.push(text),
            // Most lists have one entry, and a first `push` would make room for four.
            _ if parts.texts.is_empty() => parts.texts = vec![text],
            _ => parts.texts.push(text),
        }
    }

    fn add_word(&self, source: &str, span: Span, clause: Rule, parts: &mut Parts) {
        let text = strings::unquote(source);
        if text != source {
            self.near_miss(SyntaxError::QuotedName, span, text, parts);
        }
        if text.len() > LONGEST_NAME {
            let what = format!("this name is longer than {LONGEST_NAME} bytes");
            parts.faults.push(limit(what, "choose a shorter one", span));
        }
        let list = if clause == Rule::targets {
            &mut parts.targets
        } else {
            &mut parts.words
        };
        list.push(Word::new(text, span));
    }

    fn add_keyword(&self, source: &str, span: Span, parts: &mut Parts) {
        let text = source.to_ascii_lowercase();
        if text != source {
            self.near_miss(SyntaxError::KeywordCase, span, &text, parts);
        }
        parts.keywords.push(Word { text, span });
    }

    fn block(&self, node: Node<'a>, depth: usize, faults: &mut Vec<Report>) -> Vec<Statement> {
        if depth > DEEPEST_BLOCK {
            return Vec::new();
        }
        let span = self.span(&node);
        let children = node.into_inner();
        let last = children.clone().next_back();
        if last.is_none_or(|last| last.as_rule() != Rule::close) {
            faults.push(self.unclosed(span));
        }
        // Most blocks of a huge file hold one statement, and room for four would be most of its
        // memory.
        let mut statements = Vec::with_capacity(1);
        statements.extend(
            self.until_too_many_errors(children)
                .filter_map(|child| self.statement(child, depth)),
        );
        statements
    }

    fn unclosed(&self, block: Span) -> Report {
        let brace = Span::new(block.start, block.start + 1);
        let last = block.start + self.source(block).trim_end().len();
        let end = Span::new(last, last);
        Report {
            fix: Some(Fix {
                span: end,
                text: "\n}".to_owned(),
            }),
            ..Report::new(SyntaxError::Unclosed { end }, brace)
        }
    }
}
