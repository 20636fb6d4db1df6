//! The file that a request is about, and the way between its positions and the compiler's spans.

use gen_lsp_types::{Position, Range, TextDocumentIdentifier, TextDocumentPositionParams};
use lsp_server::ErrorCode;

use super::buffers::Buffer;
use super::checked::CheckedPolicy;
use super::editor::File;
use super::editor::effect::Compiler;
use super::error::{Answer, Refusal};
use super::workspace::Workspace;
use crate::diagnostic::{Span, json};
use crate::host::{Layout, Os};
use crate::policy::resolve::Resolved;

#[derive(Clone, Copy)]
pub struct OpenFile<'a> {
    pub workspace: &'a Workspace,
    uri: &'a str,
    pub buffer: &'a Buffer,
    /// The first policy that holds the file.
    pub policy: &'a CheckedPolicy,
    pub file: File<'a>,
}

impl<'a> OpenFile<'a> {
    pub fn find(workspace: &'a Workspace, document: &'a TextDocumentIdentifier) -> Answer<Self> {
        let uri = &document.uri.0;
        if let Some(buffer) = workspace.buffers.by_uri.get(uri)
            && let Some((policy, file)) = workspace.holding(&buffer.key).next()
        {
            return Ok(Self {
                workspace,
                uri,
                buffer,
                policy,
                file,
            });
        }
        Err(Refusal::new(
            ErrorCode::InvalidParams,
            format!("{uri} is not open"),
        ))
    }

    /// The file, and the offset of the cursor.
    pub fn at_cursor(
        workspace: &'a Workspace,
        cursor: &'a TextDocumentPositionParams,
    ) -> Answer<(Self, usize)> {
        let open = Self::find(workspace, &cursor.text_document)?;
        let Position { line, character } = cursor.position;
        let sources = &open.file.resolved.sources;
        let offset = sources.offset(open.file.id, line as usize, character as usize);
        Ok((open, offset))
    }

    pub fn range(self, span: Span) -> Range {
        json::range(span, &self.file.resolved.sources)
    }
}

impl Compiler for OpenFile<'_> {
    fn os(&self) -> Os {
        self.workspace.setup.os()
    }

    fn layout(&self, os: Os) -> Layout {
        self.policy.session.portable_layout(os)
    }

    fn resolve_without(&self, span: Span) -> Option<Resolved> {
        let (_, cut) = self.file.resolved.sources.locate(span);
        let before = self.buffer.text.get(..cut.start)?;
        let after = self.buffer.text.get(cut.end..)?;
        let mut buffers = self.workspace.buffers.clone();
        buffers
            .by_uri
            .get_mut(self.uri)?
            .set_text(&format!("{before} {after}"));
        Some(self.workspace.load(&self.policy.key, &buffers)?.resolved)
    }
}
