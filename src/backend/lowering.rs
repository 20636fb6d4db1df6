//! What a backend works from, and its record of what it could not express.

use std::borrow::Cow;
use std::sync::Arc;

use super::artifact::Artifact;
use super::gap::{Direction, Gap};
use super::gap_kind::GapKind;
use super::loss::Loss;
use super::lowered::{Limit, Lowered};
use super::options::Options;
use super::place::PlaceCache;
use crate::bind::{Bound, Claim, Rules};
use crate::diagnostic::printable;
use crate::host::{Layout, Machine};
use crate::pattern::HostPattern;
use crate::policy::{Origin, Role, Rule};

/// One agent's policy on one machine. It may serve every target.
#[derive(Clone)]
pub struct Input<'a> {
    pub bound: &'a Bound,
    pub machine: &'a dyn Machine,
    pub place_cache: Arc<PlaceCache<'a>>,
}

impl<'a> Input<'a> {
    pub fn new(bound: &'a Bound, machine: &'a dyn Machine) -> Self {
        Self {
            bound,
            machine,
            place_cache: Arc::default(),
        }
    }
}

/// One of two ways to emit a rule that the target cannot express.
pub struct Form {
    pub detail: &'static str,
    pub loss: Loss,
}

/// A backend at work: what it reads, and the gaps and limits that it has reported so far.
pub struct Lowering<'a> {
    pub bound: &'a Bound,
    /// The policy's, less the hosts that were closed because of their rules on requests.
    pub hosts: Cow<'a, Rules<HostPattern>>,
    pub machine: &'a dyn Machine,
    pub layout: &'a Layout,
    pub options: Options,
    pub place_cache: Arc<PlaceCache<'a>>,
    target: &'static str,
    gaps: Vec<Gap>,
    limits: Vec<Limit>,
}

impl<'a> Lowering<'a> {
    pub fn new(target: &'static str, input: Input<'a>, options: Options) -> Self {
        let Input {
            bound,
            machine,
            place_cache,
        } = input;
        Self {
            bound,
            hosts: Cow::Borrowed(&bound.hosts),
            place_cache,
            machine,
            layout: machine.layout(),
            options,
            target,
            gaps: Vec::new(),
            limits: Vec::new(),
        }
    }

    pub fn wider(&mut self, kind: GapKind, origin: &Arc<Origin>, detail: &'static str, loss: Loss) {
        self.gaps
            .push(Gap::new(Direction::Wider, kind, origin, detail, loss));
    }

    pub fn narrower(
        &mut self,
        kind: GapKind,
        origin: &Arc<Origin>,
        detail: &'static str,
        loss: Loss,
    ) {
        self.gaps
            .push(Gap::new(Direction::Narrower, kind, origin, detail, loss));
    }

    /// The rule holds only for what exists at launch, or when the artifact is emitted.
    pub fn at_launch(
        &mut self,
        kind: GapKind,
        origin: &Arc<Origin>,
        detail: &'static str,
        loss: Loss,
    ) {
        self.gaps
            .push(Gap::new(Direction::AtLaunch, kind, origin, detail, loss));
    }

    /// A small narrowing that every rule of this shape has, and so part of the baseline.
    pub fn always_narrower(
        &mut self,
        kind: GapKind,
        origin: &Origin,
        detail: &'static str,
        loss: Loss,
    ) {
        self.narrower(
            kind,
            &Arc::new(Origin {
                is_written: false,
                ..origin.clone()
            }),
            detail,
            loss,
        );
    }

    /// A deny that is lost to the way its path is spelt. That is no limit of every policy, so it
    /// stops the command even for a built-in rule.
    pub fn unspellable(&mut self, origin: &Origin, detail: &'static str, loss: Loss) {
        self.wider(
            GapKind::PATH_TEXT,
            &Arc::new(Origin {
                is_written: true,
                ..origin.clone()
            }),
            detail,
            loss,
        );
    }

    /// Whether a `tolerate wider` covers this kind of gap on the rule.
    pub fn may_widen(&self, kind: GapKind, origin: &Arc<Origin>) -> bool {
        let gap = Gap::new(Direction::Wider, kind, origin, "", Loss::default());
        gap.tolerance(self.target, &self.bound.tolerances).is_some()
    }

    /// Whether this target is held to one of `claims` that passes `test`.
    pub fn is_held_to<P>(&self, claims: &[Claim<P>], test: impl Fn(&Rule<P>) -> bool) -> bool {
        claims.iter().any(|Claim { rule, targets }| {
            (targets.is_empty() || targets.contains(&self.target)) && test(rule)
        })
    }

    /// Picks between a narrower and a wider form, and returns whether it is the wider. That takes a
    /// `tolerate wider` that covers all of `origins`.
    pub fn widens(
        &mut self,
        kind: GapKind,
        origins: &[&Arc<Origin>],
        narrower: Form,
        wider: Form,
    ) -> bool {
        if origins.iter().all(|origin| self.may_widen(kind, origin)) {
            for origin in origins {
                let loss = wider.loss.clone();
                let gap = Gap::new(Direction::Wider, kind, origin, wider.detail, loss);
                self.gaps.push(gap);
            }
            return true;
        }
        for origin in origins {
            let gap = Gap::new(
                Direction::Narrower,
                kind,
                origin,
                narrower.detail,
                narrower.loss.clone(),
            );
            self.gaps.push(Gap {
                wider_form: Some(wider.detail),
                ..gap
            });
        }
        false
    }

    /// Limits of the baseline that change no answer on a name. The proof assumes them.
    pub fn limits(&mut self, texts: &[&'static str]) {
        for text in texts {
            self.limit(Direction::Narrower, text, Loss::side_effect());
        }
    }

    /// A limit of the baseline that no rule causes. One text may have several losses.
    pub fn limit(&mut self, direction: Direction, text: &'static str, loss: Loss) {
        self.limits.push(Limit {
            text,
            direction,
            loss: loss.towards(direction),
            example: None,
        });
    }

    /// The comment that opens an artifact, each line after `mark`.
    pub fn header(&self, mark: &str, usage: &str) -> String {
        let mut lines = vec![
            "Generated by fencec. Change the policy, not this file.".to_owned(),
            usage.to_owned(),
        ];
        if self.layout.is_portable && !self.layout.is_shared {
            lines.push(
                "FOR REVIEW ONLY: its paths stand for no real machine. Emit without --portable to \
                 use it."
                    .to_owned(),
            );
        }
        if self.bound.unconfined.is_some() {
            lines.push(
                "NOT A SANDBOX: the policy says `sandbox none`, so everything is allowed."
                    .to_owned(),
            );
        }
        lines
            .iter()
            .map(|line| format!("{mark} {line}\n"))
            .collect()
    }

    pub fn finish(self, artifact: Box<dyn Artifact + 'a>) -> Lowered<'a> {
        Lowered::new(artifact, self.gaps, self.limits)
    }
}

/// One line that tells a reviewer which rule made a piece of an artifact.
pub fn comment(origin: &Origin) -> String {
    let field = if origin.is_written && origin.role != Role::Mode {
        format!("{}: ", origin.field)
    } else {
        String::new()
    };
    let because = origin
        .because
        .as_ref()
        .map(|reason| format!(" because \"{reason}\""))
        .unwrap_or_default();
    printable(&format!("{field}{}{because}", origin.text))
}
