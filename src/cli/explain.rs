//! `fencec explain`

use std::io::{self, BufRead};

use super::flags::{Common, scope, word};
use super::terminal::{Status, Terminal, err, line, out, succeed};
use crate::backend::{Remark, RemarkKind, Scope, Target};
use crate::diagnostic::{Failure, Result, cause, did_you_mean};
use crate::policy::{Action, Word};
use crate::workflow::explain;
use crate::workflow::inside::{self, Question, Reply};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = word::<Action>(), required_unless_present_any = ["batch", "refused"], requires = "subject")]
    action: Option<Action>,
    /// A path (a relative one starts at the workspace), a host (port 443 unless given), a variable,
    /// a request such as "POST example.com/x", a command line, or SERVER/TOOL
    subject: Option<String>,
    /// Read lines of `ACTION SUBJECT`, and print the first word of each answer
    #[arg(long, conflicts_with = "action")]
    batch: bool,
    /// Inside `fencec run`: list what it has refused so far
    #[arg(long, conflicts_with_all = ["action", "batch", "target"])]
    refused: bool,
    /// Answer with what this target's artifact enforces on commands
    #[arg(short, long, value_parser = word::<Target>())]
    target: Option<Target>,
    /// For claude and copilot: ask about its file and web tools instead
    #[arg(long, value_enum, requires = "target")]
    via: Option<Via>,
    /// For claude, codex and copilot: where the artifact is installed
    #[arg(long, value_parser = scope(), default_value = "flag", requires = "target")]
    scope: Scope,
    /// For claude, codex, copilot and srt: ask about this file of the tool's, and not about the policy's artifact
    #[arg(long, value_name = "FILE", requires = "target")]
    artifact: Option<std::path::PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Via {
    Commands,
    Tools,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    if args.refused {
        return succeed(&ask_the_run(Question::Refused)?.text);
    }
    if args.target.is_none()
        && !common.names_a_policy()
        && inside::ask(Question::Greeting).is_some()
    {
        return respond(args, &|action, subject| {
            ask_the_run(Question::Decide {
                action: action.to_string(),
                subject: subject.to_owned(),
            })
        });
    }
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
        return Err(Failure(format!(
            "only {with_tools} have tools to ask about"
        )));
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
    respond(args, &|action, subject| {
        Ok(Reply::of(
            &decider.ask(action, subject)?,
            action,
            &session.resolved.sources,
        ))
    })
}

type Decide<'a> = &'a dyn Fn(Action, &str) -> Result<Reply>;

fn ask_the_run(question: Question) -> Result<Reply> {
    let outside = || {
        Err(Failure::new(
            "only a command inside `fencec run` on Linux can ask that",
        ))
    };
    inside::ask(question).unwrap_or_else(outside)
}

fn respond(args: &Args, decide: Decide) -> Result<Status> {
    let (Some(action), Some(subject)) = (args.action, &args.subject) else {
        return batch(decide);
    };
    let reply = decide(action, subject)?;
    out(&reply.text)?;
    Ok(Status::fine_if(reply.is_allowed))
}

fn show_remark(remark: &Remark) {
    let label = match remark.kind {
        RemarkKind::Note | RemarkKind::PassedOver => "note",
        RemarkKind::Opening | RemarkKind::Bypass => "wider",
        RemarkKind::Unknown => "unknown",
    };
    err(&line(&format!("{label}: {remark}")));
}

fn batch(decide: Decide) -> Result<Status> {
    for (index, question) in io::stdin().lock().lines().enumerate() {
        let question = question.map_err(|error| Failure(cause(&error)));
        let answer = question.and_then(|question| answer(decide, &question));
        if let Some(verdict) =
            answer.map_err(|why| Failure(format!("line {}: {why}", index + 1)))?
        {
            out(&format!("{verdict}\n"))?;
        }
    }
    Ok(Status::Fine)
}

/// None for an empty line.
fn answer(decide: Decide, question: &str) -> Result<Option<String>> {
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
    Ok(Some(decide(action, subject.trim_start())?.ruling))
}
