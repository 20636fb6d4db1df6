//! A file's rules on commands and MCP tools.

use super::draft::Draft;
use super::entry::{Entry, Keyword};
use crate::bind::{GuardRails, Topic};
use crate::pattern::CommandPattern;
use crate::policy::{GuardRail, Ruling, Section};

const UNSAID: &str =
    "a policy names a command by its first words, without wildcards or a shell's signs";
const EXACT_ALLOW: &str =
    "it allows one command line, and a policy's allow would take any further arguments";
const WHOLE_WORD: &str = "the last word is taken whole";

pub fn add(draft: &mut Draft, rails: &GuardRails) {
    for rail in &rails.commands {
        insert(draft, Section::Commands, rail.ruling, &rail.pattern);
    }
    for rail in &rails.tools {
        insert(draft, Section::Tools, rail.ruling, &rail.pattern);
    }
    for rail in &rails.foreign {
        if let Some(why) = add_nearest(draft, rail, rails) {
            draft.notes.add(&rail.origin.field, why);
        }
    }
}

/// Carries a rule if the policy's nearest one is no looser. Returns what is to be said about it.
fn add_nearest(
    draft: &mut Draft,
    rail: &GuardRail<(Topic, String)>,
    all: &GuardRails,
) -> Option<&'static str> {
    let (Topic::Run, text) = &rail.pattern else {
        return Some("a policy cannot spell this name");
    };
    let open_ended = text.strip_suffix('*');
    let open_ended = open_ended.filter(|start| start.ends_with(char::is_alphanumeric));
    let Ok(command) = CommandPattern::parse(open_ended.unwrap_or(text)) else {
        return Some(UNSAID);
    };
    if rail.ruling.lets_pass() && open_ended.is_none() {
        let is_covered = !all.on_command(&command.words()).is_empty();
        return (!is_covered).then_some(EXACT_ALLOW);
    }
    insert(draft, Section::Commands, rail.ruling, &command);
    open_ended.map(|_| WHOLE_WORD)
}

fn insert(draft: &mut Draft, section: Section, ruling: Ruling, pattern: &impl ToString) {
    let keyword = match ruling {
        Ruling::Deny => Keyword::Deny,
        Ruling::Ask => Keyword::Ask,
        Ruling::Allow => Keyword::Allow,
        Ruling::Default => return,
    };
    let text = crate::diagnostic::printable(&pattern.to_string());
    draft
        .top
        .entries
        .insert(Entry::new(section, keyword, &text));
}
