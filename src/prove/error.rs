//! What a proof finds.

use miette::Diagnostic;
use thiserror::Error;

use crate::diagnostic::Span;

pub const OUR_BUG: &str = "this is a bug in fencec, not in the policy; please report it";

#[derive(Debug, Error, Diagnostic)]
pub enum Finding {
    #[error("this `tolerate` covers no gap")]
    #[diagnostic(
        code("idle-tolerate"),
        severity(Warning),
        help("remove it, so that it does not hide a later gap")
    )]
    IdleTolerate,

    #[error("this expectation fails: {difference}")]
    #[diagnostic(code("expectation"))]
    ExpectationFailed {
        difference: String,
        #[label("by this rule")]
        rule: Option<Span>,
        #[help]
        help: String,
    },

    #[error("this expectation no longer holds: {path} has since joined the class `{class}`")]
    #[diagnostic(
        code("expectation-in-later-member"),
        severity(Warning),
        help("if it is needed, write `grant {class} only \"{path}\"`")
    )]
    ExpectationInLaterMember { path: String, class: String },

    #[error("this expectation holds only for what exists at launch: {difference}")]
    #[diagnostic(code("at-launch-expectation"), severity(Advice), help("{help}"))]
    ExpectationAtLaunch { difference: String, help: String },

    #[error("the artifact for {target} does not match the policy: it {difference}")]
    #[diagnostic(code("proof-failed"), help("{help}"))]
    Mismatch {
        target: &'static str,
        difference: String,
        help: String,
    },

    #[error("{target} reports a gap that its artifact does not have ({kind}): {detail}")]
    #[diagnostic(code("proof-failed"), help("{OUR_BUG}"))]
    FalseGap {
        target: &'static str,
        kind: &'static str,
        detail: &'static str,
    },

    #[error("{target} would refuse its artifact: {why}")]
    #[diagnostic(code("proof-failed"), help("{OUR_BUG}"))]
    Refused { target: &'static str, why: String },

    #[error("{target} {direction} ({kind}): {detail}")]
    #[diagnostic(code("gap"))]
    Gap {
        target: &'static str,
        direction: &'static str,
        kind: &'static str,
        detail: String,
        #[help]
        help: String,
    },
}
