//! Where a statement stands, which gives its rules their origin.

use super::builtin::LATER;
use super::placement::Place;
use crate::diagnostic::{FileId, Span};
use crate::policy::{Layer, Origin, Role, Side};

/// Where the statements at hand stand.
#[derive(Clone)]
pub struct Scope {
    pub place: Place,
    /// The start of every field here, such as `agents.ci.`.
    pub prefix: String,
    pub layer: Layer,
    pub side: Side,
    pub has_authority: bool,
    /// The name of the built-in text, for what is not a user's.
    pub built_in: Option<&'static str>,
    /// The file that `--with` text counts as part of.
    pub speaks_for: Option<FileId>,
}

impl Scope {
    /// The top level of a text without authority.
    pub fn top(layer: Layer, side: Side) -> Self {
        let place = if layer == Layer::With {
            Place::With
        } else {
            Place::Top
        };
        Self {
            place,
            prefix: String::new(),
            layer,
            side,
            has_authority: false,
            built_in: None,
            speaks_for: None,
        }
    }

    pub fn inside(&self, place: Place, name: &str) -> Self {
        Self {
            place,
            prefix: [&self.prefix, name, "."].concat(),
            ..self.clone()
        }
    }

    /// The field of the enclosing block itself.
    pub fn own_field(&self) -> &str {
        self.prefix.trim_end_matches('.')
    }

    pub fn field(&self, name: &str) -> String {
        [&self.prefix, name].concat()
    }

    pub fn origin(&self, role: Role, span: Span, field: String, text: String) -> Origin {
        let text = match self.built_in {
            Some(preset) if role != Role::Member => format!("preset {preset}: {text}"),
            _ => text,
        };
        Origin {
            span: Some(span),
            field,
            text,
            role,
            layer: self.layer,
            side: self.side,
            is_written: self.built_in.is_none(),
            is_added_later: self.built_in.is_some_and(|name| name.starts_with(LATER)),
            has_authority: self.has_authority,
            ..Origin::default()
        }
    }
}
