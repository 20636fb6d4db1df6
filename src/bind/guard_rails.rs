//! The rules on commands and MCP tools: `deny` beats `ask`, which beats `allow`.

use std::collections::BTreeSet;

use super::command_line::{Sight, commands_of};
use super::topic::Topic;
use crate::pattern::{CommandPattern, ToolPattern};
use crate::policy::{GuardRail, Profile, Prompts, Ruling};

#[derive(Clone, Debug, Default)]
pub struct GuardRails {
    pub commands: Vec<GuardRail<CommandPattern>>,
    pub tools: Vec<GuardRail<ToolPattern>>,
    /// In a model: the rules that no policy can say, in the tool's own spelling.
    pub foreign: Vec<GuardRail<(Topic, String)>>,
    pub sight: Sight,
}

/// A command or a tool on which two sets of guard rails disagree.
pub struct Disagreement {
    pub topic: Topic,
    pub example: String,
    /// None where no rule speaks.
    pub left: Option<GuardRail<()>>,
    pub right: Option<GuardRail<()>>,
}

impl Disagreement {
    pub fn rulings(&self) -> [Ruling; 2] {
        [&self.left, &self.right].map(|rail| ruling_of(rail.as_ref()))
    }
}

fn ruling_of(rail: Option<&GuardRail<()>>) -> Ruling {
    rail.map_or(Ruling::Default, |rail| rail.ruling)
}

impl GuardRails {
    pub fn of(profile: &Profile, prompts: Prompts) -> Self {
        let written = Self {
            commands: profile.all(|own| &own.rules.commands).cloned().collect(),
            tools: profile.all(|own| &own.rules.tools).cloned().collect(),
            ..Self::default()
        };
        match prompts {
            Prompts::Keep => written,
            Prompts::Never => written.without_questions(),
        }
    }

    /// Where nobody can be asked, `ask` is `deny`.
    pub fn without_questions(mut self) -> Self {
        let commands = self.commands.iter_mut().map(|rail| &mut rail.ruling);
        let tools = self.tools.iter_mut().map(|rail| &mut rail.ruling);
        for ruling in commands.chain(tools).filter(|own| **own == Ruling::Ask) {
            *ruling = Ruling::Deny;
        }
        self
    }

    /// The rules that match a program with its arguments, the winner first.
    pub fn on_command(&self, command: &[String]) -> Vec<GuardRail<()>> {
        strictest_first(self.matching(command, true))
    }

    /// The same for a shell's line, which is allowed only if each of its commands is. None if a
    /// quote is not closed.
    pub fn on_line(&self, line: &str) -> Option<Vec<GuardRail<()>>> {
        let mut rails = Vec::new();
        let mut has_unknown_command = false;
        for command in commands_of(line, self.sight)? {
            let known = rails.len();
            rails.extend(self.matching(&command, self.sight.past_options));
            has_unknown_command |= rails.len() == known;
        }
        rails.retain(|rail| !(has_unknown_command && rail.ruling == Ruling::Allow));
        Some(strictest_first(rails))
    }

    fn matching(&self, command: &[String], past_options: bool) -> Vec<&GuardRail<CommandPattern>> {
        let matches = |rail: &&GuardRail<CommandPattern>| {
            if past_options && !rail.ruling.lets_pass() {
                rail.pattern.catches(command)
            } else {
                rail.pattern.starts(command)
            }
        };
        self.commands.iter().filter(matches).collect()
    }

    pub fn on_tool(&self, tool: &ToolPattern) -> Vec<GuardRail<()>> {
        strictest_first(self.tools.iter().filter(|rail| rail.pattern.matches(tool)))
    }

    fn on_foreign(&self, rule: &(Topic, String)) -> Vec<GuardRail<()>> {
        strictest_first(self.foreign.iter().filter(|rail| rail.pattern == *rule))
    }

    /// Each entry of either side is tried with the plainest thing that it matches.
    pub fn disagreements(&self, right: &Self) -> Vec<Disagreement> {
        let mut found = Vec::new();
        let mut compare = |topic, example, ask: &dyn Fn(&Self) -> Vec<GuardRail<()>>| {
            let [left, right] = [self, right].map(|side| ask(side).into_iter().next());
            if ruling_of(left.as_ref()) != ruling_of(right.as_ref()) {
                found.push(Disagreement {
                    topic,
                    example,
                    left,
                    right,
                });
            }
        };
        let commands = patterns(&self.commands, &right.commands).into_iter();
        for words in BTreeSet::from_iter(commands.map(CommandPattern::words)) {
            compare(Topic::Run, words.join(" "), &|side| side.on_command(&words));
        }
        for tool in patterns(&self.tools, &right.tools) {
            compare(Topic::Use, tool.to_string(), &|side| side.on_tool(tool));
        }
        for rule in patterns(&self.foreign, &right.foreign) {
            compare(rule.0, rule.1.clone(), &|side| side.on_foreign(rule));
        }
        found
    }
}

fn patterns<'a, P: Ord>(left: &'a [GuardRail<P>], right: &'a [GuardRail<P>]) -> BTreeSet<&'a P> {
    left.iter().chain(right).map(|rail| &rail.pattern).collect()
}

fn strictest_first<'a, P: 'a>(
    rails: impl IntoIterator<Item = &'a GuardRail<P>>,
) -> Vec<GuardRail<()>> {
    let rails = rails.into_iter();
    let mut rails = Vec::from_iter(rails.map(|own| GuardRail::new(own.ruling, (), &own.origin)));
    rails.sort_by_key(|rail| rail.ruling);
    rails
}
