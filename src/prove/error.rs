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

    #[error("this expectation fails: {whose} {verb} {example}")]
    #[diagnostic(code("expectation"))]
    ExpectationFailed {
        whose: String,
        verb: &'static str,
        example: String,
        #[label("by this rule")]
        rule: Option<Span>,
        #[help]
        help: String,
    },

    #[error(
        "the artifact for {target} does not match the policy: it would {verdict} {who} to {action} {example}, by `{by}`"
    )]
    #[diagnostic(code("proof-failed"), help("{help}"))]
    ProofFailed {
        help: String,
        target: &'static str,
        verdict: &'static str,
        who: &'static str,
        action: &'static str,
        example: String,
        by: String,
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
