//! Each request: from the protocol's positions to `editor`, and from its answers to the protocol's JSON.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::buffers::{Buffer, key_beside};
use super::params::{Actions, At, Document, Position};
use super::rename;
use super::wire::{Answer, Code, Error, parse};
use super::workspace::{Judged, Workspace};
use crate::diagnostic::{Report, Span, json::range};
use crate::lsp::editor::colours::colours;
use crate::lsp::editor::completion::{Choice, ChoiceKind, Folder, complete};
use crate::lsp::editor::effect::Bench;
use crate::lsp::editor::names::{include_at, name_at};
use crate::lsp::editor::outline::{Symbol, symbols};
use crate::lsp::editor::{File, fixes, hover};
use crate::syntax::{self, Unformatted};
use crate::workflow::fmt::CHANGED;

/// In the order of `Colour`.
const TOKEN_TYPES: [&str; 8] = [
    "keyword",
    "string",
    "number",
    "comment",
    "class",
    "function",
    "namespace",
    "enumMember",
];
const MOST_PATHS: usize = 5000;

pub fn capabilities() -> Value {
    json!({
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "completionProvider": {"triggerCharacters": ["\"", "/"]},
        "definitionProvider": true,
        "documentFormattingProvider": true,
        "documentSymbolProvider": true,
        "hoverProvider": true,
        "renameProvider": {"prepareProvider": true},
        "semanticTokensProvider": {"legend": {"tokenTypes": TOKEN_TYPES, "tokenModifiers": []}, "full": true},
    })
}

pub fn answer(workspace: &Workspace, method: &str, params: Value) -> Answer {
    let handle: fn(Open, Value) -> Answer = match method.strip_prefix("textDocument/").unwrap_or("")
    {
        "codeAction" => |open, params| Ok(open.actions(&parse(params)?)),
        "completion" => |open, params| Ok(open.completion(open.cursor(params)?)),
        "definition" => |open, params| Ok(open.definition(open.cursor(params)?)),
        "documentSymbol" => |open, _| {
            Ok(symbols(open.file)
                .iter()
                .map(|symbol| open.symbol(symbol))
                .collect())
        },
        "formatting" => |open, _| open.formatting(),
        "hover" => |open, params| Ok(open.hover(open.cursor(params)?)),
        "prepareRename" => |open, params| rename::prepare(open, open.cursor(params)?),
        "rename" => |open, params| rename::rename(open, &parse(params)?),
        "semanticTokens/full" => |open, _| Ok(open.semantic_tokens()),
        _ => {
            return Err(Error(
                Code::MethodNotFound,
                format!("there is no method `{method}`"),
            ));
        }
    };
    let invalid = |why: String| Error(Code::InvalidParams, why);
    let uri = Document::deserialize(&params)
        .map_err(|error| invalid(error.to_string()))?
        .text_document
        .uri;
    let found = workspace
        .buffers
        .0
        .get(&uri)
        .and_then(|buffer| Some((buffer, workspace.holding(&buffer.key).next()?)));
    let (buffer, (judged, file)) = found.ok_or_else(|| invalid(format!("{uri} is not open")))?;
    handle(
        Open {
            workspace,
            uri: &uri,
            buffer,
            judged,
            file,
        },
        params,
    )
}

/// The file that a request is about, in the first policy that holds it.
#[derive(Clone, Copy)]
pub struct Open<'a> {
    pub workspace: &'a Workspace,
    uri: &'a str,
    buffer: &'a Buffer,
    pub judged: &'a Judged,
    pub file: File<'a>,
}

fn markdown(text: String) -> Value {
    json!({"kind": "markdown", "value": text})
}

