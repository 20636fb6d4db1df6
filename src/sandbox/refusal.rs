//! From what a launcher has seen refused, to the journal. It is the same on every system.

use std::sync::Arc;

use super::job::Job;
use crate::journal::{Cause, Refusal, Subject};
use crate::policy::{Origin, Role};

impl Job<'_> {
    /// Whether it could, in a network of its own, or was refused.
    pub(super) fn opened_port(&self, port: u16) {
        let mut listens = self.bound.listens.iter();
        if !listens.any(|listen| listen.port.is_none_or(|own| own == port)) {
            self.record(Refusal {
                subject: Subject::Port(port),
                why: "no `listen` names it".to_owned(),
                cause: Cause::Unlisted,
                is_folder: false,
            });
        }
    }

    pub(super) fn refused_by(&self, origin: &Arc<Origin>, subject: Subject, is_folder: bool) {
        let (why, cause) = match origin.role {
            Role::Default => ("no rule allows it".to_owned(), Cause::Unlisted),
            Role::Mode => (
                format!("no rule allows it ({})", origin.text),
                Cause::Unlisted,
            ),
            _ => (origin.with_reason(), Cause::Closed(Arc::clone(origin))),
        };
        self.record(Refusal {
            subject,
            why,
            cause,
            is_folder,
        });
    }

    pub(super) fn record(&self, refusal: Refusal) {
        self.journal.record(refusal);
    }
}
