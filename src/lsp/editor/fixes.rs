//! Reports as an editor shows them, and the edits that mend them.

use super::File;
use crate::diagnostic::{Fix, GapTag, Report, Span};
use crate::policy::resolve::Resolved;

pub struct QuickFix {
    pub title: String,
    pub fix: Fix,
    /// An editor may apply it without showing it first.
    pub is_preferred: bool,
}

/// `check` reports each kind of gap once. An editor marks every rule that has it.
pub fn on_every_rule(mut report: Report) -> Vec<Report> {
    let Some(gap) = &mut report.gap else {
        return vec![report];
    };
    let others = std::mem::take(&mut gap.others);
    let heading = gap.heading.clone();
    let mut reports = vec![report.clone()];
    for (label, field) in others {
        reports.push(Report {
            span: Some(label.span),
            field,
            message: format!("{heading}: {}", label.text),
            related: Vec::new(),
            ..report.clone()
        });
    }
    reports
}

pub fn quick_fixes(report: &Report, file: File) -> Vec<QuickFix> {
    let mut fixes = Vec::new();
    if let Some(fix) = &report.fix {
        fixes.push(QuickFix {
            title: fix.advice(),
            fix: fix.clone(),
            is_preferred: true,
        });
    }
    if let Some(gap) = &report.gap {
        for direction in &gap.directions {
            fixes.push(tolerate(gap, direction, file));
        }
    }
    fixes
}

/// At the end of the policy's own file, where it holds for every agent and has the most authority.
fn tolerate(gap: &GapTag, direction: &str, from: File) -> QuickFix {
    let Resolved { sources, main, .. } = from.resolved;
    let text = sources.text(*main);
    let line = format!("tolerate {direction} {} on {}", gap.kind, gap.target);
    let end = sources.start(*main) + text.len();
    let line_end = if text.is_empty() || text.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    let fix = Fix {
        span: Span::new(end, end),
        text: format!("{line_end}{line} because \"why this is acceptable\"\n"),
    };
    let name = sources.name(*main).rsplit('/').next().unwrap_or("");
    let place = if from.id == *main {
        String::new()
    } else {
        format!(" to {name}")
    };
    QuickFix {
        title: format!("add `{line}`{place}"),
        fix,
        is_preferred: false,
    }
}
