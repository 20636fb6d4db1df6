//! What every connection needs.

use super::egress::Egress;
use super::masks::Masks;
use crate::bind::Rules;
use crate::diagnostic::digest;
use crate::journal::{Cause, Refusal, Subject};
use crate::pattern::{Endpoint, RequestPattern};

pub struct Shared {
    pub egress: Egress,
    pub masks: Masks,
    pub requests: Rules<RequestPattern>,
    pub password: Option<String>,
}

impl Shared {
    /// Records that a tunnel carried no HTTP, if the host has a rule on requests.
    pub fn refuse_other_protocol(&self, to: &Endpoint) {
        if let Some(rule) = self.requests.first_about(to) {
            self.egress.journal.record(Refusal {
                subject: Subject::Host(to.to_string()),
                why: format!("only HTTP and HTTPS reach it, because of {}", rule.text),
                cause: Cause::Unclear,
                is_folder: false,
            });
        }
    }

    /// Digests are compared, so that the time taken tells nothing of the password.
    pub fn accepts(&self, given: impl FnOnce() -> Option<Vec<u8>>) -> bool {
        match &self.password {
            Some(own) => given().is_some_and(|given| digest(given) == digest(own)),
            None => true,
        }
    }
}
