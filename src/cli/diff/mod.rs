//! `fencec diff`

mod report;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use self::report::Style;

use self::report::Report;
use super::flags::Common;
use super::output::{err, out};
use super::project::Project;
use super::{Failure, Result, Status, source};
use crate::analysis::changes::{self, Change};
use crate::backend::{Model, Scope, confines_commands_only};
use crate::bind::bind;
use crate::compare::TooComplex;
use crate::host::{Layout, Machine, Portable};
use crate::policy::{Policy, Profile, Target, Word};

#[derive(clap::Args)]
pub struct Args {
    /// A policy as for --policy, or a tool's own file as claude:FILE, codex:FILE or srt:FILE
    old: PathBuf,
    new: PathBuf,
    #[arg(long, value_enum, default_value = "human")]
    format: Style,
    /// Where a tool's file is installed [default: what its name suggests]
    #[arg(long, value_enum)]
    scope: Option<Scope>,
}

enum Side<'a> {
    Policy(Box<Project<'a>>),
    Tool(Target, Box<Model>),
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    // With nothing sealed, since the two files' own protection is no change in meaning.
    let machine = Portable::new(common.portable_layout(common.os())?);
    let (Some(old), Some(new)) = (
        load(&args.old, args, common, &machine)?,
        load(&args.new, args, common, &machine)?,
    ) else {
        return Ok(Status::NotAsked);
    };
    let mut report = Report::new(machine.layout());
    let [old_profiles, new_profiles] = [&old, &new].map(|side| {
        if let Side::Policy(project) = side {
            project.resolved.policy.profiles.as_slice()
        } else {
            &[]
        }
    });
    let wanted = common.agent.as_deref().filter(|wanted| !wanted.is_empty());
    let mut pairs = pairs(old_profiles, new_profiles, wanted);
    match wanted {
        Some(wanted) if pairs.len() == 1 && !crate::policy::is_uuid(wanted) => {
            return Err(Failure(format!("neither side has an agent `{wanted}`")));
        }
        Some(_) if pairs.len() > 1 => pairs = pairs.split_off(1),
        _ => {}
    }
    for (agent, profiles) in pairs {
        let is_vendors = [&old, &new]
            .iter()
            .any(|side| matches!(side, Side::Tool(target, _) if confines_commands_only(*target)));
        let [old, new] = [(&old, profiles[0]), (&new, profiles[1])].map(|(side, profile)| {
            match (side, profile) {
                (Side::Tool(_, model), _) => (**model).clone(),
                (Side::Policy(project), profile) => {
                    let profile = profile.map(|profile| {
                        if is_vendors {
                            profile.commands_only()
                        } else {
                            profile.clone()
                        }
                    });
                    bind(
                        &project.resolved.policy,
                        &profile.unwrap_or_default(),
                        &machine,
                    )
                    .bound
                    .into()
                }
            }
        });
        report.add(
            agent,
            compare(&old, &new).map_err(|error| Failure(error.to_string()))?,
        );
    }
    for (name, side) in [(&args.old, &old), (&args.new, &new)] {
        if let Side::Tool(_, model) = side {
            report.notes.extend(model.remarks.iter().map(|remark| {
                [
                    name.display().to_string(),
                    remark.key.clone(),
                    remark.text.clone(),
                ]
            }));
        }
    }
    out(&report.print(args.format))?;
    Ok(if report.opens() {
        Status::No
    } else {
        Status::Fine
    })
}

/// What changes for every agent, with each policy bound to a machine of its own.
pub fn of_policies<'a>(
    old: (&Policy, &dyn Machine),
    new: (&Policy, &'a dyn Machine),
) -> std::result::Result<Report<'a>, TooComplex> {
    let mut report = Report::new(new.1.layout());
    for (agent, [before, after]) in pairs(&old.0.profiles, &new.0.profiles, None) {
        let [before, after] = [(old, before), (new, after)].map(|((policy, machine), profile)| {
            bind(policy, &profile.cloned().unwrap_or_default(), machine).bound
        });
        report.add(agent, changes::of_commands(&before, &after)?);
    }
    Ok(report)
}

