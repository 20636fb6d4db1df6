//! What becomes of one member of a class: a deny for what stays closed, and each grant's allow.
//!
//! A member that was added after the first release must change no older policy but by closing
//! what that policy left unsaid. So it yields to a written allow, and no older grant allows it.

use crate::pattern::Pattern;
use crate::policy::{Class, Entry, Profile, Rule, Verdict};

/// `read` gives the patterns of an `only` entry. `allows` are the written ones that the member
/// would deny.
pub fn rules_of_member<'a, P: Pattern + 'a>(
    profile: &Profile,
    class: &Class,
    member: &Rule<P>,
    read: impl Fn(&Entry) -> Vec<P>,
    allows: impl Iterator<Item = &'a Rule<P>>,
) -> Vec<Rule<P>> {
    let is_added_later = member.origin.is_added_later;
    let mut opened = Vec::new();
    let mut rules = Vec::new();
    for grant in profile.grants_of(class) {
        if grant.only.is_empty() {
            opened.push(member.pattern.clone());
            if !is_added_later {
                rules.push(Rule::new(
                    Verdict::Allow,
                    member.pattern.clone(),
                    &grant.origin,
                ));
            }
        }
        for entry in &grant.only {
            for part in read(entry) {
                if !is_added_later || member.pattern.contains(&part) {
                    let shared = member.pattern.intersection(&part).into_iter();
                    rules.extend(shared.map(|own| Rule::new(Verdict::Allow, own, &entry.origin)));
                }
                opened.push(part);
            }
        }
    }
    if is_added_later {
        let allowed = allows.map(|allow| &allow.pattern);
        opened.extend(allowed.filter(|own| member.pattern.contains(own)).cloned());
    }
    let closed = member.excepting(&opened);
    if !closed.is_void() {
        rules.insert(0, closed);
    }
    rules
}
