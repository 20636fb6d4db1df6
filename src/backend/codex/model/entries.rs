//! The keys of `[permissions.NAME.filesystem]`, turned into absolute paths and globs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::choice::Profile;
use super::glob::{self, FileGlob};
use super::layers::{DEPTH, Entry, Grant, Merged};
use super::remarks::Remarks;
use super::section::Result;
use crate::diagnostic::{closest, did_you_mean};
use crate::host::{Layout, Os};
use crate::pattern::AbsPath;
use crate::policy::{Origin, Role};

const TOKENS: &[&str] = &[
    ":root",
    ":minimal",
    ":workspace_roots",
    ":tmpdir",
    ":slash_tmp",
];
const MINIMAL: [&str; 6] = ["/bin", "/sbin", "/usr", "/lib", "/lib64", "/etc"];

#[derive(Default)]
pub struct Entries {
    pub paths: Vec<(AbsPath, Entry)>,
    /// All are denies.
    pub globs: Vec<(FileGlob, Arc<Origin>)>,
    pub scan_depth: Option<usize>,
    /// `:minimal` on macOS, where it is no set of entries.
    pub minimal: Option<Arc<Origin>>,
}

pub fn read(profile: &Profile, layout: &Layout, remarks: &mut Remarks) -> Result<Entries> {
    let mut reader = Reader {
        layout,
        roots: workspace_roots(profile, layout)?,
        entries: Entries::default(),
        remarks,
    };
    let merged = Merged::new(profile)?;
    reader.entries.scan_depth = merged.scan_depth;
    for (key, inside) in &merged.keys {
        for (relative, entry) in inside {
            reader.add(key, *relative, entry)?;
        }
    }
    for (text, origin) in profile.legacy.items("writable_roots")? {
        let path = absolute(text, layout).unwrap_or_else(|| codex_home(layout).join(text));
        reader
            .entries
            .paths
            .push((path, Entry::new(Grant::Write, &origin)));
    }
    for (text, origin) in &profile.denied {
        let key = if text.starts_with(['/', '~']) {
            (*text).to_owned()
        } else {
            format!("/etc/codex/{text}")
        };
        reader.add(&key, None, &Entry::new(Grant::Deny, origin))?;
    }
    Ok(reader.entries)
}

fn workspace_roots(profile: &Profile, layout: &Layout) -> Result<Vec<AbsPath>> {
    let mut listed = BTreeMap::new();
    for layer in &profile.layers {
        let roots = layer.section("workspace_roots")?;
        for key in roots.keys() {
            listed.insert(key, roots.is_on(key)?);
        }
    }
    let mut roots = vec![layout.workspace.clone()];
    for (key, is_on) in listed {
        if is_on {
            roots.push(absolute(key, layout).unwrap_or_else(|| layout.workspace.join(key)));
        }
    }
    Ok(roots)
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

fn leads_down(relative: &str) -> bool {
    let starts_with_a_name = !matches!(relative.split('/').next(), Some("" | "."));
    starts_with_a_name && relative.split('/').all(|name| name != "..")
}

struct Reader<'a> {
    layout: &'a Layout,
    roots: Vec<AbsPath>,
    entries: Entries,
    remarks: &'a mut Remarks,
}

impl Reader<'_> {
    fn add(&mut self, key: &str, relative: Option<&str>, entry: &Entry) -> Result<()> {
        let rest = relative.filter(|rest| *rest != ".");
        if !rest.is_none_or(leads_down) {
            return Err(
                entry.refusal("a path in a sub-table is `.`, or leads down without `./` and `..`")
            );
        }
        let starts = match key {
            ":workspace_roots" | ":project_roots" => self.roots.clone(),
            _ if TOKENS.contains(&key) && rest.is_some() => {
                return Err(entry.refusal("this token takes no paths beneath it"));
            }
            ":root" => vec![AbsPath::root()],
            ":slash_tmp" => vec![self.layout.temp()],
            ":tmpdir" => self.layout.variable("TMPDIR").into_iter().collect(),
            ":minimal" => {
                self.add_minimal(entry);
                return Ok(());
            }
            _ if key.starts_with(':') => {
                self.report_unknown_token(key, entry);
                return Ok(());
            }
            _ => match split_start(key, self.layout) {
                Some((start, text)) if relative.is_none() => {
                    return self.add_beneath(&start, text, entry);
                }
                Some((start, text)) => vec![start.join(text)],
                None if closest(key, &[DEPTH]).is_some() => {
                    return Err(entry.refusal(&did_you_mean(key, &[DEPTH])));
                }
                None => {
                    return Err(entry.refusal(
                        "a path must start with `/`, `~/` or a token such as `:workspace_roots`",
                    ));
                }
            },
        };
        for start in &starts {
            self.add_beneath(start, rest.unwrap_or(""), entry)?;
        }
        Ok(())
    }

    fn report_unknown_token(&mut self, key: &str, entry: &Entry) {
        let text = format!(
            "fencec does not know the token `{key}`, and Codex ignores one that it lacks; {}",
            did_you_mean(key, TOKENS)
        );
        self.remarks.unknown(&entry.origin.field, text);
    }

    fn add_minimal(&mut self, entry: &Entry) {
        if entry.grant != Grant::Read {
            return self
                .remarks
                .note(&entry.origin.field, "`:minimal` can only be read");
        }
        if self.layout.os == Os::Macos {
            self.entries.minimal = Some(entry.origin.clone());
            return;
        }
        let origin = Arc::new(Origin {
            role: Role::Baseline,
            ..Origin::clone(&entry.origin)
        });
        let entry = Entry::new(Grant::Read, &origin);
        for folder in MINIMAL {
            self.entries
                .paths
                .push((AbsPath::new(folder), entry.clone()));
        }
    }

    fn add_beneath(&mut self, start: &AbsPath, text: &str, entry: &Entry) -> Result<()> {
        let text = if entry.grant == Grant::Deny {
            text
        } else {
            text.strip_suffix("/**").unwrap_or(text)
        };
        if !glob::is_glob(text) {
            if entry.grant == Grant::Deny && text.contains('{') && text.contains(',') {
                self.remarks.note(
                    &entry.origin.field,
                    "without another wildcard, braces are plain text",
                );
            }
            self.entries.paths.push((start.join(text), entry.clone()));
        } else if entry.grant == Grant::Deny {
            let glob = FileGlob::parse(start, text, self.layout.case())
                .map_err(|why| entry.refusal(why))?;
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
            return Err(entry.refusal("a path with `*`, `?` or `[` can only be denied"));
        }
        Ok(())
    }
}
