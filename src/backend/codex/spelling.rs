//! Globs in Codex's syntax.

use crate::backend::complement::{Names, Rest};
use crate::pattern::{AbsPath, Glob, Segment};

#[derive(Clone)]
pub struct SpeltGlob {
    pub base: AbsPath,
    /// What follows the base, in Codex's syntax.
    pub rest: String,
}

impl SpeltGlob {
    pub fn new(glob: &Glob) -> Self {
        Self {
            base: glob.base().clone(),
            rest: spell(glob.tail()),
        }
    }

    pub fn of_names(names: &Names) -> Self {
        let middle = match &names.rest {
            Rest::Nothing => String::new(),
            Rest::Any => "*".to_owned(),
            Rest::NoneOf(taken) if taken.is_empty() => "?*".to_owned(),
            // In order, so that a `-` comes first and is no range.
            Rest::NoneOf(taken) => format!("[!{}]*", taken.iter().collect::<String>()),
        };
        let folder = spell(names.folder.tail());
        let name = format!("{}{middle}{}", escape(&names.start), escape(&names.end));
        let rest = if folder.is_empty() {
            with_a_wildcard(name)
        } else {
            format!("{folder}/{name}")
        };
        Self {
            base: names.folder.base().clone(),
            rest,
        }
    }

    /// All that lies in a folder which this glob matches.
    pub fn contents(&self) -> Self {
        Self {
            base: self.base.clone(),
            rest: format!("{}/**", self.rest),
        }
    }
}

/// Puts one character of a plain name in brackets. As a plain path it would get a placeholder.
fn with_a_wildcard(mut name: String) -> String {
    if !name.contains(['*', '['])
        && let Some(at) = name.rfind(|c: char| c.is_ascii_alphanumeric() || c == '.')
    {
        name.insert(at + 1, ']');
        name.insert(at, '[');
    }
    name
}

pub fn escape(text: &str) -> String {
    text.chars().map(escape_char).collect()
}

fn escape_char(c: char) -> String {
    if "[]*?{}\\".contains(c) {
        format!("[{c}]")
    } else {
        c.into()
    }
}

fn spell(segments: &[Segment]) -> String {
    let names: Vec<String> = segments.iter().map(spell_segment).collect();
    names.join("/")
}

fn spell_segment(segment: &Segment) -> String {
    match segment.wildcard() {
        Some(name) => name.spell("*", "?", escape_char),
        None => "**".to_owned(),
    }
}
