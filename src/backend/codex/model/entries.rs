//! The keys of `[permissions.NAME.filesystem]`, merged and turned into absolute paths and globs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Result;
use super::choice::Profile;
use super::glob::{self, FileGlob};
use super::section::{Remarks, Section};
use crate::diagnostic::{closest, did_you_mean, quoted};
use crate::host::{Layout, Os};
use crate::pattern::AbsPath;
use crate::policy::{Origin, Role};

const DEPTH: &str = "glob_scan_max_depth";
const TOKENS: &[&str] = &[
    ":root",
    ":minimal",
    ":workspace_roots",
    ":tmpdir",
    ":slash_tmp",
];
const MINIMAL: [&str; 6] = ["/bin", "/sbin", "/usr", "/lib", "/lib64", "/etc"];

/// Of two on one path, the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grant {
    Read,
    Write,
    Deny,
}

#[derive(Clone)]
pub struct Entry {
    pub grant: Grant,
    pub origin: Arc<Origin>,
}

#[derive(Default)]
pub struct Entries {
    pub paths: Vec<(AbsPath, Entry)>,
    /// All are denies.
    pub globs: Vec<(FileGlob, Arc<Origin>)>,
    pub scan_depth: Option<usize>,
}

/// By key, then by the key in its sub-table, if it has one.
type Merged<'a> = BTreeMap<&'a str, BTreeMap<Option<&'a str>, Entry>>;

pub fn read(profile: &Profile, layout: &Layout, remarks: &mut Remarks) -> Result<Entries> {
    let mut reader = Reader {
        layout,
        roots: workspace_roots(profile, layout)?,
        entries: Entries::default(),
        remarks,
    };
    let mut merged = built_in(profile)?;
    for layer in &profile.layers {
        let filesystem = layer.section("filesystem")?;
        reader.entries.scan_depth = filesystem.count(DEPTH)?.or(reader.entries.scan_depth);
        merge(&filesystem, &mut merged)?;
    }
    for (key, inside) in &merged {
        inside
            .iter()
            .try_for_each(|(relative, entry)| reader.add(key, *relative, entry))?;
    }
    for (text, origin) in profile.legacy.items("writable_roots")? {
        let path = absolute(text, layout).unwrap_or_else(|| codex_home(layout).join(text));
        reader.entries.paths.push((
            path,
            Entry {
                grant: Grant::Write,
                origin,
            },
        ));
    }
    for (text, origin) in &profile.denied {
        let key = if text.starts_with(['/', '~']) {
            (*text).to_owned()
        } else {
            format!("/etc/codex/{text}")
        };
        reader.add(
            &key,
            None,
            &Entry {
                grant: Grant::Deny,
                origin: origin.clone(),
            },
        )?;
    }
    Ok(reader.entries)
}

fn built_in(profile: &Profile) -> Result<Merged<'static>> {
    let Some(base) = &profile.base else {
        return Ok(Merged::new());
    };
    let keys = [
        (":root", None, Grant::Read, true),
        (
            ":workspace_roots",
            Some("."),
            Grant::Write,
            base.writes_workspace,
        ),
        (
            ":slash_tmp",
            None,
            Grant::Write,
            base.writes_workspace && !profile.legacy.is_on("exclude_slash_tmp")?,
        ),
        (
            ":tmpdir",
            None,
            Grant::Write,
            base.writes_workspace && !profile.legacy.is_on("exclude_tmpdir_env_var")?,
        ),
    ];
    let given = keys.into_iter().filter(|(.., is_given)| *is_given);
    Ok(given
        .map(|(key, relative, grant, _)| {
            (
                key,
                [(
                    relative,
                    Entry {
                        grant,
                        origin: base.origin.clone(),
                    },
                )]
                .into(),
            )
        })
        .collect())
}

/// The later layer wins key by key, even over a deny, and a word and a sub-table replace each other.
fn merge<'a>(filesystem: &Section<'a>, merged: &mut Merged<'a>) -> Result<()> {
    let entry = |section: &Section, key| -> Result<Entry> {
        let grant = match section.word(key, &["read", "write", "deny", "none"])? {
            Some("read") => Grant::Read,
            Some("write") => Grant::Write,
            _ => Grant::Deny,
        };
        Ok(Entry {
            grant,
            origin: section.origin(key),
        })
    };
    for (key, value) in filesystem.pairs().filter(|(key, _)| *key != DEPTH) {
        let inside = merged.entry(key).or_default();
        if value.is_table() {
            let table = filesystem.section(key)?;
            inside.remove(&None);
            for relative in table.keys() {
                let Entry { grant, mut origin } = entry(&table, relative)?;
                Arc::make_mut(&mut origin).text = [&quoted(key), ".", &origin.text].concat();
                inside.insert(Some(relative), Entry { grant, origin });
            }
        } else {
            *inside = [(None, entry(filesystem, key)?)].into();
        }
    }
    Ok(())
}

