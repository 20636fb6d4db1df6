//! Where each way of writing a path starts.

use crate::backend::Scope;
use crate::backend::lists::model::file::{Entry, File};
use crate::backend::lists::model::syntax::{self, Syntax};
use crate::host::{Layout, Os};
use crate::pattern::{AbsPath, Glob, Segment};
use crate::policy::{Origin, Verdict};

/// A path whose prefix is settled. What its rest means depends on who reads it.
pub struct Spelt<'a> {
    pub start: AbsPath,
    /// Without a trailing `/` or `/**`, since every entry covers what lies beneath it.
    pub rest: &'a str,
    /// It is one name without a folder, which the tools match at any depth.
    is_bare_name: bool,
}

impl<'a> Spelt<'a> {
    fn new(start: &AbsPath, rest: &'a str) -> Self {
        let rest = rest.trim_matches('/').trim_end_matches("/**");
        Self {
            start: start.clone(),
            rest: if rest == "**" { "" } else { rest },
            is_bare_name: false,
        }
    }

    pub fn literal(&self, layout: &Layout) -> AbsPath {
        Layout::spelling(layout.os, self.start.join(self.rest))
    }

    pub fn glob(&self, layout: &Layout, syntax: Syntax) -> Glob {
        if !self.rest.contains(['*', '?', '[', '\\']) && !self.is_bare_name {
            return layout.plain(self.start.join(self.rest));
        }
        let mut segments = syntax::segments(self.rest, syntax);
        if self.is_bare_name && syntax == Syntax::Rule {
            segments.insert(0, Segment::AnyDepth);
        }
        let glob = Glob::new(&self.start, &segments, layout.case());
        glob.with_base(Layout::spelling(layout.os, glob.base().clone()))
    }
}

/// The folder that the scope's relative paths start from.
fn base(file: &File, origin: &Origin) -> Option<AbsPath> {
    let layout = file.layout;
    match (file.scope, layout.os) {
        (Scope::Project, _) => Some(layout.workspace.clone()),
        (Scope::User, _) => Some(
            layout
                .variable("CLAUDE_CONFIG_DIR")
                .unwrap_or_else(|| layout.home.join(".claude")),
        ),
        (Scope::Managed, Os::Linux) => Some(AbsPath::new("/etc/claude-code")),
        (Scope::Managed, Os::Macos) => {
            Some(AbsPath::new("/Library/Application Support/ClaudeCode"))
        }
        (Scope::Flag, _) => {
            let text = "this path starts at the settings file's own folder, so it is taken to \
                match nothing; start it with `//` or `~/`, or name the file's scope";
            file.passes_over(&origin.field, text);
            None
        }
    }
}

/// The two prefixes that mean the same everywhere.
fn with_fixed_prefix<'a>(file: &File, text: &'a str, origin: &Origin) -> Option<Spelt<'a>> {
    if text.starts_with('$') {
        file.passes_over(
            &origin.field,
            "variables are not expanded in a path; the home folder is `~`",
        );
    }
    if let Some(rest) = text.strip_prefix('~')
        && (rest.is_empty() || rest.starts_with('/'))
    {
        return Some(Spelt::new(&file.layout.home, rest));
    }
    let rest = text.strip_prefix("//")?;
    Some(Spelt::new(&AbsPath::root(), rest))
}

/// A path of the `sandbox` block.
pub fn of_list<'a>(file: &File, Entry { text, origin }: &Entry<'a>) -> Option<Spelt<'a>> {
    match with_fixed_prefix(file, text, origin) {
        None if text.starts_with('/') => Some(Spelt::new(&AbsPath::root(), text)),
        None if text.starts_with('$') || text.is_empty() => None,
        None => Some(Spelt::new(&base(file, origin)?, text)),
        spelt => spelt,
    }
}

/// The path in `Read(…)` or `Edit(…)`.
pub fn of_rule<'a>(
    file: &File,
    text: &'a str,
    verdict: Verdict,
    origin: &Origin,
) -> Option<Spelt<'a>> {
    match with_fixed_prefix(file, text, origin) {
        None if text.starts_with('/') => Some(Spelt::new(&base(file, origin)?, text)),
        None if text.starts_with('!') => {
            file.passes_over(&origin.field, "a `!` exception is taken to open nothing");
            None
        }
        None => {
            let text = text.strip_prefix("./").unwrap_or(text);
            let spelt = Spelt::new(&file.layout.workspace, text);
            // A trailing `/**` ties an allow to the current folder, but not a deny.
            let name = if verdict == Verdict::Deny {
                spelt.rest
            } else {
                text.trim_end_matches('/')
            };
            Some(Spelt {
                is_bare_name: !name.contains('/') && !matches!(spelt.rest, "" | "." | ".."),
                ..spelt
            })
        }
        spelt => spelt,
    }
}

/// An entry of `additionalDirectories`.
pub fn of_folder(file: &File, Entry { text, origin }: &Entry) -> Option<AbsPath> {
    match with_fixed_prefix(file, text, origin) {
        Some(spelt) => Some(spelt.literal(file.layout)),
        None if text.starts_with('$') => None,
        None => Some(Layout::spelling(
            file.layout.os,
            file.layout.workspace.join(text),
        )),
    }
}
