//! Judges the changes in a repository: none may touch a hook, a policy, or what the agent may not write.

use crate::bind::Rules;
use crate::diagnostic::Result;
use crate::host::{ChangedPath, History, Machine, Purpose};
use crate::pattern::{AbsPath, Anchor, Case, Glob, Pattern, Segment, Token, Wildcard};
use crate::policy::Policy;
use crate::session::{BoundAgent, Outcome, Session};

pub struct Judgement {
    pub changes: usize,
    pub refusals: Vec<Refusal>,
}

#[derive(PartialEq)]
pub struct Refusal {
    /// From the top of the repository.
    pub path: String,
    pub why: String,
}

struct Guard {
    protected: Vec<Protected>,
    writes: Rules<Glob>,
}

/// No grant opens it: on another machine, or in another folder, it still runs.
struct Protected {
    glob: Glob,
    /// Such as "is a policy".
    what: &'static str,
}

/// What is staged, and with a `base` also what was committed since HEAD left that.
pub fn judge(session: &Session, base: Option<&str>) -> Result<Outcome<Judgement>> {
    let selected = session.selected()?;
    let machine = session.this_machine()?;
    let machine = machine.as_ref();
    let mut reports = session.errors(machine.layout());
    let is_valid = reports.is_empty();
    reports.extend(selected.note);
    if !is_valid {
        return Ok(Outcome::failed(reports));
    }
    let history = History::of(machine)?;
    let changes = match base {
        Some(base) => history.since(base)?,
        None => history.staged()?,
    };
    let guard = Guard {
        protected: protected(session.policy(), machine, &history.top),
        writes: BoundAgent::new(session.policy(), selected.profile, None, machine)
            .into_bound()
            .writes,
    };
    let mut refusals = Vec::new();
    for change in &changes {
        if let Some(why) = guard.objection(change) {
            let path = change
                .path
                .relative_to(&history.top)
                .unwrap_or(change.path.as_str());
            refusals.push(Refusal {
                path: path.to_owned(),
                why,
            });
        }
    }
    refusals.dedup();
    Ok(Outcome::new(
        reports,
        Judgement {
            changes: changes.len(),
            refusals,
        },
    ))
}

fn protected(policy: &Policy, machine: &dyn Machine, top: &AbsPath) -> Vec<Protected> {
    let mut hooks = Vec::new();
    for (_, member) in policy
        .class("project-hooks")
        .into_iter()
        .flat_map(|class| class.members.paths())
    {
        if member.pattern.anchor == (Anchor::Workspace { up: 0 }) {
            hooks.push(at_any_depth(top, &member.pattern.segments));
        }
    }
    hooks.push(at_any_depth(top, &[Segment::Name(".git".to_owned())]));
    let git = machine.git();
    let others = machine.repositories(top).into_iter();
    let named = git
        .named
        .into_iter()
        .chain(others.flat_map(|other| other.named));
    let steering = named.filter(|named| named.purpose != Purpose::Data);
    for path in steering.map(|named| named.path).chain(git.hooks) {
        hooks.push(Glob::plain(machine.resolve(&path).0, Case::Ignored));
        hooks.push(Glob::plain(path, Case::Ignored));
    }
    // A folder of hooks that holds the whole repository would refuse every change.
    hooks.retain(|glob| !glob.is_plain() || !top.is_beneath(glob.base()));

    let any_policy = Wildcard::new(
        [Token::Many]
            .into_iter()
            .chain(".fence".chars().map(Token::Char)),
    );
    let policies = Protected {
        glob: at_any_depth(top, &[Segment::Wild(any_policy)]),
        what: "is a policy",
    };
    let hooks = hooks.into_iter().map(|glob| Protected {
        glob,
        what: "runs for whoever opens the project next",
    });
    hooks.chain([policies]).collect()
}

fn at_any_depth(top: &AbsPath, names: &[Segment]) -> Glob {
    Glob::new(top, &[&[Segment::AnyDepth], names].concat(), Case::Ignored)
}

impl Guard {
    fn objection(&self, ChangedPath { path, link }: &ChangedPath) -> Option<String> {
        if let Some(what) = self.protects(path) {
            return Some(format!("it {what}"));
        }
        let rule = self.writes.decide(path);
        if rule.denies() {
            return Some(format!(
                "the policy does not let it be written ({})",
                rule.origin.text
            ));
        }
        self.objection_to_link(path, link.as_deref()?)
    }

    fn objection_to_link(&self, path: &AbsPath, leads_to: &str) -> Option<String> {
        if let Some(what) = self.protects(&path.parent()?.join(leads_to)) {
            return Some(format!("it is a link to what {what}"));
        }
        let beneath_link = Glob::plain(path.clone(), Case::Ignored);
        let denied = self
            .writes
            .list()
            .iter()
            .filter(|rule| rule.denies())
            .map(|rule| &rule.pattern);
        let mut globs = self
            .protected
            .iter()
            .map(|protected| &protected.glob)
            .chain(denied);
        let glob = globs.find(|glob| beneath_link.matches(glob.base()))?;
        Some(format!("it is a link on the way to {glob}"))
    }

    fn protects(&self, path: &AbsPath) -> Option<&'static str> {
        Some(
            self.protected
                .iter()
                .find(|protected| protected.glob.matches(path))?
                .what,
        )
    }
}
