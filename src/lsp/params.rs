//! The parts of the protocol's parameters that the server reads.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::wire::{Answer, Code, Error};

#[derive(Deserialize)]
pub struct Identifier {
    pub uri: String,
    pub version: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    pub text_document: Identifier,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub text_document: Item,
}

#[derive(Deserialize)]
pub struct Item {
    pub uri: String,
    pub version: Option<i64>,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    text_document: Identifier,
    content_changes: Vec<Change>,
}

#[derive(Deserialize)]
struct Change {
    range: Option<IgnoredAny>,
    text: String,
}

impl Changed {
    pub fn into_whole_text(mut self) -> Answer<(Identifier, String)> {
        match self.content_changes.pop() {
            Some(Change { range: None, text }) => Ok((self.text_document, text)),
            _ => Err(Error(
                Code::InvalidParams,
                "the server asked for the whole text with each change".to_owned(),
            )),
        }
    }
}

#[derive(Deserialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Deserialize)]
pub struct At {
    pub position: Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rename {
    pub position: Position,
    pub new_name: String,
}

#[derive(Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

#[derive(Deserialize)]
pub struct Actions {
    pub range: Range,
    #[serde(default)]
    pub context: Context,
}

#[derive(Default, Deserialize)]
pub struct Context {
    /// The kinds of action that are wanted.
    pub only: Option<Vec<String>>,
}
