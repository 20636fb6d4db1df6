//! SBPL as data, and its printing. All text goes through one escaper.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::backend::Artifact;
use crate::backend::lowering::comment;
use crate::backend::{Model, Scope};
use crate::diagnostic::is_hidden;
use crate::host::Machine;
use crate::pattern::{AbsPath, Glob, Segment, Wildcard};
use crate::policy::{Origin, Verdict};

/// The reader holds 1,023 bytes of a string.
const LONGEST_STRING: usize = 900;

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
        path.as_str()
            .bytes()
            .all(|byte| (b' '..=b'~').contains(&byte))
            || !path.as_str().contains(is_hidden)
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

/// Plain groups only: `(?:` compiles and never matches.
fn path_regex(glob: &Glob) -> String {
    let base = glob
        .base()
        .names()
        .map(|name| Segment::Name(name.to_owned()));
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
    if parts.is_empty() {
        quote(rest)
    } else {
        format!("(string-append {} {})", parts.join(" "), quote(rest))
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Raw(text) => f.write_str(text),
            Self::Tree(glob) | Self::Exactly(glob) => {
                let (name, beneath) = if matches!(self, Self::Tree(_)) {
                    ("subpath", "(/.*)?")
                } else {
                    ("literal", "")
                };
                match glob.as_plain().filter(|path| Self::can_spell(path)) {
                    Some(path) => write!(f, "({name} {})", string(path.as_str())),
                    None => write!(
                        f,
                        "(regex {})",
                        string(&format!("^{}{beneath}$", path_regex(glob)))
                    ),
                }
            }
            Self::Service(name) => match name.as_literal() {
                Some(name) => write!(f, "(global-name {})", string(&name)),
                None => {
                    write!(
                        f,
                        "(global-name-regex {})",
                        string(&format!("^{}$", name.spell(".*", ".", regex_char)))
                    )
                }
            },
            Self::Not(filter) => write!(f, "(require-not {filter})"),
            Self::All(filters) => {
                f.write_str("(require-all")?;
                filters
                    .iter()
                    .try_for_each(|filter| write!(f, "\n      {filter}"))?;
                f.write_str(")")
            }
        }
    }
}

/// Why a rule is there.
#[derive(Clone)]
pub enum Reason {
    Ours(&'static str),
    Policy(Arc<Origin>),
}

impl From<&'static str> for Reason {
    fn from(text: &'static str) -> Self {
        Self::Ours(text)
    }
}

impl From<&Arc<Origin>> for Reason {
    fn from(origin: &Arc<Origin>) -> Self {
        Self::Policy(Arc::clone(origin))
    }
}

pub struct Statement {
    pub reason: Reason,
    pub verdict: Verdict,
    /// Separated by spaces.
    pub operations: &'static str,
    /// Without any it is the operations' fallback.
    pub filters: Vec<Filter>,
    heading: &'static str,
}

pub struct Profile {
    pub statements: Vec<Statement>,
    header: String,
    heading: &'static str,
}

impl Profile {
    pub fn new(header: String) -> Self {
        Self {
            statements: Vec::new(),
            header,
            heading: "",
        }
    }

    pub fn heading(&mut self, text: &'static str) {
        self.heading = text;
    }

    pub fn unfiltered(
        &mut self,
        reason: impl Into<Reason>,
        verdict: Verdict,
        operations: &'static str,
    ) {
        self.statements.push(Statement {
            reason: reason.into(),
            verdict,
            operations,
            filters: Vec::new(),
            heading: self.heading,
        });
    }

    /// Adds nothing for no filters, since an empty list would match everything.
    pub fn add(
        &mut self,
        reason: impl Into<Reason>,
        verdict: Verdict,
        operations: &'static str,
        filters: impl IntoIterator<Item = Filter>,
    ) {
        let new = Statement {
            reason: reason.into(),
            verdict,
            operations,
            filters: filters.into_iter().collect(),
            heading: self.heading,
        };
        let continues = |last: &Statement| {
            let is_same_rule = matches!((&last.reason, &new.reason), (Reason::Policy(a), Reason::Policy(b)) if a.id == b.id);
            is_same_rule
                && (last.verdict, last.operations) == (verdict, operations)
                && !last.filters.is_empty()
        };
        match self.statements.last_mut() {
            _ if new.filters.is_empty() => {}
            Some(last) if continues(last) => last.filters.extend(new.filters),
            _ => self.statements.push(new),
        }
    }

    pub fn allow(
        &mut self,
        reason: impl Into<Reason>,
        operations: &'static str,
        filters: impl IntoIterator<Item = Filter>,
    ) {
        self.add(reason, Verdict::Allow, operations, filters);
    }

    pub fn deny(
        &mut self,
        reason: impl Into<Reason>,
        operations: &'static str,
        filters: impl IntoIterator<Item = Filter>,
    ) {
        self.add(reason, Verdict::Deny, operations, filters);
    }

    pub fn size(&self) -> usize {
        self.statements
            .iter()
            .map(|statement| statement.filters.len())
            .sum()
    }
}

impl Artifact for Profile {
    fn model(&self, _: Scope, machine: &dyn Machine) -> Result<Model, String> {
        Ok(super::model::model(self, machine.layout()).into())
    }

    /// One `begin` holds all the rules, so that a file that is cut short does not load.
    fn print(&self) -> String {
        let mut text = format!("{}(version 1)\n(begin\n", self.header);
        let (mut last_heading, mut last_comment) = ("", String::new());
        for Statement {
            reason,
            verdict,
            operations,
            filters,
            heading,
        } in &self.statements
        {
            if std::mem::replace(&mut last_heading, heading) != *heading {
                text += &format!("\n  ;;; {heading}\n");
            }
            let comment = match reason {
                Reason::Ours(text) => (*text).to_owned(),
                Reason::Policy(origin) => comment(origin),
            };
            if comment != last_comment {
                text += &format!("  ; {comment}\n");
            }
            last_comment = comment;
            let gap = if matches!(filters.as_slice(), [Filter::All(_)] | [_, _, ..]) {
                "\n    "
            } else {
                " "
            };
            let filters: String = filters
                .iter()
                .map(|filter| format!("{gap}{filter}"))
                .collect();
            text += &format!("  ({verdict} {operations}{filters})\n");
        }
        text + ")\n"
    }
}