/// None for an invalid policy, whose errors have then been shown.
fn load<'a>(
    name: &PathBuf,
    args: &Args,
    common: &'a Common,
    machine: &Portable,
) -> Result<Option<Side<'a>>> {
    let named = name
        .to_str()
        .and_then(|name| name.split_once(':'))
        .and_then(|(tool, file)| Some((Target::parse(tool)?, Path::new(file))));
    if let Some((target, file)) = named {
        let scope = args.scope.unwrap_or_else(|| usual_scope(file));
        return Ok(Some(Side::Tool(
            target,
            Box::new(source::model(target, file, scope, machine)?),
        )));
    }
    let project = Project::load(Some(name), common, true)?;
    let mut errors = project.errors(&Layout {
        own_files: Vec::new(),
        ..machine.layout().clone()
    });
    // A change that breaks an expectation is just what a reviewer wants to see.
    errors.retain(|error| error.code != "expectation");
    err(&project.render(&mut errors));
    Ok(errors.is_empty().then(|| Side::Policy(Box::new(project))))
}

pub fn usual_scope(file: &Path) -> Scope {
    let whole = std::path::absolute(file).unwrap_or_default();
    let in_home =
        std::env::home_dir().is_some_and(|home| whole.parent() == Some(&home.join(".claude")));
    match file.file_name().and_then(|name| name.to_str()) {
        Some("managed-settings.json" | "requirements.toml") => Scope::Managed,
        _ if in_home => Scope::User,
        _ if whole
            .parent()
            .is_some_and(|folder| folder.ends_with(".claude")) =>
        {
            Scope::Project
        }
        _ => Scope::Flag,
    }
}

type Pair<'a> = (Option<String>, [Option<&'a Profile>; 2]);

/// What each name and each id selects on the two sides. Without a block, that is the top level.
fn pairs<'a>(old: &'a [Profile], new: &'a [Profile], wanted: Option<&str>) -> Vec<Pair<'a>> {
    let select = |selects: &dyn Fn(&Profile) -> bool| {
        [old, new].map(|profiles| {
            profiles
                .iter()
                .find(|own| selects(own))
                .or(profiles.first())
        })
    };
    let mut pairs = vec![(None, select(&|_| false))];
    let mut seen = BTreeSet::new();
    for agent in new
        .iter()
        .chain(old)
        .filter_map(|profile| profile.agent.as_ref())
    {
        let by_id = agent.id.as_ref().map(|id| {
            select(&|own| {
                own.agent
                    .as_ref()
                    .is_some_and(|own| own.id.as_ref() == Some(id))
            })
        });
        let is_wanted = |wanted: &str| {
            wanted == agent.name
                || agent
                    .id
                    .as_ref()
                    .is_some_and(|id| id.eq_ignore_ascii_case(wanted))
        };
        // A tool's file is for one agent, so it is held against the top level unless one is named.
        if wanted.map_or(!old.is_empty() && !new.is_empty(), is_wanted) {
            let both = [select(&|own| own.name() == Some(&agent.name))]
                .into_iter()
                .chain(by_id);
            pairs.extend(
                both.filter(|pair| seen.insert(pair.map(|own| own.and_then(Profile::name))))
                    .map(|pair| (Some(agent.name.clone()), pair)),
            );
        }
    }
    pairs
}

pub fn compare(old: &Model, new: &Model) -> std::result::Result<Vec<Change>, TooComplex> {
    let mut found = changes::of_commands(&old.commands, &new.commands)?;
    if let Some(tools) = &new.tools {
        // Against what has no tools, a question to the user is no narrowing.
        let changes = changes::of_tools(old.tools.as_ref().unwrap_or(&old.commands), tools)?;
        let is_news = |change: &Change| {
            !found.iter().any(|known| {
                (known.action, &known.example, known.opens)
                    == (change.action, &change.example, change.opens)
            })
        };
        let changes: Vec<_> = changes
            .into_iter()
            .filter(|change| (change.opens || old.tools.is_some()) && is_news(change))
            .collect();
        found.extend(changes.into_iter().map(|change| Change {
            via_tools: true,
            ..change
        }));
    }
    let bypasses = |side: &Model| {
        side.remarks
            .iter()
            .filter(|remark| remark.is_bypass)
            .map(|remark| remark.text.clone())
            .collect::<BTreeSet<_>>()
    };
    let (before, after) = (bypasses(old), bypasses(new));
    if old.commands.unconfined.is_none() {
        found.extend(
            after
                .difference(&before)
                .map(|way| Change::of_statement(true, "bypass", way.clone())),
        );
    }
    if new.commands.unconfined.is_none() {
        found.extend(
            before
                .difference(&after)
                .map(|way| Change::of_statement(false, "bypass", way.clone())),
        );
    }
    Ok(found)
}
