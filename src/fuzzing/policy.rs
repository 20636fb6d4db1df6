//! Policy text, through all that `check` does.

use crate::diagnostic::{is_hidden, json, terminal, tidy};
use crate::policy::resolve::Resolved;
use crate::session::Effort;

/// The input is a policy, then an owner file and an included file, each after a form feed.
pub fn policy(input: &[u8]) {
    let mut texts = input.splitn(3, |byte| *byte == b'\x0c');
    let session = super::session(
        texts.next().unwrap_or_default(),
        texts.next(),
        texts.next().unwrap_or_default(),
    );
    let mut reports = session.check_all(super::os(input), Effort::Proofs).reports;
    let Resolved { sources, main, .. } = session.resolved;
    tidy(&mut reports);

    for report in &reports {
        assert_ne!(report.code, "proof-failed", "{}", report.message);
        let related = report.related.iter().map(|label| label.span);
        for span in related
            .chain(report.span)
            .chain(report.fix.as_ref().map(|fix| fix.span))
        {
            let (file, range) = sources.locate(span);
            assert!(
                sources.text(file).get(range).is_some(),
                "a span is no piece of its file: {report:?}"
            );
        }
    }
    let shown = terminal::render(&reports, &sources, false);
    assert!(
        !shown.contains(|c| c != '\n' && is_hidden(c)),
        "a report can steer the terminal: {shown:?}"
    );
    json::publish(&reports, &sources, main);
}
