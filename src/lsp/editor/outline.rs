//! The blocks of a file, as a tree.

use super::File;
use crate::diagnostic::Span;
use crate::syntax::{Kind, Statement, Word};

pub struct Symbol {
    pub name: Word,
    pub kind: BlockKind,
    pub whole: Span,
    pub children: Vec<Symbol>,
}

pub enum BlockKind {
    Agent,
    Class,
    /// A section or `expect`, whose keyword stands as its name.
    Other,
}

pub fn symbols(file: File) -> Vec<Symbol> {
    file.tree().statements.iter().filter_map(symbol).collect()
}

fn symbol(statement: &Statement) -> Option<Symbol> {
    let (kind, name) = match &statement.kind {
        Kind::Agent { name, .. } => (BlockKind::Agent, name),
        Kind::Class { name, .. } => (BlockKind::Class, name),
        Kind::Section(_) | Kind::Expect { .. } => (BlockKind::Other, &statement.keyword),
        _ => return None,
    };
    let children = statement.body().iter().filter_map(symbol).collect();
    Some(Symbol {
        name: name.clone(),
        kind,
        whole: statement.whole,
        children,
    })
}
