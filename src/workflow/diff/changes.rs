//! What differs in meaning between two bound policies, or two tools' files.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::fmt::Display;

use crate::backend::{Model, RemarkKind};
use crate::bind::{Bound, Difference, Provision, Rules, TooComplex, Topic};
use crate::policy::{GuardRail, Role, Ruling, ToleratedDirection};
use crate::region::Shape;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    /// Whether the new side allows more here.
    pub opens: bool,
    pub topic: Topic,
    pub example: String,
    /// The rules that decide, where there are any.
    pub before: Option<String>,
    pub after: Option<String>,
    /// It is about an agent's own file and web tools.
    pub via_tools: bool,
    /// Before and after, for a guard rail. All else goes from `deny` to `allow`, or back.
    rulings: Option<[Ruling; 2]>,
}

/// Something that opens without being a rule, and so is simply there or not.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Statement {
    topic: Topic,
    text: String,
}

impl Change {
    fn without_rules(opens: bool, topic: Topic, example: String) -> Self {
        Self {
            opens,
            topic,
            example,
            before: None,
            after: None,
            via_tools: false,
            rulings: None,
        }
    }

    /// Before and after.
    pub fn rulings(&self) -> [Ruling; 2] {
        self.rulings.unwrap_or(if self.opens {
            [Ruling::Deny, Ruling::Allow]
        } else {
            [Ruling::Allow, Ruling::Deny]
        })
    }

    pub fn is_about_a_guard_rail(&self) -> bool {
        self.rulings.is_some()
    }

    fn has_the_effect_of(&self, other: &Self) -> bool {
        self.topic == other.topic && self.example == other.example && self.opens == other.opens
    }
}

pub fn of_models(old: &Model, new: &Model) -> Result<Vec<Change>, TooComplex> {
    let mut changes = of_commands(&old.commands, &new.commands)?;
    if let Some(tools) = &new.tools {
        let mut news = of_files_and_hosts(old.tools.as_ref().unwrap_or(&old.commands), tools)?;
        // Against what has no tools, a question to the user is no narrowing.
        news.retain(|change| change.opens || old.tools.is_some());
        news.retain(|change| !changes.iter().any(|known| known.has_the_effect_of(change)));
        changes.extend(news.into_iter().map(|change| Change {
            via_tools: true,
            ..change
        }));
    }
    let (before, after) = (bypasses(old), bypasses(new));
    changes.extend(only_in(&after, &before, &old.commands, true));
    changes.extend(only_in(&before, &after, &new.commands, false));
    changes.extend(of_locks(old, new));
    changes.extend(unknowns([old, new]));
    Ok(changes)
}

/// Only two files of one tool have locks in common.
fn of_locks(old: &Model, new: &Model) -> Vec<Change> {
    let mut changes = Vec::new();
    if old.commands.unconfined.is_some() || new.commands.unconfined.is_some() {
        return changes;
    }
    for before in &old.locks {
        let after = new.locks.iter().find(|lock| lock.key == before.key);
        if after.is_some_and(|after| after.is_set != before.is_set) {
            let text = before.to_string();
            changes.push(Change::without_rules(before.is_set, Topic::Bypass, text));
        }
    }
    changes
}

/// What a model does not know may open or close, so on either side it counts as wider.
fn unknowns(models: [&Model; 2]) -> BTreeSet<Change> {
    let remarks = models.into_iter().flat_map(|model| &model.remarks);
    remarks
        .filter(|remark| remark.kind == RemarkKind::Unknown)
        .map(|remark| Change::without_rules(true, Topic::Unknown, remark.to_string()))
        .collect()
}

pub fn of_commands(old: &Bound, new: &Bound) -> Result<Vec<Change>, TooComplex> {
    let mut changes = of_files_and_hosts(old, new)?;
    changes.extend(in_list(Topic::See, &old.env, &new.env)?);
    changes.extend(in_list(Topic::Socket, &old.sockets, &new.sockets)?);
    changes.extend(in_list(Topic::Service, &old.services, &new.services)?);
    changes.extend(of_requests(old, new)?);
    changes.extend(of_guard_rails(old, new));
    let (before, after) = (statements(old), statements(new));
    changes.extend(only_in(&before, &after, new, false));
    changes.extend(only_in(&after, &before, old, true));
    Ok(changes)
}

