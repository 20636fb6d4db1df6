//! Each backend's text is changed at random. Whenever that changes an answer outside the reported
//! losses, as single questions show, the proof must fail.

use std::borrow::Borrow;

use proptest::prelude::any;
use proptest::sample::Index;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::forms::{Form, forms, session, tree};
use super::policies::generate;
use crate::backend::{Artifact, Input, Lowered, Model};
use crate::bind::{ENV, HOSTS, List, READS, WRITES};
use crate::prove::candidate::Proof;
use crate::prove::sides::{Provable, Sides};
use crate::prove::{Candidate, Subject};
use crate::region::Region;
use crate::session::BoundAgent;

const CHANGES_TO_EACH: usize = 6;
/// While none has done harm. A short file is mostly switches, and a change to those is refused.
const MOST_CHANGES: usize = 60;

struct Text(String);

impl Artifact for Text {
    fn print(&self) -> String {
        self.0.clone()
    }
}

/// The artifact's gaps, with another text.
pub fn with_text(subject: Subject<'_>, form: Form, text: String) -> Lowered<'_> {
    let mut lowered = form
        .target
        .lower(Input::new(subject.bound, subject.machine), form.options);
    lowered.artifact = Box::new(Text(text));
    lowered
}

/// Proves `text` in the place of the agent's own artifact.
pub fn prove_text<'a>(agent: &'a BoundAgent, form: Form, text: &str) -> Proof<'a> {
    let lowered = with_text(agent.subject(), form, text.to_owned());
    Candidate::new(agent.subject(), form.target, form.options, lowered).prove()
}

/// What the proof has against `text`.
pub fn complaints_about(agent: &BoundAgent, form: Form, text: &str) -> String {
    let proof = prove_text(agent, form, text);
    assert_eq!(proof.proved.is_some(), proof.reports.is_empty());
    String::from_iter(proof.reports.into_iter().map(|report| report.message))
}

/// Drops, swaps, widens or alters one of the lines that hold a quoted entry.
fn mutated(text: &str, (way, which, other): (Index, Index, Index)) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    // The script's fixed part has no entries.
    let own = lines
        .iter()
        .take_while(|line| !line.starts_with("# ---- The rest"));
    let entries = own.enumerate().filter(|(_, line)| {
        line.contains(['"', '\'']) && !line.trim_start().starts_with(['#', ';'])
    });
    let entries: Vec<usize> = entries.map(|(at, _)| at).collect();
    let at = *which.get(&entries);
    let line = lines[at].clone();
    let last_slash = line.rfind('/').unwrap_or(0);
    let end = line[last_slash..]
        .find(['"', '\'', ')'])
        .map_or(last_slash, |length| last_slash + length);
    match way.index(5) {
        0 => drop(lines.remove(at)),
        1 => lines.swap(at, *other.get(&entries)),
        2 => lines[at] = [&line[..last_slash], &line[end..]].concat(),
        3 => {
            lines[at] = line
                .replace("deny", "allow")
                .replace("close hide", "close read")
                .replace("\"read\"", "\"write\"")
        }
        _ => lines[at].insert(end, 'q'),
    }
    lines.join("\n") + "\n"
}

/// Asks about one subject of each rule of the policy and of the model. It uses no search of the
/// proof's.
fn differs_outside_losses<P: Provable>(
    list: &'static List<P>,
    sides: Sides,
    lowered: &Lowered,
) -> bool {
    for view in sides.views(list) {
        for rule in view.policy.list().iter().chain(view.model.list()) {
            let Ok(Some(subject)) = Region::of(&rule.pattern).example() else {
                continue;
            };
            let subject = subject.borrow();
            let closes = view.policy.decide(subject).allows();
            if view.decide(subject).allows() == closes
                || P::unreal_around(subject, sides.machine).is_some()
            {
                continue;
            }
            let mut losses = lowered
                .losses()
                .filter(|stated| stated.loss.closes == closes);
            if !losses.any(|stated| view.parts_of(stated.loss).any(|part| part.holds(subject))) {
                return true;
            }
        }
    }
    false
}

fn is_harmful(subject: Subject, model: &Model, lowered: &Lowered) -> bool {
    let sides = Sides {
        policy: subject.bound,
        model,
        machine: subject.machine,
    };
    differs_outside_losses(READS, sides, lowered)
        || differs_outside_losses(WRITES, sides, lowered)
        || differs_outside_losses(HOSTS, sides, lowered)
        || differs_outside_losses(ENV, sides, lowered)
}

#[test]
fn every_harmful_change_is_caught() {
    let (tree, generated) = (tree(), generate(4));
    let mut runner = TestRunner::deterministic();
    let of_texts = forms()
        .into_iter()
        .filter(|form| !form.options.has_launcher && form.options.proxy_port.is_none());
    for form in of_texts {
        let machine = form.on(&tree);
        let mut caught = 0;
        for session in generated
            .iter()
            .map(session)
            .filter(|session| session.is_resolved())
        {
            let policy = session.policy();
            let agent = BoundAgent::new(
                policy,
                &policy.profiles[0],
                Some(form.target),
                machine.as_ref(),
            );
            let text = agent
                .lower(form.target, form.options)
                .lowered()
                .text()
                .to_owned();
            for round in 0..MOST_CHANGES {
                if round >= CHANGES_TO_EACH && caught > 0 {
                    break;
                }
                let change = any::<(Index, Index, Index)>()
                    .new_tree(&mut runner)
                    .unwrap()
                    .current();
                let lowered = with_text(agent.subject(), form, mutated(&text, change));
                let model = form
                    .target
                    .read_back(&lowered, form.options, machine.as_ref());
                if model.is_ok_and(|model| is_harmful(agent.subject(), &model, &lowered)) {
                    let changed = lowered.text().to_owned();
                    let verdict =
                        Candidate::new(agent.subject(), form.target, form.options, lowered).prove();
                    assert!(verdict.proved.is_none(), "{form:?} passes with\n{changed}");
                    caught += 1;
                }
            }
        }
        assert!(caught > 0, "no change to {form:?} did any harm");
    }
}
