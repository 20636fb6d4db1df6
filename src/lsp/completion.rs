//! The choices at the cursor as the protocol's items, and the folders that paths are chosen from.

use std::fs;
use std::path::{Path, PathBuf};

use gen_lsp_types::{
    CompletionItem, CompletionItemKind, CompletionParams, MarkupContent, MarkupKind, TextEdit,
};

use super::editor::completion::{Choice, ChoiceKind, FolderEntry, PathKind, complete};
use super::error::Answer;
use super::open_file::OpenFile;
use super::workspace::Workspace;

const MOST_PATHS: usize = 5000;

pub fn items(workspace: &Workspace, params: CompletionParams) -> Answer<Vec<CompletionItem>> {
    let (open, offset) = OpenFile::at_cursor(workspace, &params.text_document_position_params)?;
    let choices = complete(open.file, offset, &|folder, kind| list(open, folder, kind));
    Ok(choices
        .into_iter()
        .map(|choice| item(open, choice))
        .collect())
}

fn item(open: OpenFile, choice: Choice) -> CompletionItem {
    let kind = match choice.kind {
        ChoiceKind::Name => CompletionItemKind::Class,
        ChoiceKind::Keyword => CompletionItemKind::Keyword,
        ChoiceKind::File => CompletionItemKind::File,
        ChoiceKind::Folder => CompletionItemKind::Folder,
        ChoiceKind::Value => CompletionItemKind::EnumMember,
    };
    let edit = TextEdit {
        range: open.range(choice.span),
        new_text: choice.text,
    };
    let about = choice.about.map(|value| MarkupContent {
        kind: MarkupKind::Markdown,
        value,
    });
    CompletionItem {
        label: choice.label,
        kind: Some(kind),
        text_edit: Some(edit.into()),
        documentation: about.map(Into::into),
        ..Default::default()
    }
}

/// Sorted by name.
fn list(open: OpenFile, folder: &str, kind: PathKind) -> Vec<FolderEntry> {
    let Some(Ok(listing)) = on_disk(open, folder, kind).map(fs::read_dir) else {
        return Vec::new();
    };
    let mut entries = Vec::new();
    for entry in listing.flatten().take(MOST_PATHS) {
        if let Ok(name) = entry.file_name().into_string() {
            entries.push(FolderEntry {
                name,
                is_folder: entry.path().is_dir(),
            });
        }
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    entries
}

/// Where the folder is that the policy spells as `folder`.
fn on_disk(open: OpenFile, folder: &str, kind: PathKind) -> Option<PathBuf> {
    if kind == PathKind::Include {
        return Some(folder_of(&open.buffer.key)?.join(folder));
    }
    let setup = &open.workspace.setup;
    if let Some(in_home) = folder.strip_prefix("~/") {
        return Some(Path::new(setup.home()?.as_str()).join(in_home));
    }
    let workspace = match &setup.workspace {
        Some(workspace) => PathBuf::from(workspace.as_str()),
        None => folder_of(&open.policy.key)?,
    };
    Some(workspace.join(folder))
}

/// None for a text that has no file.
fn folder_of(key: &str) -> Option<PathBuf> {
    let path = Path::new(key);
    path.is_absolute().then(|| path.with_file_name(""))
}
