//! Patterns as a policy's strings.

use super::entry::literal;
use crate::host::Layout;
use crate::pattern::habits::{choice_of, seems_relative};
use crate::pattern::{AbsPath, CharSet, Glob, HostPattern, PathPattern, Segment, Token, Wildcard};
use crate::policy::Verdict;

const UNKNOWN_PARENT: &str = "<unknown>";

pub trait Spell {
    /// For an allow a string that covers no more, for a deny one that covers no less.
    fn spell_for(&self, verdict: Verdict, layout: &Layout) -> Option<String>;
}

impl Spell for Glob {
    fn spell_for(&self, verdict: Verdict, layout: &Layout) -> Option<String> {
        let base = literal(&abbreviate(self.base(), layout));
        // With two slashes, nobody takes it for a path in the workspace.
        let base = if seems_relative(&base) {
            format!("/{base}")
        } else {
            base
        };
        if self.is_plain() {
            return Some(base);
        }
        let mut text = base.trim_end_matches('/').to_owned();
        let exact = spell_tail(self.tail());
        match exact.filter(|tail| PathPattern::parse(tail, false).is_ok()) {
            Some(tail) => text += &tail,
            None if verdict == Verdict::Allow => return None,
            // A set of characters shows as `?`, which covers more.
            None => text.extend(self.tail().iter().map(|segment| format!("/{segment}"))),
        }
        match text.strip_prefix("./") {
            Some(rest) if rest.starts_with("**") => Some(rest.to_owned()),
            _ => Some(text),
        }
    }
}

/// The layout with its workspace deep in made-up folders, so that `../a` is not taken for `~/a`.
pub fn with_unknown_parents(layout: &Layout) -> Layout {
    let parents = [UNKNOWN_PARENT; 4].join("/");
    let workspace = layout.home.join(&parents).join(layout.workspace.name());
    Layout {
        workspace,
        ..layout.clone()
    }
}

fn abbreviate(path: &AbsPath, layout: &Layout) -> String {
    let parents = layout.workspace.ancestors();
    let mut start = String::new();
    for parent in parents.take_while(|parent| parent.name() == UNKNOWN_PARENT) {
        start += "../";
        if let Some(rest) = path
            .relative_to(&parent)
            .filter(|_| !path.is_within(&layout.workspace))
        {
            return start + rest;
        }
    }
    layout.abbreviate(path)
}

/// Each set of characters becomes braces. None if one cannot.
fn spell_tail(tail: &[Segment]) -> Option<String> {
    let mut text = String::new();
    for segment in tail {
        text.push('/');
        let Segment::Wild(name) = segment else {
            text += &segment.to_string();
            continue;
        };
        for token in name.tokens() {
            text += &match token {
                Token::Among(set) if *set == CharSet::of(members(set)) => choice_of(members(set))?,
                Token::Among(_) => return None,
                _ => Wildcard::new([*token]).to_string(),
            };
        }
    }
    Some(text)
}

fn members(set: &CharSet) -> impl Iterator<Item = char> {
    (' '..='~').filter(|c| set.holds(*c))
}

/// The usual spelling of a variable that is matched in any letter case.
pub fn in_upper_case(name: &Wildcard) -> String {
    let tokens = name.tokens().iter();
    tokens
        .map(|token| spell_in_name(*token, Verdict::Allow).unwrap_or('*'))
        .collect()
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
