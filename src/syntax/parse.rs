//! A whole text to its tree: the limits on its size, and the faults outside its statements.

use super::build::{Builder, DEEPEST_BLOCK, MOST_ERRORS};
use super::error::{SyntaxError, limit};
use super::grammar::{self, Node, Rule};
use super::measure::{MOST_ENTRIES, MOST_TOKENS, count_rules, count_tokens};
use super::strings;
use super::tree::Tree;
use crate::diagnostic::{Report, Span};

/// The errors that are kept of a text that has too many.
pub const FIRST_FEW: usize = 3;

/// Parses `text`, whose first byte has the offset `start`.
pub fn parse(text: &str, start: usize) -> Tree {
    let top = Span::new(start, start);
    let tokens = count_tokens(text);
    if tokens > MOST_TOKENS {
        return too_large(MOST_TOKENS, "tokens", top);
    }
    if count_rules(text) > MOST_ENTRIES {
        return too_large(MOST_ENTRIES, "entries", top);
    }
    let Some(file) = grammar::file(text) else {
        return Tree::refused(vec![too_deep(top)]);
    };
    let builder = Builder::new(text, start);
    let faults = faults_outside_statements(file.clone(), &builder);
    let statements = builder
        .until_too_many_errors(file.into_inner())
        .filter_map(|node| builder.statement(node, 0))
        .collect();
    let tree = Tree {
        statements,
        faults,
        tokens,
    };
    if builder.has_too_many_errors() {
        first_errors_only(tree, top)
    } else {
        tree
    }
}

fn faults_outside_statements<'a>(file: Node<'a>, builder: &Builder<'a>) -> Vec<Report> {
    let mut faults = Vec::new();
    let mut depth = 0_usize;
    for node in builder.until_too_many_errors(file.into_inner().flatten()) {
        let fault = match node.as_rule() {
            Rule::open => {
                depth += 1;
                (depth == DEEPEST_BLOCK + 1).then(|| too_deep(builder.span(&node)))
            }
            Rule::close => {
                depth = depth.saturating_sub(1);
                None
            }
            Rule::COMMENT => strings::comment_fault(node.as_str(), builder.span(&node)),
            Rule::stray => {
                Some(Report::new(SyntaxError::Stray, builder.span(&node)).with_fix(String::new()))
            }
            _ => None,
        };
        if let Some(fault) = fault {
            faults.push(builder.counted(fault));
        }
    }
    faults
}

fn first_errors_only(tree: Tree, top: Span) -> Tree {
    let tokens = tree.tokens;
    let mut faults = tree.into_faults();
    faults.truncate(FIRST_FEW);
    let what = format!("this file has more than {MOST_ERRORS} errors");
    faults.push(limit(what, "is it a policy at all?", top));
    Tree {
        tokens,
        ..Tree::refused(faults)
    }
}

fn too_large(most: usize, unit: &str, top: Span) -> Tree {
    let what = format!("this file has more than {most} {unit}");
    let help = "name folders instead of files, or use wildcards";
    Tree::refused(vec![limit(what, help, top)])
}

fn too_deep(span: Span) -> Report {
    let what = format!("blocks nest more than {DEEPEST_BLOCK} deep");
    let help = "a policy needs two levels at most; look for a missing `}`";
    limit(what, help, span)
}
