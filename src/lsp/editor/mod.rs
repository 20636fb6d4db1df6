//! What an editor asks about a policy, answered in spans and text. Knows no protocol and does no IO.

pub mod colours;
pub mod completion;
pub mod effect;
pub mod fixes;
pub mod hover;
mod keywords;
mod markdown;
pub mod names;
pub mod outline;
mod slots;

use self::slots::Placed;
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
    fn holding(resolved: &'a Resolved, span: Span) -> Self {
        Self {
            resolved,
            id: resolved.sources.locate(span).0,
        }
    }

    pub fn text(self) -> &'a str {
        self.resolved.sources.text(self.id)
    }

    /// The offset of its first byte.
    pub fn start(self) -> usize {
        self.resolved.sources.start(self.id)
    }

    fn quote(self, span: Span) -> &'a str {
        self.text()
            .get(self.resolved.sources.locate(span).1)
            .unwrap_or("")
    }

    fn tree(self) -> Tree {
        syntax::parse(self.text(), self.start())
    }

    fn tokens(self) -> Vec<Placed<'a>> {
        slots::place(self.text(), self.start())
    }

    /// The word or string that the cursor is in, or just after.
    fn token_at(self, offset: usize) -> Option<Placed<'a>> {
        let is_near = |token: &Placed| token.span.start <= offset && offset <= token.span.end;
        self.tokens()
            .into_iter()
            .rfind(|token| is_near(token) && !token.is_punctuation())
    }
}