fn workspace_roots(profile: &Profile, layout: &Layout) -> Result<Vec<AbsPath>> {
    let mut listed = BTreeMap::new();
    for layer in &profile.layers {
        let roots = layer.section("workspace_roots")?;
        for key in roots.keys() {
            listed.insert(key, roots.is_on(key)?);
        }
    }
    let more = listed.into_iter().filter(|(_, is_on)| *is_on);
    let more =
        more.map(|(key, _)| absolute(key, layout).unwrap_or_else(|| layout.workspace.join(key)));
    Ok([layout.workspace.clone()].into_iter().chain(more).collect())
}

pub fn codex_home(layout: &Layout) -> AbsPath {
    layout
        .variable("CODEX_HOME")
        .unwrap_or_else(|| layout.home.join(".codex"))
}

/// Where a key starts, and the rest of it.
fn split_start<'a>(key: &'a str, layout: &Layout) -> Option<(AbsPath, &'a str)> {
    match key.split_once('/').unwrap_or((key, "")) {
        ("~", rest) => Some((layout.home.clone(), rest.trim_start_matches('/'))),
        ("", rest) if !key.is_empty() => Some((AbsPath::root(), rest.trim_start_matches('/'))),
        _ => None,
    }
}

pub fn absolute(key: &str, layout: &Layout) -> Option<AbsPath> {
    split_start(key, layout).map(|(start, rest)| start.join(rest))
}

struct Reader<'a> {
    layout: &'a Layout,
    roots: Vec<AbsPath>,
    entries: Entries,
    remarks: &'a mut Remarks,
}

impl Reader<'_> {
    fn add(&mut self, key: &str, relative: Option<&str>, entry: &Entry) -> Result<()> {
        let refuse = |why: &str| Err(format!("{}: {why}", entry.origin.field));
        let rest = relative.filter(|rest| *rest != ".");
        let is_stray = |rest: &str| {
            matches!(rest.split('/').next(), Some("" | ".")) || rest.split('/').any(|n| n == "..")
        };
        if rest.is_some_and(is_stray) {
            return refuse("a path in a sub-table is `.`, or leads down without `./` and `..`");
        }
        let starts = match key {
            ":workspace_roots" | ":project_roots" => self.roots.clone(),
            _ if TOKENS.contains(&key) && rest.is_some() => {
                return refuse("this token takes no paths beneath it");
            }
            ":root" => vec![AbsPath::root()],
            ":slash_tmp" => vec![self.layout.temp()],
            ":tmpdir" => self.layout.variable("TMPDIR").into_iter().collect(),
            ":minimal" => {
                self.add_minimal(entry);
                return Ok(());
            }
            _ if key.starts_with(':') => {
                let text = format!(
                    "Codex ignores the unknown token `{key}`; {}",
                    did_you_mean(key, TOKENS)
                );
                let report = if entry.grant == Grant::Deny {
                    Remarks::bypass
                } else {
                    Remarks::note
                };
                report(self.remarks, entry.origin.field.clone(), text);
                return Ok(());
            }
            _ => match split_start(key, self.layout) {
                Some((start, text)) if relative.is_none() => {
                    return self.add_beneath(&start, text, entry);
                }
                Some((start, text)) => vec![start.join(text)],
                None if closest(key, &[DEPTH]).is_some() => {
                    return refuse(&did_you_mean(key, &[DEPTH]));
                }
                None => {
                    return refuse(
                        "a path must start with `/`, `~/` or a token such as `:workspace_roots`",
                    );
                }
            },
        };
        starts
            .iter()
            .try_for_each(|start| self.add_beneath(start, rest.unwrap_or(""), entry))
    }

    fn add_minimal(&mut self, entry: &Entry) {
        if entry.grant != Grant::Read {
            return self
                .remarks
                .note(&entry.origin.field, "`:minimal` can only be read");
        }
        let origin = Arc::new(Origin {
            role: Role::Baseline,
            ..Origin::clone(&entry.origin)
        });
        let folders = MINIMAL
            .into_iter()
            .chain((self.layout.os == Os::Macos).then_some("/System/Library"));
        let entry = Entry {
            grant: Grant::Read,
            origin,
        };
        self.entries
            .paths
            .extend(folders.map(|folder| (AbsPath::new(folder), entry.clone())));
    }

    fn add_beneath(&mut self, start: &AbsPath, text: &str, entry: &Entry) -> Result<()> {
        let field = &entry.origin.field;
        let text = if entry.grant == Grant::Deny {
            text
        } else {
            text.strip_suffix("/**").unwrap_or(text)
        };
        if !glob::is_glob(text) {
            if entry.grant == Grant::Deny && text.contains('{') && text.contains(',') {
                self.remarks
                    .note(field, "without another wildcard, braces are plain text");
            }
            self.entries.paths.push((start.join(text), entry.clone()));
        } else if entry.grant == Grant::Deny {
            let glob = FileGlob::parse(start, text, self.layout.case())
                .map_err(|why| format!("{field}: {why}"))?;
            if glob.folder.is_root() && self.layout.os == Os::Linux {
                self.remarks.fatal(
                    &entry.origin,
                    "a glob needs a folder before its first wildcard",
                );
            } else {
                self.entries.globs.push((glob, entry.origin.clone()));
            }
        } else if text == "**" {
            self.entries.paths.push((start.clone(), entry.clone()));
        } else {
            return Err(format!(
                "{field}: a path with `*`, `?` or `[` can only be denied"
            ));
        }
        Ok(())
    }
}
