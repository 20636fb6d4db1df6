//! What the word under the cursor means, in Markdown.

use std::collections::{BTreeSet, HashMap};

use super::effect::{self, Compiler};
use super::tokens::{NameKind, TokenKind};
use super::{File, keywords, markdown};
use crate::backend::Target;
use crate::diagnostic::{Span, manual};
use crate::policy::resolve::{PRESETS, Resolved};
use crate::syntax::Kind;

pub fn hover(file: File, offset: usize, compiler: &dyn Compiler) -> Option<(Span, String)> {
    let token = file.token_at(offset)?;
    let text = match token.kind {
        TokenKind::Statement(_) | TokenKind::Keyword(_) => {
            keywords::meaning(token.text).map(str::to_owned)
        }
        TokenKind::Declaration(NameKind::Class) | TokenKind::Reference(NameKind::Class) => {
            classes(file.resolved).remove(token.text)
        }
        TokenKind::Preset => preset(token.text),
        TokenKind::GapKind => gap_kind(token.text),
        _ => effect::describe(file, token.span, compiler),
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
    let files: BTreeSet<_> = names.map(|name| resolved.sources.file_of(name)).collect();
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
        for row in gaps.lines() {
            if let Some(cells) = row.strip_prefix(&start)
                && let Some(cells) = cells.strip_suffix(" |")
                && let Some((direction, when)) = cells.split_once(" | ")
            {
                let when = manual::without_links(when);
                lines.push(format!("- **{target}** ({direction}): {when}"));
            }
        }
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}
