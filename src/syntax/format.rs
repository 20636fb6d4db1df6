//! The canonical layout. Only spaces, line ends, `;` and trailing commas ever change.

use std::collections::VecDeque;

use super::grammar::{Node, Rule, file};
use super::parse::parse;
use crate::diagnostic::Report;

const WIDTH: usize = 120;
const INDENT: &str = "  ";

pub enum Unformatted {
    Faults(Vec<Report>),
    /// The result would say something else, which is a bug in the formatter.
    Changed,
}

/// Formats `text`, whose first byte has the offset `start`.
pub fn format(text: &str, start: usize) -> Result<String, Unformatted> {
    let faults = parse(text, start).into_faults();
    if !faults.is_empty() {
        return Err(Unformatted::Faults(faults));
    }
    let before = file(text).ok_or(Unformatted::Changed)?;
    let mut printer = Printer {
        source: text,
        comments: comments(&before).collect(),
        out: String::new(),
        written_to: 0,
        ends_in_comment: false,
    };
    printer.statements(&statements(before.clone()), 0);
    printer.comments_before(text.len(), 0);
    let formatted = if printer.out.is_empty() {
        printer.out
    } else {
        printer.out + "\n"
    };
    if is_same(&before, &formatted) {
        Ok(formatted)
    } else {
        Err(Unformatted::Changed)
    }
}

/// Whether `after` is free of faults, and has the same tree and the same comments.
fn is_same(before: &Node, after: &str) -> bool {
    parse(after, 0).into_faults().is_empty()
        && file(after).is_some_and(|after| {
            shapes(before).eq(shapes(&after)) && comment_texts(before).eq(comment_texts(&after))
        })
}

/// All of a node that the layout must leave as it is.
#[derive(PartialEq)]
struct Shape<'a> {
    rule: Rule,
    children: usize,
    /// Empty for a node with children.
    text: &'a str,
}

fn shapes<'a>(file: &Node<'a>) -> impl Iterator<Item = Shape<'a>> {
    let nodes = file.clone().into_inner().flatten();
    nodes.filter(is_content).map(|node| {
        let children = node.clone().into_inner().filter(is_content).count();
        Shape {
            rule: node.as_rule(),
            children,
            text: if children == 0 { node.as_str() } else { "" },
        }
    })
}

fn is_content(node: &Node) -> bool {
    !matches!(node.as_rule(), Rule::COMMENT | Rule::comma)
}

fn comments<'a>(file: &Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let nodes = file.clone().into_inner().flatten();
    nodes.filter(|node| node.as_rule() == Rule::COMMENT)
}

fn comment_texts<'a>(file: &Node<'a>) -> impl Iterator<Item = &'a str> {
    comments(file).map(|comment| comment.as_str().trim_end())
}

struct Statement<'a> {
    /// What comes before any clause, then each clause: `except`, `because`, `only` or `for`.
    phrases: Vec<Vec<Word<'a>>>,
    block: Option<Block<'a>>,
    start: usize,
    end: usize,
}

struct Block<'a> {
    open: usize,
    body: Vec<Statement<'a>>,
}

struct Word<'a> {
    text: &'a str,
    start: usize,
    follows_comma: bool,
}

fn statements(parent: Node) -> Vec<Statement> {
    parent.into_inner().filter_map(statement).collect()
}

fn statement(node: Node) -> Option<Statement> {
    let rule = node.as_rule();
    let start = node.as_span().start();
    let mut found = Statement {
        phrases: vec![Vec::new()],
        block: None,
        start,
        end: start,
    };
    let mut follows_comma = false;
    for part in node.into_inner().flatten() {
        let span = part.as_span();
        match part.as_rule() {
            Rule::COMMENT | Rule::end | Rule::EOI => {}
            Rule::strings | Rule::names | Rule::targets | Rule::except | Rule::because => {}
            Rule::comma => follows_comma = true,
            Rule::block => {
                found.end = span.end();
                found.block = Some(Block {
                    open: span.start(),
                    body: statements(part),
                });
                break;
            }
            word => {
                let is_clause = matches!(
                    word,
                    Rule::except_word | Rule::because_word | Rule::only_word | Rule::for_word
                );
                if is_clause && rule != Rule::expect {
                    found.phrases.push(Vec::new());
                }
                let follows_comma = std::mem::take(&mut follows_comma) && !is_clause;
                found.phrases.last_mut()?.push(Word {
                    text: span.as_str(),
                    start: span.start(),
                    follows_comma,
                });
                found.end = span.end();
            }
        }
    }
    (found.end > start).then_some(found)
}

fn on_one_line(words: &[Word]) -> String {
    let line: String = words
        .iter()
        .flat_map(|word| [if word.follows_comma { ", " } else { " " }, word.text])
        .collect();
    line.trim_start().to_owned()
}

fn fits(line: &str, depth: usize) -> bool {
    INDENT.len() * depth + line.chars().count() <= WIDTH
}

