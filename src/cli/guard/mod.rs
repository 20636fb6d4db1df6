//! `fencec guard`

mod changes;

use self::changes::{Change, Repository};
use super::flags::Common;
use super::output::{err, out};
use super::project::Project;
use super::{Failure, Result, Status};
use crate::backend::Scope;
use crate::bind::{Rules, bind};
use crate::diagnostic::{count, printable};
use crate::host::Machine;
use crate::pattern::{AbsPath, Anchor, Case, Glob, Pattern, Segment, Token, Wildcard};
use crate::policy::Policy;

#[derive(clap::Args)]
pub struct Args {
    /// Also judge what was committed since HEAD left this revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    if common.portable {
        return Err(Failure(
            "guard reads this repository, so --portable does not fit".to_owned(),
        ));
    }
    let project = Project::load(common.policy.as_ref(), common, true)?;
    let (policy, (profile, note)) = (&project.resolved.policy, project.profile()?);
    let machine = project.machine(common.os(), Scope::Flag, None)?;
    let errors = project.errors(machine.layout());
    err(&project.render(&mut errors.iter().cloned().chain(note).collect()));
    if !errors.is_empty() {
        return Ok(Status::NotAsked);
    }
    let repository = Repository::of(machine.as_ref())?;
    let changes = args
        .base
        .as_deref()
        .map_or_else(|| repository.staged(), |base| repository.since(base))?;
    let guard = Guard {
        names: protected_names(policy, machine.as_ref(), &repository.top),
        writes: bind(policy, profile, machine.as_ref()).bound.writes,
    };
    let mut refused = Vec::new();
    for change in &changes {
        let name = change
            .path
            .relative_to(&repository.top)
            .unwrap_or(change.path.as_str());
        refused.extend(
            guard
                .objection(change)
                .map(|why| printable(&format!("{name}: {why}")) + "\n"),
        );
    }
    refused.dedup();
    out(&format!(
        "{}{}, {} refused\n",
        refused.concat(),
        count(changes.len(), "change"),
        refused.len()
    ))?;
    Ok(if refused.is_empty() {
        Status::Fine
    } else {
        Status::No
    })
}

struct Guard {
    /// Each with what it is. No grant opens these: on another machine, or in another folder, they still run.
    names: Vec<(Glob, &'static str)>,
    writes: Rules<Glob>,
}

fn protected_names(
    policy: &Policy,
    machine: &dyn Machine,
    top: &AbsPath,
) -> Vec<(Glob, &'static str)> {
    let at_any_depth =
        |names: &[Segment]| Glob::new(top, &[&[Segment::AnyDepth], names].concat(), Case::Ignored);
    let members = policy
        .class("project-hooks")
        .into_iter()
        .flat_map(|class| class.members.paths());
    let hooks = members
        .filter(|(_, member)| member.pattern.anchor == Anchor::Workspace { up: 0 })
        .map(|(_, member)| at_any_depth(&member.pattern.segments))
        .chain([at_any_depth(&[Segment::Name(".git".to_owned())])])
        .chain(
            machine
                .git()
                .hooks
                .map(|folder| Glob::plain(folder, Case::Ignored)),
        );
    let fence = Wildcard::new(
        [Token::Many]
            .into_iter()
            .chain(".fence".chars().map(Token::Char)),
    );
    let hooks = hooks.map(|glob| (glob, "runs for whoever opens the project next"));
    hooks
        .chain([(at_any_depth(&[Segment::Wild(fence)]), "is a policy")])
        .collect()
}

impl Guard {
    fn objection(&self, Change { path, link }: &Change) -> Option<String> {
        let named = |path: &AbsPath| {
            self.names
                .iter()
                .find(|(glob, _)| glob.matches(path))
                .map(|(_, what)| what)
        };
        if let Some(what) = named(path) {
            return Some(format!("it {what}"));
        }
        if let Some(rule) = Some(self.writes.decide(path)).filter(|rule| rule.denies()) {
            return Some(format!(
                "the policy does not let it be written ({})",
                rule.origin.text
            ));
        }
        let target = path.parent()?.join(link.as_deref()?);
        if let Some(what) = named(&target) {
            return Some(format!("it is a link to what {what}"));
        }
        let beneath = Glob::plain(path.clone(), Case::Ignored);
        let denied = self
            .writes
            .list()
            .iter()
            .filter(|rule| rule.denies())
            .map(|rule| &rule.pattern);
        let mut protected = self.names.iter().map(|(glob, _)| glob).chain(denied);
        protected
            .find(|glob| beneath.matches(glob.base()))
            .map(|glob| format!("it is a link on the way to {glob}"))
    }
}
