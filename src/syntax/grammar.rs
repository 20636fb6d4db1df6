//! The parser that pest derives from `grammar/fence.pest`.

use pest::Parser;
use pest::iterators::Pair;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/fence.pest"]
pub struct Grammar;

pub type Node<'a> = Pair<'a, Rule>;

/// The rule `file` accepts any text, so this fails only where pest must save its stack.
pub fn file(text: &str) -> Option<Node<'_>> {
    Grammar::parse(Rule::file, text).ok()?.next()
}
