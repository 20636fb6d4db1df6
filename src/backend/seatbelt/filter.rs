//! SBPL's filters, and their printing. All text goes through one escaper.

use std::borrow::Cow;
use std::fmt;

use crate::diagnostic::is_hidden;
use crate::pattern::{AbsPath, Glob, Segment, Token, Wildcard};

/// Seatbelt's parser holds 1,023 bytes of a string.
const LONGEST_STRING: usize = 900;

/// Any number of further names. The group is plain, since `(?:` compiles and never matches.
const ANY_DEPTH: &str = "(/.*)?";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Text of our own, with nothing of the user's in it.
    Raw(Cow<'static, str>),
    /// What the glob matches, and all beneath.
    Tree(Glob),
    /// What the glob matches, alone.
    Exactly(Glob),
    Service(Wildcard),
    All(Vec<Filter>),
    Not(Box<Filter>),
}

impl Filter {
    pub fn raw(text: impl Into<Cow<'static, str>>) -> Self {
        Self::Raw(text.into())
    }

    /// Whether the path has a spelling. If not, its filters match any characters in that position.
    pub fn can_spell(path: &AbsPath) -> bool {
        let text = path.as_str();
        let is_printable_ascii = text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        is_printable_ascii || !text.contains(is_hidden)
    }

    /// What the filters of `glob` match: any characters stand for one that has no spelling.
    pub fn as_spelt(glob: &Glob) -> Glob {
        let mut segments = Vec::new();
        for name in glob.base().names() {
            let tokens = name.chars().flat_map(|c| {
                if is_hidden(c) {
                    vec![Token::One, Token::Many]
                } else {
                    vec![Token::Char(c)]
                }
            });
            segments.push(Segment::new(Wildcard::new(tokens)));
        }
        segments.extend_from_slice(glob.tail());
        Glob::new(&AbsPath::root(), &segments, glob.case())
    }

    pub fn only_folders(self) -> Self {
        Self::All(vec![self, Self::raw("(vnode-type DIRECTORY)")])
    }

    pub fn excepting(self, exceptions: impl IntoIterator<Item = Filter>) -> Self {
        let all: Vec<_> = exceptions
            .into_iter()
            .map(|filter| Self::Not(Box::new(filter)))
            .collect();
        if all.is_empty() {
            self
        } else {
            Self::All([vec![self], all].concat())
        }
    }
}

fn regex_char(c: char) -> String {
    match c {
        _ if is_hidden(c) => "[^/]+".to_owned(),
        '^' | '.' | '[' | ']' | '$' | '(' | ')' | '|' | '*' | '+' | '?' | '{' | '}' | '\\' => {
            format!("\\{c}")
        }
        _ => c.into(),
    }
}

fn path_regex(glob: &Glob) -> String {
    let base = glob
        .base()
        .names()
        .map(|name| Segment::Name(name.to_owned()));
    base.chain(glob.tail().iter().cloned())
        .map(segment_regex)
        .collect()
}

fn segment_regex(segment: Segment) -> String {
    match segment.wildcard() {
        Some(any) if any == Wildcard::any() => "/[^/]+".to_owned(),
        Some(name) => format!("/{}", name.spell("[^/]*", "[^/]", regex_char)),
        None => ANY_DEPTH.to_owned(),
    }
}

/// An expression for `text`: one string, or several joined if it is too long.
fn string(text: &str) -> String {
    let mut parts = Vec::new();
    let mut rest = text;
    while rest.len() > LONGEST_STRING {
        let (part, after) = rest.split_at(rest.floor_char_boundary(LONGEST_STRING));
        parts.push(quote(part));
        rest = after;
    }
    if parts.is_empty() {
        quote(rest)
    } else {
        format!("(string-append {} {})", parts.join(" "), quote(rest))
    }
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Writes the filter called `plain_filter` for a plain path, or else a regex with `regex_end`.
fn write_path(
    f: &mut fmt::Formatter<'_>,
    glob: &Glob,
    plain_filter: &str,
    regex_end: &str,
) -> fmt::Result {
    match glob.as_plain() {
        Some(path) if Filter::can_spell(path) => {
            write!(f, "({plain_filter} {})", string(path.as_str()))
        }
        _ => {
            let regex = format!("^{}{regex_end}$", path_regex(glob));
            write!(f, "(regex {})", string(&regex))
        }
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Raw(text) => f.write_str(text),
            Self::Tree(glob) => write_path(f, glob, "subpath", ANY_DEPTH),
            Self::Exactly(glob) => write_path(f, glob, "literal", ""),
            Self::Service(name) => match name.as_literal() {
                Some(name) => write!(f, "(global-name {})", string(&name)),
                None => {
                    let regex = format!("^{}$", name.spell(".*", ".", regex_char));
                    write!(f, "(global-name-regex {})", string(&regex))
                }
            },
            Self::Not(filter) => write!(f, "(require-not {filter})"),
            Self::All(filters) => {
                f.write_str("(require-all")?;
                for filter in filters {
                    write!(f, "\n      {filter}")?;
                }
                f.write_str(")")
            }
        }
    }
}
