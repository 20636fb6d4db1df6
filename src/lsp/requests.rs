//! Hands each request to its function. Those that only translate what `editor` says are here.

use gen_lsp_types::{
    DefinitionParams, DocumentFormattingParams, DocumentSymbol, DocumentSymbolParams, Hover,
    HoverParams, Location, LspRequestMethod, MarkupContent, MarkupKind, Position, Range,
    SymbolKind, TextEdit,
};
use lsp_server::ErrorCode;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::buffers::key_beside;
use super::editor::names::{Name, include_at, name_at};
use super::editor::outline::{self, BlockKind, Symbol};
use super::error::{Answer, Refusal};
use super::open_file::OpenFile;
use super::workspace::Workspace;
use super::{actions, completion, editor, rename, semantic_tokens};
use crate::diagnostic::json::uinteger;
use crate::syntax::{self, Unformatted};
use crate::workflow::fmt::CHANGED;

pub fn answer(workspace: &Workspace, method: LspRequestMethod, params: Value) -> Answer<Value> {
    use LspRequestMethod as Method;
    match method {
        Method::TextDocumentCodeAction => call(actions::quick_fixes, workspace, params),
        Method::TextDocumentCompletion => call(completion::items, workspace, params),
        Method::TextDocumentDefinition => call(definition, workspace, params),
        Method::TextDocumentDocumentSymbol => call(symbols, workspace, params),
        Method::TextDocumentFormatting => call(formatting, workspace, params),
        Method::TextDocumentHover => call(hover, workspace, params),
        Method::TextDocumentPrepareRename => call(rename::prepare, workspace, params),
        Method::TextDocumentRename => call(rename::rename, workspace, params),
        Method::TextDocumentSemanticTokensFull => call(semantic_tokens::full, workspace, params),
        _ => Err(Refusal::new(
            ErrorCode::MethodNotFound,
            format!("there is no method `{method}`"),
        )),
    }
}

fn call<P: DeserializeOwned, R: Serialize>(
    handler: fn(&Workspace, P) -> Answer<R>,
    workspace: &Workspace,
    params: Value,
) -> Answer<Value> {
    let result = handler(workspace, serde_json::from_value(params)?)?;
    Ok(json!(result))
}

fn definition(workspace: &Workspace, params: DefinitionParams) -> Answer<Vec<Location>> {
    let (open, offset) = OpenFile::at_cursor(workspace, &params.text_document_position_params)?;
    if let Some(path) = include_at(open.file, offset) {
        return Ok(included_file(open, &path).into_iter().collect());
    }
    Ok(match name_at(open.file, offset) {
        Some(name) => declarations(open, name),
        None => Vec::new(),
    })
}

fn included_file(open: OpenFile, path: &str) -> Option<Location> {
    let key = key_beside(&open.buffer.key, path);
    // An include that failed leads nowhere.
    open.policy.file(&key)?;
    Some(Location {
        uri: open.workspace.buffers.uri(&key)?.into(),
        range: Range::default(),
    })
}

fn declarations(open: OpenFile, name: Name) -> Vec<Location> {
    let mut locations = Vec::new();
    for occurrence in name.occurrences(open.file.resolved) {
        if occurrence.is_declaration
            && let Some(address) = open.policy.address(occurrence.span)
        {
            locations.push(Location {
                uri: address.uri.as_str().into(),
                range: open.range(occurrence.span),
            });
        }
    }
    locations
}

fn symbols(workspace: &Workspace, params: DocumentSymbolParams) -> Answer<Vec<DocumentSymbol>> {
    let open = OpenFile::find(workspace, &params.text_document)?;
    Ok(document_symbols(open, outline::symbols(open.file)))
}

fn document_symbols(open: OpenFile, symbols: Vec<Symbol>) -> Vec<DocumentSymbol> {
    symbols
        .into_iter()
        .map(|symbol| document_symbol(open, symbol))
        .collect()
}

#[expect(deprecated, reason = "the field `deprecated` has to be given")]
fn document_symbol(open: OpenFile, symbol: Symbol) -> DocumentSymbol {
    DocumentSymbol {
        name: symbol.name.text,
        kind: match symbol.kind {
            BlockKind::Class => SymbolKind::Class,
            BlockKind::Agent => SymbolKind::Function,
            BlockKind::Other => SymbolKind::Namespace,
        },
        range: open.range(symbol.whole),
        selection_range: open.range(symbol.name.span),
        children: Some(document_symbols(open, symbol.children)),
        detail: None,
        tags: None,
        deprecated: None,
    }
}

/// None for a text with a syntax error, which its diagnostics explain.
fn formatting(
    workspace: &Workspace,
    params: DocumentFormattingParams,
) -> Answer<Option<Vec<TextEdit>>> {
    let text = &*OpenFile::find(workspace, &params.text_document)?
        .buffer
        .text;
    // Up to the start of the line after the last, even where the last has no line end.
    // Otherwise Neovim adds a blank line.
    let range = Range {
        start: Position::default(),
        end: Position {
            line: uinteger(text.lines().count()),
            character: 0,
        },
    };
    match syntax::format(text, 0) {
        Ok(new_text) if new_text == text => Ok(Some(Vec::new())),
        Ok(new_text) => Ok(Some(vec![TextEdit { range, new_text }])),
        Err(Unformatted::Faults(_)) => Ok(None),
        Err(Unformatted::Changed) => Err(Refusal::failed(CHANGED)),
    }
}

fn hover(workspace: &Workspace, params: HoverParams) -> Answer<Option<Hover>> {
    let (open, offset) = OpenFile::at_cursor(workspace, &params.text_document_position_params)?;
    let found = editor::hover::hover(open.file, offset, &open);
    Ok(found.map(|(span, value)| Hover {
        contents: MarkupContent {
            kind: MarkupKind::Markdown,
            value,
        }
        .into(),
        range: Some(open.range(span)),
    }))
}
