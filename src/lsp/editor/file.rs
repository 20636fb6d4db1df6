//! One file of a policy: its text, its tree and its tokens.

use super::tokens::{self, Token};
use crate::diagnostic::{FileId, Span};
use crate::policy::resolve::Resolved;
use crate::syntax::{self, Tree};

/// One file, as part of a resolved policy.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub resolved: &'a Resolved,
    pub id: FileId,
}

impl<'a> File<'a> {
    pub(super) fn holding(resolved: &'a Resolved, span: Span) -> Self {
        Self {
            resolved,
            id: resolved.sources.file_of(span),
        }
    }

    pub fn text(self) -> &'a str {
        self.resolved.sources.text(self.id)
    }

    /// The offset of its first byte.
    pub fn start(self) -> usize {
        self.resolved.sources.start(self.id)
    }

    pub fn quote(self, span: Span) -> &'a str {
        self.text()
            .get(self.resolved.sources.locate(span).1)
            .unwrap_or("")
    }

    pub(super) fn tree(self) -> Tree {
        syntax::parse(self.text(), self.start())
    }

    pub(super) fn tokens(self) -> Vec<Token<'a>> {
        tokens::classify(self.text(), self.start())
    }

    /// The word or string that the cursor is in, or just after.
    pub(super) fn token_at(self, offset: usize) -> Option<Token<'a>> {
        let cursor = Span::new(offset, offset);
        self.tokens()
            .into_iter()
            .rfind(|token| token.span.holds(cursor) && !token.is_punctuation())
    }
}
