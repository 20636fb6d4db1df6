//! Builds the tree from pest's pairs, and turns each near miss into a fault with a fix.

use std::cell::Cell;

use pest::Parser;
use pest::iterators::Pair;

use super::error::SyntaxError;
use super::measure::{MOST_ENTRIES, MOST_TOKENS, count_rules, count_tokens};
use super::tree::{Kind, Statement, Text, Tree, Word};
use super::{Grammar, Rule, broken, strings};
use crate::diagnostic::{Fix, Report, Span};

pub const MOST_ERRORS: usize = 10_000;
/// The errors that are kept of a text that has too many.
pub const FIRST_FEW: usize = 3;
const DEEPEST_BLOCK: usize = 16;
const LONGEST_NAME: usize = 256;

type Node<'a> = Pair<'a, Rule>;

/// Parses `text`, whose first byte has the offset `start`.
pub fn parse(text: &str, start: usize) -> Tree {
    let (top, tokens) = (Span::new(start, start), count_tokens(text));
    let sizes = [
        (tokens, MOST_TOKENS, "tokens"),
        (count_rules(text), MOST_ENTRIES, "entries"),
    ];
    if let Some((_, most, unit)) = sizes.into_iter().find(|(size, most, _)| size > most) {
        let what = format!("this file has more than {most} {unit}");
        return Tree::refused(vec![limit(
            what,
            "name folders instead of files, or use wildcards",
            top,
        )]);
    }
    // `file` accepts any text, so pest fails only to save its stack.
    let Some(file) = Grammar::parse(Rule::file, text)
        .ok()
        .and_then(|mut nodes| nodes.next())
    else {
        return Tree::refused(vec![too_deep(top)]);
    };
    let builder = Builder {
        text,
        start,
        errors: Cell::new(0),
    };
    let (mut faults, mut depth) = (Vec::new(), 0_usize);
    for node in builder.until_full(file.clone().into_inner().flatten()) {
        depth = (depth + usize::from(node.as_rule() == Rule::open))
            .saturating_sub(usize::from(node.as_rule() == Rule::close));
        let fault = match node.as_rule() {
            Rule::open if depth == DEEPEST_BLOCK + 1 => Some(too_deep(builder.span(&node))),
            Rule::COMMENT => strings::comment_fault(node.as_str(), builder.span(&node)),
            Rule::stray => {
                Some(Report::new(SyntaxError::Stray, builder.span(&node)).with_fix(String::new()))
            }
            _ => None,
        };
        faults.extend(fault.map(|fault| builder.counted(fault)));
    }
    let statements = builder
        .until_full(file.into_inner())
        .filter_map(|node| builder.statement(node, 0))
        .collect();
    let tree = Tree {
        statements,
        faults,
        tokens,
    };
    if !builder.is_full() {
        return tree;
    }
    let last = limit(
        format!("this file has more than {MOST_ERRORS} errors"),
        "is it a policy at all?",
        top,
    );
    Tree {
        tokens,
        ..Tree::refused(
            tree.into_faults()
                .into_iter()
                .take(FIRST_FEW)
                .chain([last])
                .collect(),
        )
    }
}

fn limit(what: String, help: &'static str, span: Span) -> Report {
    Report::new(SyntaxError::Limit { what, help }, span)
}

fn too_deep(span: Span) -> Report {
    let what = format!("blocks nest more than {DEEPEST_BLOCK} deep");
    limit(
        what,
        "a policy needs two levels at most; look for a missing `}`",
        span,
    )
}

/// A long name is cut, since every field beneath it would repeat it.
fn word(text: &str, span: Span) -> Word {
    Word {
        text: text[..text.floor_char_boundary(LONGEST_NAME)].to_owned(),
        span,
    }
}

struct Builder<'a> {
    text: &'a str,
    start: usize,
    errors: Cell<usize>,
}

/// The pieces of one statement, by sort and in order.
#[derive(Default)]
struct Parts<'a> {
    keywords: Vec<Word>,
    words: Vec<Word>,
    texts: Vec<Text>,
    except: Vec<Text>,
    because: Vec<Text>,
    debris: Vec<(&'a str, Span)>,
    body: Option<Vec<Statement>>,
    end: usize,
    block_end: usize,
    faults: Vec<Report>,
}

