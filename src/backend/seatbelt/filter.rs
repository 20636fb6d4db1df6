//! SBPL's filters, and their printing. All text goes through one escaper.

use std::borrow::Cow;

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

/// Prints `(filter "argument")`. An argument that is too long is joined from several strings.
fn print_call(filter: &str, argument: &str, text: &mut String) {
    text.extend(["(", filter, " "]);
    if argument.len() <= LONGEST_STRING {
        print_quoted(argument, text);
    } else {
        text.push_str("(string-append");
        let mut rest = argument;
        while !rest.is_empty() {
            let part;
            (part, rest) = rest.split_at(rest.floor_char_boundary(LONGEST_STRING));
            text.push(' ');
            print_quoted(part, text);
        }
        text.push(')');
    }
    text.push(')');
}

fn print_quoted(string: &str, text: &mut String) {
    text.push('"');
    for c in string.chars() {
        if matches!(c, '\\' | '"') {
            text.push('\\');
        }
        text.push(c);
    }
    text.push('"');
}

/// Prints the filter called `plain_filter` for a plain path, or else a regex with `regex_end`.
fn print_path(glob: &Glob, plain_filter: &str, regex_end: &str, text: &mut String) {
    match glob.as_plain() {
        Some(path) if Filter::can_spell(path) => print_call(plain_filter, path.as_str(), text),
        _ => print_call("regex", &format!("^{}{regex_end}$", path_regex(glob)), text),
    }
}

impl Filter {
    /// Adds it to the end of `text`.
    pub fn print(&self, text: &mut String) {
        match self {
            Self::Raw(own) => text.push_str(own),
            Self::Tree(glob) => print_path(glob, "subpath", ANY_DEPTH, text),
            Self::Exactly(glob) => print_path(glob, "literal", "", text),
            Self::Service(name) => match name.as_literal() {
                Some(name) => print_call("global-name", &name, text),
                None => {
                    let regex = format!("^{}$", name.spell(".*", ".", regex_char));
                    print_call("global-name-regex", &regex, text);
                }
            },
            Self::Not(filter) => {
                text.push_str("(require-not ");
                filter.print(text);
                text.push(')');
            }
            Self::All(filters) => {
                text.push_str("(require-all");
                for filter in filters {
                    text.push_str("\n      ");
                    filter.print(text);
                }
                text.push(')');
            }
        }
    }
}
