//! What a profile's layers come to for one setting, or for one member of a class.

use std::sync::Arc;

use crate::pattern::Pattern;
use crate::policy::{Class, Entry, Origin, Pick, Profile, Rule, Section, Setting, Verdict, Word};

/// A setting's value. Where it is not stated, writing its section makes the default the policy's
/// own.
pub fn setting<T: Word + Default>(
    profile: &Profile,
    pick: Pick<T>,
    section: Option<Section>,
) -> Setting<T> {
    if let Some(stated) = profile.stated(pick) {
        return stated.clone();
    }
    let opened = profile
        .all(|block| &block.sections)
        .find(|(own, origin)| Some(*own) == section && origin.is_written);
    let mut origin = match opened {
        Some((_, origin)) => Origin::clone(origin),
        None => Origin::default(),
    };
    let value = T::default();
    let section = section.map_or("", Word::word);
    origin.text = format!("{section} mode {}, the default", value.word());
    Setting {
        value,
        origin: Arc::new(origin),
    }
}

/// What becomes of a class's member: a deny for the part that stays closed, and each grant's allow.
pub fn granted<P: Pattern>(
    profile: &Profile,
    class: &Class,
    member: &Rule<P>,
    read: impl Fn(&Entry) -> Vec<P>,
) -> impl Iterator<Item = Rule<P>> {
    let mut opened = Vec::new();
    for grant in profile.grants_of(class) {
        if grant.only.is_empty() {
            opened.push((member.pattern.clone(), &grant.origin));
        }
        for entry in &grant.only {
            opened.extend(read(entry).into_iter().map(|part| (part, &entry.origin)));
        }
    }
    let mut allows = Vec::new();
    for (part, origin) in &opened {
        for shared in member.pattern.intersection(part) {
            allows.push(Rule::new(Verdict::Allow, shared, origin));
        }
    }
    let closed = member.excepting(opened.iter().map(|(part, _)| part));
    let deny = (!closed.is_void()).then_some(closed);
    deny.into_iter().chain(allows)
}
