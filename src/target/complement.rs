//! `.env.*` except `.env.example`, spelt as globs with character classes and no exception.

use std::collections::BTreeSet;

use crate::pattern::{Glob, Segment, Token};

/// Names in the folders that `folder` matches.
pub struct Names {
    pub folder: Glob,
    pub start: String,
    pub rest: Rest,
}

pub enum Rest {
    /// The name is `start` itself.
    Nothing,
    /// Anything may follow.
    Any,
    /// One character that is none of these follows, then anything.
    NoneOf(BTreeSet<char>),
}

/// What `glob` matches without `openings`. None unless it ends in a plain start and a `*`, and each
/// opening differs from it only by a plain last name, or is such a name at the top of a `**`.
pub fn complement(glob: &Glob, openings: &[&Glob]) -> Option<Vec<Names>> {
    let (Segment::Wild(last), above) = glob.tail().split_last()? else { return None };
    let (Token::Many, start) = last.tokens().split_last()? else { return None };
    let start = crate::pattern::Wildcard::new(start.iter().copied()).as_literal()?;
    let folder = glob.with_tail(above);
    let top = (above == [Segment::AnyDepth]).then(|| glob.with_tail(&[]));
    let (mut everywhere, mut at_top) = (Vec::new(), Vec::new());
    for opening in openings {
        let (place, name) = match opening.tail().split_last() {
            Some((Segment::Name(name), above)) => (opening.with_tail(above), name.as_str()),
            Some(_) => return None,
            None => (opening.with_base(opening.base().parent()?), opening.base().name()),
        };
        let rest = name
            .strip_prefix(&start)
            .filter(|rest| rest.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c)))?;
        match () {
            () if place == folder => everywhere.push(rest),
            () if Some(&place) == top.as_ref() => at_top.push(rest),
            () => return None,
        }
    }
    Some(match top.filter(|_| !at_top.is_empty()) {
        None => without(&folder, &start, &everywhere),
        Some(top) => {
            let deeper = top.with_tail(&[Segment::Wild(crate::pattern::Wildcard::any()), Segment::AnyDepth]);
            at_top.extend(&everywhere);
            without(&top, &start, &at_top).into_iter().chain(without(&deeper, &start, &everywhere)).collect()
        }
    })
}

/// Walks the trie of `kept`: at each node, the name that ends there and those that turn off.
fn without(folder: &Glob, start: &str, kept: &[&str]) -> Vec<Names> {
    let names = |start: String, rest| Names { folder: folder.clone(), start, rest };
    if kept.is_empty() {
        return vec![names(start.to_owned(), Rest::Any)];
    }
    let nodes: BTreeSet<&str> =
        kept.iter().flat_map(|name| (0..=name.len()).filter_map(|end| name.get(..end))).collect();
    let mut all = Vec::new();
    for node in nodes {
        let text = format!("{start}{node}");
        if !kept.contains(&node) && !["", ".", ".."].contains(&text.as_str()) {
            all.push(names(text.clone(), Rest::Nothing));
        }
        all.push(names(
            text,
            Rest::NoneOf(kept.iter().filter_map(|name| name.strip_prefix(node)?.chars().next()).collect()),
        ));
    }
    all
}
