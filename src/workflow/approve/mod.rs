//! Holds a policy against what the user has approved for its workspace.

mod record;

use self::record::{Approved, NOTHING_APPROVED, Record};
use super::User;
use super::diff::{self, Version};
use crate::diagnostic::{Failure, Result};
use crate::host::{Machine, Real, all_repositories, remember_repositories};
use crate::policy::resolve::Document;
use crate::session::{Session, has_error};

pub const QUESTION: &str = "Approve this policy?";

/// A policy, and the record of its workspace.
pub struct Approval<'a> {
    session: &'a Session,
    machine: &'a dyn Machine,
    current: Record,
    approved: Approved,
}

pub struct Review {
    needs_approval: bool,
    /// What changes, for the user to read.
    pub text: String,
}

impl<'a> Approval<'a> {
    pub fn of(session: &'a Session, machine: &'a dyn Machine) -> Self {
        let current = Record::of(&session.texts, machine);
        // What the machine's owner changes is not the user's to approve.
        let approved = Record::load(machine.layout()).map(|mut approved| {
            if session.texts.has_machines_owner() {
                approved.texts = approved.texts.under_owner_of(&session.texts);
            }
            approved
        });
        Self {
            session,
            machine,
            current,
            approved,
        }
    }

    /// A start has no time to search the whole workspace for repositories, and this has.
    pub fn search_for_repositories(&self) -> Result<()> {
        remember_repositories(self.machine, all_repositories(self.machine))
    }

    pub fn is_unchanged(&self) -> bool {
        self.approved.as_ref() == Ok(&self.current)
    }

    pub fn grant(&self) -> Result<()> {
        self.search_for_repositories()?;
        self.current.save(self.machine.layout())
    }

    /// `--with` is the caller's own word and needs no approval. But it can mask a change, or give one
    /// more reach.
    pub fn review(&self) -> Review {
        let alone = self.review_with(Vec::new());
        let with = self.session.setup.with_documents();
        if with.is_empty() || alone.needs_approval {
            alone
        } else {
            self.review_with(with)
        }
    }

    /// Both sides are bound to this machine, where a link or a variable can give a rule more reach
    /// than its text shows.
    fn review_with(&self, with: Vec<Document>) -> Review {
        let record = match &self.approved {
            Ok(record) => record,
            Err(why) => return self.review_afresh(why, with),
        };
        let earlier = record.texts.resolve(with.clone());
        if has_error(&earlier.reports) {
            return self.review_afresh("The approved policy does not compile here", with);
        }
        let then = Real::with_git(self.machine.layout().clone(), record.git(self.machine));
        self.compare(
            "Against what was approved",
            Version {
                policy: &earlier.policy,
                machine: &then,
            },
            with,
        )
    }

    fn review_afresh(&self, why: &str, with: Vec<Document>) -> Review {
        let defaults = self.session.texts.emptied().resolve(Vec::new());
        let old = Version {
            policy: &defaults.policy,
            machine: self.machine,
        };
        Review {
            needs_approval: true,
            ..self.compare(&format!("{why}. Against the defaults"), old, with)
        }
    }

    fn compare(&self, heading: &str, old: Version, with: Vec<Document>) -> Review {
        let new = self.session.texts.resolve(with);
        match diff::of_policies(
            old,
            Version {
                policy: &new.policy,
                machine: self.machine,
            },
        ) {
            Ok(diff) => Review {
                needs_approval: diff.opens(),
                text: format!("{heading}:\n{}", diff.plain()),
            },
            Err(error) => Review {
                needs_approval: true,
                text: format!("{heading}:\nunknown: {error}\n"),
            },
        }
    }
}

/// Fails unless the policy is trusted, is no wider than the approved one, or is approved now.
pub fn require(session: &Session, machine: &dyn Machine, user: &dyn User) -> Result<()> {
    if session.is_trusted {
        return Ok(());
    }
    let approval = Approval::of(session, machine);
    // Where a policy was approved once, its loss is a change like any other.
    let has_nothing_to_approve =
        matches!(approval.approved, Err(NOTHING_APPROVED)) && session.texts.is_only_the_machines();
    if has_nothing_to_approve || approval.is_unchanged() {
        return Ok(());
    }
    let review = approval.review();
    if !review.needs_approval {
        // What git has brought under protection since must not slip out of it unasked.
        let renewed = approval
            .approved
            .ok()
            .and_then(|approved| approved.with_git_of(approval.current));
        return renewed.map_or(Ok(()), |renewed| renewed.save(machine.layout()));
    }
    user.tell(&review.text);
    match user.confirm(QUESTION)? {
        Some(true) => approval.grant(),
        Some(false) => Err(Failure::new("the policy was not approved")),
        None => Err(Failure::new(
            "the policy needs approval: run `fencec approve`, or pass --trust",
        )),
    }
}
