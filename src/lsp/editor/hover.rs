//! What the word under the cursor means, in Markdown.

use std::collections::{BTreeSet, HashMap};

use super::effect::{self, Bench};
use super::slots::{Slot, Sort};
use super::{File, keywords, markdown};
use crate::backend::Target;
use crate::diagnostic::{Span, manual};
use crate::policy::resolve::{PRESETS, Resolved};
use crate::syntax::Kind;

pub fn hover(file: File, offset: usize, bench: &Bench) -> Option<(Span, String)> {
    let token = file.token_at(offset)?;
    let text = match token.slot {
        Slot::Statement(_) | Slot::Keyword(_) => keywords::meaning(token.text).map(str::to_owned),
        Slot::Name {
            sort: Sort::Class, ..
        } => classes(file.resolved).remove(token.text),
        Slot::Preset => preset(token.text),
        Slot::GapKind => gap_kind(token.text),
        _ => effect::describe(file, token.span, bench),
    };
    Some((token.span, text?))
}

/// Each class's declaration, by name.
pub(super) fn classes(resolved: &Resolved) -> HashMap<String, String> {
    let names = resolved
        .policy
        .classes
        .iter()
        .filter_map(|class| class.origin.span);
    let files: BTreeSet<_> = names.map(|name| File::holding(resolved, name).id).collect();
    let mut found = HashMap::new();
    for file in files.into_iter().map(|id| File { resolved, id }) {
        for statement in file.tree().statements {
            if let Kind::Class { name, .. } = statement.kind {
                found
                    .entry(name.text)
                    .or_insert_with(|| markdown::block("fence", file.quote(statement.whole)));
            }
        }
    }
    found
}

pub(super) fn preset(name: &str) -> Option<String> {
    PRESETS
        .iter()
        .find(|preset| preset.name == name)
        .map(|preset| markdown::block("fence", preset.text))
}

/// The rows of the book's tables of gaps.
pub(super) fn gap_kind(kind: &str) -> Option<String> {
    let start = format!("| `{kind}` | ");
    let mut lines = Vec::new();
    for target in Target::ALL {
        let page = target.backend().manual();
        let gaps = page.split_once("\n## Gaps").map_or("", |(_, rest)| rest);
        let rows = gaps.lines().filter_map(|line| {
            line.strip_prefix(&start)?
                .strip_suffix(" |")?
                .split_once(" | ")
        });
        lines.extend(rows.map(|(direction, when)| {
            format!(
                "- **{target}** ({direction}): {}",
                manual::without_links(when)
            )
        }));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}
