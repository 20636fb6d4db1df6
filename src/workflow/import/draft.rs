//! A policy in the making, which sheds what does not compile and says so.

use std::collections::{BTreeMap, BTreeSet};

use super::Result;
use crate::backend::vocabulary;
use crate::bind::Bound;
use crate::diagnostic::{Report, printable};
use crate::host::{Layout, Portable};
use crate::policy::resolve::{Document, Inputs, NoIncludes, resolve};
use crate::policy::{Section, Word};
use crate::session::{Examined, examine_all};

/// One string of an `allow`, a `deny` or a `set`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub section: Section,
    pub keyword: &'static str,
    /// Of a deny that the file only implies.
    pub because: Option<&'static str>,
    /// As it is written, quotes included.
    pub text: String,
}

#[derive(Clone, Default)]
pub struct Block {
    /// Whole statements, in a section or outside any.
    pub settings: Vec<(Option<Section>, &'static str)>,
    pub entries: BTreeSet<Entry>,
}

#[derive(Clone, Default)]
pub struct Draft {
    pub top: Block,
    /// By name, each with its id.
    pub agents: BTreeMap<String, (Option<String>, Block)>,
    lost: BTreeSet<String>,
}

/// Text in which no character has a meaning.
pub fn literal(text: &str) -> String {
    text.chars()
        .flat_map(|c| {
            "*?{}\\\""
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        })
        .collect()
}

impl Entry {
    pub fn new(section: Section, keyword: &'static str, pattern: &str) -> Self {
        Self {
            section,
            keyword,
            because: None,
            text: format!("\"{pattern}\""),
        }
    }

    pub fn describe(&self) -> String {
        format!("{} {} {}", self.section.word(), self.keyword, self.text)
    }
}

impl Block {
    /// All of it: `mode strict` alone leaves git's settings readable.
    pub fn hide_home(&mut self) {
        self.settings.push((None, "mode strict"));
        let because = Some("the file hides all of home");
        let deny = |path| Entry {
            because,
            ..Entry::new(Section::Reads, "deny", path)
        };
        self.entries
            .extend(["~/.gitconfig", "~/.config/git"].map(deny));
    }

    /// Writes the implied denies of one folder as `folder/{a,b}`.
    pub fn gather(&mut self) {
        let is_plain = |entry: &Entry| {
            entry.text.matches('"').count() == 2 && !entry.text.contains([',', '\\'])
        };
        let is_implied = |entry: &Entry| {
            entry.because.is_some() && entry.text.rfind('/') > Some(1) && is_plain(entry)
        };
        let mut folders = BTreeMap::<Entry, Vec<String>>::new();
        for entry in self.entries.extract_if(.., is_implied) {
            let (folder, name) = entry
                .text
                .trim_end_matches('"')
                .rsplit_once('/')
                .unwrap_or_default();
            folders
                .entry(Entry {
                    text: folder.to_owned(),
                    ..entry
                })
                .or_default()
                .push(name.to_owned());
        }
        for (folder, names) in folders {
            let names = if names.len() > 1 {
                format!("{{{}}}", names.join(","))
            } else {
                names.concat()
            };
            self.entries.insert(Entry {
                text: format!("{}/{names}\"", folder.text),
                ..folder
            });
        }
    }

    /// The entries of one section and keyword, in the order in which they are printed.
    fn runs(&self) -> impl Iterator<Item = Vec<&Entry>> {
        let entries = Vec::from_iter(&self.entries);
        let runs = entries.chunk_by(|a, b| (a.section, a.keyword) == (b.section, b.keyword));
        Vec::from_iter(runs.map(<[_]>::to_vec)).into_iter()
    }

    /// The entry that a diagnostic's field names.
    pub fn entry(&self, field: &str) -> Option<Entry> {
        let (name, index) = field.split_once('[')?;
        let is_named =
            |first: &&Entry| format!("{}.{}", first.section.word(), first.keyword) == name;
        let run = self.runs().find(|run| run.first().is_some_and(is_named))?;
        run.get(index.split(']').next()?.parse::<usize>().ok()?)
            .copied()
            .cloned()
    }

