//! The quick fixes for the diagnostics on some lines, as the protocol's code actions.

use std::collections::{HashMap, HashSet};

use gen_lsp_types::{CodeAction, CodeActionKind, CodeActionParams, Range, Uri, WorkspaceEdit};

use super::editor::{File, fixes};
use super::error::Answer;
use super::open_file::OpenFile;
use super::workspace::Workspace;
use crate::diagnostic::{Span, json};

pub fn quick_fixes(workspace: &Workspace, params: CodeActionParams) -> Answer<Vec<CodeAction>> {
    let open = OpenFile::find(workspace, &params.text_document)?;
    if let Some(wanted) = &params.context.only
        && !wanted.contains(&CodeActionKind::QuickFix)
    {
        return Ok(Vec::new());
    }
    let mut actions = Vec::new();
    // Several policies that share the file may offer the same edit.
    let mut offered = HashSet::new();
    for (policy, file) in workspace.holding(&open.buffer.key) {
        for report in policy.reports_touching(whole_lines(file, params.range)) {
            for quick in fixes::quick_fixes(report, file) {
                let Some(address) = policy.address(quick.fix.span) else {
                    continue;
                };
                let edit = json::text_edit(&quick.fix, policy.sources());
                if !offered.insert((&address.uri, edit.clone())) {
                    continue;
                }
                let changes = HashMap::from([(Uri(address.uri.clone()), vec![edit])]);
                actions.push(CodeAction {
                    title: quick.title,
                    kind: Some(CodeActionKind::QuickFix),
                    diagnostics: Some(vec![policy.diagnostic(report)]),
                    is_preferred: Some(quick.is_preferred),
                    edit: Some(WorkspaceEdit {
                        changes: Some(changes),
                        ..Default::default()
                    }),
                    ..Default::default()
                });
            }
        }
    }
    Ok(actions)
}

/// So that the cursor need not sit on the very character.
fn whole_lines(file: File, range: Range) -> Span {
    let sources = &file.resolved.sources;
    Span::new(
        sources.offset(file.id, range.start.line as usize, 0),
        sources.offset(file.id, range.end.line as usize, usize::MAX),
    )
}
