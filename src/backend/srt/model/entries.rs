//! What each entry of a path list names.

use std::sync::Arc;

use crate::backend::lists::model::file::{Entry, File};
use crate::backend::lists::model::mounts::List;
use crate::backend::lists::model::syntax::{self, Syntax};
use crate::host::{Layout, Os};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Rule, Verdict};

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Write,
}

pub fn listed(file: &File, key: &'static str, verdict: Verdict, used: Use) -> List {
    let mut rules = Vec::new();
    for (index, item) in file.items(key) {
        let Some(text) = item.get("path").unwrap_or(item).as_str() else {
            continue;
        };
        let Entry { origin, .. } = Entry::new(key, index, text);
        if item.is_object() {
            let glob = file.layout.plain(literal(file.layout, text));
            rules.push(Rule::new(verdict, glob, &origin));
        } else {
            let globs = meanings(file, text, &origin, used);
            rules.extend(globs.map(|glob| Rule::new(verdict, glob, &origin)));
        }
    }
    rules
}

/// An entry with wildcards is a pattern, and also the path that it spells if that exists.
pub fn meanings(
    file: &File,
    text: &str,
    origin: &Arc<Origin>,
    used: Use,
) -> impl Iterator<Item = Glob> + use<> {
    let layout = file.layout;
    if text.starts_with('$') {
        file.remark(
            &origin.field,
            "variables are not expanded in a path; the home folder is `~`",
        );
    }
    let text = match text.strip_suffix("/**") {
        Some("") => "/",
        folder => folder.unwrap_or(text),
    };
    let path = literal(layout, text);
    if !text.contains(['*', '?', '[']) {
        return Some(layout.plain(path)).into_iter().chain(None);
    }
    let path = file.machine.kind(&path).map(|_| layout.plain(path));
    let why_skipped = match (layout.os, used) {
        (Os::Linux, Use::Write) => {
            Some("on Linux an entry with a wildcard is dropped from this list")
        }
        (Os::Linux, Use::Read) if text.starts_with('/') && starts_wild(text) => {
            Some("on Linux a pattern with a wildcard in its first name is dropped")
        }
        _ => None,
    };
    let Some(why) = why_skipped else {
        return path.into_iter().chain(Some(pattern(layout, text)));
    };
    if path.is_none() {
        file.remark(&origin.field, why);
    }
    path.into_iter().chain(None)
}

fn starts_wild(text: &str) -> bool {
    text.split('/')
        .find(|name| !name.is_empty())
        .is_some_and(|first| first.contains(['*', '?', '[']))
}

/// A relative path starts at the current folder.
fn start<'t>(layout: &Layout, text: &'t str) -> (AbsPath, &'t str) {
    match text
        .strip_prefix('~')
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
    {
        Some(rest) => (layout.home.clone(), rest.trim_start_matches('/')),
        None if text.starts_with('/') => (AbsPath::root(), text),
        None => (layout.workspace.clone(), text),
    }
}

pub fn literal(layout: &Layout, text: &str) -> AbsPath {
    let (start, rest) = start(layout, text);
    Layout::spelling(layout.os, start.join(rest))
}

fn pattern(layout: &Layout, text: &str) -> Glob {
    let (start, rest) = start(layout, text);
    let rest: String = rest.split('/').map(with_stars_split).collect();
    let glob = Glob::new(
        &start,
        &syntax::segments(&rest, Syntax::List),
        layout.case(),
    );
    glob.with_base(Layout::spelling(layout.os, glob.base().clone()))
}

/// A name and its slash. Two stars span folders even where more of a name follows at once.
fn with_stars_split(name: &str) -> String {
    match name.strip_prefix("**") {
        Some(end) if !end.is_empty() => format!("**/*{end}/"),
        _ => format!("{name}/"),
    }
}
