//! `fencec status`

mod posture;
mod print;

pub use self::posture::Posture;
pub use self::print::screen;
use super::flags::{Common, Format, word};
use super::output::{err, out};
use super::project::Project;
use super::{Result, Status};
use crate::analysis::{self, Subject};
use crate::backend::{self, Options, PlaceCache, Scope};
use crate::diagnostic::{Report, Severity};
use crate::policy::Target;

#[derive(clap::Args)]
pub struct Args {
    /// Add what this target loses, and its baseline
    #[arg(short, long, value_parser = word::<Target>())]
    target: Option<Target>,
    /// For claude and codex: where the artifact is installed
    #[arg(long, value_enum, default_value_t, requires = "target")]
    scope: Scope,
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    let project = Project::load(common.policy.as_ref(), common, true)?;
    let (selected, note) = project.profile()?;
    let machine = project.machine(common.os_for(args.target, args.scope)?, args.scope, None)?;
    let policy = &project.resolved.policy;
    let mut reports = project.errors(machine.layout());
    let mut postures = Vec::new();
    let is_shown = |profile: &&_| {
        common.agent.as_deref().is_none_or(str::is_empty) || std::ptr::eq(*profile, selected)
    };
    for profile in policy
        .profiles
        .iter()
        .filter(is_shown)
        .filter(|_| reports.is_empty())
        .collect::<Vec<_>>()
    {
        let profile = &args.target.map_or_else(
            || profile.clone(),
            |target| analysis::for_target(profile, target),
        );
        let (bound, found) = analysis::examine(policy, profile, machine.as_ref());
        reports.extend(
            found
                .into_iter()
                .filter(|report| report.severity != Severity::Note),
        );
        let subject = Subject {
            policy,
            profile,
            bound: &bound,
            place_cache: &PlaceCache::default(),
            machine: machine.as_ref(),
        };
        let lowered = args.target.map(|own| {
            (
                own,
                backend::lower(
                    own,
                    &bound,
                    subject.place_cache,
                    subject.machine,
                    Options {
                        scope: args.scope,
                        ..Options::default()
                    },
                ),
            )
        });
        postures.push(Posture::new(
            subject,
            lowered.as_ref().map(|(target, lowered)| (*target, lowered)),
        ));
    }
    reports.extend(note);
    err(&project.render(&mut reports));
    if reports.iter().any(Report::is_error) {
        return Ok(Status::No);
    }
    let sources = &project.resolved.sources;
    let files: Vec<&str> = sources
        .on_disk()
        .map(|(file, _)| sources.name(file))
        .collect();
    let layout = machine.layout();
    out(&match args.format {
        Format::Human => screen(&files, layout, &postures),
        Format::Json => {
            let (home, workspace) = (layout.home.as_str(), layout.workspace.as_str());
            format!(
                "{:#}\n",
                serde_json::json!({"files": files, "home": home, "workspace": workspace, "agents": postures})
            )
        }
    })?;
    Ok(Status::Fine)
}
