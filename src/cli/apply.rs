//! `fencec apply`

use super::flags::{Common, scope, word};
use super::terminal::{Status, Terminal, err, line, out, succeed};
use crate::backend::{Scope, Target};
use crate::diagnostic::Result;
use crate::workflow::apply::{self, Opening, Plan, Purpose, Request};
use crate::workflow::approve;

#[derive(clap::Args)]
pub struct Args {
    #[arg(short, long, value_parser = word::<Target>())]
    target: Target,
    /// Whose settings file to merge into
    #[arg(long, value_parser = scope())]
    scope: Scope,
    /// Print the change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Write nothing, and exit 1 if the file has drifted from the policy
    #[arg(long, conflicts_with_all = ["dry_run", "remove"])]
    check: bool,
    /// Take out what earlier calls put in
    #[arg(long)]
    remove: bool,
    /// Merge although the result opens more than the policy, or than the file did
    #[arg(long)]
    keep_wider: bool,
    /// Use the policy without an approval, as in CI
    #[arg(long)]
    trust: bool,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    let setup = common.setup()?;
    setup.refuse_portable("apply changes this machine's files")?;
    setup.insist_on_owner()?;
    let only_shows = args.check || args.dry_run;
    let request = &Request {
        target: args.target,
        scope: args.scope,
        purpose: if only_shows {
            Purpose::Look
        } else {
            Purpose::Change
        },
        keeps_wider: args.keep_wider,
    };
    if args.remove {
        return remove(apply::plan_removal(&setup, request)?, args);
    }
    let mut session = common.load(&setup, None)?;
    session.insist_on_owner()?;
    session.is_trusted = args.trust;
    let outcome = apply::plan_merge(&session, request)?;
    let Some(plan) = terminal.accept(&session, outcome) else {
        return Ok(Status::No);
    };
    name_findings(&plan);
    if plan.is_needed() && only_shows {
        out(&plan.difference())?;
    }
    if !plan.findings.refused.is_empty() {
        err(
            "nothing was written; change those keys or the policy, or accept this with --keep-wider\n",
        );
        return Ok(Status::No);
    }
    if plan.is_needed() && only_shows {
        return Ok(Status::fine_if(args.dry_run));
    }
    if plan.is_needed() {
        approve::require(&session, session.this_machine()?.as_ref(), terminal)?;
    }
    let state = state(&plan, "is updated", "is up to date");
    if !only_shows {
        plan.carry_out_fully(&session, request)?;
    }
    succeed(&state)
}

fn remove(mut plan: Plan, args: &Args) -> Result<Status> {
    if !args.dry_run {
        plan.carry_out()?;
    } else if plan.is_needed() {
        return succeed(&plan.difference());
    }
    succeed(&state(&plan, "is as it was", "holds nothing of fencec's"))
}

fn name_findings(plan: &Plan) {
    let findings = &plan.findings;
    for note in &findings.notes {
        err(&line(&format!("note: {note}")));
    }
    name_openings("wider", &findings.refused);
    name_openings("wider, and accepted", &findings.accepted);
    name_openings("warning", &findings.warnings);
}

fn name_openings(label: &str, openings: &[Opening]) {
    for opening in openings {
        err(&line(&format!("{label}: {opening}")));
    }
}

fn state(plan: &Plan, if_needed: &str, otherwise: &str) -> String {
    let state = if plan.is_needed() {
        if_needed
    } else {
        otherwise
    };
    line(&format!("{} {state}", plan.file()))
}
