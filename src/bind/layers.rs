//! What a profile's layers come to for one setting, or for one member of a class.

use std::sync::Arc;

use crate::pattern::Pattern;
use crate::policy::{Class, Entry, Origin, Pick, Profile, Rule, Section, Setting, Verdict, Word};

/// A setting's value. Where it is not stated, writing its section makes the default the policy's own.
pub fn setting<T: Word + Default>(
    profile: &Profile,
    pick: Pick<T>,
    section: Option<Section>,
) -> Setting<T> {
    profile.stated(pick).cloned().unwrap_or_else(|| {
        let opened = profile
            .all(|block| &block.sections)
            .find(|(own, origin)| Some(*own) == section && origin.is_written);
        let text = format!(
            "{} mode {}, the default",
            section.map_or("", Word::word),
            T::default().word()
        );
        Setting {
            value: T::default(),
            origin: Arc::new(Origin {
                text,
                ..opened
                    .map(|(_, origin)| (**origin).clone())
                    .unwrap_or_default()
            }),
        }
    })
}

/// What becomes of a class's member: a deny for the part that stays closed, and each grant's allow.
pub fn granted<P: Pattern>(
    profile: &Profile,
    class: &Class,
    member: &Rule<P>,
    read: impl Fn(&Entry) -> Vec<P>,
) -> impl Iterator<Item = Rule<P>> {
    let (mut opened, mut allows) = (Vec::new(), Vec::new());
    for grant in profile
        .all(|block| &block.grants)
        .filter(|grant| grant.class == class.name)
    {
        let whole = grant
            .only
            .is_empty()
            .then(|| (member.pattern.clone(), &grant.origin));
        let parts = grant
            .only
            .iter()
            .flat_map(|entry| read(entry).into_iter().map(|part| (part, &entry.origin)));
        for (part, origin) in parts.chain(whole) {
            allows.extend(
                member
                    .pattern
                    .intersection(&part)
                    .into_iter()
                    .map(|shared| Rule::new(Verdict::Allow, shared, origin)),
            );
            opened.push(part);
        }
    }
    Some(member.excepting(&opened))
        .filter(|closed| !closed.is_void())
        .into_iter()
        .chain(allows)
}