impl Statement<'_> {
    fn head(&self) -> String {
        self.phrases
            .iter()
            .map(|phrase| on_one_line(phrase))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// None if a block in it holds several statements.
    fn on_one_line(&self) -> Option<String> {
        match self.block.as_ref().map(|block| block.body.as_slice()) {
            None => Some(self.head()),
            Some([]) => Some(self.head() + " {}"),
            Some([only]) => Some(format!("{} {{ {} }}", self.head(), only.on_one_line()?)),
            Some(_) => None,
        }
    }
}

struct Printer<'a> {
    source: &'a str,
    /// Those not yet written. Each goes out at the first line end after its place.
    comments: VecDeque<Node<'a>>,
    out: String,
    /// How far the source has been written.
    written_to: usize,
    ends_in_comment: bool,
}

impl Printer<'_> {
    fn line_ends(&self, from: usize, to: usize) -> usize {
        self.source
            .get(from..to)
            .unwrap_or("")
            .matches('\n')
            .count()
    }

    fn write(&mut self, text: &str, source_end: usize) {
        self.out += text;
        self.written_to = self.written_to.max(source_end);
    }

    fn start_line(&mut self, depth: usize) {
        if !self.out.is_empty() {
            self.out += "\n";
        }
        self.out += &INDENT.repeat(depth);
        self.ends_in_comment = false;
    }

    /// Starts the line for what stands at `next`, after one blank line if the source has any.
    fn start_line_for(&mut self, next: usize, depth: usize) {
        let may_be_apart = !self.out.is_empty() && !self.follows_open_brace();
        if may_be_apart && self.line_ends(self.written_to, next) > 1 {
            self.out += "\n";
        }
        self.start_line(depth);
    }

    fn follows_open_brace(&self) -> bool {
        !self.ends_in_comment && self.out.ends_with('{')
    }

    fn comments_before(&mut self, next: usize, depth: usize) {
        while let Some(comment) = self
            .comments
            .pop_front_if(|comment| comment.as_span().start() < next)
        {
            let span = comment.as_span();
            if self.out.is_empty()
                || self.ends_in_comment
                || self.line_ends(self.written_to, span.start()) > 0
            {
                self.start_line_for(span.start(), depth);
            } else {
                self.out += " ";
            }
            self.write(span.as_str().trim_end(), span.end());
            self.ends_in_comment = true;
        }
    }

    fn break_before(&mut self, next: usize, depth: usize) {
        self.comments_before(next, depth);
        self.start_line_for(next, depth);
    }

    fn statements(&mut self, statements: &[Statement], depth: usize) {
        for statement in statements {
            self.break_before(statement.start, depth);
            let was_one_line = self.line_ends(statement.start, statement.end) == 0;
            match statement.on_one_line() {
                Some(line) if was_one_line && fits(&line, depth) => {
                    self.write(&line, statement.end)
                }
                _ => self.on_several_lines(statement, depth),
            }
        }
    }

    fn on_several_lines(&mut self, statement: &Statement, depth: usize) {
        let mut phrases = statement.phrases.iter();
        if let Some(first) = phrases.next() {
            self.phrase(first, depth);
        }
        for clause in phrases {
            if let Some(keyword) = clause.first() {
                self.break_before(keyword.start, depth + 1);
            }
            self.phrase(clause, depth + 1);
        }
        let Some(Block { open, body }) = &statement.block else {
            return;
        };
        self.write(" {", open + 1);
        self.statements(body, depth + 1);
        self.comments_before(statement.end, depth + 1);
        if !self.follows_open_brace() {
            self.start_line(depth);
        }
        self.write("}", statement.end);
    }

    /// A list that was broken anywhere, or that is too long, gets a line for each entry.
    fn phrase(&mut self, words: &[Word], depth: usize) {
        let (Some(first), Some(last)) = (words.first(), words.last()) else {
            return;
        };
        let line = on_one_line(words);
        if self.line_ends(first.start, last.start) == 0 && fits(&line, depth) {
            return self.write(&line, last.start + last.text.len());
        }
        for word in words {
            if word.follows_comma {
                self.out += ",";
                self.break_before(word.start, depth + 1);
            } else if word.start != first.start {
                self.out += " ";
            }
            self.write(word.text, word.start + word.text.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{file, is_same};

    #[test]
    fn the_guard_notices_each_kind_of_change() {
        let before = file("agent a { mode strict } # why\nreads { deny \"x\", \"y\" }").unwrap();
        assert!(is_same(
            &before,
            "agent a {\n mode strict\n}\n# why\nreads{deny \"x\",\n\"y\",}"
        ));
        for after in [
            "agent a { mode strict }\nreads { deny \"x\", \"y\" }",
            "agent a { mode strict } # who\nreads { deny \"x\", \"y\" }",
            "agent a {}; mode strict # why\nreads { deny \"x\", \"y\" }",
            "agent a { mode strict } # why\nreads { deny \"x\" except \"y\" }",
            "agent a { mode strict } # why\nreads { deny \"x\" \"y\" }",
            "agent a { mode strict } # why\nreads { deny \"x\", \"z\" }",
        ] {
            assert!(!is_same(&before, after), "{after}");
        }
    }
}
