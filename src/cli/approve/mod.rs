//! `fencec approve`, and the check that a policy is no wider than what was approved.

mod record;

use std::io::{self, IsTerminal};

pub use self::record::{Recorder, Texts};

use self::record::{Approved, Record};
use super::diff::{self, Style};
use super::flags::Common;
use super::output::{err, out};
use super::project::Project;
use super::{Failure, Result, Status};
use crate::backend::Scope;
use crate::diagnostic::{Report, cause, printable};
use crate::host::{Machine, Real};
use crate::policy::resolve::Document;

#[derive(clap::Args)]
pub struct Args {
    /// Approve without being asked
    #[arg(short, long)]
    yes: bool,
}

/// How a policy stands to the record of its workspace.
struct Review {
    needs_approval: bool,
    text: String,
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    if common.portable {
        return Err(Failure(
            "an approval is for this machine, so --portable does not fit".to_owned(),
        ));
    }
    let project = Project::load(common.policy.as_ref(), common, true)?;
    let machine = project.machine(common.os(), Scope::Flag, None)?;
    let mut errors = project.errors(machine.layout());
    if !errors.is_empty() {
        err(&project.render(&mut errors));
        return Ok(Status::No);
    }
    let current = Record::of(&project.texts, machine.as_ref());
    let approved = Record::load(machine.layout());
    if approved.as_ref() == Ok(&current) {
        return out("this policy is already approved\n").map(|()| Status::Fine);
    }
    out(&review(&project, machine.as_ref(), &approved).text)?;
    if !args.yes
        && !ask()?
            .ok_or_else(|| Failure("there is no terminal to ask on; pass --yes".to_owned()))?
    {
        return Ok(Status::No);
    }
    current.save(machine.layout())?;
    out(&format!(
        "approved for {}\n",
        printable(machine.layout().workspace.as_str())
    ))
    .map(|()| Status::Fine)
}

pub fn record(project: &Project, machine: &dyn Machine) -> Result<()> {
    Record::of(&project.texts, machine).save(machine.layout())
}

/// Fails unless the policy is no wider than the approved one, or the user approves it now.
pub fn require(project: &Project, machine: &dyn Machine) -> Result<()> {
    let (current, approved) = (
        Record::of(&project.texts, machine),
        Record::load(machine.layout()),
    );
    if approved.as_ref() == Ok(&current) {
        return Ok(());
    }
    let Review {
        needs_approval,
        text,
    } = review(project, machine, &approved);
    if !needs_approval {
        // What git has brought under protection since must not slip out of it unasked.
        let renewed = approved
            .ok()
            .and_then(|approved| approved.with_git_of(current));
        return renewed.map_or(Ok(()), |renewed| renewed.save(machine.layout()));
    }
    err(&text);
    match ask()? {
        Some(true) => current.save(machine.layout()),
        Some(false) => Err(Failure("the policy was not approved".to_owned())),
        None => Err(Failure(
            "the policy needs approval: run `fencec approve`, or pass --trust".to_owned(),
        )),
    }
}

/// `--with` is the caller's own word and needs no approval. But it can mask a change, or give one more reach.
fn review(project: &Project, machine: &dyn Machine, approved: &Approved) -> Review {
    let alone = compare(&project.texts, Vec::new(), machine, approved);
    match project.with() {
        with if with.is_empty() || alone.needs_approval => alone,
        with => compare(&project.texts, with, machine, approved),
    }
}

/// Both sides are bound to this machine, where a link or a variable can give a rule more reach than its text shows.
fn compare(
    texts: &Texts,
    with: Vec<Document>,
    machine: &dyn Machine,
    approved: &Approved,
) -> Review {
    let earlier = approved.as_ref().map_err(|why| *why).and_then(|record| {
        let resolved = record.texts.resolve(with.clone());
        match resolved.reports.iter().any(Report::is_error) {
            true => Err("The approved policy does not compile here"),
            false => Ok((
                resolved,
                Real::new(machine.layout().clone()).with_git(record.git(machine)),
            )),
        }
    });
    let defaults;
    let (heading, old) = match &earlier {
        Ok((resolved, then)) => (
            "Against what was approved".to_owned(),
            (&resolved.policy, then as &dyn Machine),
        ),
        Err(why) => {
            defaults = texts.emptied().resolve(Vec::new());
            (
                format!("{why}. Against the defaults"),
                (&defaults.policy, machine),
            )
        }
    };
    let (opens, changes) = match diff::of_policies(old, (&texts.resolve(with).policy, machine)) {
        Ok(report) => (report.opens(), report.print(Style::Human)),
        Err(error) => (true, format!("unknown: {error}\n")),
    };
    Review {
        needs_approval: opens || earlier.is_err(),
        text: format!("{heading}:\n{changes}"),
    }
}

/// None without a terminal.
fn ask() -> Result<Option<bool>> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(None);
    }
    err("Approve this policy? [y/N] ");
    let mut answer = String::new();
    io::stdin()
        .read_line(&mut answer)
        .map_err(|error| Failure(format!("cannot read the answer: {}", cause(&error))))?;
    Ok(Some(matches!(
        answer.trim().to_lowercase().as_str(),
        "y" | "yes"
    )))
}
