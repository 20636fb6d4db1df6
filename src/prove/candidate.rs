//! An artifact that has been read back, and the one way from there to a [`Proved`].

use super::comparison::Comparison;
use super::error::Finding;
use super::expectations::OnTarget;
use super::sides::Sides;
use super::subject::Subject;
use crate::backend::{Direction, Gap, Loss, Lowered, Model, Options, Target};
use crate::bind::TooComplex;
use crate::diagnostic::Report;

/// Its gaps are the real ones, each with an example. Nothing else is known of it yet.
pub struct Candidate<'a> {
    subject: Subject<'a>,
    target: Target,
    lowered: Lowered<'a>,
    /// The error says why the tool would refuse the artifact.
    model: Result<Model, String>,
    /// Why the gaps cannot be taken at their word.
    dishonesty: Option<Report>,
}

/// An artifact of which the four statements hold.
pub struct Proved<'a> {
    lowered: Lowered<'a>,
    model: Model,
}

/// What a proof finds. There is a `Proved` unless a report is an error.
pub struct Proof<'a> {
    pub reports: Vec<Report>,
    pub proved: Option<Proved<'a>>,
}

impl<'a> Proved<'a> {
    /// The very bytes that were read back.
    pub fn text(&self) -> &str {
        self.lowered.text()
    }

    pub fn lowered(&self) -> &Lowered<'a> {
        &self.lowered
    }

    pub fn model(&self) -> &Model {
        &self.model
    }
}

impl<'a> Candidate<'a> {
    pub fn new(
        subject: Subject<'a>,
        target: Target,
        options: Options,
        lowered: Lowered<'a>,
    ) -> Self {
        let model = target.read_back(&lowered, options, subject.machine);
        let mut candidate = Self {
            subject,
            target,
            lowered,
            model,
            dishonesty: None,
        };
        if subject.bound.unconfined.is_none() {
            match candidate.real_gaps() {
                Ok(gaps) => candidate.lowered.gaps = gaps,
                Err(report) => candidate.dishonesty = Some(*report),
            }
        }
        candidate
    }

    pub fn lowered(&self) -> &Lowered<'a> {
        &self.lowered
    }

    fn comparison(&self) -> Option<Comparison<'_>> {
        let Subject { bound, machine, .. } = self.subject;
        Some(Comparison::new(
            Sides {
                policy: bound,
                model: self.model.as_ref().ok()?,
                machine,
            },
            self.target,
        ))
    }

    /// Without those that have nothing to lose.
    fn real_gaps(&self) -> Result<Vec<Gap>, Box<Report>> {
        let gaps = self.lowered.gaps.clone();
        if gaps.is_empty() {
            return Ok(gaps);
        }
        let Some(comparison) = self.comparison() else {
            return Ok(gaps);
        };
        let mut real = Vec::new();
        for mut gap in gaps {
            gap.example = comparison
                .illustrate(&gap.loss, gap.direction)
                .map_err(TooComplex::report)?;
            if gap.example.is_some() || !gap.loss.changes_an_answer() {
                real.push(gap);
                continue;
            }
            if gap.loss.is_at_worst {
                continue;
            }
            let opposite: Vec<&Loss> = self
                .lowered
                .losses()
                .map(|stated| stated.loss)
                .filter(|loss| loss.closes != gap.loss.closes)
                .collect();
            if !comparison
                .is_idle(&gap.loss, &opposite)
                .map_err(TooComplex::report)?
            {
                let finding = Finding::FalseGap {
                    target: self.target.name(),
                    kind: gap.kind.name,
                    detail: gap.detail,
                };
                return Err(Box::new(gap.origin.report(finding)));
            }
        }
        Ok(real)
    }

    /// Finds an example for each entry of the baseline that makes a difference here.
    pub fn illustrate_baseline(&mut self) {
        let Some(comparison) = self.comparison() else {
            return;
        };
        let entries = self.lowered.baseline_losses();
        let examples: Vec<_> = entries
            .map(|stated| {
                comparison
                    .illustrate(stated.loss, stated.direction)
                    .ok()
                    .flatten()
            })
            .collect();
        self.lowered.set_baseline_examples(examples);
    }

    /// Something that the policy denies and the baseline lets happen, in plain words.
    pub fn opening_of_baseline(&self) -> Option<String> {
        let comparison = self.comparison()?;
        let mut openings: Vec<_> = self
            .lowered
            .baseline_losses()
            .filter(|stated| !stated.loss.closes)
            .collect();
        // What a built-in rule was to protect says more than a device does.
        openings.sort_by_key(|stated| (stated.gap.is_none(), stated.direction != Direction::Wider));
        openings.iter().find_map(|stated| {
            let example = comparison
                .illustrate(stated.loss, stated.direction)
                .ok()??;
            Some(match stated.gap {
                Some(_) => example,
                None => format!("{example} ({})", stated.detail),
            })
        })
    }

    /// The fourth statement alone.
    pub fn unmet_expectations(&self) -> Vec<Report> {
        self.comparison()
            .map(|comparison| self.unmet_in(&comparison))
            .unwrap_or_default()
    }

    fn unmet_in(&self, comparison: &Comparison) -> Vec<Report> {
        OnTarget {
            subject: self.subject,
            target: self.target,
            lowered: &self.lowered,
            comparison,
        }
        .unmet()
    }

    pub fn prove(self) -> Proof<'a> {
        let reports = self.findings();
        let holds = !reports.iter().any(Report::is_error);
        let model = self.model.ok().filter(|_| holds);
        Proof {
            reports,
            proved: model.map(|model| Proved {
                lowered: self.lowered,
                model,
            }),
        }
    }

    fn findings(&self) -> Vec<Report> {
        let Some(comparison) = self.comparison() else {
            let why = self.model.as_ref().err().cloned().unwrap_or_default();
            return vec![Report::new(
                Finding::Refused {
                    target: self.target.name(),
                    why,
                },
                None,
            )];
        };
        // `sandbox none` promises nothing.
        if self.subject.bound.unconfined.is_some() {
            return Vec::new();
        }
        let failure = self
            .dishonesty
            .clone()
            .or_else(|| Some(*comparison.is_safe_and_usable(&self.lowered).err()?));
        match failure {
            Some(failure) => vec![failure],
            None => self.unmet_in(&comparison),
        }
    }
}
