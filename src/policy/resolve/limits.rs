//! The limits on a policy with all that it includes. Past one, nothing more is read.

use super::error::ResolveError;
use super::reader::Reader;
use crate::diagnostic::{Report, Span};
use crate::syntax::{FIRST_FEW, MOST_ENTRIES, MOST_ERRORS, MOST_TOKENS};

const MOST_BYTES: usize = 16 << 20;

impl Reader<'_> {
    /// Each `spend` returns whether the policy is still within its limits.
    pub fn spend(&mut self, entries: usize, span: Span, field: &str) -> bool {
        self.spent.entries = self.spent.entries.saturating_add(entries);
        self.is_within_limits(span, field)
    }

    pub fn spend_bytes(&mut self, bytes: usize, span: Span, field: &str) -> bool {
        self.spent.bytes = self.spent.bytes.saturating_add(bytes);
        self.is_within_limits(span, field)
    }

    pub fn spend_tokens(&mut self, tokens: usize, span: Span) -> bool {
        self.spent.tokens += tokens;
        self.is_within_limits(span, "")
    }

    pub fn is_within_limits(&mut self, span: Span, field: &str) -> bool {
        const FOLDERS: &str = "name folders instead of files, or use wildcards";
        const ONCE: &str = "a file counts each time that it is included, \
                            and a string once for each path in its braces";
        let spent = &self.spent;
        if spent.refusal.is_some() {
            return false;
        }
        let (what, help) = if spent.entries > MOST_ENTRIES {
            (format!("{MOST_ENTRIES} entries"), FOLDERS)
        } else if spent.tokens > MOST_TOKENS {
            (format!("{MOST_TOKENS} tokens"), ONCE)
        } else if spent.bytes > MOST_BYTES {
            (format!("{} MiB of text", MOST_BYTES >> 20), ONCE)
        } else if self.reports.len() > MOST_ERRORS {
            (format!("{MOST_ERRORS} errors"), "is it a policy at all?")
        } else {
            return true;
        };
        let error = ResolveError::Limit {
            what: format!("this policy has more than {what}"),
            help,
        };
        self.spent.refusal = Some(Report::new(error, span).in_field(field));
        false
    }

    /// Whether a limit was passed. Then only the first few other errors are kept, so that they do
    /// not bury the refusal.
    pub fn refuses(&mut self) -> bool {
        let Some(refusal) = self.spent.refusal.take() else {
            return false;
        };
        self.reports.truncate(FIRST_FEW);
        self.reports.push(refusal);
        true
    }
}