impl Open<'_> {
    pub fn offset(self, at: &Position) -> usize {
        self.file
            .resolved
            .sources
            .offset(self.file.id, at.line, at.character)
    }

    fn cursor(self, params: Value) -> Answer<usize> {
        parse(params).map(|At { position }| self.offset(&position))
    }

    pub fn range(self, span: Span) -> Value {
        range(Some(span), &self.file.resolved.sources)
    }

    fn actions(
        self,
        Actions {
            range: asked,
            context,
        }: &Actions,
    ) -> Value {
        let is_wanted = context
            .only
            .as_ref()
            .is_none_or(|kinds| kinds.iter().any(|kind| kind == "quickfix"));
        let (mut actions, mut seen) = (Vec::new(), BTreeSet::new());
        for (judged, file) in self
            .workspace
            .holding(&self.buffer.key)
            .filter(|_| is_wanted)
        {
            let sources = &file.resolved.sources;
            // Whole lines, so that the cursor need not sit on the very character.
            let (from, to) = (
                sources.offset(file.id, asked.start.line, 0),
                sources.offset(file.id, asked.end.line, usize::MAX),
            );
            let is_here = |report: &&Report| {
                report
                    .span
                    .is_some_and(|span| span.start <= to && from <= span.end)
            };
            for report in judged.reports.iter().filter(is_here) {
                for quick in fixes::quick_fixes(report, file) {
                    let Some((_, uri)) = judged.place(quick.fix.span) else {
                        continue;
                    };
                    let edit = json!({"range": range(Some(quick.fix.span), sources), "newText": quick.fix.text});
                    actions.extend(seen.insert((uri, edit.to_string())).then(|| {
                        json!({
                            "title": quick.title,
                            "kind": "quickfix",
                            "diagnostics": [judged.diagnostic(report)],
                            "isPreferred": quick.is_preferred,
                            "edit": {"changes": {uri: [edit]}},
                        })
                    }));
                }
            }
        }
        actions.into()
    }

    fn completion(self, offset: usize) -> Value {
        let item = |choice: Choice| {
            let kind = match choice.kind {
                ChoiceKind::Name => 7,
                ChoiceKind::Keyword => 14,
                ChoiceKind::File => 17,
                ChoiceKind::Folder => 19,
                ChoiceKind::Value => 20,
            };
            let edit = json!({"range": self.range(choice.span), "newText": choice.text});
            let mut item = json!({"label": choice.label, "kind": kind, "textEdit": edit});
            if let Some(about) = choice.about {
                item["documentation"] = markdown(about);
            }
            item
        };
        complete(self.file, offset, &|folder| self.list(folder))
            .into_iter()
            .map(item)
            .collect()
    }

    fn list(
        self,
        Folder {
            path,
            is_of_include,
        }: &Folder,
    ) -> Vec<(String, bool)> {
        let setup = &self.workspace.setup;
        let beside = |key: &str| {
            Path::new(key)
                .is_absolute()
                .then(|| Path::new(key).with_file_name(""))
        };
        let folder: Option<PathBuf> = match path.strip_prefix("~/") {
            _ if *is_of_include => beside(&self.buffer.key).map(|own| own.join(path)),
            Some(rest) => setup.home().map(|home| Path::new(home.as_str()).join(rest)),
            None => setup
                .workspace
                .as_ref()
                .map(|folder| PathBuf::from(folder.as_str()))
                .or_else(|| beside(&self.judged.key))
                .map(|workspace| workspace.join(path)),
        };
        let entries = folder
            .and_then(|folder| fs::read_dir(folder).ok())
            .into_iter()
            .flatten()
            .flatten();
        let names = entries.take(MOST_PATHS).filter_map(|entry| {
            Some((entry.file_name().into_string().ok()?, entry.path().is_dir()))
        });
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn definition(self, offset: usize) -> Value {
        if let Some(path) = include_at(self.file, offset) {
            let key = key_beside(&self.buffer.key, &path);
            let uri = self
                .judged
                .file(&key)
                .and_then(|_| self.workspace.buffers.uri(&key));
            return uri
                .iter()
                .map(|uri| json!({"uri": uri, "range": range(None, &self.file.resolved.sources)}))
                .collect();
        }
        let places = name_at(self.file, offset)
            .into_iter()
            .flat_map(|name| name.occurrences(self.file.resolved));
        let location =
            |(span, _)| Some(json!({"uri": self.judged.place(span)?.1, "range": self.range(span)}));
        places
            .filter(|(_, is_declaration)| *is_declaration)
            .filter_map(location)
            .collect()
    }

    fn symbol(self, symbol: &Symbol) -> Value {
        let kind = match symbol.keyword.as_str() {
            "class" => 5,
            "agent" => 12,
            _ => 3,
        };
        json!({
            "name": symbol.name.text,
            "kind": kind,
            "range": self.range(symbol.whole),
            "selectionRange": self.range(symbol.name.span),
            "children": symbol.children.iter().map(|child| self.symbol(child)).collect::<Value>(),
        })
    }

    /// Null for a text with a syntax error, which its diagnostics explain.
    fn formatting(self) -> Answer {
        let text = &*self.buffer.text;
        // Up to the start of the line after the last, even where the last has no end: else Neovim adds a blank one.
        let lines = text.lines().count();
        let everything =
            json!({"start": {"line": 0, "character": 0}, "end": {"line": lines, "character": 0}});
        match syntax::format(text, 0) {
            Ok(formatted) if formatted == text => Ok(json!([])),
            Ok(formatted) => Ok(json!([{"range": everything, "newText": formatted}])),
            Err(Unformatted::Faults(_)) => Ok(Value::Null),
            Err(Unformatted::Changed) => Err(Error(Code::RequestFailed, CHANGED.to_owned())),
        }
    }

    fn hover(self, offset: usize) -> Value {
        let without = |span| {
            let cut = self.file.resolved.sources.locate(span).1;
            let (before, after) = (
                self.buffer.text.get(..cut.start)?,
                self.buffer.text.get(cut.end..)?,
            );
            let mut buffers = self.workspace.buffers.clone();
            buffers
                .0
                .get_mut(self.uri)?
                .set_text(&format!("{before} {after}"));
            Some(self.workspace.load(&self.judged.key, &buffers)?.resolved)
        };
        let layout = |os| self.judged.session.portable_layout(os);
        let found = hover::hover(
            self.file,
            offset,
            &Bench {
                os: self.workspace.setup.os(),
                layout: &layout,
                without: &without,
            },
        );
        found.map_or(
            Value::Null,
            |(span, text)| json!({"contents": markdown(text), "range": self.range(span)}),
        )
    }

    /// Each token's place counts from that of the token before it.
    fn semantic_tokens(self) -> Value {
        let (text, start) = (self.file.text(), self.file.start());
        let slice = |from: usize, to: usize| text.get(from - start..to - start).unwrap_or("");
        let (mut data, mut last) = (Vec::new(), start);
        for (span, colour) in colours(self.file) {
            let between = slice(last, span.start);
            let columns = between
                .rsplit('\n')
                .next()
                .unwrap_or("")
                .encode_utf16()
                .count();
            let length = slice(span.start, span.end).encode_utf16().count();
            data.extend([
                between.matches('\n').count(),
                columns,
                length,
                colour as usize,
                0,
            ]);
            last = span.start;
        }
        json!({"data": data})
    }
}
