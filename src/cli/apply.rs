//! `fencec apply`

use super::flags::{Common, scope, word};
use super::terminal::{Status, Terminal, err, line, out, succeed};
use crate::backend::{Scope, Target};
use crate::diagnostic::Result;
use crate::workflow::apply::{self, Opening, Plan};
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
    /// Merge although the file's own keys open more than the policy
    #[arg(long)]
    keep_wider: bool,
    /// Use the policy without an approval, as in CI
    #[arg(long)]
    trust: bool,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    let setup = common.setup()?;
    setup.refuse_portable("apply changes this machine's files")?;
    if args.remove {
        return remove(apply::plan_removal(&setup, args.target, args.scope)?, args);
    }
    let mut session = common.load(&setup, None)?;
    session.is_trusted = args.trust;
    let outcome = apply::plan_merge(&session, args.target, args.scope)?;
    let Some(mut plan) = terminal.accept(&session, outcome) else {
        return Ok(Status::No);
    };
    if let Some(note) = &plan.note {
        err(&line(&format!("note: {note}")));
    }
    name_openings("wider", &plan.openings.in_the_file);
    name_openings("warning", &plan.openings.elsewhere);
    let only_shows = args.check || args.dry_run;
    if plan.is_needed && only_shows {
        out(&plan.difference())?;
    }
    if !plan.openings.in_the_file.is_empty() && !args.keep_wider {
        err("nothing was written; remove those keys, or accept them with --keep-wider\n");
        return Ok(Status::No);
    }
    if !plan.is_needed {
        return say(&plan, "is up to date");
    }
    if only_shows {
        return Ok(Status::fine_if(args.dry_run));
    }
    approve::require(&session, session.this_machine()?.as_ref(), terminal)?;
    plan.carry_out()?;
    say(&plan, "is updated")
}

fn remove(mut plan: Plan, args: &Args) -> Result<Status> {
    if !plan.is_needed {
        return say(&plan, "holds nothing of fencec's");
    }
    if args.dry_run {
        return succeed(&plan.difference());
    }
    plan.carry_out()?;
    say(&plan, "is as it was")
}

fn name_openings(label: &str, openings: &[Opening]) {
    for Opening { file, text } in openings {
        err(&line(&format!("{label}: {file}: {text}")));
    }
}

fn say(plan: &Plan, state: &str) -> Result<Status> {
    succeed(&line(&format!("{} {state}", plan.file())))
}
