//! Faults of meaning that need no machine to be seen.

use miette::Diagnostic;
use thiserror::Error;

use crate::diagnostic::Span;

#[derive(Debug, Error, Diagnostic)]
pub enum ResolveError {
    #[error("`audit` takes one folder of its own, without wildcards")]
    #[diagnostic(
        code("bad-path"),
        help("start it with `/` or `~/`, as in `audit \"/var/log/fencec\"`")
    )]
    BadAudit,

    #[error(
        "this policy is written in version {version} of the language, and this fencec \
         knows version 1"
    )]
    #[diagnostic(code("version"), help("upgrade fencec, or write `fence 1`"))]
    Version { version: String },

    #[error("unknown keyword `{word}`")]
    #[diagnostic(code("unknown-keyword"))]
    UnknownKeyword {
        word: String,
        #[help]
        help: String,
    },

    #[error("unknown {noun} `{word}`")]
    #[diagnostic(code("unknown-name"))]
    UnknownName {
        noun: String,
        word: String,
        #[help]
        help: String,
    },

    #[error("{what} cannot stand {place}")]
    #[diagnostic(code("misplaced"))]
    Misplaced {
        what: String,
        place: String,
        #[help]
        help: String,
    },

    #[error("{what} is given two values in one layer")]
    #[diagnostic(
        code("conflict"),
        help("keep one; an agent's block may override the top level")
    )]
    Conflict {
        what: String,
        #[label("the other value")]
        first: Option<Span>,
    },

    #[error("there is already {what}")]
    #[diagnostic(code("duplicate"), help("merge the two, or change one"))]
    Duplicate {
        what: String,
        #[label("first here")]
        first: Option<Span>,
    },

    #[error("cannot include `{path}`: {why}")]
    #[diagnostic(
        code("include"),
        help("an include's path starts at the file that includes it")
    )]
    Include { path: String, why: String },

    #[error("`**` cannot stand in a path of `{keyword}`")]
    #[diagnostic(
        code("any-depth-allow"),
        help("name the folder: a rule covers all beneath it")
    )]
    AnyDepthAllow { keyword: &'static str },

    #[error("`{keyword}` is about one {noun}, so it takes no wildcard or list")]
    #[diagnostic(code("not-single"), help("write one statement for each"))]
    NotSingle { keyword: String, noun: &'static str },

    #[error("an agent's id must be a UUID")]
    #[diagnostic(
        code("bad-id"),
        help("it looks like \"3f0c2a54-7b1e-4c8d-9a66-0d5e8b7c1f22\"; `uuidgen` makes one")
    )]
    BadId,

    #[error("agent `{name}` has a `sandbox` statement, so it needs an id")]
    #[diagnostic(
        code("missing-id"),
        help("names can be shared between workspaces; write `agent {name} id \"UUID\"`")
    )]
    MissingId {
        name: String,
        #[label("this block has no id")]
        block: Option<Span>,
    },

    #[error("only the owner may {what}")]
    #[diagnostic(code("owner-only"))]
    OwnerOnly {
        what: String,
        #[label("declared here")]
        declared: Option<Span>,
        #[help]
        help: String,
    },

    #[error("this loosens the owner file's `{stated}`")]
    #[diagnostic(
        code("loosens-owner"),
        help("remove it, and allow what you need by name")
    )]
    Loosens {
        stated: String,
        #[label("the owner's setting")]
        owners: Option<Span>,
    },

    #[error("{what}")]
    #[diagnostic(code("limit"), help("{help}"))]
    Limit { what: String, help: &'static str },
}
