//! A difference, in the words of someone who has not read the book.

use super::sides::{Provable, View};
use crate::backend::{Actor, Moment};
use crate::bind::{Provision, Topic};

/// Such as "lets a command create `.envrc`". The target's name goes before it.
pub fn of_subject<P: Provable>(
    view: &View<P>,
    subject: &P::Subject,
    closes: bool,
    is_at_launch: bool,
) -> String {
    let is_new = is_at_launch || view.moment == Moment::Later;
    let verb = match view.list.topic {
        Topic::Read => "read",
        Topic::Write if !closes && (is_new || P::is_missing(subject, view.machine)) => "create",
        Topic::Write => "write",
        Topic::Connect => "connect to",
        Topic::Request => "send",
        Topic::Run => "run",
        Topic::See => "see the variable",
        Topic::Socket => "connect to the socket",
        Topic::Service => "look up the service",
        Topic::Bypass
        | Topic::Grant
        | Topic::Listen
        | Topic::Mask
        | Topic::Set
        | Topic::Tolerate
        | Topic::Unknown
        | Topic::Use => "use",
    };
    let when = if is_new && verb != "create" {
        " if it appears later"
    } else {
        ""
    };
    let spelt = P::spell(subject, view.machine.layout());
    format!("{} {verb} `{spelt}`{when}", letting(view.actor, closes))
}

pub fn of_provision(provision: &Provision, closes: bool) -> String {
    let what = match provision {
        Provision::Listen(Some(port)) => format!("serve the machine on port {port}"),
        Provision::Listen(None) => "serve the machine on any port".to_owned(),
        // A value may be a secret.
        Provision::Set { name, .. } if closes => {
            format!("see the value that the policy sets for `{name}`")
        }
        Provision::Set { name, .. } => {
            format!("see a value of `{name}` that the policy does not set")
        }
        Provision::Mask { name, host } => format!("use the masked `{name}` with `{host}`"),
        Provision::NestedSandbox => "start a sandbox of its own".to_owned(),
        Provision::SharedMemory => "use the machine's shared memory".to_owned(),
    };
    format!("{} {what}", letting(Actor::Commands, closes))
}

pub fn of_link(spelt: &str) -> String {
    format!(
        "{} replace the link `{spelt}`",
        letting(Actor::Commands, false)
    )
}

fn letting(actor: Actor, closes: bool) -> &'static str {
    match (actor, closes) {
        (Actor::Commands, false) => "lets a command",
        (Actor::Commands, true) => "does not let a command",
        (Actor::Tools, false) => "lets its own tools",
        (Actor::Tools, true) => "does not let its own tools",
    }
}
