//! A policy in the making, which sheds what does not compile and says so.

use std::collections::{BTreeMap, BTreeSet};

use super::Result;
use super::block::Block;
use super::entry::Keyword;
use super::printed::{Printed, PrintedEntry};
use crate::backend::vocabulary;
use crate::bind::Bound;
use crate::diagnostic::{Report, Span, printable};
use crate::host::{Layout, Portable};
use crate::policy::resolve::{Document, NoIncludes, resolve};
use crate::session::examine_all;

const HEADING: &str = "# Imported. Credentials and hooks are closed by default; \
                       `fencec status` shows all that follows.\n";

#[derive(Clone, Default)]
pub struct Draft {
    pub top: Block,
    pub agents: BTreeMap<String, Agent>,
    /// What the file says and the policy does not, each with the reason.
    lost: BTreeSet<String>,
    /// The file's keys of which `lost` speaks.
    lost_keys: BTreeSet<String>,
}

#[derive(Clone)]
pub struct Agent {
    pub id: Option<String>,
    pub block: Block,
}

/// Leads from a compiled draft back to its entries.
pub struct SourceMap {
    printed: Printed,
    /// Where the draft's text starts among the sources.
    start: usize,
}

impl SourceMap {
    pub fn entry_at(&self, span: Option<Span>) -> Option<&PrintedEntry> {
        self.printed.entry_at(span?.start.checked_sub(self.start)?)
    }
}

pub struct Compiled {
    /// The meaning of the top level.
    pub bound: Bound,
    pub source_map: SourceMap,
}

impl Draft {
    /// Notes what is not carried over. `what` may be a key of the file, or an item as in `key[0]`.
    pub fn lose(&mut self, what: &str, why: &str) {
        let key = what.split([':', '[']).next().unwrap_or(what);
        self.lost_keys.insert(key.to_owned());
        self.lost.insert(printable(&format!("{what}: {why}")));
    }

    /// Names each key that has not been spoken of. Values are never shown.
    pub fn lose_keys(&mut self, keys: &[String]) {
        for key in keys {
            if !self.lost_keys.contains(key) {
                self.lose(key, "a policy has nothing like it");
            }
        }
    }

    fn statements(&self) -> Printed {
        let mut printed = Printed::default();
        printed.add_top_level(&self.top);
        for (name, agent) in &self.agents {
            printed.add_agent(name, agent.id.as_deref(), &agent.block);
        }
        printed
    }

    pub fn print(&self) -> String {
        let mut text = HEADING.to_owned();
        if !self.lost.is_empty() {
            text += "#\n# Not carried over, or not as the file says:\n";
        }
        for line in &self.lost {
            text += &format!("# - {line}\n");
        }
        text += "\n";
        text += &self.statements().text;
        crate::syntax::format(&text, 0).unwrap_or(text)
    }

    /// Takes out every allow with an error and every entry without effect. A deny must compile.
    pub fn compile(&mut self, layout: &Layout) -> Result<Compiled> {
        let machine = Portable::new(layout.clone());
        loop {
            let printed = self.statements();
            let document = Document::in_memory("import", &printed.text);
            let resolved = resolve(&document.into(), &NoIncludes, vocabulary());
            let examined = examine_all(&resolved.policy, &machine);
            let source_map = SourceMap {
                printed,
                start: resolved.sources.start(resolved.main),
            };
            let mut reports = resolved.reports.iter().chain(&examined.reports);
            let error = reports.clone().find(|report| report.is_error());
            // One at a time, since two entries can each take away the other's effect.
            match error.or_else(|| reports.find(|report| report.code == "no-effect")) {
                Some(report) => self.shed(report, &source_map)?,
                None => {
                    let bound = examined
                        .bounds
                        .into_iter()
                        .next()
                        .ok_or("it has no top level")?;
                    return Ok(Compiled { bound, source_map });
                }
            }
        }
    }

    /// Takes out the entry that a report is about.
    fn shed(&mut self, report: &Report, source_map: &SourceMap) -> Result<()> {
        let Some(PrintedEntry { agent, entry, .. }) = source_map.entry_at(report.span) else {
            return Err(format!("{}: {}", report.field, report.message));
        };
        let block = match agent.as_ref().and_then(|name| self.agents.get_mut(name)) {
            Some(agent) => &mut agent.block,
            None => &mut self.top,
        };
        block.entries.remove(entry);
        if report.is_error() {
            let what = entry.describe();
            if entry.keyword == Keyword::Deny {
                return Err(format!("{what} cannot be carried: {}", report.message));
            }
            self.lose(&what, &report.message);
        }
        Ok(())
    }
}
