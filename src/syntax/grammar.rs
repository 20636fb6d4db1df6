//! The parser that pest derives from `grammar/fence.pest`.

use pest::Parser;
use pest::iterators::Pair;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/fence.pest"]
pub struct Grammar;

pub type Node<'a> = Pair<'a, Rule>;

/// The rule `file` accepts any text, so this fails only where blocks nest too deep to be read.
pub fn file(text: &str) -> Option<Node<'_>> {
    let mut nodes = Grammar::parse(Rule::file, text).ok()?;
    let last_before_the_end = nodes.clone().flatten().nth_back(1);
    if last_before_the_end.is_some_and(|node| node.as_rule() == Rule::too_deep) {
        return None;
    }
    nodes.next()
}

#[cfg(test)]
mod tests {
    use super::file;

    /// Far less than any stack holds, so the limit is the grammar's own. Not every C library lets
    /// pest watch the stack.
    #[test]
    fn no_more_than_64_blocks_are_entered() {
        for opening in ["{", "reads { ", "agent a { # }\n"] {
            assert!(file(&opening.repeat(64)).is_some());
            assert!(file(&opening.repeat(65)).is_none());
            assert!(file(&(opening.repeat(65) + &"}".repeat(65))).is_none());
            assert!(file(&format!("{opening}}}\n").repeat(1000)).is_some());
        }
    }
}
