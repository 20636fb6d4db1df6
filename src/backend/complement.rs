//! `.env.*` except `.env.example`, spelt as globs with character classes and no exception.

use std::collections::BTreeSet;

use super::loss::{Loss, beneath};
use super::lowering::Lowering;
use crate::backend::GapKind;
use crate::pattern::{Glob, Pattern, Segment, Token, Wildcard};
use crate::policy::Rule;
use crate::region::Region;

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

/// The openings that can matter to `glob`. `**/.env.example` is none to `**/.env`, short of one
/// being a folder that holds the other; the baseline says that this stays closed.
pub fn that_matter<'g>(
    cx: &mut Lowering,
    rule: &Rule<Glob>,
    mut openings: Vec<&'g Glob>,
    lose: impl Fn(Region<Glob>) -> Loss,
) -> Vec<&'g Glob> {
    let glob = &rule.pattern;
    if glob.has_any_depth() && !openings.is_empty() {
        let detail = "an exception to a `**` deny does not reach into or through a folder of the \
                      excepted name";
        let mut lost = Vec::new();
        for opening in &openings {
            let nested = Region::any_of([&beneath(glob), &beneath(opening)]);
            lost.push(Region::of(*opening).and(&Region::of(glob)).and(&nested));
        }
        cx.always_narrower(
            GapKind::GLOB_EXCEPT,
            &rule.origin,
            detail,
            lose(Region::union(&lost)),
        );
    }
    openings.retain(|opening| !differ_in_last_name(glob, opening));
    openings
}

fn differ_in_last_name(a: &Glob, b: &Glob) -> bool {
    match (folder_and_name(a), folder_and_name(b)) {
        (Some((a_folder, a_name)), Some((b_folder, b_name))) => {
            a_folder == b_folder && !a_name.overlaps(&b_name)
        }
        _ => false,
    }
}

fn folder_and_name(glob: &Glob) -> Option<(Glob, Wildcard)> {
    let (last, above) = glob.tail().split_last()?;
    Some((glob.with_tail(above), last.wildcard()?))
}

/// What `glob` matches without `openings`. None unless its last name has one `*` and no `?`, and
/// each opening differs from it only by a plain last name, or is such a name at the top of a `**`.
pub fn complement(glob: &Glob, openings: &[&Glob]) -> Option<Vec<Names>> {
    let (Segment::Wild(last), above) = glob.tail().split_last()? else {
        return None;
    };
    let mut parts = last.tokens().splitn(2, |token| *token == Token::Many);
    let start = Wildcard::new(parts.next()?.iter().copied()).as_literal()?;
    let end = Wildcard::new(parts.next()?.iter().copied()).as_literal()?;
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
        if place == folder {
            everywhere.push(rest);
        } else if Some(&place) == top.as_ref() {
            at_top.push(rest);
        } else {
            return None;
        }
    }
    let Some(top) = top.filter(|_| !at_top.is_empty()) else {
        return Some(without(&folder, &start, &everywhere, &end));
    };
    let deeper = top.with_tail(&[Segment::Wild(Wildcard::any()), Segment::AnyDepth]);
    at_top.extend(&everywhere);
    let mut names = without(&top, &start, &at_top, &end);
    names.extend(without(&deeper, &start, &everywhere, &end));
    Some(names)
}

impl Names {
    fn new(folder: &Glob, start: &str, rest: Rest, end: &str) -> Self {
        Self {
            folder: folder.clone(),
            start: start.to_owned(),
            rest,
            end: end.to_owned(),
        }
    }
}

/// Walks the trie of `kept`: at each node, the name that ends there and those that turn off.
fn without(folder: &Glob, start: &str, kept: &[&str], end: &str) -> Vec<Names> {
    if kept.is_empty() {
        return vec![Names::new(folder, start, Rest::Any, end)];
    }
    let nodes: BTreeSet<&str> = kept
        .iter()
        .flat_map(|name| (0..=name.len()).filter_map(|end| name.get(..end)))
        .collect();
    let mut all = Vec::new();
    for node in nodes {
        let text = format!("{start}{node}");
        if !kept.contains(&node) && !["", ".", ".."].contains(&format!("{text}{end}").as_str()) {
            all.push(Names::new(folder, &text, Rest::Nothing, end));
        }
        let taken = kept
            .iter()
            .filter_map(|name| name.strip_prefix(node)?.chars().next());
        all.push(Names::new(
            folder,
            &text,
            Rest::NoneOf(taken.collect()),
            end,
        ));
    }
    all
}
