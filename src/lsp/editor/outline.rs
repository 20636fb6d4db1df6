//! The blocks of a file, as a tree.

use super::File;
use crate::diagnostic::Span;
use crate::syntax::{Kind, Statement, Word};

pub struct Symbol {
    pub name: Word,
    /// The keyword of the block.
    pub keyword: String,
    pub whole: Span,
    pub children: Vec<Symbol>,
}

pub fn symbols(file: File) -> Vec<Symbol> {
    file.tree().statements.iter().filter_map(symbol).collect()
}

fn symbol(statement: &Statement) -> Option<Symbol> {
    let name = match &statement.kind {
        Kind::Agent { name, .. } | Kind::Class { name, .. } => name,
        Kind::Section(_) | Kind::Expect { .. } => &statement.keyword,
        _ => return None,
    };
    let children = statement.body().iter().filter_map(symbol).collect();
    Some(Symbol {
        name: name.clone(),
        keyword: statement.keyword.text.clone(),
        whole: statement.whole,
        children,
    })
}
