//! What belongs at each place in a text, judged from the tokens before it. That also works for a
//! statement that is half typed, so completion, hover, colours and renaming all start here.

use crate::backend::Target;
use crate::diagnostic::Span;
use crate::policy::resolve::Place;
use crate::policy::{
    Action, EnvMode, HostsMode, Mode, Prompts, Sandbox, Section, Switch, ToleratedDirection, Word,
};
use crate::syntax;

#[derive(Clone, Debug, PartialEq)]
pub enum Slot {
    /// The first word of a statement.
    Statement(Place),
    /// A later keyword.
    Keyword(&'static [&'static str]),
    /// One of a closed set of words.
    Value(Vec<&'static str>),
    Preset,
    GapKind,
    Name {
        sort: Sort,
        is_declaration: bool,
    },
    Path,
    Include,
    /// An entry of `only`, for this class.
    Member(String),
    Comment,
    Other,
}

/// What a policy can give a name to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Class,
    Agent,
}

pub struct Placed<'a> {
    pub text: &'a str,
    pub span: Span,
    pub slot: Slot,
}

impl Placed<'_> {
    pub fn is_string(&self) -> bool {
        self.text.starts_with('"')
    }

    pub fn is_punctuation(&self) -> bool {
        !self.is_string() && !self.text.starts_with(|c: char| c.is_ascii_alphanumeric())
    }
}

pub fn place(text: &str, start: usize) -> Vec<Placed<'_>> {
    let (mut outer, mut here) = (Vec::new(), Place::Top);
    let (mut before, mut placed) = (Vec::new(), Vec::new());
    for token in syntax::tokens(text, start) {
        if token.starts_statement {
            before.clear();
        }
        let slot = match token.text {
            _ if token.is_comment => Slot::Comment,
            "{" => {
                let inner = inside(&before).unwrap_or(here);
                outer.push(std::mem::replace(&mut here, inner));
                Slot::Other
            }
            "}" => {
                here = outer.pop().unwrap_or(Place::Top);
                Slot::Other
            }
            text if text.starts_with('"') => of_string(&before, here),
            text if text.starts_with(|c: char| c.is_ascii_alphabetic()) => of_word(&before, here),
            _ => Slot::Other,
        };
        before.extend((!token.is_comment).then_some(token.text));
        placed.push(Placed {
            text: token.text,
            span: token.span,
            slot,
        });
    }
    placed
}

fn inside(head: &[&str]) -> Option<Place> {
    match *head.first()? {
        "agent" => Some(Place::Agent),
        "class" | "owner-only" => Some(Place::Class),
        "expect" => Some(Place::Expect),
        section => Section::parse(section).map(Place::Section),
    }
}

fn of_word(before: &[&str], place: Place) -> Slot {
    let name = |sort, is_declaration| Slot::Name {
        sort,
        is_declaration,
    };
    match (before, place) {
        ([], _) => Slot::Statement(place),
        (["use", ..], _) => Slot::Preset,
        (["targets", ..] | ["tolerate", _, _, "on"], _) => Slot::Value(Target::words()),
        (["class"] | ["owner-only", "class"], _) => name(Sort::Class, true),
        (["grant"] | ["delegate", ..], _) => name(Sort::Class, false),
        (["agent"], _) => name(Sort::Agent, true),
        (["expect", "except", ..], _) => name(Sort::Agent, false),
        (["mode"], Place::Section(Section::Hosts)) => Slot::Value(HostsMode::words()),
        (["mode"], Place::Section(Section::Env)) => Slot::Value(EnvMode::words()),
        (["mode"], _) => Slot::Value(Mode::words()),
        (["sandbox"], _) => Slot::Value(Sandbox::words()),
        (["prompts"], _) => Slot::Value(Prompts::words()),
        (["defaults"], _) => Slot::Value(Switch::words()),
        (["can" | "cannot"], _) => Slot::Value(Action::words()),
        (["tolerate"], _) => Slot::Value(ToleratedDirection::words()),
        (["tolerate", _], _) => Slot::GapKind,
        (["tolerate", _, _], _) => Slot::Keyword(&["on"]),
        (["tolerate", _, _, "on", _] | ["allow", _, ..], _) => Slot::Keyword(&["because"]),
        (["deny", _, ..], _) => Slot::Keyword(&["except", "because"]),
        (["expect"] | ["cannot", _, _, ..], _) => Slot::Keyword(&["except"]),
        (["owner-only"], _) => Slot::Keyword(&["class"]),
        (["agent", _], _) => Slot::Keyword(&["id"]),
        (["grant", _], _) => Slot::Keyword(&["only"]),
        (["mask", _], _) => Slot::Keyword(&["for"]),
        (["listen"], _) => Slot::Keyword(&["any"]),
        _ => Slot::Other,
    }
}

fn of_string(before: &[&str], place: Place) -> Slot {
    match (before, place) {
        ([.., "because"], _) => Slot::Other,
        (["include"], _) => Slot::Include,
        (["grant", class, "only", ..], _) => Slot::Member((*class).to_owned()),
        (
            ["allow" | "deny", ..],
            Place::Section(Section::Reads | Section::Writes | Section::Sockets),
        )
        | (["reads" | "writes" | "sockets", ..], Place::Class)
        | (["can" | "cannot", "read" | "write", ..], _) => Slot::Path,
        _ => Slot::Other,
    }
}
