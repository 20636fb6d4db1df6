//! Path strings that are valid here, and mean something else in an ignore file.

use super::path::PathPattern;

/// The folders that machines and containers have at their root.
const AT_THE_ROOT: &str = "Applications Library Network System Users Volumes __w app bin boot \
    builds cores data dev etc github gnu home host lib lib32 lib64 media mnt net nix opt private \
    proc root run sbin scratch snap srv sys tmp usr var work workspace workspaces";

/// Whether a path starts with one slash, and then with a name that no machine has at its root.
pub fn seems_relative(raw: &str) -> bool {
    let Some(rest) = raw.strip_prefix('/') else {
        return false;
    };
    let first = rest.split('/').next().unwrap_or(rest);
    let may_be_any_folder = first.chars().all(|c| c == '*') || first.contains('{');
    !may_be_any_folder && !AT_THE_ROOT.split(' ').any(|name| name == first)
}

/// The path without the spaces around the choices of its braces, if it has any.
pub fn without_spaces_in_braces(raw: &str) -> Option<String> {
    let mut tidy = String::new();
    let mut depth = 0_usize;
    let mut starts_a_choice = false;
    let mut chars = raw.chars();
    while let Some(c) = chars.next() {
        if c == ' ' && starts_a_choice {
            continue;
        }
        if depth > 0 && matches!(c, ',' | '}') {
            tidy.truncate(tidy.trim_end_matches(' ').len());
        }
        tidy.push(c);
        match c {
            '\\' => tidy.extend(chars.next()),
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        starts_a_choice = c == '{' || (c == ',' && depth > 0);
    }
    (tidy != raw).then_some(tidy)
}

/// The path with each `[…]` that seems to be a set of characters rewritten.
pub struct WithoutSets {
    /// With braces, if they can say it.
    pub exact: Option<String>,
    /// With `?`, which covers more.
    pub wider: String,
}

pub fn without_sets(raw: &str) -> Option<WithoutSets> {
    let wider = replace_sets(raw, |_| Some("?".to_owned()))?;
    (wider != raw).then(|| WithoutSets {
        exact: replace_sets(raw, as_braces).filter(|text| PathPattern::parse(text, false).is_ok()),
        wider,
    })
}

fn replace_sets(raw: &str, spell: fn(&str) -> Option<String>) -> Option<String> {
    let mut names = Vec::new();
    for name in raw.split('/') {
        let has_wildcard = name.contains(['*', '?']);
        let mut new = String::new();
        let mut rest = name;
        while let Some((before, from_bracket)) = rest.split_once('[')
            && let Some((members, after)) = from_bracket.split_once(']')
        {
            let is_in_a_word =
                before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic);
            new += before;
            if seems_a_set(members, has_wildcard || is_in_a_word) {
                new += &spell(members)?;
            } else {
                new += &format!("[{members}]");
            }
            rest = after;
        }
        names.push(new + rest);
    }
    Some(names.join("/"))
}

/// Real names hold brackets too, as in `[id].tsx` and `photo [1].png`.
fn seems_a_set(members: &str, stands_like_one: bool) -> bool {
    if members.len() < 2 || members.contains(['[', '{', '}', '\\']) || members.starts_with("...") {
        return false;
    }
    let is_one_letter = matches!(members.as_bytes(), [a, b] if a != b && a.eq_ignore_ascii_case(b));
    let ranges = ranges(members);
    let is_ranges = ranges.iter().any(|(first, last)| first < last)
        && (ranges.iter()).all(|(first, last)| first < last || !first.is_alphabetic());
    stands_like_one || is_one_letter || is_ranges || members.starts_with(['!', '^'])
}

/// The first and last character of each range. A lone character is both.
fn ranges(members: &str) -> Vec<(char, char)> {
    let members: Vec<char> = members.chars().collect();
    let mut ranges = Vec::new();
    let mut rest = members.as_slice();
    while let [first, '-', last, more @ ..] | [first @ last, more @ ..] = rest {
        ranges.push((*first, *last));
        rest = more;
    }
    ranges
}

fn as_braces(members: &str) -> Option<String> {
    if members.starts_with(['!', '^']) || !members.is_ascii() {
        return None;
    }
    let ranges = ranges(members).into_iter();
    choice_of(ranges.flat_map(|(first, last)| first..=last))
}

/// `{a,b}`. None if there is no character, or one that cannot stand there as it is.
pub fn choice_of(characters: impl Iterator<Item = char>) -> Option<String> {
    let mut choices = Vec::new();
    for c in characters {
        if !c.is_ascii_alphanumeric() && !"._-+~".contains(c) {
            return None;
        }
        choices.push(c.to_string());
    }
    (!choices.is_empty()).then(|| format!("{{{}}}", choices.join(",")))
}
