//! `.env.*` except `.env.example`, spelt as globs with character classes and no exception.

use std::collections::BTreeSet;

use super::lowering::Lowering;
use crate::backend::GapKind;
use crate::pattern::{Glob, Pattern, Segment, Token, Wildcard};
use crate::policy::Rule;

/// Names in the folders that `folder` matches.
pub struct Names {
    pub folder: Glob,
    pub start: String,
    pub rest: Rest,
    pub end: String,
}

pub enum Rest {
    /// Nothing stands between the start and the end.
    Nothing,
    /// Anything may follow.
    Any,
    /// One character that is none of these follows, then anything.
    NoneOf(BTreeSet<char>),
}

/// The openings that can matter to `glob`. `**/.env.example` is none to `**/.env`, short of one being a
/// folder that holds the other; the baseline says that this stays closed.
pub fn that_matter<'g>(
    cx: &mut Lowering,
    rule: &Rule<Glob>,
    mut openings: Vec<&'g Glob>,
) -> Vec<&'g Glob> {
    let glob = &rule.pattern;
    let split = |glob: &Glob| {
        glob.tail()
            .split_last()
            .and_then(|(last, above)| Some((glob.with_tail(above), last.wildcard()?)))
    };
    if glob.has_any_depth() && !openings.is_empty() {
        cx.always_narrower(
            GapKind::GLOB_EXCEPT,
            &rule.origin,
            "an exception to a `**` deny does not reach into or through a folder of the excepted name",
        );
    }
    openings.retain(|opening| {
        !split(glob)
            .zip(split(opening))
            .is_some_and(|(own, other)| own.0 == other.0 && !own.1.overlaps(&other.1))
    });
    openings
}

/// What `glob` matches without `openings`. None unless its last name has one `*` and no `?`, and each
/// opening differs from it only by a plain last name, or is such a name at the top of a `**`.
pub fn complement(glob: &Glob, openings: &[&Glob]) -> Option<Vec<Names>> {
    let (Segment::Wild(last), above) = glob.tail().split_last()? else {
        return None;
    };
    let mut parts = last.tokens().splitn(2, |token| *token == Token::Many);
    let mut plain_part = || Wildcard::new(parts.next()?.iter().copied()).as_literal();
    let (start, end) = (plain_part()?, plain_part()?);
    let without = |folder: &Glob, kept: &[&str]| without(folder, &start, kept, &end);
    let folder = glob.with_tail(above);
    let top = (above == [Segment::AnyDepth]).then(|| glob.with_tail(&[]));
    let (mut everywhere, mut at_top) = (Vec::new(), Vec::new());
    for opening in openings {
        let (place, name) = match opening.tail().split_last() {
            Some((Segment::Name(name), above)) => (opening.with_tail(above), name.as_str()),
            Some(_) => return None,
            None => (
                opening.with_base(opening.base().parent()?),
                opening.base().name(),
            ),
        };
        let rest = name
            .strip_prefix(&start)?
            .strip_suffix(&end)
            .filter(|rest| {
                rest.chars()
                    .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
            })?;
        match () {
            () if place == folder => everywhere.push(rest),
            () if Some(&place) == top.as_ref() => at_top.push(rest),
            () => return None,
        }
    }
    Some(match top.filter(|_| !at_top.is_empty()) {
        None => without(&folder, &everywhere),
        Some(top) => {
            let deeper = top.with_tail(&[Segment::Wild(Wildcard::any()), Segment::AnyDepth]);
            at_top.extend(&everywhere);
            without(&top, &at_top)
                .into_iter()
                .chain(without(&deeper, &everywhere))
                .collect()
        }
    })
}

/// Walks the trie of `kept`: at each node, the name that ends there and those that turn off.
fn without(folder: &Glob, start: &str, kept: &[&str], end: &str) -> Vec<Names> {
    let names = |start: String, rest| Names {
        folder: folder.clone(),
        start,
        rest,
        end: end.to_owned(),
    };
    if kept.is_empty() {
        return vec![names(start.to_owned(), Rest::Any)];
    }
    let nodes: BTreeSet<&str> = kept
        .iter()
        .flat_map(|name| (0..=name.len()).filter_map(|end| name.get(..end)))
        .collect();
    let mut all = Vec::new();
    for node in nodes {
        let text = format!("{start}{node}");
        if !kept.contains(&node) && !["", ".", ".."].contains(&format!("{text}{end}").as_str()) {
            all.push(names(text.clone(), Rest::Nothing));
        }
        all.push(names(
            text,
            Rest::NoneOf(
                kept.iter()
                    .filter_map(|name| name.strip_prefix(node)?.chars().next())
                    .collect(),
            ),
        ));
    }
    all
}
