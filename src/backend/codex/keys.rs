//! Spells entries as the keys of `[permissions.NAME.filesystem]`.

use std::collections::BTreeMap;

use super::config::{Filesystem, KeyValue, SubTable};
use super::entries::{Entries, Entry};
use super::spelling::{SpeltGlob, escape};
use super::tree::taken_by;
use crate::backend::lowering::Lowering;
use crate::backend::{Access, GapKind, Loss};
use crate::host::{Kind, Layout};
use crate::pattern::AbsPath;

/// Read-only directly under every writable entry, unless they are called writable too.
pub const SELF_PROTECTED: [&str; 4] = [".git", ".codex", ".agents", ".aws"];

const WORKSPACE: &str = ":workspace_roots";

/// In a sub-table, the path of the key itself.
const ITSELF: &str = ".";

/// Stands in place of a relative path where the key is a glob, and so can have no sub-table.
const NO_SUB_TABLE: &str = "";

/// Deeper than any path can be. Left unset, Codex warns about each `**`.
const DEEPEST: usize = 2048;

#[derive(Default)]
pub struct Keys {
    tables: BTreeMap<String, SubTable>,
    /// How far down any glob can match.
    scan_depth: Option<usize>,
}

impl Keys {
    fn insert(&mut self, key: String, relative: &str, word: &'static str) {
        self.tables
            .entry(key)
            .or_default()
            .insert(relative.to_owned(), word);
    }

    pub fn add_minimal(&mut self) {
        self.insert(":minimal".to_owned(), ITSELF, "read");
    }

    pub fn add_entries(&mut self, cx: &mut Lowering, entries: &Entries) {
        for (path, entry) in &entries.by_path {
            if entry.access == Access::Hidden && gets_codexs_own_placeholder(cx, path, entries) {
                // That placeholder is a folder, on which Codex's mask for a missing path fails.
                report_hidden_by_glob(cx, path, entry, entries);
                let contents = SpeltGlob {
                    base: path.clone(),
                    rest: "**".to_owned(),
                };
                self.add_glob(cx, &contents);
            } else {
                self.add_path(cx, path, entry, entries);
            }
        }
    }

    fn add_path(&mut self, cx: &mut Lowering, path: &AbsPath, entry: &Entry, all: &Entries) {
        let Location { key, relative } = Location::of(path, cx.layout);
        if is_glob(&relative) {
            return report_unspellable(cx, path, entry, all);
        }
        let (key, word) = match entry.access {
            Access::Hidden => (key, "deny"),
            Access::Read if path.is_root() => (":root".to_owned(), "read"),
            Access::Read => (key, "read"),
            Access::Write => (key, "write"),
        };
        let own = if relative.is_empty() {
            ITSELF
        } else {
            &relative
        };
        self.insert(key.clone(), own, word);
        if entry.access != Access::Write {
            return;
        }
        for name in SELF_PROTECTED {
            if must_be_called_writable(cx, path, name, all) {
                self.insert(key.clone(), &join(&relative, name), "write");
            }
        }
    }

    pub fn add_glob(&mut self, cx: &Lowering, glob: &SpeltGlob) {
        self.scan_depth = self.scan_depth.max(Some(scan_depth(glob)));
        let SpeltGlob { base, rest } = glob;
        if base.is_within(&Layout::unnameable()) {
            return;
        }
        let Location { key, relative } = Location::of(base, cx.layout);
        if key == WORKSPACE {
            self.insert(key, &join(&escape(&relative), rest), "deny");
        } else {
            self.insert(format!("{}/{rest}", escape(&key)), NO_SUB_TABLE, "deny");
        }
    }

    pub fn finish(self) -> Filesystem {
        let mut entries = BTreeMap::new();
        for (key, table) in self.tables {
            let value = value_of(&key, table);
            entries.insert(key, value);
        }
        Filesystem {
            hides_a_links_target: false,
            glob_scan_max_depth: self.scan_depth,
            entries,
        }
    }
}

/// A path as a key and what follows it.
struct Location {
    key: String,
    /// Empty for the key itself.
    relative: String,
}

impl Location {
    /// A shared file names nobody's home or workspace.
    fn of(path: &AbsPath, layout: &Layout) -> Self {
        if layout.is_shared
            && let Some(rest) = path.relative_to(&layout.workspace)
        {
            return Self {
                key: WORKSPACE.to_owned(),
                relative: rest.to_owned(),
            };
        }
        let key = match path.relative_to(&layout.home) {
            Some("") if layout.is_shared => "~".to_owned(),
            Some(rest) if layout.is_shared => format!("~/{rest}"),
            _ => path.to_string(),
        };
        Self {
            key,
            relative: String::new(),
        }
    }
}