    fn print(&self) -> String {
        let settings = |section| {
            self.settings
                .iter()
                .filter(move |own| own.0 == section)
                .map(|own| own.1.to_owned())
        };
        let mut parts = vec![Vec::from_iter(settings(None)).join("\n")];
        for &section in Section::ALL {
            let mut lines = Vec::from_iter(settings(Some(section)));
            for run in self
                .runs()
                .filter(|run| run.iter().all(|entry| entry.section == section))
            {
                // An `except` is for its whole list.
                let is_alone =
                    |entry: &Entry| entry.keyword == "set" || entry.text.contains("\" except");
                let shares =
                    |a: &&Entry, b: &&Entry| a.because == b.because && !is_alone(a) && !is_alone(b);
                for entries in run.chunk_by(shares) {
                    let texts = Vec::from_iter(entries.iter().map(|entry| entry.text.as_str()));
                    lines.extend(entries.first().map(|first| {
                        let reason = first
                            .because
                            .map(|why| format!(" because \"{why}\""))
                            .unwrap_or_default();
                        format!("{} {}{reason}", first.keyword, texts.join(", "))
                    }));
                }
            }
            parts.extend(
                (!lines.is_empty())
                    .then(|| format!("{} {{\n{}\n}}", section.word(), lines.join("\n"))),
            );
        }
        parts.join("\n\n") + "\n"
    }
}

impl Draft {
    pub fn lose(&mut self, what: &str, why: &str) {
        self.lost.insert(printable(&format!("{what}: {why}")));
    }

    /// Names each key that has not been spoken of. Values are never shown.
    pub fn lose_keys(&mut self, keys: &[String]) {
        for key in keys {
            if !self
                .lost
                .iter()
                .any(|known| known.split([':', '[']).next() == Some(key))
            {
                self.lose(key, "a policy has nothing like it");
            }
        }
    }

    fn statements(&self) -> String {
        let agents = self.agents.iter().map(|(name, (id, block))| {
            format!(
                "\nagent {name}{} {{\n{}}}\n",
                id.as_ref()
                    .map_or(String::new(), |id| format!(" id \"{id}\"")),
                block.print()
            )
        });
        self.top.print() + &String::from_iter(agents)
    }

    pub fn print(&self) -> String {
        let lost: String = self
            .lost
            .iter()
            .map(|line| format!("# - {line}\n"))
            .collect();
        let heading = if lost.is_empty() {
            ""
        } else {
            "#\n# Not carried over, or not as the file says:\n"
        };
        let text = format!(
            "# Imported. Credentials and hooks are closed by default; `fencec status` shows all that follows.\n{heading}{lost}\n{}",
            self.statements()
        );
        crate::syntax::format(&text, 0).unwrap_or(text)
    }

    /// The top level's meaning, once every allow with an error and every idle entry is out. A deny must compile.
    pub fn compile(&mut self, layout: &Layout) -> Result<Bound> {
        loop {
            let inputs = Inputs {
                policy: Document::in_memory("import", &self.statements()),
                owner: None,
                with: Vec::new(),
            };
            let resolved = resolve(&inputs, &NoIncludes, vocabulary());
            let Examined {
                bounds,
                reports: found,
            } = examine_all(&resolved.policy, &Portable::new(layout.clone()));
            let reports = || resolved.reports.iter().chain(&found);
            // One at a time, since two entries can each make the other idle.
            let is_idle = |report: &&Report| report.code == "no-effect";
            let Some(report) = reports()
                .find(|report| report.is_error())
                .or_else(|| reports().find(is_idle))
            else {
                return bounds
                    .into_iter()
                    .next()
                    .ok_or_else(|| "it has no top level".to_owned());
            };
            let (block, field) = match report
                .field
                .strip_prefix("agents.")
                .and_then(|rest| rest.split_once('.'))
            {
                Some((name, field)) => (
                    self.agents
                        .get_mut(name)
                        .map_or(&mut self.top, |agent| &mut agent.1),
                    field,
                ),
                None => (&mut self.top, report.field.as_str()),
            };
            let entry = block
                .entry(field)
                .ok_or_else(|| format!("{}: {}", report.field, report.message))?;
            block.entries.remove(&entry);
            match (report.is_error(), entry.keyword) {
                (true, "deny") => {
                    return Err(format!(
                        "{} cannot be carried: {}",
                        entry.describe(),
                        report.message
                    ));
                }
                (true, _) => self.lose(&entry.describe(), &report.message),
                (false, _) => {}
            }
        }
    }
}
