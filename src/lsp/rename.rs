//! Renaming a class or an agent, in every policy that shares a file in which the name stands.

use std::collections::{BTreeMap, BTreeSet};

use gen_lsp_types::{PrepareRenameParams, Range, RenameParams, TextEdit, Uri, WorkspaceEdit};

use super::editor::names::{Name, name_at};
use super::error::{Answer, Refusal};
use super::open_file::OpenFile;
use super::workspace::Workspace;
use crate::diagnostic::json;
use crate::session::Effort;

/// By URI.
type Places = BTreeMap<String, BTreeSet<Range>>;

pub fn prepare(workspace: &Workspace, params: PrepareRenameParams) -> Answer<Option<Range>> {
    let (open, offset) = OpenFile::at_cursor(workspace, &params.text_document_position_params)?;
    Ok(renamable(open, offset)?.map(|name| open.range(name.span)))
}

pub fn rename(workspace: &Workspace, params: RenameParams) -> Answer<Option<WorkspaceEdit>> {
    let (open, offset) = OpenFile::at_cursor(workspace, &params.text_document_position_params)?;
    let Some(name) = renamable(open, offset)? else {
        return Ok(None);
    };
    let changes = places(open, name, &params.new_name)?
        .into_iter()
        .map(|(uri, ranges)| (Uri(uri), edits(ranges, &params.new_name)));
    Ok(Some(WorkspaceEdit {
        changes: Some(changes.collect()),
        ..Default::default()
    }))
}

fn renamable(open: OpenFile, offset: usize) -> Answer<Option<Name>> {
    let Some(name) = name_at(open.file, offset) else {
        return Ok(None);
    };
    if let Ok(Some(owner)) = open.workspace.setup.owner_file()
        && owner.key == open.policy.key
    {
        return Err(Refusal::failed(
            "any policy on this machine may use a name of the owner file",
        ));
    }
    name.check_is_own(open.file.resolved)
        .map_err(Refusal::failed)?;
    Ok(Some(name))
}

/// Every place of the name. Refuses if any policy on the way cannot take `new_name`.
fn places(open: OpenFile, name: Name, new_name: &str) -> Answer<Places> {
    let mut places = Places::new();
    let mut pending = vec![open.policy.key.clone()];
    let mut seen = BTreeSet::from([open.policy.key.clone()]);
    while let Some(key) = pending.pop() {
        let Some(policy) = open.workspace.check(&key, Effort::Gaps) else {
            continue;
        };
        let resolved = &policy.session.resolved;
        name.check_is_own(resolved).map_err(Refusal::failed)?;
        name.check_is_free(new_name, resolved)
            .map_err(Refusal::failed)?;
        for occurrence in name.occurrences(resolved) {
            let Some(address) = policy.address(occurrence.span) else {
                continue;
            };
            let range = json::range(occurrence.span, &resolved.sources);
            places.entry(address.uri.clone()).or_default().insert(range);
            for other in open.workspace.policies_of(&address.key) {
                if seen.insert(other.to_owned()) {
                    pending.push(other.to_owned());
                }
            }
        }
    }
    Ok(places)
}

fn edits(ranges: BTreeSet<Range>, new_name: &str) -> Vec<TextEdit> {
    ranges
        .into_iter()
        .map(|range| TextEdit {
            range,
            new_text: new_name.to_owned(),
        })
        .collect()
}
