//! One entry of a policy in the making.

use std::cmp::Ordering;
use std::fmt;

use crate::policy::{Section, Verdict, Word, words};

words! {
    Keyword { Allow = "allow", Ask = "ask", Deny = "deny", Set = "set" }
}

impl From<Verdict> for Keyword {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Allow => Self::Allow,
            Verdict::Deny => Self::Deny,
        }
    }
}

/// What stands between the quotes of a policy's string, escapes included.
#[derive(Clone, PartialEq, Eq)]
pub struct Text(pub String);

/// In the order of the printed strings, whose closing quote counts.
impl Ord for Text {
    fn cmp(&self, other: &Self) -> Ordering {
        let own = self.0.bytes().chain(*b"\"");
        own.cmp(other.0.bytes().chain(*b"\""))
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0)
    }
}

/// Escapes every character that has a meaning in a policy's string.
pub fn literal(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "*?{}\\\"".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// One string of an `allow`, a `deny` or a `set`. Entries are printed in their order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub section: Section,
    pub keyword: Keyword,
    /// Of a deny that the file only implies.
    pub because: Option<&'static str>,
    pub pattern: Text,
    pub except: Vec<Text>,
    /// Of a `set`.
    pub value: Option<Text>,
}

impl Entry {
    pub fn new(section: Section, keyword: Keyword, pattern: &str) -> Self {
        Self {
            section,
            keyword,
            because: None,
            pattern: Text(pattern.to_owned()),
            except: Vec::new(),
            value: None,
        }
    }

    /// For an allow of reading, that of writing the same.
    pub fn as_write_allow(&self) -> Option<Self> {
        let is_read_allow = (self.section, self.keyword) == (Section::Reads, Keyword::Allow);
        is_read_allow.then(|| Self {
            section: Section::Writes,
            ..self.clone()
        })
    }

    pub fn describe(&self) -> String {
        format!("{} {} {self}", self.section, self.keyword)
    }

    /// Whether it has no `except`, which would hold for a whole list, and no value.
    pub fn is_pattern_alone(&self) -> bool {
        self.except.is_empty() && self.value.is_none()
    }

    pub fn shares_statement_with(&self, other: &Self) -> bool {
        self.keyword == other.keyword
            && self.because == other.because
            && self.is_pattern_alone()
            && other.is_pattern_alone()
    }
}

/// As it stands after its keyword.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pattern.fmt(f)?;
        if let Some(value) = &self.value {
            write!(f, " = {value}")?;
        }
        let mut separator = " except ";
        for except in &self.except {
            write!(f, "{separator}{except}")?;
            separator = ", ";
        }
        Ok(())
    }
}
