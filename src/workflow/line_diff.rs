//! The difference between two texts, as `diff -u` shows it.

use std::time::Duration;

use similar::TextDiff;

use crate::diagnostic::printable;

pub const USUAL_CONTEXT: usize = 3;
/// Past this, a coarser difference will do.
const PATIENCE: Duration = Duration::from_secs(1);

/// With `context` unchanged lines around each change.
pub fn unified(name: &str, before: &str, after: &str, context: usize) -> String {
    let name = printable(name);
    let difference = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(before, after);
    let text = difference
        .unified_diff()
        .context_radius(context)
        .header(&name, &name)
        .to_string();
    text.split_terminator('\n')
        .map(|line| printable(line) + "\n")
        .collect()
}
