//! Why a string is no pattern.

use miette::Diagnostic;
use thiserror::Error;

#[derive(Debug, Error, Diagnostic, PartialEq)]
pub enum PatternError {
    #[error("this entry is empty")]
    #[diagnostic(
        code("empty-entry"),
        help("name a path, host or variable, or remove the entry")
    )]
    Empty,

    #[error("variables are not expanded in a path")]
    #[diagnostic(code("variable-in-path"), help("the home folder is `~`"))]
    HomeVariable { fixed: String },

    #[error("variables are not expanded in a path")]
    #[diagnostic(
        code("variable-in-path"),
        help("write the path out; for a name that starts with `$`, put `./` first")
    )]
    Variable,

    #[error("`~` stands only for your own home folder")]
    #[diagnostic(
        code("bad-path"),
        help(
            "write `~/name` or an absolute path; for a name that starts with `~`, put `./` first"
        )
    )]
    OtherHome,

    #[error("`..` may only lead a path")]
    #[diagnostic(
        code("bad-path"),
        help("write the path without going down and up again")
    )]
    InnerParent,

    #[error("`**` must be a whole segment")]
    #[diagnostic(
        code("bad-path"),
        help("`*.pem` matches within one name, and `**/*.pem` at any depth")
    )]
    PartialAnyDepth,

    #[error("a brace in this path has no partner")]
    #[diagnostic(
        code("bad-path"),
        help("`{{a,b}}` is short for a list; a plain brace is `\\{{` or `\\}}`")
    )]
    UnmatchedBrace,

    #[error("this path's braces give more than {limit} paths")]
    #[diagnostic(code("limit"), help("use `*`, or split the entry"))]
    TooManyChoices { limit: usize },

    #[error("this path's braces nest more than {limit} deep")]
    #[diagnostic(code("limit"), help("split the entry"))]
    TooDeep { limit: usize },

    #[error("this is a URL, not a host")]
    #[diagnostic(
        code("url-as-host"),
        help("a rule covers a whole host, whatever the scheme or path")
    )]
    Url { fixed: String },

    #[error("this is not a host: {why}")]
    #[diagnostic(
        code("bad-host"),
        help(
            "a host looks like `example.com`, `*.example.com:443`, `192.0.2.1` or `[2001:db8::1]`"
        )
    )]
    BadHost { why: &'static str },

    #[error("a wildcard may only stand for the first part of a host")]
    #[diagnostic(
        code("bad-host"),
        help("`*.example.com` is every name beneath it; `**.example.com` adds the name itself")
    )]
    HostWildcard,

    #[error("`*` alone is not a host")]
    #[diagnostic(code("bad-host"), help("every host is two stars"))]
    LoneStar { fixed: String },

    #[error("a host cannot start with a dot")]
    #[diagnostic(code("bad-host"), help("a star stands for every name beneath it"))]
    LeadingDot { fixed: String },

    #[error("an IPv6 address stands in square brackets")]
    #[diagnostic(code("bad-host"))]
    OddAddress { fixed: String },

    #[error("`{port}` is not a port")]
    #[diagnostic(code("bad-port"), help("a port is one number from 1 to 65535"))]
    BadPort { port: String },

    #[error("a variable is named without `$`")]
    #[diagnostic(code("bad-name"))]
    DollarInName { fixed: String },

    #[error("a {noun}'s name cannot hold `{character}`")]
    #[diagnostic(
        code("bad-name"),
        help("use letters, digits, `_`, `-` and `.`, with `*` for any text")
    )]
    BadName { noun: &'static str, character: char },

    #[error("this is not a request: {why}")]
    #[diagnostic(
        code("bad-request"),
        help("a request looks like `POST example.com/path` or `{{GET,HEAD}} example.com/**`")
    )]
    BadRequest { why: &'static str, fixed: String },

    #[error("a command cannot hold `{character}`")]
    #[diagnostic(
        code("bad-command"),
        help("write a program and its first arguments, as in `git push`; any may follow them")
    )]
    BadCommand { character: char, fixed: String },

    #[error("this is neither `SERVER` nor `SERVER/TOOL`")]
    #[diagnostic(
        code("bad-name"),
        help("names are in ASCII, and a server's neither holds `__` nor ends in `_`")
    )]
    BadTool { fixed: String },
}

impl PatternError {
    /// The text that was most likely meant.
    pub fn fix(&self) -> Option<&str> {
        match self {
            Self::HomeVariable { fixed }
            | Self::Url { fixed }
            | Self::LoneStar { fixed }
            | Self::LeadingDot { fixed }
            | Self::OddAddress { fixed }
            | Self::BadRequest { fixed, .. }
            | Self::BadCommand { fixed, .. }
            | Self::BadTool { fixed }
            | Self::DollarInName { fixed }
                if !fixed.is_empty() =>
            {
                Some(fixed)
            }
            _ => None,
        }
    }
}
