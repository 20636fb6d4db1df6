//! The fewest statements that would have allowed what no rule spoke of. What a class or a deny has
//! closed is only a comment, because the command chose what to ask for.

use std::collections::{BTreeMap, BTreeSet};

use super::group::Group;
use super::remedy::Remedy;
use super::summary::what;
use crate::diagnostic::printable;
use crate::host::{Layout, Os};
use crate::journal::Subject;

pub struct Lesson {
    comments: String,
    /// Empty if there is nothing to add to the policy.
    pub statements: String,
}

impl Lesson {
    pub(super) fn of(groups: &[Group], layout: &Layout, has_no_hosts: bool) -> Self {
        let mut comments = String::new();
        let mut presets = BTreeSet::new();
        let mut sections: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for group in groups.iter().filter(|group| !is_covered(group, groups)) {
            match &group.remedy {
                Remedy::Preset(name) => _ = presets.insert(*name),
                Remedy::Line { section, text } => {
                    sections.entry(section).or_default().insert(text);
                }
                Remedy::Advice(_) | Remedy::None => comments += &comment(group, layout),
            }
        }
        let mut statements = String::new();
        if !presets.is_empty() {
            statements += &format!("use {}\n", Vec::from_iter(presets).join(", "));
        }
        for (section, lines) in sections {
            statements += &format!("{section} {{\n");
            if section == "hosts" && has_no_hosts {
                statements += "  mode allowlist\n";
            }
            statements.extend(lines.iter().map(|line| format!("  {line}\n")));
            statements += "}\n";
        }
        if layout.os == Os::Macos {
            comments += "# The system log loses some refusals, so more may be needed.\n";
        } else if groups.is_empty() {
            comments += "# Nothing was refused.\n";
        }
        Self {
            comments,
            statements,
        }
    }

    /// Valid fence text.
    pub fn text(&self) -> String {
        format!("{}{}", self.comments, self.statements)
    }
}

/// Whether another group's allow opens this one's place too. What may be written may be read.
fn is_covered(group: &Group, all: &[Group]) -> bool {
    let Some(own) = &group.opens else {
        return false;
    };
    let writes = |group: &Group| matches!(group.subject(), Subject::Write(_));
    all.iter().any(|other| match &other.opens {
        Some(wider) if writes(other) == writes(group) => own.is_beneath(wider),
        Some(wider) => writes(other) && own.is_within(wider),
        None => false,
    })
}

fn comment(group: &Group, layout: &Layout) -> String {
    let (what, why) = (what(group, layout), &group.first.refusal.why);
    let text = match (group.subject(), group.remedy.text()) {
        (Subject::Host(_), _) | (_, None) => format!("No allow opens {what}: {why}"),
        (_, Some(advice)) => format!("Left closed: {what}: {why}; to allow it: {advice}"),
    };
    format!("# {}\n", printable(&text))
}
