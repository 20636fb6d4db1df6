//! An artifact, with all that its backend says it has lost.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::artifact::Artifact;
use super::gap::{Direction, Gap};
use super::gap_kind::GapKind;
use super::loss::Loss;

pub struct Lowered<'a> {
    pub artifact: Box<dyn Artifact + 'a>,
    /// On the rules that the user wrote.
    pub gaps: Vec<Gap>,
    /// With the limits, these are the baseline.
    pub built_in_gaps: Vec<Gap>,
    limits: Vec<Limit>,
    text: OnceCell<String>,
}

/// What holds for every policy.
pub struct Limit {
    pub text: &'static str,
    pub direction: Direction,
    pub loss: Loss,
    pub example: Option<String>,
}

/// The loss of a gap or of a limit.
pub struct Stated<'a> {
    pub loss: &'a Loss,
    pub direction: Direction,
    /// None for a limit.
    pub gap: Option<&'a Gap>,
    pub detail: &'static str,
}

impl<'a> Stated<'a> {
    fn of_gap(gap: &'a Gap) -> Self {
        Self {
            loss: &gap.loss,
            direction: gap.direction,
            gap: Some(gap),
            detail: gap.detail,
        }
    }

    fn of_limit(limit: &'a Limit) -> Self {
        Self {
            loss: &limit.loss,
            direction: limit.direction,
            gap: None,
            detail: limit.text,
        }
    }

    pub fn explanation(&self) -> String {
        match self.gap {
            Some(gap) => format!("that is the gap `{}`: {}", gap.kind, self.detail),
            None => format!("that is in the baseline: {}", self.detail),
        }
    }
}

impl<'a> Lowered<'a> {
    pub(super) fn new(
        artifact: Box<dyn Artifact + 'a>,
        gaps: Vec<Gap>,
        limits: Vec<Limit>,
    ) -> Self {
        let (gaps, built_in_gaps) = gaps.into_iter().partition(|gap| gap.origin.is_written);
        Self {
            artifact,
            gaps,
            built_in_gaps,
            limits,
            text: OnceCell::new(),
        }
    }

    /// It is printed once, so what is written out is what was read back.
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| self.artifact.print())
    }

    pub fn losses(&self) -> impl Iterator<Item = Stated<'_>> {
        self.gaps
            .iter()
            .map(Stated::of_gap)
            .chain(self.baseline_losses())
    }

    pub fn baseline_losses(&self) -> impl Iterator<Item = Stated<'_>> {
        self.built_in_gaps
            .iter()
            .map(Stated::of_gap)
            .chain(self.limits.iter().map(Stated::of_limit))
    }

    /// In the order of [`Self::baseline_losses`].
    pub fn set_baseline_examples(&mut self, examples: Vec<Option<String>>) {
        let of_gaps = self.built_in_gaps.iter_mut().map(|gap| &mut gap.example);
        let slots = of_gaps.chain(self.limits.iter_mut().map(|limit| &mut limit.example));
        for (slot, example) in slots.zip(examples) {
            *slot = example;
        }
    }

    pub fn baseline_size(&self) -> usize {
        self.limits_by_text().len() + self.built_in_gaps_by_detail().len()
    }

    /// A sentence for each limit, and for the like gaps of defaults, presets and built-in classes.
    pub fn baseline(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for limits in self.limits_by_text() {
            let text = limits.first().map_or("", |limit| limit.text);
            lines.push(text.to_owned() + &for_example(limits.iter().map(|limit| &limit.example)));
        }
        for ((direction, kind, detail), gaps) in self.built_in_gaps_by_detail() {
            let mut rules: Vec<&str> = Vec::new();
            for gap in &gaps {
                if !rules.contains(&gap.origin.text.as_str()) {
                    rules.push(&gap.origin.text);
                }
            }
            let example = for_example(gaps.iter().map(|gap| &gap.example));
            lines.push(format!(
                "{detail}{example} ({} {kind}: {})",
                direction.word(),
                rules.join("; ")
            ));
        }
        lines
    }

    fn limits_by_text(&self) -> Vec<Vec<&Limit>> {
        let mut groups: Vec<Vec<&Limit>> = Vec::new();
        for limit in &self.limits {
            match groups
                .iter_mut()
                .find(|group| group.iter().take(1).any(|own| own.text == limit.text))
            {
                Some(group) => group.push(limit),
                None => groups.push(vec![limit]),
            }
        }
        groups
    }

    fn built_in_gaps_by_detail(&self) -> BTreeMap<(Direction, GapKind, &'static str), Vec<&Gap>> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for gap in &self.built_in_gaps {
            groups
                .entry((gap.direction, gap.kind, gap.detail))
                .or_default()
                .push(gap);
        }
        groups
    }
}

fn for_example<'a>(examples: impl Iterator<Item = &'a Option<String>>) -> String {
    examples
        .flatten()
        .next()
        .map(|example| format!("; so it {example}"))
        .unwrap_or_default()
}
