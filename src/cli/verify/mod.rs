//! `fencec verify`

mod enforcer;
mod mock_api;
mod scene;

use self::enforcer::Enforcer;
use self::scene::Scene;
use super::flags::{Common, word};
use super::output::{err, out};
use super::project::Project;
use super::{Failure, Result, Status};
use crate::analysis::{self, Subject};
use crate::backend::{Gap, Options, PlaceCache, Scope};
use crate::bind::{Bound, Question, bind};
use crate::diagnostic::{Report, count, printable};
use crate::host::Layout;
use crate::policy::{Prompts, Target, Word};

#[derive(clap::Args)]
pub struct Args {
    #[arg(short, long, value_parser = word::<Target>())]
    target: Target,
    /// Also print the probes that went as the policy says
    #[arg(long)]
    all: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    let (target, os) = (args.target, common.os_for(Some(args.target), Scope::Flag)?);
    if common.portable || os != Os::CURRENT {
        return Err(Failure(format!(
            "verify needs the real {target} on this machine, which runs {}",
            Os::CURRENT
        )));
    }
    let project = Project::load(common.policy.as_ref(), common, true)?;
    let (policy, (profile, note)) = (&project.resolved.policy, project.profile()?);
    let real = project.machine(os, Scope::Flag, None)?;
    let mut reports = project.errors(real.layout());
    if !reports.is_empty() {
        err(&project.render(&mut reports));
        return Ok(Status::No);
    }
    let enforcer = Enforcer::find(target, real.as_ref())?;
    let profile = &analysis::for_target(profile, target);
    let mut scene = Scene::new(real.layout())?;
    let artifact = enforcer.artifact(&scene);
    scene.lay_out(
        &bind(policy, profile, &scene.machine(&artifact)).bound,
        &artifact,
    )?;

    let machine = scene.machine(&artifact);
    let (bound, place_cache) = (bind(policy, profile, &machine).bound, PlaceCache::default());
    let subject = Subject {
        policy,
        profile,
        bound: &bound,
        place_cache: &place_cache,
        machine: &machine,
    };
    let compiled = analysis::compile(subject, target, Options::default());
    reports.extend(
        compiled
            .reports
            .into_iter()
            .chain(analysis::gap_reports(target, &[compiled.outcome])),
    );
    reports.retain(Report::is_error);
    let is_valid = reports.is_empty();
    reports.extend(note);
    err(&project.render(&mut reports));
    if !is_valid {
        return Ok(Status::No);
    }
    let predicted = compiled
        .lowered
        .artifact
        .model(Scope::Flag, &machine)
        .map_err(Failure)?;
    scene.write(&artifact, &compiled.lowered.artifact.print())?;

    let mut table = Table {
        layout: &scene.layout,
        policy: &bound,
        gaps: &compiled.lowered.gaps,
        rows: Vec::new(),
    };
    table.add(
        &predicted.commands,
        false,
        enforcer.observe_commands(&scene)?,
    );
    if let Some(tools) = &predicted.tools {
        table.add(tools, true, enforcer.observe_tools(&scene)?);
    }
    out(&table.print(target, args.all))?;
    if scene.elsewhere > 0 {
        err(&format!(
            "note: {} outside home and the workspace went unprobed\n",
            count(scene.elsewhere, "rule")
        ));
    }
    Ok(if table.count(Outcome::Uncovered) == 0 {
        Status::Fine
    } else {
        Status::No
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Agrees,
    /// The tool would have asked the user.
    Asked,
    Covered,
    Uncovered,
}

struct Table<'a> {
    layout: &'a Layout,
    policy: &'a Bound,
    gaps: &'a [Gap],
    rows: Vec<(Outcome, String)>,
}

impl Table<'_> {
    /// The proof has shown that wherever `predicted` differs from the policy, a gap or the baseline says so.
    fn add(&mut self, predicted: &Bound, by_tools: bool, observed: Vec<(&Question, bool)>) {
        for (question, succeeded) in observed {
            let [Some(rule), Some(prediction)] =
                [self.policy, predicted].map(|bound| bound.answers(question).into_iter().next())
            else {
                continue;
            };
            let (outcome, remark) =
                match self.gaps.iter().find(|gap| gap.origin.id == rule.origin.id) {
                    _ if succeeded == rule.allows() => (Outcome::Agrees, String::new()),
                    _ if succeeded != prediction.allows() => (
                        Outcome::Uncovered,
                        format!("UNCOVERED: {}", rule.origin.text),
                    ),
                    Some(gap) => (Outcome::Covered, format!("gap {}", gap.kind)),
                    None if by_tools && !succeeded && self.policy.prompts == Prompts::Keep => {
                        (Outcome::Asked, "left to the user".to_owned())
                    }
                    None => (
                        Outcome::Covered,
                        "the baseline, or another rule's gap".to_owned(),
                    ),
                };
            let probe = match question {
                Question::Read(path) => format!("read {}", self.layout.abbreviate(path)),
                Question::Write(path) => format!("write {}", self.layout.abbreviate(path)),
                Question::Connect(to) => format!("connect {}:{}", to.host, to.port),
                Question::See(name) => format!("see {name}"),
            };
            let (observed, by) = (
                if succeeded { "allow" } else { "deny" },
                if by_tools { " (tools)" } else { "" },
            );
            let row = format!(
                "{:8}{observed:10}{probe}{by}  {remark}",
                rule.verdict.word()
            );
            self.rows.push((outcome, printable(row.trim_end()) + "\n"));
        }
    }

    fn count(&self, outcome: Outcome) -> usize {
        self.rows.iter().filter(|row| row.0 == outcome).count()
    }

    fn print(&self, target: Target, all: bool) -> String {
        let rows = self
            .rows
            .iter()
            .filter(|row| all || matches!(row.0, Outcome::Covered | Outcome::Uncovered));
        let rows: String = rows.map(|row| row.1.as_str()).collect();
        let heading = if rows.is_empty() {
            ""
        } else {
            "policy  observed  probe\n"
        };
        let [agree, asked, covered, uncovered] = [
            Outcome::Agrees,
            Outcome::Asked,
            Outcome::Covered,
            Outcome::Uncovered,
        ]
        .map(|outcome| self.count(outcome));
        let asked = if asked == 0 {
            String::new()
        } else {
            format!("{asked} left to the user, ")
        };
        format!(
            "{heading}{rows}{target}: {}; {agree} as the policy says, {asked}{covered} covered, {uncovered} uncovered\n",
            count(self.rows.len(), "probe")
        )
    }
}
