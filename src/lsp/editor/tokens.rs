//! What each token is, as told by the tokens before it. That also works for a statement that is
//! half typed, so completion, hover, colours and renaming all start here.

use crate::backend::Target;
use crate::diagnostic::Span;
use crate::policy::resolve::Place;
use crate::policy::{
    Action, EnvMode, HostsMode, Mode, Prompts, Requirement, Sandbox, Section, Switch,
    ToleratedDirection, Word,
};
use crate::syntax;

#[derive(Clone, Debug, PartialEq)]
pub enum TokenKind {
    /// The first word of a statement.
    Statement(Place),
    /// A later keyword.
    Keyword(&'static [&'static str]),
    /// One of a closed set of words.
    Value(Vec<&'static str>),
    Preset,
    GapKind,
    /// A name where it is given.
    Declaration(NameKind),
    /// A name where it is used.
    Reference(NameKind),
    Path,
    Include,
    /// An entry of `only`, for this class.
    Member(String),
    Comment,
    Other,
}

/// What a policy can give a name to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NameKind {
    Class,
    Agent,
}

impl TokenKind {
    /// None for anything but a name.
    pub fn name_kind(&self) -> Option<NameKind> {
        match self {
            Self::Declaration(kind) | Self::Reference(kind) => Some(*kind),
            _ => None,
        }
    }
}

pub struct Token<'a> {
    pub text: &'a str,
    pub span: Span,
    pub kind: TokenKind,
}

impl Token<'_> {
    pub fn is_string(&self) -> bool {
        self.text.starts_with('"')
    }

    pub fn is_punctuation(&self) -> bool {
        !self.is_string() && !self.text.starts_with(|c: char| c.is_ascii_alphanumeric())
    }
}

/// The tokens of `text`, whose first byte has the offset `start`.
pub fn classify(text: &str, start: usize) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut place = Place::Top;
    let mut outer_places = Vec::new();
    // The tokens of the current statement so far.
    let mut before = Vec::new();
    for token in syntax::tokens(text, start) {
        if token.starts_statement {
            before.clear();
        }
        let kind = match token.text {
            _ if token.is_comment => TokenKind::Comment,
            "{" => {
                outer_places.push(place);
                place = place_opened_by(&before).unwrap_or(place);
                TokenKind::Other
            }
            "}" => {
                place = outer_places.pop().unwrap_or(Place::Top);
                TokenKind::Other
            }
            text if text.starts_with('"') => kind_of_string(&before, place),
            text if text.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                kind_of_word(&before, place)
            }
            _ => TokenKind::Other,
        };
        if !token.is_comment {
            before.push(token.text);
        }
        tokens.push(Token {
            text: token.text,
            span: token.span,
            kind,
        });
    }
    tokens
}

fn place_opened_by(head: &[&str]) -> Option<Place> {
    match *head.first()? {
        "agent" => Some(Place::Agent),
        "class" | "owner-only" => Some(Place::Class),
        "expect" => Some(Place::Expect),
        section => Section::parse(section).map(Place::Section),
    }
}

fn kind_of_word(before: &[&str], place: Place) -> TokenKind {
    match (before, place) {
        ([], _) => TokenKind::Statement(place),
        (["use", ..], _) => TokenKind::Preset,
        (["targets", ..] | ["tolerate", _, _, "on"], _) => TokenKind::Value(Target::words()),
        (["class"] | ["owner-only", "class"], _) => TokenKind::Declaration(NameKind::Class),
        (["grant"] | ["delegate", ..], _) => TokenKind::Reference(NameKind::Class),
        (["agent"], _) => TokenKind::Declaration(NameKind::Agent),
        (["expect", rest @ ..], _) if rest.contains(&"except") => {
            TokenKind::Reference(NameKind::Agent)
        }
        (["expect", "on", ..], _) => TokenKind::Value(Target::words()),
        (["expect"], _) => TokenKind::Keyword(&["on", "except"]),
        (["mode"], Place::Section(Section::Hosts)) => TokenKind::Value(HostsMode::words()),
        (["mode"], Place::Section(Section::Env)) => TokenKind::Value(EnvMode::words()),
        (["mode"], _) => TokenKind::Value(Mode::words()),
        (["sandbox"], _) => TokenKind::Value(Sandbox::words()),
        (["prompts"], _) => TokenKind::Value(Prompts::words()),
        (["defaults"], _) => TokenKind::Value(Switch::words()),
        (["can" | "cannot"], _) => TokenKind::Value(Action::words()),
        (["tolerate"], _) => TokenKind::Value(ToleratedDirection::words()),
        (["tolerate", _], _) => TokenKind::GapKind,
        (["tolerate", _, _], _) => TokenKind::Keyword(&["on"]),
        (["tolerate", _, _, "on", _] | ["allow" | "ask", _, ..], _) => {
            TokenKind::Keyword(&["because"])
        }
        (["deny", _, ..], _) => TokenKind::Keyword(&["except", "because"]),
        (["cannot", _, _, ..], _) => TokenKind::Keyword(&["except"]),
        (["owner"], _) => TokenKind::Value(Requirement::words()),
        (["owner-only"], _) => TokenKind::Keyword(&["class"]),
        (["agent", _], _) => TokenKind::Keyword(&["id"]),
        (["grant", _], _) => TokenKind::Keyword(&["only"]),
        (["mask", _], _) => TokenKind::Keyword(&["for"]),
        (["listen"], _) => TokenKind::Keyword(&["any"]),
        _ => TokenKind::Other,
    }
}

fn kind_of_string(before: &[&str], place: Place) -> TokenKind {
    match (before, place) {
        ([.., "because"], _) => TokenKind::Other,
        (["include"], _) => TokenKind::Include,
        (["grant", class, "only", ..], _) => TokenKind::Member((*class).to_owned()),
        (
            ["allow" | "deny", ..],
            Place::Section(Section::Reads | Section::Writes | Section::Sockets),
        )
        | (["reads" | "writes" | "sockets", ..], Place::Class)
        | (["can" | "cannot", "read" | "write", ..], _) => TokenKind::Path,
        _ => TokenKind::Other,
    }
}
