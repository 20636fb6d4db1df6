//! What the checks of a bound policy find.

use miette::Diagnostic;
use thiserror::Error;

use crate::diagnostic::Span;

#[derive(Debug, Error, Diagnostic)]
pub enum Finding {
    #[error("this allow lies wholly inside the closed class `{class}`")]
    #[diagnostic(
        code("allow-in-class"),
        help("no allow opens a class; write `grant {class} only \"{entry}\"` where it is needed")
    )]
    AllowInClass {
        class: String,
        entry: String,
        #[label("closed by this member")]
        member: Option<Span>,
    },

    #[error("this allow opens what has since joined the class `{class}`")]
    #[diagnostic(
        code("allow-in-later-member"),
        severity(Warning),
        help(
            "it still holds; if it is meant, write `grant {class} only \"{entry}\"` in its place"
        )
    )]
    AllowInLaterMember {
        class: String,
        entry: String,
        #[label("the new member")]
        member: Option<Span>,
    },

    #[error("this entry shares nothing with the class `{class}`")]
    #[diagnostic(
        code("only-outside-class"),
        help("`only` picks among the class's members; use `allow` for anything else")
    )]
    OnlyOutsideClass {
        class: String,
        #[label("the class")]
        declared: Option<Span>,
    },

    #[error("an allow of {what} loosens the owner file's `{stated}`")]
    #[diagnostic(code("loosens-owner"), help("allow what you need by name"))]
    Loosens {
        what: &'static str,
        stated: String,
        #[label("the owner's setting")]
        owners: Option<Span>,
    },

    #[error("the workspace {workspace} is hidden by {rule}")]
    #[diagnostic(
        code("hidden-workspace"),
        help("make an exception for it, or say that you mean it with `reads {{ deny \".\" }}`")
    )]
    HiddenWorkspace { workspace: String, rule: String },

    #[error("`{name}` is denied in the top folder only")]
    #[diagnostic(
        code("bare-name"),
        severity(Warning),
        help("write \"**/{name}\" for every depth, or \"./{name}\" for the top alone")
    )]
    BareName { name: String },

    #[error("this deny stops at the workspace, and {folder} is writable too")]
    #[diagnostic(
        code("deny-stops-at-workspace"),
        severity(Warning),
        help("what matches there is not denied; to cover it, deny \"{wider}\"")
    )]
    DenyStopsAtWorkspace {
        folder: String,
        wider: String,
        #[label("made writable here")]
        allow: Option<Span>,
    },

    #[error("all of {what} is writable")]
    #[diagnostic(
        code("broad-write"),
        severity(Warning),
        help("only the built-in classes stay closed there; name the folders that the work needs")
    )]
    BroadWrite { what: &'static str },

    #[error("{link} is a link, and this rule does not follow it: {why}")]
    #[diagnostic(
        code("link-not-followed"),
        severity(Warning),
        help("name the path that it leads to, if that is what you mean to open")
    )]
    LinkNotFollowed {
        link: String,
        why: &'static str,
        #[label("its target is denied here")]
        deny: Option<Span>,
    },

    #[error("git tracks {files}, which this rule hides")]
    #[diagnostic(
        code("hidden-but-tracked"),
        severity(Warning),
        help(
            "`git show` still prints it and `git add -A` may fail; untrack it, or make an exception"
        )
    )]
    HiddenButTracked { files: String },

    #[error("{file} is hidden, but has a second hard link")]
    #[diagnostic(
        code("hard-link"),
        severity(Warning),
        help("its content can be read under the other name; replace one of the two by a copy")
    )]
    HardLink { file: String },

    #[error("this rule has no effect: `{winner}` beats it everywhere")]
    #[diagnostic(
        code("no-effect"),
        severity(Warning),
        help("remove it, or make an exception in the rule that wins")
    )]
    NoEffect {
        winner: String,
        #[label("this one wins")]
        place: Option<Span>,
    },

    #[error("this deny leaves a deeper allow of an earlier layer open")]
    #[diagnostic(
        code("deeper-allow"),
        severity(Warning),
        help("the deepest rule decides; deny that path here too, or name it after `except`")
    )]
    DeeperAllow {
        #[label("this stays allowed")]
        allow: Option<Span>,
    },

    #[error("this grant opens part of what a deny closes")]
    #[diagnostic(
        code("grant-overrides-deny"),
        severity(Warning),
        help(
            "a grant allows each member; narrow it with `only`, or name the member \
             after the deny's `except`"
        )
    )]
    GrantOverridesDeny {
        #[label("the deny")]
        deny: Option<Span>,
    },

    #[error("{who} runs without any sandbox")]
    #[diagnostic(code("unconfined"), severity(Advice))]
    Unconfined { who: String },

    #[error("cannot tell whether git tracks a hidden file: {why}")]
    #[diagnostic(
        code("hidden-but-tracked"),
        severity(Warning),
        help("`git show` still prints a tracked file; mend the repository")
    )]
    TrackingUnknown { why: String },
}
