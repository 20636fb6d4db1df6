//! A policy in the making, which sheds what does not compile and says so.

use std::collections::{BTreeMap, BTreeSet};

use super::Result;
use super::block::Block;
use super::entry::Keyword;
use super::notes::Notes;
use super::printed::{Printed, PrintedEntry};
use crate::backend::{Direction, Options, Scope, Target, vocabulary};
use crate::bind::Bound;
use crate::diagnostic::{Report, Span};
use crate::host::{Layout, Portable};
use crate::policy::resolve::{Document, NoIncludes, resolve};
use crate::session::{BoundAgent, examine_all};

#[derive(Clone, Default)]
pub struct Draft {
    pub top: Block,
    pub agents: BTreeMap<String, Agent>,
    pub notes: Notes,
    /// Whole `tolerate` statements.
    tolerances: BTreeSet<String>,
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
    fn statements(&self) -> Printed {
        let mut printed = Printed::default();
        printed.add_top_level(&self.top);
        for (name, agent) in &self.agents {
            printed.add_agent(name, agent.id.as_deref(), &agent.block);
        }
        for tolerance in &self.tolerances {
            printed.text += &format!("\n{tolerance}");
        }
        printed
    }

    /// A shared file cannot hold every deny that its author meant. Without a `tolerate` for each
    /// such gap, the policy could not go back into that file.
    pub fn tolerate_gaps_of(&mut self, target: Target, scope: Scope, layout: &Layout) {
        let machine = Portable::new(Layout {
            is_shared: true,
            ..layout.clone()
        });
        let document = Document::in_memory("import", &self.statements().text);
        let policy = resolve(&document.into(), &NoIncludes, vocabulary()).policy;
        for profile in &policy.profiles {
            let agent = BoundAgent::new(&policy, profile, Some(target), &machine);
            let candidate = agent.lower(target, Options::for_scope(scope));
            let gaps = candidate.lowered().gaps.iter();
            for gap in gaps.filter(|gap| gap.direction == Direction::Wider) {
                self.tolerances.insert(format!(
                    "tolerate wider {} on {target} because \"the {} file does not enforce it either\"",
                    gap.kind.name,
                    scope.name()
                ));
            }
        }
    }

    pub fn print(&self) -> String {
        let text = format!("{}\n{}", self.notes.print(), self.statements().text);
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
            let write = entry.as_write_allow();
            if !write.is_some_and(|write| self.notes.speaks_of(&write.describe())) {
                self.notes.add(&what, &report.message);
            }
        }
        Ok(())
    }
}
