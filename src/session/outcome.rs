//! A result that the policy's own errors can prevent.

use crate::diagnostic::Report;

pub struct Outcome<T> {
    /// For the user to see, whether or not there is a value.
    pub reports: Vec<Report>,
    /// None if one of the reports is an error.
    pub value: Option<T>,
}

impl<T> Outcome<T> {
    /// Keeps the value only if no report is an error.
    pub fn new(reports: Vec<Report>, value: T) -> Self {
        let value = (!has_error(&reports)).then_some(value);
        Self { reports, value }
    }

    pub fn failed(reports: Vec<Report>) -> Self {
        Self {
            reports,
            value: None,
        }
    }
}

pub fn has_error(reports: &[Report]) -> bool {
    reports.iter().any(Report::is_error)
}
