//! What a backend works from, and its record of what it could not express.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Artifact, Lowered, Options, PlaceCache};
use crate::bind::Bound;
use crate::diagnostic::printable;
use crate::host::{Layout, Machine};
use crate::pattern::AbsPath;
use crate::policy::{GapKind, Origin, Role, Target, Tolerance, ToleratedDirection};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    /// The target would allow what the policy denies.
    Wider,
    /// The target denies more than the policy does.
    Narrower,
    /// The rule holds for what exists when the command starts.
    AtLaunch,
}

impl Direction {
    pub fn word(self) -> &'static str {
        match self {
            Self::Wider => "wider",
            Self::Narrower => "narrower",
            Self::AtLaunch => "at-launch",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub kind: GapKind,
    pub direction: Direction,
    pub origin: Arc<Origin>,
    /// What the target cannot do, and what happens instead.
    pub detail: &'static str,
    /// What `tolerate wider` would pick instead, if there is a choice.
    pub wider_form: Option<&'static str>,
    /// The artifact names what a wildcard matched when it was emitted, and holds no pattern.
    pub is_by_name: bool,
}

/// The `tolerate` that covers a gap. Only the owner can widen the owner's rules.
pub fn tolerance<'a>(
    tolerances: &'a [Tolerance],
    target: Target,
    gap: &Gap,
) -> Option<&'a Tolerance> {
    let direction = match gap.direction {
        Direction::Wider => ToleratedDirection::Wider,
        Direction::Narrower => ToleratedDirection::Narrower,
        Direction::AtLaunch => return None,
    };
    let may = |tolerance: &Tolerance| {
        direction == ToleratedDirection::Narrower
            || !gap.origin.is_owners()
            || tolerance.origin.has_authority
    };
    tolerances
        .iter()
        .find(|t| (t.direction, t.kind, t.target) == (direction, gap.kind, target) && may(t))
}

pub struct Lowering<'a> {
    pub bound: &'a Bound,
    pub machine: &'a dyn Machine,
    pub layout: &'a Layout,
    pub options: Options,
    pub place_cache: &'a PlaceCache<'a>,
    target: Target,
    gaps: Vec<Gap>,
    limits: Vec<&'static str>,
    narrows_broadly: bool,
    pub own_program: Option<AbsPath>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        target: Target,
        bound: &'a Bound,
        place_cache: &'a PlaceCache<'a>,
        machine: &'a dyn Machine,
        options: Options,
    ) -> Self {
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
            GapKind::PathText,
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
            .all(|gap| tolerance(&self.bound.tolerances, self.target, &gap).is_some());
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