/// On the hosts that both sides allow. The others show as hosts.
fn of_requests(old: &Bound, new: &Bound) -> Result<Vec<Change>, TooComplex> {
    if old.requests.list().is_empty() && new.requests.list().is_empty() {
        return Ok(Vec::new());
    }
    let (before, after) = (old.requests_that_pass(), new.requests_that_pass());
    let mut changes = Vec::new();
    for found in before.differences_beyond_baseline(&after)? {
        let to = &found.example.to;
        if old.hosts.decide(to).allows() && new.hosts.decide(to).allows() {
            changes.push(change_of(Topic::Request, &found));
        }
    }
    Ok(changes)
}

fn of_guard_rails(old: &Bound, new: &Bound) -> Vec<Change> {
    let text = |rail: Option<GuardRail<()>>| {
        rail.map_or("no rule".to_owned(), |rail| rail.origin.text.clone())
    };
    let all = old.guard_rails.disagreements(&new.guard_rails).into_iter();
    all.map(|found| {
        let [before, after] = found.rulings();
        Change {
            opens: before < after,
            topic: found.topic,
            example: found.example,
            before: Some(text(found.left)),
            after: Some(text(found.right)),
            via_tools: false,
            rulings: Some([before, after]),
        }
    })
    .collect()
}

fn of_files_and_hosts(old: &Bound, new: &Bound) -> Result<Vec<Change>, TooComplex> {
    let mut changes = in_list(Topic::Read, &old.reads, &new.reads)?;
    changes.extend(in_list(Topic::Write, &old.writes, &new.writes)?);
    changes.extend(in_list(Topic::Connect, &old.hosts, &new.hosts)?);
    Ok(changes)
}

fn in_list<P: Shape<Subject: Display>>(
    topic: Topic,
    old: &Rules<P>,
    new: &Rules<P>,
) -> Result<Vec<Change>, TooComplex> {
    let all = old.differences_beyond_baseline(new)?;
    Ok(all.iter().map(|found| change_of(topic, found)).collect())
}

fn change_of<P: Shape<Subject: Display>>(topic: Topic, found: &Difference<P>) -> Change {
    let example: &P::Subject = found.example.borrow();
    Change {
        opens: found.right.allows(),
        topic,
        example: example.to_string(),
        before: Some(found.left.origin.text.clone()),
        after: Some(found.right.origin.text.clone()),
        via_tools: false,
        rulings: None,
    }
}

/// The statements that the other side lacks. Unconfined, it needs none of them.
fn only_in(
    own: &BTreeSet<Statement>,
    others: &BTreeSet<Statement>,
    other_side: &Bound,
    opens: bool,
) -> Vec<Change> {
    if other_side.unconfined.is_some() {
        return Vec::new();
    }
    let lacking = own.difference(others).cloned();
    lacking
        .map(|Statement { topic, text }| Change::without_rules(opens, topic, text))
        .collect()
}

fn bypasses(model: &Model) -> BTreeSet<Statement> {
    let remarks = model.remarks.iter().filter(|remark| remark.is_bypass());
    remarks
        .map(|remark| Statement {
            topic: Topic::Bypass,
            text: remark.text.clone(),
        })
        .collect()
}

fn statements(bound: &Bound) -> BTreeSet<Statement> {
    // As in the lists, what a tool does whatever its file says is no change.
    let always_nests = bound
        .nesting
        .iter()
        .any(|origin| origin.role == Role::Baseline);
    let mut all = Vec::from_iter(
        bound
            .provisions()
            .iter()
            .filter(|own| !(always_nests && **own == Provision::NestedSandbox))
            .map(|own| (own.topic(), own.to_string())),
    );
    for tolerance in bound
        .tolerances
        .iter()
        .filter(|own| own.direction == ToleratedDirection::Wider)
    {
        // The owner's word reaches further than the same line elsewhere.
        let by = if tolerance.origin.has_authority {
            ""
        } else {
            ", not as the owner"
        };
        all.push((
            Topic::Tolerate,
            format!("wider {} on {}{by}", tolerance.kind, tolerance.target),
        ));
    }
    all.into_iter()
        .map(|(topic, text)| Statement { topic, text })
        .collect()
}
