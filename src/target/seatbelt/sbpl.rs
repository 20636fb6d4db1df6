//! SBPL as data, and its printing. All text goes through one escaper.

use std::fmt;

use crate::diagnostic::is_hidden;
use crate::pattern::{AbsPath, Glob, Segment, Wildcard};
use crate::policy::Verdict;

/// The reader holds 1,023 bytes of a string.
const LONGEST_STRING: usize = 900;

#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    /// Text of our own, with nothing of the user's in it.
    Raw(String),
    With(&'static str, String),
    All(Vec<Filter>),
    Not(Box<Filter>),
}

impl Filter {
    pub fn raw(text: &str) -> Self {
        Self::Raw(text.to_owned())
    }

    /// Whether the path has a spelling. If not, its filters match any character in that position.
    pub fn can_spell(path: &AbsPath) -> bool {
        !path.as_str().contains(is_hidden)
    }

    /// What the glob matches, and all beneath.
    pub fn tree(glob: &Glob) -> Self {
        match glob.as_plain().filter(|path| Self::can_spell(path)) {
            Some(path) => Self::With("subpath", path.to_string()),
            None => Self::With("regex", format!("^{}(/.*)?$", path_regex(glob))),
        }
    }

    /// What the glob matches, alone.
    pub fn exactly(glob: &Glob) -> Self {
        match glob.as_plain().filter(|path| Self::can_spell(path)) {
            Some(path) => Self::With("literal", path.to_string()),
            None => Self::With("regex", format!("^{}$", path_regex(glob))),
        }
    }

    pub fn service(name: &Wildcard) -> Self {
        match name.as_literal() {
            Some(name) => Self::With("global-name", name),
            None => Self::With("global-name-regex", format!("^{}$", name.spell(".*", ".", regex_char))),
        }
    }

    pub fn only_folders(self) -> Self {
        Self::All(vec![self, Self::raw("(vnode-type DIRECTORY)")])
    }

    pub fn excepting(self, exceptions: impl IntoIterator<Item = Filter>) -> Self {
        let all: Vec<_> = exceptions.into_iter().map(|filter| Self::Not(Box::new(filter))).collect();
        if all.is_empty() { self } else { Self::All([vec![self], all].concat()) }
    }
}

fn regex_char(c: char) -> String {
    match c {
        _ if is_hidden(c) => "[^/]+".to_owned(),
        '^' | '.' | '[' | ']' | '$' | '(' | ')' | '|' | '*' | '+' | '?' | '{' | '}' | '\\' => format!("\\{c}"),
        _ => c.into(),
    }
}

/// Plain groups only: `(?:` compiles and never matches.
fn path_regex(glob: &Glob) -> String {
    let base = glob.base().names().map(|name| Segment::Name(name.to_owned()));
    let step = |segment: Segment| match segment.wildcard() {
        Some(any) if any == Wildcard::any() => "/[^/]+".to_owned(),
        Some(name) => format!("/{}", name.spell("[^/]*", "[^/]", regex_char)),
        None => "(/.*)?".to_owned(),
    };
    base.chain(glob.tail().iter().cloned()).map(step).collect()
}

fn string(text: &str) -> String {
    let quote = |part: &str| format!("\"{}\"", part.replace('\\', "\\\\").replace('"', "\\\""));
    let (mut parts, mut rest) = (Vec::new(), text);
    while rest.len() > LONGEST_STRING {
        let (part, after) = rest.split_at(rest.floor_char_boundary(LONGEST_STRING));
        parts.push(quote(part));
        rest = after;
    }
    if parts.is_empty() { quote(rest) } else { format!("(string-append {} {})", parts.join(" "), quote(rest)) }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Raw(text) => f.write_str(text),
            Self::With(name, text) => write!(f, "({name} {})", string(text)),
            Self::Not(filter) => write!(f, "(require-not {filter})"),
            Self::All(filters) => {
                f.write_str("(require-all")?;
                filters.iter().try_for_each(|filter| write!(f, "\n      {filter}"))?;
                f.write_str(")")
            }
        }
    }
}

enum Item {
    Heading(&'static str),
    /// Without filters it is the operation's fallback.
    Rule {
        comment: String,
        verdict: Verdict,
        operations: &'static str,
        filters: Vec<Filter>,
    },
}

#[derive(Default)]
pub struct Profile(Vec<Item>);

impl Profile {
    pub fn heading(&mut self, text: &'static str) {
        self.0.pop_if(|last| matches!(last, Item::Heading(_)));
        self.0.push(Item::Heading(text));
    }

    pub fn unfiltered(&mut self, comment: &str, verdict: Verdict, operations: &'static str) {
        self.0.push(Item::Rule { comment: comment.to_owned(), verdict, operations, filters: Vec::new() });
    }

    /// Adds nothing for no filters, since an empty list would match everything.
    pub fn add(
        &mut self,
        comment: &str,
        verdict: Verdict,
        operations: &'static str,
        new: impl IntoIterator<Item = Filter>,
    ) {
        let mut new = new.into_iter().peekable();
        match self.0.last_mut() {
            _ if new.peek().is_none() => {}
            Some(Item::Rule { comment: c, verdict: v, operations: o, filters })
                if (&**c, *v, *o) == (comment, verdict, operations) && !filters.is_empty() =>
            {
                filters.extend(new);
            }
            _ => self.0.push(Item::Rule { comment: comment.to_owned(), verdict, operations, filters: new.collect() }),
        }
    }

    pub fn allow(&mut self, comment: &str, operations: &'static str, filters: impl IntoIterator<Item = Filter>) {
        self.add(comment, Verdict::Allow, operations, filters);
    }

    pub fn deny(&mut self, comment: &str, operations: &'static str, filters: impl IntoIterator<Item = Filter>) {
        self.add(comment, Verdict::Deny, operations, filters);
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|item| if let Item::Rule { filters, .. } = item { filters.len() } else { 0 }).sum()
    }

    /// One `begin` holds all the rules, so that a file that is cut short does not load.
    pub fn print(&self) -> String {
        let mut text = "(version 1)\n(begin\n".to_owned();
        let mut last_comment = "";
        for item in &self.0 {
            match item {
                Item::Heading(heading) => text += &format!("\n  ;;; {heading}\n"),
                Item::Rule { comment, verdict, operations, filters } => {
                    if std::mem::replace(&mut last_comment, comment) != comment {
                        text += &format!("  ; {comment}\n");
                    }
                    let gap = if matches!(filters.as_slice(), [Filter::All(_)] | [_, _, ..]) { "\n    " } else { " " };
                    let filters: String = filters.iter().map(|filter| format!("{gap}{filter}")).collect();
                    text += &format!("  ({verdict} {operations}{filters})\n");
                }
            }
        }
        text + ")\n"
    }
}
