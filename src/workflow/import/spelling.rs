//! Patterns as a policy's strings.

use super::entry::literal;
use crate::host::Layout;
use crate::pattern::{Glob, HostPattern, Segment, Token, Wildcard};
use crate::policy::Verdict;

pub trait Spell {
    /// For an allow a string that covers no more, for a deny one that covers no less.
    fn spell_for(&self, verdict: Verdict, layout: &Layout) -> Option<String>;
}

impl Spell for Glob {
    fn spell_for(&self, verdict: Verdict, layout: &Layout) -> Option<String> {
        // A set of characters is spelt as `?`, which covers more.
        if verdict == Verdict::Allow && self.tail().iter().any(has_set) {
            return None;
        }
        let base = literal(&layout.abbreviate(self.base()));
        if self.is_plain() {
            return Some(base);
        }
        let mut text = base.trim_end_matches('/').to_owned();
        for segment in self.tail() {
            text += &format!("/{segment}");
        }
        match text.strip_prefix("./") {
            Some(rest) if rest.starts_with("**") => Some(rest.to_owned()),
            _ => Some(text),
        }
    }
}

fn has_set(segment: &Segment) -> bool {
    let Segment::Wild(name) = segment else {
        return false;
    };
    name.tokens()
        .iter()
        .any(|token| matches!(token, Token::Among(_)))
}

impl Spell for HostPattern {
    fn spell_for(&self, _: Verdict, _: &Layout) -> Option<String> {
        Some(self.to_string())
    }
}

impl Spell for Wildcard {
    fn spell_for(&self, verdict: Verdict, _: &Layout) -> Option<String> {
        self.tokens()
            .iter()
            .map(|token| spell_in_name(*token, verdict))
            .collect()
    }
}

fn spell_in_name(token: Token, verdict: Verdict) -> Option<char> {
    match token {
        Token::Many => Some('*'),
        Token::Among(set) if verdict == Verdict::Allow => ('A'..='Z').find(|c| set.holds(*c)),
        Token::Char('*') | Token::Among(_) | Token::One => None,
        Token::Char(c) => Some(c),
    }
}
