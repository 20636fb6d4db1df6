//! A file's rules on requests.

use std::collections::BTreeSet;

use super::draft::Draft;
use super::entry::{Entry, Keyword, Text};
use crate::bind::Rules;
use crate::pattern::{Pattern, RequestPattern};
use crate::policy::Section;

/// A policy has no allows here, so a file's become exceptions.
pub fn add(draft: &mut Draft, rules: &Rules<RequestPattern>) {
    let allows = rules.list().iter().filter(|rule| rule.allows());
    let (whole, exact): (Vec<_>, Vec<_>) = allows.partition(|rule| rule.except.is_empty());
    for rule in exact {
        let why = "a policy's exception would cover all beneath this path, so it is left out";
        draft.notes.add(&rule.origin.field, why);
    }
    for deny in rules.list().iter().filter(|rule| rule.denies()) {
        let allowed = whole.iter().map(|rule| &rule.pattern);
        let except = deny.except.iter().chain(allowed);
        let except = except.filter(|own| own.overlaps(&deny.pattern));
        let except = BTreeSet::from_iter(except.map(|own| Text(own.to_string())));
        draft.top.entries.insert(Entry {
            except: except.into_iter().collect(),
            ..Entry::new(Section::Requests, Keyword::Deny, &deny.pattern.to_string())
        });
    }
}
