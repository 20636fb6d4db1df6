//! Spells entries as the keys of `[permissions.NAME.filesystem]`.

use std::collections::BTreeMap;

use super::config::{Entry, Filesystem};
use super::files::Entries;
use super::globs::{Spelt, escape};
use crate::backend::Access;
use crate::backend::GapKind;
use crate::backend::lowering::Lowering;
use crate::host::{Kind, Layout};
use crate::pattern::{AbsPath, Glob};
use crate::policy::Rule;

/// Read-only directly under every writable entry, unless they are called writable too.
pub const SELF_PROTECTED: [&str; 4] = [".git", ".codex", ".agents", ".aws"];

const WORKSPACE: &str = ":workspace_roots";

/// Deeper than any path can be. Left unset, Codex warns about each `**`.
const DEEPEST: usize = 2048;

/// By key, then by path relative to it.
pub struct Keys {
    tables: BTreeMap<String, BTreeMap<String, &'static str>>,
    /// How far down any glob can match.
    scan_depth: Option<usize>,
}

fn is_glob(text: &str) -> bool {
    text.contains(['[', ']', '*', '?'])
}

impl Keys {
    pub fn new(is_minimal: bool) -> Self {
        let mut keys = Self {
            tables: BTreeMap::new(),
            scan_depth: None,
        };
        if is_minimal {
            keys.insert(":minimal".to_owned(), ".", "read");
        }
        keys
    }

    fn insert(&mut self, key: String, relative: &str, word: &'static str) {
        self.tables
            .entry(key)
            .or_default()
            .insert(relative.to_owned(), word);
    }

    /// A key and a path relative to it. A shared file names nobody's home or workspace.
    fn locate(layout: &Layout, path: &AbsPath) -> (String, String) {
        match (
            path.relative_to(&layout.workspace),
            path.relative_to(&layout.home),
        ) {
            (Some(rest), _) if layout.is_shared => (WORKSPACE.to_owned(), rest.to_owned()),
            (_, Some(rest)) if layout.is_shared => (
                format!("~/{rest}").trim_end_matches('/').to_owned(),
                String::new(),
            ),
            _ => (path.to_string(), String::new()),
        }
    }

    pub fn path(
        &mut self,
        cx: &mut Lowering,
        path: &AbsPath,
        access: Access,
        cause: &Rule<Glob>,
        all: &Entries,
    ) {
        let (key, relative) = Self::locate(cx.layout, path);
        if is_glob(&relative) {
            const DETAIL: &str =
                "a shared file cannot name a path in the workspace that holds `[`, `]`, `*` or `?`";
            if cause.allows() {
                return cx.narrower(GapKind::PATH_TEXT, &cause.origin, DETAIL);
            }
            // The denies inside it have no entries of their own.
            let inner = cx
                .read_denies()
                .chain(cx.write_denies())
                .filter(|rule| rule.pattern.base().is_beneath(path));
            return inner
                .map(|rule| &rule.origin)
                .chain([&cause.origin])
                .for_each(|origin| cx.unspellable(origin, DETAIL));
        }
        let inside = |name: &str| {
            if relative.is_empty() {
                name.to_owned()
            } else {
                format!("{relative}/{name}")
            }
        };
        let (key, word) = match access {
            Access::Hidden => (key, "deny"),
            Access::Read if path.is_root() => (":root".to_owned(), "read"),
            Access::Read => (key, "read"),
            Access::Write => (key, "write"),
        };
        self.insert(
            key.clone(),
            if relative.is_empty() { "." } else { &relative },
            word,
        );
        for name in SELF_PROTECTED
            .into_iter()
            .filter(|_| access == Access::Write)
        {
            let inner = path.join(name);
            let is_lifted = match cx.machine.kind(&inner) {
                Some(Kind::Link(_)) => true,
                Some(Kind::File) => false,
                Some(Kind::Folder) | None => {
                    // A missing folder may be closed whole, for the sake of a path in it.
                    (cx.access(&inner) == Access::Write && !all.closes(&inner))
                        || cx.machine.kind(path) == Some(Kind::File)
                }
            };
            if is_lifted {
                self.insert(key.clone(), &inside(name), "write");
            }
        }
    }

    pub fn glob(&mut self, cx: &Lowering, (base, rest): &Spelt) {
        let depth = if rest.contains("**") {
            DEEPEST
        } else {
            escape(base.as_str())
                .split_once('[')
                .map_or(0, |(_, after)| after.split('/').count())
                + rest.split('/').count()
        };
        self.scan_depth = self.scan_depth.max(Some(depth));
        match Self::locate(cx.layout, base) {
            _ if base.is_within(&Layout::unnameable()) => {}
            (key, relative) if key == WORKSPACE => self.insert(
                key,
                format!("{}/{rest}", escape(&relative)).trim_start_matches('/'),
                "deny",
            ),
            (key, _) => self.insert(format!("{}/{rest}", escape(&key)), "", "deny"),
        }
    }

    pub fn finish(self) -> Filesystem {
        let entry = |(key, table): (String, BTreeMap<String, &'static str>)| {
            let alone = table
                .get("")
                .or(table
                    .get(".")
                    .filter(|_| table.len() == 1 && !is_glob(&key) && key != WORKSPACE))
                .copied();
            (key, alone.map_or(Entry::Inside(table), Entry::One))
        };
        Filesystem {
            glob_scan_max_depth: self.scan_depth,
            entries: self.tables.into_iter().map(entry).collect(),
        }
    }
}