fn is_glob(text: &str) -> bool {
    text.contains(['[', ']', '*', '?'])
}

fn join(relative: &str, rest: &str) -> String {
    if relative.is_empty() {
        rest.to_owned()
    } else {
        format!("{relative}/{rest}")
    }
}

/// Whether `path` is a missing self-protected name, directly in a writable entry.
fn gets_codexs_own_placeholder(cx: &Lowering, path: &AbsPath, entries: &Entries) -> bool {
    SELF_PROTECTED.contains(&path.name())
        && path
            .parent()
            .is_some_and(|folder| entries.access_at(&folder) == Some(Access::Write))
        && cx.machine.kind(path).is_none()
}

/// Whether the self-protected `name` in the entry for `writable` needs a `write` of its own.
fn must_be_called_writable(cx: &Lowering, writable: &AbsPath, name: &str, all: &Entries) -> bool {
    let inner = writable.join(name);
    match cx.machine.kind(&inner) {
        Some(Kind::Link(_)) => true,
        Some(Kind::File) => false,
        Some(Kind::Folder) | None => {
            // A missing folder may be closed whole, for the sake of a path in it.
            (cx.access(&inner) == Access::Write && !all.closes(&inner))
                || cx.machine.kind(writable) == Some(Kind::File)
        }
    }
}

fn report_hidden_by_glob(cx: &mut Lowering, path: &AbsPath, entry: &Entry, all: &Entries) {
    cx.at_launch(
        GapKind::MISSING_PATH,
        &entry.cause.origin,
        "of a missing .git, .codex, .agents or .aws that appears later, Codex hides the files and \
         not their names",
        Loss::read(&cx.layout.plain(path.clone())),
    );
    for (inner, opening) in &all.by_path {
        if opening.access != Access::Hidden && inner.is_beneath(path) {
            cx.narrower(
                GapKind::MISSING_PATH,
                &opening.cause.origin,
                "nothing can be opened in a denied .git, .codex, .agents or .aws that is missing",
                Loss::access(&cx.layout.plain(inner.clone())),
            );
        }
    }
}

fn report_unspellable(cx: &mut Lowering, path: &AbsPath, entry: &Entry, all: &Entries) {
    const DETAIL: &str = "a shared file cannot name a path in the workspace that holds `[`, `]`, \
                          `*` or `?`";
    let Entry { access, cause } = *entry;
    let (glob, given) = (cx.layout.plain(path.clone()), all.inherited(path));
    if given == Some(access) {
        // The entry was only to pin a folder, whose denied contents have their own gaps.
        return;
    }
    if cause.allows() {
        let loss = taken_by(given.unwrap_or(Access::Hidden), &glob);
        return cx.narrower(GapKind::PATH_TEXT, &cause.origin, DETAIL, loss);
    }
    // The denies inside it have no entries of their own.
    let hiding = cx.read_denies().map(|rule| (rule, Access::Hidden));
    for (rule, left) in hiding.chain(cx.write_denies().map(|rule| (rule, Access::Read))) {
        if rule.pattern.base().is_beneath(path) {
            cx.unspellable(&rule.origin, DETAIL, taken_by(left, rule));
        }
    }
    cx.unspellable(&cause.origin, DETAIL, taken_by(access, &glob));
}

/// How far down Codex must search. It starts at the first wildcard, and an escape in the base is
/// one.
fn scan_depth(glob: &SpeltGlob) -> usize {
    if glob.rest.contains("**") {
        return DEEPEST;
    }
    let in_base = match escape(glob.base.as_str()).split_once('[') {
        Some((_, after)) => after.split('/').count(),
        None => 0,
    };
    in_base + glob.rest.split('/').count()
}

/// One word where that says the same as the sub-table.
fn value_of(key: &str, table: SubTable) -> KeyValue {
    if let Some(word) = table.get(NO_SUB_TABLE) {
        return KeyValue::Word(word);
    }
    match table.get(ITSELF) {
        Some(word) if table.len() == 1 && !is_glob(key) && key != WORKSPACE => KeyValue::Word(word),
        _ => KeyValue::SubTable(table),
    }
}
