//! What a backend works from, and its record of what it could not express.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::artifact::Artifact;
use super::gap::{Direction, Gap};
use super::gap_kind::GapKind;
use super::options::Options;
use super::place::PlaceCache;
use crate::bind::Bound;
use crate::diagnostic::printable;
use crate::host::{Layout, Machine};
use crate::pattern::AbsPath;
use crate::policy::{Origin, Role};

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

pub struct Lowered<'a> {
    pub artifact: Box<dyn Artifact + 'a>,
    /// On the rules that the user wrote.
    pub gaps: Vec<Gap>,
    pub built_in_gaps: Vec<Gap>,
    /// The baseline denies some of what the policy allows, beyond any one rule.
    pub narrows_broadly: bool,
    /// The tool's program, where the baseline shows it although the policy hides it.
    pub own_program: Option<AbsPath>,
    limits: Vec<&'static str>,
}

/// A backend at work: what it reads, and the gaps and limits that it has reported so far.
pub struct Lowering<'a> {
    pub bound: &'a Bound,
    pub machine: &'a dyn Machine,
    pub layout: &'a Layout,
    pub options: Options,
    pub place_cache: Arc<PlaceCache<'a>>,
    target: &'static str,
    gaps: Vec<Gap>,
    limits: Vec<&'static str>,
    narrows_broadly: bool,
    pub own_program: Option<AbsPath>,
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
            place_cache,
            machine,
            layout: machine.layout(),
            options,
            target,
            gaps: Vec::new(),
            limits: Vec::new(),
            narrows_broadly: false,
            own_program: None,
        }
    }

    fn gap(
        &mut self,
        direction: Direction,
        kind: GapKind,
        origin: &Arc<Origin>,
        detail: &'static str,
    ) {
        self.gaps.push(Gap {
            kind,
            direction,
            origin: Arc::clone(origin),
            detail,
            wider_form: None,
            is_by_name: false,
        });
    }

    pub fn narrower(&mut self, kind: GapKind, origin: &Arc<Origin>, detail: &'static str) {
        self.gap(Direction::Narrower, kind, origin, detail);
    }

    pub fn at_launch(&mut self, kind: GapKind, origin: &Arc<Origin>, detail: &'static str) {
        self.gap(Direction::AtLaunch, kind, origin, detail);
    }

    /// An at-launch gap of a rule that reaches the artifact only as the names that are present.
    pub fn by_name(&mut self, kind: GapKind, origin: &Arc<Origin>, detail: &'static str) {
        self.at_launch(kind, origin, detail);
        self.gaps
            .iter_mut()
            .rev()
            .take(1)
            .for_each(|gap| gap.is_by_name = true);
    }

    /// A small narrowing that every rule of this shape has, and so part of the baseline.
    pub fn always_narrower(&mut self, kind: GapKind, origin: &Origin, detail: &'static str) {
        self.narrower(
            kind,
            &Arc::new(Origin {
                is_written: false,
                ..origin.clone()
            }),
            detail,
        );
    }

    /// A limit that denies some of what the policy allows, beyond any one rule.
    pub fn narrows_broadly(&mut self, text: &'static str) {
        self.limits(&[text]);
        self.narrows_broadly = true;
    }

    pub fn wider(&mut self, kind: GapKind, origin: &Arc<Origin>, detail: &'static str) {
        self.gap(Direction::Wider, kind, origin, detail);
    }

    /// A deny that is lost to the way its path is spelt. That is no limit of every policy, so it
    /// stops the command even for a built-in rule.
    pub fn unspellable(&mut self, origin: &Arc<Origin>, detail: &'static str) {
        self.wider(
            GapKind::PATH_TEXT,
            &Arc::new(Origin {
                is_written: true,
                ..(**origin).clone()
            }),
            detail,
        );
    }

    /// Picks between a narrower and a wider form, and returns whether it is the wider. That takes a
    /// `tolerate wider` that covers all of `origins`.
    pub fn widens(
        &mut self,
        kind: GapKind,
        origins: &[&Arc<Origin>],
        narrower: &'static str,
        wider: &'static str,
    ) -> bool {
        let gaps = |direction, detail, wider_form| {
            origins.iter().map(move |origin| Gap {
                kind,
                direction,
                origin: Arc::clone(origin),
                detail,
                wider_form,
                is_by_name: false,
            })
        };
        let widens = gaps(Direction::Wider, wider, None)
            .all(|gap| gap.tolerance(self.target, &self.bound.tolerances).is_some());
        self.gaps.extend(if widens {
            gaps(Direction::Wider, wider, None)
        } else {
            gaps(Direction::Narrower, narrower, Some(wider))
        });
        widens
    }

    /// Limits that no rule causes.
    pub fn limits(&mut self, texts: &[&'static str]) {
        for text in texts {
            if !self.limits.iter().any(|known| known == text) {
                self.limits.push(text);
            }
        }
    }

    /// The comment that opens an artifact, each line after `mark`.
    pub fn header(&self, mark: &str, usage: &str) -> String {
        let mut lines = vec![
            "Generated by fencec. Change the policy, not this file.".to_owned(),
            usage.to_owned(),
        ];
        if self.layout.is_portable && !self.layout.is_shared {
            lines.push(
                "FOR REVIEW ONLY: its paths stand for no real machine. Emit without --portable to use it.".to_owned(),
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
        let (gaps, built_in_gaps) = self.gaps.into_iter().partition(|gap| gap.origin.is_written);
        Lowered {
            artifact,
            gaps,
            built_in_gaps,
            limits: self.limits,
            narrows_broadly: self.narrows_broadly,
            own_program: self.own_program,
        }
    }
}

impl Lowered<'_> {
    /// What holds for every policy, and the gaps of defaults, presets and built-in classes.
    pub fn baseline(&self) -> Vec<String> {
        let mut by_detail: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for gap in &self.built_in_gaps {
            let rules = by_detail
                .entry((gap.direction, gap.kind, gap.detail))
                .or_default();
            rules.extend(Some(gap.origin.text.as_str()).filter(|text| !rules.contains(text)));
        }
        let lines = by_detail.iter().map(|((direction, kind, detail), rules)| {
            format!(
                "{detail} ({} {kind}: {})",
                direction.word(),
                rules.join("; ")
            )
        });
        self.limits
            .iter()
            .map(|limit| (*limit).to_owned())
            .chain(lines)
            .collect()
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
