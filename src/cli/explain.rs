//! `fencec explain`

use std::io::{self, BufRead};

use super::flags::{Common, word};
use super::output::{err, out};
use super::project::Project;
use super::{Failure, Result, Status, source};
use crate::analysis;
use crate::backend::{Options, PlaceCache, Remark, Scope, lower};
use crate::bind::{Bound, Question, bind};
use crate::diagnostic::{Report, Severity, Sources, cause, did_you_mean, printable};
use crate::host::Machine;
use crate::pattern::Endpoint;
use crate::policy::{Action, Role, Rule, Target, Verdict, Word};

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
    #[arg(long, value_enum, default_value_t, requires = "target")]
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

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    if args.batch
        && common
            .policy
            .as_ref()
            .is_some_and(|source| source.as_os_str() == "-")
    {
        return Err(Failure(
            "standard input cannot hold both the policy and the questions".to_owned(),
        ));
    }
    if args.via == Some(Via::Tools) && args.target != Some(Target::Claude) {
        return Err(Failure("only claude has tools to ask about".to_owned()));
    }
    let project = Project::load(common.policy.as_ref(), common, true)?;
    let (profile, note) = project.profile()?;
    let os = common.os_for(args.target, args.scope)?;
    let machine = project.machine(os, Scope::Flag, None)?;
    let (mut bound, found) = analysis::examine(&project.resolved.policy, profile, machine.as_ref());
    let mut reports = project.errors(machine.layout());
    reports.extend(
        found
            .into_iter()
            .filter(|report| report.severity != Severity::Warning)
            .chain(note),
    );
    err(&project.render(&mut reports));
    if reports.iter().any(Report::is_error) {
        return Ok(Status::NotAsked);
    }
    if let Some(target) = args.target {
        let model = match &args.artifact {
            Some(file) => source::model(target, file, args.scope, machine.as_ref())?,
            None => {
                // A shared artifact is made with less knowledge of the machine than it then meets.
                let maker = project.machine(os, args.scope, None)?;
                let (seen, place_cache) = (
                    bind(
                        &project.resolved.policy,
                        &analysis::for_target(profile, target),
                        maker.as_ref(),
                    )
                    .bound,
                    PlaceCache::default(),
                );
                let lowered = lower(
                    target,
                    &seen,
                    &place_cache,
                    maker.as_ref(),
                    Options {
                        scope: args.scope,
                        ..Options::default()
                    },
                );
                lowered
                    .artifact
                    .model(args.scope, machine.as_ref())
                    .map_err(Failure)?
            }
        };
        for Remark {
            key,
            text,
            is_bypass,
        } in model.remarks.iter().filter(|_| args.artifact.is_some())
        {
            err(&format!(
                "{}: {}: {}\n",
                if *is_bypass { "wider" } else { "note" },
                printable(key),
                printable(text)
            ));
        }
        bound = model
            .tools
            .filter(|_| args.via == Some(Via::Tools))
            .unwrap_or(model.commands);
    }
    let asker = Asker {
        bound: &bound,
        machine: machine.as_ref(),
    };
    let (Some(action), Some(subject)) = (args.action, &args.subject) else {
        return batch(&asker);
    };
    let answer = asker.ask(action, subject).map_err(Failure)?;
    out(&describe(&answer, action, &project.resolved.sources))?;
    Ok(if answer.verdict() == Verdict::Allow {
        Status::Fine
    } else {
        Status::No
    })
}

fn batch(asker: &Asker) -> Result<Status> {
    for (index, line) in io::stdin().lock().lines().enumerate() {
        let failure = |why| Failure(format!("line {}: {why}", index + 1));
        let line = line.map_err(|error| failure(cause(&error)))?;
        let line = line.trim_start_matches(['\u{feff}', ' ', '\t']);
        let (action, subject) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        if !action.is_empty() {
            let action = Action::parse(action).ok_or_else(|| {
                failure(format!(
                    "unknown action `{action}`; {}",
                    did_you_mean(action, &Action::words())
                ))
            })?;
            out(&format!(
                "{}\n",
                asker
                    .ask(action, subject.trim_start())
                    .map_err(failure)?
                    .verdict()
            ))?;
        }
    }
    Ok(Status::Fine)
}

pub struct Asker<'a> {
    pub bound: &'a Bound,
    pub machine: &'a dyn Machine,
}

pub struct Answer {
    /// What was decided on: for a path, its real name.
    subject: String,
    /// The winner, then those that it beat.
    rules: Vec<Rule<()>>,
}

impl Answer {
    pub fn verdict(&self) -> Verdict {
        self.rules
            .first()
            .map_or(Verdict::Deny, |rule| rule.verdict)
    }
}

impl Asker<'_> {
    pub fn ask(&self, action: Action, subject: &str) -> std::result::Result<Answer, String> {
        let answer = |subject: String, question| {
            Ok(Answer {
                subject,
                rules: self.bound.answers(&question),
            })
        };
        let about_path = match action {
            _ if subject.is_empty() => return Err(format!("`{action}` needs a subject")),
            Action::See => return answer(subject.to_owned(), Question::See(subject.to_owned())),
            Action::Connect => {
                let to =
                    Endpoint::parse(subject).map_err(|error| format!("`{subject}`: {error}"))?;
                return answer(format!("{}:{}", to.host, to.port), Question::Connect(to));
            }
            Action::Read => Question::Read,
            Action::Write => Question::Write,
        };
        let layout = self.machine.layout();
        let (first, rest) = subject.split_once('/').unwrap_or((subject, ""));
        let (real, links) = self.machine.resolve_text(&match first {
            "" => subject.to_owned(),
            "~" => format!("{}/{rest}", layout.home),
            "@cache" => format!("{}/{rest}", layout.cache()),
            _ => format!("{}/{subject}", layout.workspace),
        });
        // A link that is itself hidden leads nowhere.
        match links.into_iter().find(|link| {
            self.bound.reads.decide(&link.path).denies() && !self.bound.links.contains(link)
        }) {
            Some(hidden) => answer(hidden.path.to_string(), Question::Read(hidden.path)),
            None => answer(real.to_string(), about_path(real)),
        }
    }
}

fn describe(answer: &Answer, action: Action, sources: &Sources) -> String {
    let mut lines = vec![format!("{} {action} {}", answer.verdict(), answer.subject)];
    let mut rules = answer.rules.clone();
    rules.dedup_by(|a, b| a.origin.id == b.origin.id);
    // The fallback is worth naming only where it decides, or where the policy chose it.
    if rules.len() > 1 {
        rules.pop_if(|last| last.origin.role == Role::Default || last.verdict == answer.verdict());
    }
    for (index, Rule { origin, .. }) in rules.iter().enumerate() {
        lines.push(format!(
            "  {} {}",
            if index == 0 { "by   " } else { "over " },
            origin.text
        ));
        lines.extend(
            origin
                .because
                .iter()
                .map(|reason| format!("        because \"{reason}\"")),
        );
        lines.extend(
            origin
                .span
                .map(|span| format!("        at {} ({})", sources.position(span), origin.field)),
        );
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}