impl<'a> Builder<'a> {
    fn span(&self, node: &Node) -> Span {
        Span::new(
            self.start + node.as_span().start(),
            self.start + node.as_span().end(),
        )
    }

    fn source(&self, span: Span) -> &'a str {
        self.text
            .get(span.start - self.start..span.end - self.start)
            .unwrap_or("")
    }

    fn counted(&self, fault: Report) -> Report {
        self.errors.update(|errors| errors + 1);
        fault
    }

    fn is_full(&self) -> bool {
        self.errors.get() > MOST_ERRORS
    }

    fn until_full(&self, nodes: impl Iterator<Item = Node<'a>>) -> impl Iterator<Item = Node<'a>> {
        nodes.take_while(|_| !self.is_full())
    }

    fn string(&self, source: &str, span: Span) -> Text {
        let text = strings::text(source, span);
        self.errors
            .update(|errors| errors + usize::from(text.fault.is_some()));
        text
    }

    fn statement(&self, node: Node<'a>, depth: usize) -> Option<Statement> {
        let (rule, start) = (node.as_rule(), self.span(&node).start);
        let mut parts = Parts {
            end: start,
            ..Parts::default()
        };
        self.gather(node, rule, depth, &mut parts);
        let Parts {
            keywords,
            words,
            texts,
            except,
            mut because,
            debris,
            body,
            end,
            block_end,
            faults,
        } = parts;
        let (span, whole) = (Span::new(start, end), Span::new(start, end.max(block_end)));
        if rule == Rule::broken {
            let word = |index| {
                debris
                    .get(index)
                    .map(|(text, span): &(&str, Span)| word(text, *span))
            };
            let skip = usize::from(word(0).is_some_and(|first| first.text == "owner-only"));
            let fault = Box::new(self.counted(broken::diagnose(self.source(span), start, &debris)));
            let keyword = word(0).unwrap_or(Word {
                text: String::new(),
                span,
            });
            return Some(Statement {
                keyword,
                kind: Kind::Broken {
                    fault,
                    name: word(skip + 1),
                    body,
                },
                span,
                whole,
                faults,
            });
        }
        let owner_only = keywords.first()?.text == "owner-only";
        let keyword = keywords.into_iter().nth(usize::from(owner_only))?;
        let (mut words, mut texts) = (words.into_iter(), texts.into_iter());
        let kind = match rule {
            Rule::version => Kind::Version(words.next()?),
            Rule::name_list => Kind::Names(words.collect()),
            Rule::include => Kind::Include(texts.next()?),
            Rule::setting => Kind::Setting(words.next()?),
            Rule::agent => Kind::Agent {
                name: words.next()?,
                id: texts.next(),
                body: body?,
            },
            Rule::class => Kind::Class {
                name: words.next()?,
                owner_only,
                body: body?,
            },
            Rule::section => Kind::Section(body?),
            Rule::members => Kind::Members(texts.collect()),
            Rule::verdict => Kind::Rule {
                entries: texts.collect(),
                except,
                because: because.pop(),
            },
            Rule::grant => Kind::Grant {
                class: words.next()?,
                only: texts.collect(),
            },
            Rule::tolerate => Kind::Tolerate {
                direction: words.next()?,
                kind: words.next()?,
                target: words.next()?,
                because: because.pop()?,
            },
            Rule::listen => Kind::Listen(words.collect()),
            Rule::set => Kind::Set {
                name: texts.next()?,
                value: texts.next()?,
            },
            Rule::mask => Kind::Mask {
                name: texts.next()?,
                hosts: texts.collect(),
            },
            Rule::expect => Kind::Expect {
                except: words.collect(),
                body: body?,
            },
            Rule::can | Rule::cannot => Kind::Claim {
                action: words.next()?,
                subjects: texts.collect(),
                except,
            },
            _ => return None,
        };
        Some(Statement {
            keyword,
            kind,
            span,
            whole,
            faults,
        })
    }

    /// Sorts the children of `node` into `parts`. `clause` is the statement, `except` or `because`.
    fn gather(&self, node: Node<'a>, clause: Rule, depth: usize, parts: &mut Parts<'a>) {
        let is_list = matches!(node.as_rule(), Rule::strings | Rule::names | Rule::listen);
        let (mut last_item, mut bracket) = (None, None);
        for child in self.until_full(node.into_inner()) {
            let (rule, span, source) = (child.as_rule(), self.span(&child), child.as_str());
            let mut slip = |error, span, fix: &str| {
                parts
                    .faults
                    .push(self.counted(Report::new(error, span).with_fix(fix.to_owned())))
            };
            if is_list
                && matches!(rule, Rule::string | Rule::name | Rule::number)
                && let Some(before) = last_item.replace(span)
            {
                slip(SyntaxError::MissingComma, before.after(), ",");
            }
            match rule {
                Rule::COMMENT | Rule::end | Rule::EOI => continue,
                Rule::strings | Rule::names | Rule::except | Rule::because => {
                    let is_clause = matches!(rule, Rule::except | Rule::because);
                    self.gather(child, if is_clause { rule } else { clause }, depth, parts);
                    continue;
                }
                Rule::block => {
                    parts.block_end = span.end;
                    parts.body = Some(self.block(child, depth + 1, &mut parts.faults));
                    continue;
                }
                Rule::comma => last_item = None,
                Rule::equals | Rule::open | Rule::close => {}
                Rule::assign => slip(
                    SyntaxError::Assignment {
                        sign: source.to_owned(),
                    },
                    span,
                    "",
                ),
                Rule::bracket_open => bracket = Some(span),
                Rule::bracket_close => {
                    let list = bracket.unwrap_or(span).to(span);
                    slip(
                        SyntaxError::Brackets,
                        list,
                        self.source(Span::new(list.start + 1, list.end - 1)).trim(),
                    );
                }
                Rule::debris => parts.debris.push((source, span)),
                Rule::string => match clause {
                    Rule::except => parts.except.push(self.string(source, span)),
                    Rule::because => parts.because.push(self.string(source, span)),
                    _ if parts.texts.is_empty() => parts.texts = vec![self.string(source, span)],
                    _ => parts.texts.push(self.string(source, span)),
                },
                Rule::name | Rule::number => {
                    let text = strings::unquote(source);
                    if text != source {
                        slip(SyntaxError::QuotedName, span, text);
                    }
                    if text.len() > LONGEST_NAME {
                        let what = format!("this name is longer than {LONGEST_NAME} bytes");
                        parts.faults.push(limit(what, "choose a shorter one", span));
                    }
                    parts.words.push(word(text, span));
                }
                _keyword => {
                    let text = source.to_ascii_lowercase();
                    if text != source {
                        slip(SyntaxError::KeywordCase, span, &text);
                    }
                    parts.keywords.push(Word { text, span });
                }
            }
            parts.end = span.end;
        }
    }

    fn block(&self, node: Node<'a>, depth: usize, faults: &mut Vec<Report>) -> Vec<Statement> {
        let span = self.span(&node);
        let open = Span::new(span.start, span.start + 1);
        if depth > DEEPEST_BLOCK {
            return Vec::new();
        }
        let children = node.into_inner();
        if children
            .clone()
            .next_back()
            .is_none_or(|last| last.as_rule() != Rule::close)
        {
            let last = span.start + self.source(span).trim_end().len();
            let end = Span::new(last, last);
            let fix = Some(Fix {
                span: end,
                text: "\n}".to_owned(),
            });
            faults.push(Report {
                fix,
                ..Report::new(SyntaxError::Unclosed { end }, open)
            });
        }
        // Most blocks of a huge file hold one statement, and room for four would be most of its memory.
        let mut statements = Vec::with_capacity(1);
        statements.extend(
            self.until_full(children)
                .filter_map(|child| self.statement(child, depth)),
        );
        statements
    }
}
