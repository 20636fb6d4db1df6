//! `fencec verify`

mod enforcer;
mod model;
mod scene;

use self::enforcer::Enforcer;
use self::scene::Scene;
use super::flags::{Common, word};
use super::output::{err, out};
use super::project::Project;
use super::{Failure, Result, Status};
use crate::analysis::{self, Subject};
use crate::diagnostic::{Report, count, printable};
use crate::machine::{Site, bind};
use crate::policy::{Bound, Prompts, Question, Target, Word};
use crate::target::{Gap, Options, Scope, Survey};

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
    if common.portable || os != Common::own_os() {
        return Err(Failure(format!(
            "verify needs the real {target} on this machine, which runs {}",
            Common::own_os()
        )));
    }
    let project = Project::load(common.policy.as_ref(), common, true)?;
    let (policy, (profile, note)) = (&project.resolved.policy, project.profile()?);
    let real = project.machine(os, Scope::Flag, None)?;
    let mut reports = project.errors(real.site());
    if !reports.is_empty() {
        err(&project.render(&mut reports));
        return Ok(Status::No);
    }
    let enforcer = Enforcer::find(target, real.as_ref())?;
    let profile = &analysis::for_target(profile, target);
    let mut scene = Scene::new(real.site())?;
    let artifact = enforcer.artifact(&scene);
    scene.lay_out(&bind(policy, profile, &scene.machine(&artifact)).bound, &artifact)?;

    let machine = scene.machine(&artifact);
    let (bound, survey) = (bind(policy, profile, &machine).bound, Survey::default());
    let subject = Subject { policy, profile, bound: &bound, survey: &survey, machine: &machine };
    let compiled = analysis::compile(subject, target, Options::default());
    reports.extend(compiled.reports.into_iter().chain(analysis::gap_reports(target, &[compiled.outcome])));
    reports.retain(Report::is_error);
    let is_valid = reports.is_empty();
    reports.extend(note);
    err(&project.render(&mut reports));
    if !is_valid {
        return Ok(Status::No);
    }
    let predicted = compiled.lowered.artifact.lift(Scope::Flag, &machine).map_err(Failure)?;
    scene.write(&artifact, &compiled.lowered.artifact.print())?;

    let mut table = Table { site: &scene.site, policy: &bound, gaps: &compiled.lowered.gaps, rows: Vec::new() };
    table.add(&predicted.commands, false, enforcer.observe_commands(&scene)?);
    if let Some(tools) = &predicted.tools {
        table.add(tools, true, enforcer.observe_tools(&scene)?);
    }
    out(&table.print(target, args.all))?;
    if scene.elsewhere > 0 {
        err(&format!("note: {} outside home and the workspace went unprobed\n", count(scene.elsewhere, "rule")));
    }
    Ok(if table.count(Outcome::Uncovered) == 0 { Status::Fine } else { Status::No })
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
    site: &'a Site,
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
            let (outcome, remark) = match self.gaps.iter().find(|gap| gap.origin.text == rule.origin.text) {
                _ if succeeded == rule.allows() => (Outcome::Agrees, String::new()),
                _ if succeeded != prediction.allows() => {
                    (Outcome::Uncovered, format!("UNCOVERED: {}", rule.origin.text))
                }
                Some(gap) => (Outcome::Covered, format!("gap {}", gap.kind)),
                None if by_tools && !succeeded && self.policy.prompts == Prompts::Keep => {
                    (Outcome::Asked, "left to the user".to_owned())
                }
                None => (Outcome::Covered, "the baseline, or another rule's gap".to_owned()),
            };
            let probe = match question {
                Question::Read(path) => format!("read {}", self.site.abbreviate(path)),
                Question::Write(path) => format!("write {}", self.site.abbreviate(path)),
                Question::Connect(to) => format!("connect {}:{}", to.host, to.port),
                Question::See(name) => format!("see {name}"),
            };
            let (observed, by) = (if succeeded { "allow" } else { "deny" }, if by_tools { " (tools)" } else { "" });
            let row = format!("{:8}{observed:10}{probe}{by}  {remark}", rule.verdict.word());
            self.rows.push((outcome, printable(row.trim_end()) + "\n"));
        }
    }

    fn count(&self, outcome: Outcome) -> usize {
        self.rows.iter().filter(|row| row.0 == outcome).count()
    }

    fn print(&self, target: Target, all: bool) -> String {
        let rows = self.rows.iter().filter(|row| all || matches!(row.0, Outcome::Covered | Outcome::Uncovered));
        let rows: String = rows.map(|row| row.1.as_str()).collect();
        let heading = if rows.is_empty() { "" } else { "policy  observed  probe\n" };
        let [agree, asked, covered, uncovered] =
            [Outcome::Agrees, Outcome::Asked, Outcome::Covered, Outcome::Uncovered].map(|outcome| self.count(outcome));
        let asked = if asked == 0 { String::new() } else { format!("{asked} left to the user, ") };
        format!(
            "{heading}{rows}{target}: {}; {agree} as the policy says, {asked}{covered} covered, {uncovered} uncovered\n",
            count(self.rows.len(), "probe")
        )
    }
}
