//! Faults of the text itself.

use miette::Diagnostic;
use thiserror::Error;

use crate::diagnostic::{Report, Span};

#[derive(Debug, Error, Diagnostic)]
pub enum SyntaxError {
    #[error("expected {expected}, found {found}")]
    #[diagnostic(code("syntax"))]
    Unexpected {
        expected: String,
        found: String,
        #[help]
        help: String,
    },

    #[error("this block is never closed")]
    #[diagnostic(code("unmatched-brace"))]
    Unclosed {
        #[label("the file ends here")]
        end: Span,
    },

    #[error("this brace closes no block")]
    #[diagnostic(code("unmatched-brace"))]
    Stray,

    #[error("keywords are lower case")]
    #[diagnostic(code("keyword-case"))]
    KeywordCase,

    #[error("a keyword takes no `{sign}` after it")]
    #[diagnostic(code("assignment"))]
    Assignment { sign: String },

    #[error("a list takes no square brackets")]
    #[diagnostic(code("bracketed-list"))]
    Brackets,

    #[error("a comma is missing between these entries")]
    #[diagnostic(code("missing-comma"))]
    MissingComma,

    #[error("comments start with `#`")]
    #[diagnostic(code("comment-style"))]
    SlashComment,

    #[error("strings take straight double quotes, not {style} ones")]
    #[diagnostic(code("quotes"))]
    WrongQuotes { style: &'static str },

    #[error("this string's {which} missing")]
    #[diagnostic(code("quotes"), help("a string stands in double quotes, on one line"))]
    MissingQuote { which: &'static str },

    #[error("a name takes no quotes")]
    #[diagnostic(code("quotes"))]
    QuotedName,

    #[error("`\\{character}` is not an escape")]
    #[diagnostic(
        code("bad-escape"),
        help("the escapes are `\\\"`, `\\\\`, `\\*`, `\\?`, `\\{{` and `\\}}`; paths take `/`")
    )]
    BadEscape { character: char },

    #[error("this is the {kind} U+{:04X}", *.character as u32)]
    #[diagnostic(
        code("hidden-character"),
        help("it would make the policy read differently from how it acts")
    )]
    Hidden { kind: &'static str, character: char },

    #[error("this string starts or ends with a space")]
    #[diagnostic(code("outer-space"))]
    OuterSpace,

    #[error("this file is not valid UTF-8")]
    #[diagnostic(code("encoding"), help("save it as UTF-8, not as UTF-16 or Latin-1"))]
    Encoding,

    #[error("{what}")]
    #[diagnostic(code("limit"), help("{help}"))]
    Limit { what: String, help: &'static str },
}

pub fn limit(what: String, help: &'static str, span: Span) -> Report {
    Report::new(SyntaxError::Limit { what, help }, span)
}
