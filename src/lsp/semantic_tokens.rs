//! The colours of a file, as the protocol's semantic tokens.

use gen_lsp_types::{
    SemanticToken, SemanticTokenTypes, SemanticTokens, SemanticTokensLegend, SemanticTokensParams,
};

use super::editor::colours::colours;
use super::error::Answer;
use super::open_file::OpenFile;
use super::workspace::Workspace;
use crate::diagnostic::{Span, json::uinteger};

/// In the order of `Colour`.
const TOKEN_TYPES: [SemanticTokenTypes; 8] = [
    SemanticTokenTypes::Keyword,
    SemanticTokenTypes::String,
    SemanticTokenTypes::Number,
    SemanticTokenTypes::Comment,
    SemanticTokenTypes::Class,
    SemanticTokenTypes::Function,
    SemanticTokenTypes::Namespace,
    SemanticTokenTypes::EnumMember,
];

pub fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: TOKEN_TYPES.map(String::from).into(),
        token_modifiers: Vec::new(),
    }
}

/// Each token's place counts from the start of the token before it.
pub fn full(workspace: &Workspace, params: SemanticTokensParams) -> Answer<SemanticTokens> {
    let file = OpenFile::find(workspace, &params.text_document)?.file;
    let mut data = Vec::new();
    let mut previous_start = file.start();
    for (span, colour) in colours(file) {
        let between = file.quote(Span::new(previous_start, span.start));
        let on_this_line = between.rsplit('\n').next().unwrap_or("");
        data.push(SemanticToken {
            delta_line: uinteger(between.matches('\n').count()),
            delta_start: columns(on_this_line),
            length: columns(file.quote(span)),
            token_type: colour as u32,
            token_modifiers_bitset: 0,
        });
        previous_start = span.start;
    }
    Ok(SemanticTokens {
        result_id: None,
        data,
    })
}

fn columns(text: &str) -> u32 {
    uinteger(text.encode_utf16().count())
}
