//! The changes for all agents, in their three forms.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::changes::Change;
use crate::bind::Topic;
use crate::diagnostic::{count, printable};
use crate::host::Layout;
use crate::pattern::AbsPath;
use crate::policy::Word;

/// None is the top level.
type Agent = Option<String>;

pub struct Diff {
    layout: Layout,
    changes: Vec<(Agent, Vec<Change>)>,
    pub notes: Vec<Note>,
}

/// What a tool's file does not do as it seems to.
#[derive(Serialize)]
pub struct Note {
    pub file: String,
    pub key: String,
    pub message: String,
}

#[derive(Clone, Copy)]
enum Style {
    Plain,
    Markdown,
}

impl Diff {
    pub fn new(layout: &Layout) -> Self {
        Self {
            layout: layout.clone(),
            changes: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn add(&mut self, agent: Agent, changes: Vec<Change>) {
        self.changes.push((agent, changes));
    }

    pub fn opens(&self) -> bool {
        self.all().any(|(_, change)| change.opens)
    }

    pub fn json(&self) -> Value {
        let changes: Vec<_> = self
            .all()
            .map(|(agent, change)| change_as_json(agent, change))
            .collect();
        json!({"verdict": self.verdict(), "changes": changes, "notes": self.notes})
    }

    pub fn plain(&self) -> String {
        format!(
            "{}: {}\n{}",
            self.verdict(),
            self.summary(),
            self.details(Style::Plain)
        )
    }

    pub fn markdown(&self) -> String {
        format!(
            "### Sandbox policy: {}\n\n{}. \
             A path or host is an example of all that the same two rules decide.\n{}",
            self.verdict(),
            self.summary(),
            self.details(Style::Markdown)
        )
    }

    fn all(&self) -> impl Iterator<Item = (&Agent, &Change)> {
        self.changes
            .iter()
            .flat_map(|(agent, changes)| changes.iter().map(move |change| (agent, change)))
    }

    fn verdict(&self) -> &'static str {
        let closes = self.all().any(|(_, change)| !change.opens);
        match (self.opens(), closes) {
            (false, false) => "same",
            (false, true) => "narrower",
            (true, false) => "wider",
            (true, true) => "mixed",
        }
    }

    /// Each change once, under all the agents that it concerns.
    fn grouped(&self, opens: bool) -> BTreeMap<Vec<&Agent>, Vec<&Change>> {
        let mut agents_of: BTreeMap<&Change, Vec<&Agent>> = BTreeMap::new();
        for (agent, change) in self.all().filter(|(_, change)| change.opens == opens) {
            if self.follows_from_a_set(agent, change) {
                continue;
            }
            let agents = agents_of.entry(change).or_default();
            if !agents.contains(&agent) {
                agents.push(agent);
            }
        }
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (change, agents) in agents_of {
            groups.entry(agents).or_default().push(change);
        }
        groups
    }

    /// That a variable which is now set loses its inherited value goes without saying.
    fn follows_from_a_set(&self, agent: &Agent, change: &Change) -> bool {
        let sets_it = |other: &Change| {
            let name = other.example.split('=').next();
            other.topic == Topic::Set && other.opens && name == Some(&change.example)
        };
        change.topic == Topic::See
            && !change.opens
            && self
                .all()
                .any(|(own, other)| own == agent && sets_it(other))
    }

    fn summary(&self) -> String {
        let mut totals = Vec::new();
        for (opens, verb) in [(true, "opened"), (false, "closed")] {
            let total = self.grouped(opens).values().map(Vec::len).sum();
            if total > 0 {
                totals.push(format!("{} {verb}", count(total, "thing")));
            }
        }
        if totals.is_empty() {
            "nothing changes".to_owned()
        } else {
            totals.join(", ")
        }
    }

    fn details(&self, style: Style) -> String {
        let mut text = String::new();
        for (opens, verb) in [(true, "Opened"), (false, "Closed")] {
            for (agents, changes) in self.grouped(opens) {
                text += &style.heading(&format!("{verb} for {}", self.name_all(&agents, style)));
                text.extend(changes.iter().map(|change| self.item(change, style)));
            }
        }
        if !self.notes.is_empty() {
            text += &style.heading("Notes");
            text.extend(self.notes.iter().map(|note| style.note(note)));
        }
        text
    }

    fn name_all(&self, agents: &[&Agent], style: Style) -> String {
        if agents.len() == self.changes.len() && agents.len() > 1 {
            return "every agent".to_owned();
        }
        let names = agents.iter().map(|agent| match agent {
            Some(name) => format!("agent {}", style.quote(name)),
            None => "the top level".to_owned(),
        });
        Vec::from_iter(names).join(", ")
    }

    fn item(&self, change: &Change, style: Style) -> String {
        let example = match change.topic {
            Topic::Read | Topic::Write | Topic::Socket => {
                self.layout.abbreviate(&AbsPath::new(&change.example))
            }
            _ => change.example.clone(),
        };
        let by = if change.via_tools {
            " (by the tools)"
        } else {
            ""
        };
        let noun = if change.topic == Topic::See {
            " the variable"
        } else {
            ""
        };
        let what = format!("{}{noun} {}{by}", change.topic, style.quote(&example));
        let now = change.after.as_deref().map(|rule| style.quote(rule));
        let was = change.before.as_deref().map(|rule| style.quote(rule));
        let sign = if change.opens { '+' } else { '-' };
        match (style, now.zip(was)) {
            (Style::Markdown, Some((now, was))) => {
                format!("- {what}: now by {now}, before by {was}\n")
            }
            (Style::Markdown, None) => format!("- {what}\n"),
            (Style::Plain, Some((now, was))) => {
                format!("  {sign} {what}\n      now: {now}\n      was: {was}\n")
            }
            (Style::Plain, None) => format!("  {sign} {what}\n"),
        }
    }
}

fn change_as_json(agent: &Agent, change: &Change) -> Value {
    let [before, after] = change.rulings();
    json!({
        "agent": agent,
        "action": change.topic.word(),
        "example": change.example,
        "before": before.word(),
        "after": after.word(),
        "via": if change.via_tools { "tools" } else { "commands" },
        "rules": {"before": change.before, "after": change.after},
    })
}

impl Style {
    fn heading(self, title: &str) -> String {
        match self {
            Self::Plain => format!("\n{title}:\n"),
            Self::Markdown => format!("\n#### {title}\n\n"),
        }
    }

    fn note(self, Note { file, key, message }: &Note) -> String {
        let bullet = match self {
            Self::Plain => ' ',
            Self::Markdown => '-',
        };
        format!(
            "{bullet} {}, {}: {}\n",
            self.quote(file),
            self.quote(key),
            self.quote(message)
        )
    }

    /// In Markdown, a code span that its text cannot end.
    fn quote(self, text: &str) -> String {
        let text = printable(text);
        if let Self::Plain = self {
            return text;
        }
        let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let ticks = "`".repeat(longest_run + 1);
        let pad = if longest_run > 0 { " " } else { "" };
        format!("{ticks}{pad}{text}{pad}{ticks}")
    }
}
