//! What a target could not express, and the `tolerate` that accepts it.

use std::sync::Arc;

use super::gap_kind::GapKind;
use super::loss::Loss;
use crate::policy::{Origin, Tolerance, ToleratedDirection};

/// How a target differs from the policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// The target would allow what the policy denies.
    Wider,
    /// The target denies more than the policy does.
    Narrower,
    /// The rule holds for what exists when the command starts.
    AtLaunch,
}

impl Direction {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Wider => "wider",
            Self::Narrower => "narrower",
            Self::AtLaunch => "at-launch",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub kind: GapKind,
    pub direction: Direction,
    pub origin: Arc<Origin>,
    /// What the target cannot do, and what happens instead.
    pub detail: &'static str,
    pub loss: Loss,
    /// One thing that is lost, such as "lets a command create `.envrc`". The proof finds it.
    pub example: Option<String>,
    /// What `tolerate wider` would pick instead, if there is a choice.
    pub wider_form: Option<&'static str>,
}

impl Loss {
    pub(super) fn towards(self, direction: Direction) -> Self {
        if direction == Direction::Narrower {
            self.closing()
        } else {
            self
        }
    }
}

impl Gap {
    pub(super) fn new(
        direction: Direction,
        kind: GapKind,
        origin: &Arc<Origin>,
        detail: &'static str,
        loss: Loss,
    ) -> Self {
        Self {
            kind,
            direction,
            origin: Arc::clone(origin),
            detail,
            loss: loss.towards(direction),
            example: None,
            wider_form: None,
        }
    }

    /// The `tolerate` that covers this gap of `target`. Only the owner can widen the owner's rules.
    pub fn tolerance<'a>(&self, target: &str, all: &'a [Tolerance]) -> Option<&'a Tolerance> {
        let direction = match self.direction {
            Direction::Wider => ToleratedDirection::Wider,
            Direction::Narrower => ToleratedDirection::Narrower,
            Direction::AtLaunch => return None,
        };
        let needs_authority = self.direction == Direction::Wider && self.origin.is_owners();
        all.iter().find(|tolerance| {
            tolerance.direction == direction
                && tolerance.kind == self.kind.name
                && tolerance.target == target
                && (tolerance.origin.has_authority || !needs_authority)
        })
    }
}
