//! An artifact holds each rule on commands and tools, and no other, unless a warning says so.

use super::sides::Sides;
use crate::backend::{GapKind, Lowered};
use crate::policy::{Origin, Ruling};

/// In plain words. A lost `allow` costs only a question, and a question may become a refusal.
pub fn difference(Sides { policy, model, .. }: Sides, lowered: &Lowered) -> Option<String> {
    let lost = lowered.gaps.iter();
    let lost = Vec::from_iter(lost.filter(|gap| gap.kind == GapKind::GUARD_RAIL));
    let is_held = |origin: &Origin| lost.iter().all(|gap| gap.origin.id != origin.id);
    let mut held = policy.guard_rails.clone();
    held.commands.retain(|rail| is_held(&rail.origin));
    held.tools.retain(|rail| is_held(&rail.origin));

    let mut all = held.disagreements(&model.commands.guard_rails).into_iter();
    let found = all.find(|found| {
        !matches!(
            found.rulings(),
            [Ruling::Allow, Ruling::Default] | [Ruling::Ask, Ruling::Deny]
        )
    })?;
    let [wanted, given] = found.rulings();
    Some(format!(
        "answers `{given}` to `{} {}`, and not `{wanted}`",
        found.topic, found.example
    ))
}
