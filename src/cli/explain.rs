//! `fencec explain`

use std::io::{self, BufRead};

use super::flags::{Common, scope, word};
use super::terminal::{Status, Terminal, err, line, out};
use crate::backend::{Remark, RemarkKind, Scope, Target};
use crate::diagnostic::{Failure, Result, cause, did_you_mean};
use crate::policy::{Action, Verdict, Word};
use crate::session::Decider;
use crate::workflow::explain;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = word::<Action>(), required_unless_present = "batch", requires = "subject")]
    action: Option<Action>,
    /// A path (a relative one starts at the workspace), a host (port 443 unless given) or a variable
    subject: Option<String>,
    /// Read lines of `ACTION SUBJECT`, and print `allow` or `deny` for each
    #[arg(long, conflicts_with = "action")]
    batch: bool,
    /// Answer with what this target's artifact enforces on commands
    #[arg(short, long, value_parser = word::<Target>())]
    target: Option<Target>,
    /// For claude: ask about its file and web tools instead
    #[arg(long, value_enum, requires = "target")]
    via: Option<Via>,
    /// For claude and codex: where the artifact is installed
    #[arg(long, value_parser = scope(), default_value = "flag", requires = "target")]
    scope: Scope,
    /// For claude, codex and srt: ask about this file of the tool's, and not about the policy's artifact
    #[arg(long, value_name = "FILE", requires = "target")]
    artifact: Option<std::path::PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Via {
    Commands,
    Tools,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    if args.batch
        && common
            .policy
            .as_ref()
            .is_some_and(|source| source.as_os_str() == "-")
    {
        return Err(Failure::new(
            "standard input cannot hold both the policy and the questions",
        ));
    }
    let asks_tools = args.via == Some(Via::Tools);
    if asks_tools
        && !args
            .target
            .is_some_and(|target| target.backend().has_agent_tools())
    {
        let with_tools = Target::names_matching(|backend| backend.has_agent_tools());
        return Err(Failure(format!("only {with_tools} has tools to ask about")));
    }
    let session = common.load(&common.setup()?, None)?;
    let outcome = session.decider(session.setup.os_for(args.target, args.scope)?)?;
    let Some(mut decider) = terminal.accept(&session, outcome) else {
        return Ok(Status::NotAsked);
    };
    if let Some(target) = args.target {
        let file = args.artifact.as_deref();
        let model = explain::model(&session, target, args.scope, file, decider.machine.as_ref())?;
        if file.is_some() {
            model.remarks.iter().for_each(show_remark);
        }
        decider.bound = model.tools.filter(|_| asks_tools).unwrap_or(model.commands);
    }
    let (Some(action), Some(subject)) = (args.action, &args.subject) else {
        return batch(&decider);
    };
    let answer = decider.ask(action, subject)?;
    out(&explain::describe(
        &answer,
        action,
        &session.resolved.sources,
    ))?;
    Ok(Status::fine_if(answer.verdict() == Verdict::Allow))
}

fn show_remark(remark: &Remark) {
    let label = match remark.kind {
        RemarkKind::Note | RemarkKind::PassedOver => "note",
        RemarkKind::Opening | RemarkKind::Bypass => "wider",
        RemarkKind::Unknown => "unknown",
    };
    err(&line(&format!("{label}: {remark}")));
}

fn batch(decider: &Decider) -> Result<Status> {
    for (index, question) in io::stdin().lock().lines().enumerate() {
        let question = question.map_err(|error| Failure(cause(&error)));
        let answer = question.and_then(|question| answer(decider, &question));
        if let Some(verdict) =
            answer.map_err(|why| Failure(format!("line {}: {why}", index + 1)))?
        {
            out(&format!("{verdict}\n"))?;
        }
    }
    Ok(Status::Fine)
}

/// None for an empty line.
fn answer(decider: &Decider, question: &str) -> Result<Option<Verdict>> {
    let question = question.trim_start_matches(['\u{feff}', ' ', '\t']);
    if question.is_empty() {
        return Ok(None);
    }
    let (word, subject) = question.split_once([' ', '\t']).unwrap_or((question, ""));
    let action = Action::parse(word).ok_or_else(|| {
        Failure(format!(
            "unknown action `{word}`; {}",
            did_you_mean(word, &Action::words())
        ))
    })?;
    Ok(Some(decider.ask(action, subject.trim_start())?.verdict()))
}
