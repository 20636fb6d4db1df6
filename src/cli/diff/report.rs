//! The three forms of a diff.

use serde_json::json;

use crate::analysis::changes::Change;
use crate::diagnostic::{count, printable};
use crate::host::Layout;
use crate::pattern::AbsPath;
use crate::policy::Word;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Style {
    Human,
    Markdown,
    Json,
}

pub struct Report<'a> {
    layout: &'a Layout,
    /// By agent; None is the top level.
    changes: Vec<(Option<String>, Vec<Change>)>,
    /// What a tool's file does not do as it seems to: the file, the key, and the remark.
    pub notes: Vec<[String; 3]>,
}

impl<'a> Report<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self {
            layout,
            changes: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn add(&mut self, agent: Option<String>, changes: Vec<Change>) {
        self.changes.push((agent, changes));
    }

    fn all(&self) -> impl Iterator<Item = (&Option<String>, &Change)> {
        self.changes
            .iter()
            .flat_map(|(agent, changes)| changes.iter().map(move |change| (agent, change)))
    }

    pub fn opens(&self) -> bool {
        self.all().any(|(_, change)| change.opens)
    }

    fn verdict(&self) -> &'static str {
        match (self.opens(), self.all().any(|(_, change)| !change.opens)) {
            (false, false) => "same",
            (false, true) => "narrower",
            (true, false) => "wider",
            (true, true) => "mixed",
        }
    }

    pub fn print(&self, style: Style) -> String {
        match style {
            Style::Json => self.json(),
            Style::Human => self.prose(style, printable),
            Style::Markdown => self.prose(style, code),
        }
    }

    fn json(&self) -> String {
        let change = |(agent, change): (_, &Change)| {
            let [before, after] = change.verdicts().map(Word::word);
            json!({
                "agent": agent, "action": change.action, "example": change.example, "before": before, "after": after,
                "via": if change.via_tools { "tools" } else { "commands" }, "rules": {"before": change.before, "after": change.after},
            })
        };
        let notes: Vec<_> = self
            .notes
            .iter()
            .map(|[file, key, text]| json!({"file": file, "key": key, "message": text}))
            .collect();
        format!(
            "{:#}\n",
            json!({"verdict": self.verdict(), "changes": self.all().map(change).collect::<Vec<_>>(), "notes": notes})
        )
    }

    /// Each change once, under all the agents that it concerns.
    fn grouped(&self, opens: bool) -> Vec<(Vec<Option<&str>>, Vec<&Change>)> {
        let mut agents: std::collections::BTreeMap<&Change, Vec<Option<&str>>> = Default::default();
        for (agent, change) in self.all().filter(|(_, change)| change.opens == opens) {
            let known = agents.entry(change).or_default();
            known.extend(Some(agent.as_deref()).filter(|agent| !known.contains(agent)));
        }
        let mut groups: std::collections::BTreeMap<_, Vec<&Change>> = Default::default();
        agents
            .into_iter()
            .for_each(|(change, agents)| groups.entry(agents).or_default().push(change));
        groups.into_iter().collect()
    }

    fn prose(&self, style: Style, quote: impl Fn(&str) -> String) -> String {
        let is_markdown = style == Style::Markdown;
        let mut text = String::new();
        let mut totals = Vec::new();
        for (opens, title, sign) in [(true, "Opened", '+'), (false, "Closed", '-')] {
            let groups = self.grouped(opens);
            let total = groups.iter().map(|(_, changes)| changes.len()).sum();
            totals.extend(
                (total > 0).then(|| format!("{} {}", count(total, "thing"), title.to_lowercase())),
            );
            for (agents, changes) in groups {
                let names = agents.iter().map(|agent| {
                    agent.map_or("the top level".to_owned(), |name| {
                        format!("agent {}", quote(name))
                    })
                });
                let who = if agents.len() == self.changes.len() && agents.len() > 1 {
                    "every agent".to_owned()
                } else {
                    Vec::from_iter(names).join(", ")
                };
                text += &if is_markdown {
                    format!("\n#### {title} for {who}\n\n")
                } else {
                    format!("\n{title} for {who}:\n")
                };
                for change in changes {
                    let what = format!(
                        "{} {}{}",
                        change.action,
                        quote(&self.short(change)),
                        if change.via_tools {
                            " (by the tools)"
                        } else {
                            ""
                        }
                    );
                    let rules = change
                        .before
                        .as_ref()
                        .zip(change.after.as_ref())
                        .map(|(before, after)| [quote(after), quote(before)]);
                    text += &match (is_markdown, rules) {
                        (true, Some([after, before])) => {
                            format!("- {what}: now by {after}, before by {before}\n")
                        }
                        (true, None) => format!("- {what}\n"),
                        (false, Some([after, before])) => {
                            format!("  {sign} {what}\n      now: {after}\n      was: {before}\n")
                        }
                        (false, None) => format!("  {sign} {what}\n"),
                    };
                }
            }
        }
        if !self.notes.is_empty() {
            text += if is_markdown {
                "\n#### Notes\n\n"
            } else {
                "\nNotes:\n"
            };
            let bullet = if is_markdown { "-" } else { " " };
            text.extend(self.notes.iter().map(|[file, key, note]| {
                format!(
                    "{bullet} {}, {}: {}\n",
                    quote(file),
                    quote(key),
                    quote(note)
                )
            }));
        }
        let summary = if totals.is_empty() {
            "nothing changes".to_owned()
        } else {
            totals.join(", ")
        };
        match is_markdown {
            true => format!(
                "### Sandbox policy: {}\n\n{summary}. A path or host is an example of all that the same two rules decide.\n{text}",
                self.verdict()
            ),
            false => format!("{}: {summary}\n{text}", self.verdict()),
        }
    }

    fn short(&self, change: &Change) -> String {
        let is_path = matches!(change.action, "read" | "write" | "socket");
        if is_path {
            self.layout.abbreviate(&AbsPath::new(&change.example))
        } else {
            change.example.clone()
        }
    }
}

/// A Markdown code span that its text cannot end.
fn code(text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(1 + text.split(|c| c != '`').map(str::len).max().unwrap_or(0));
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}
