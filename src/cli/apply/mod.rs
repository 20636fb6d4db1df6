//! `fencec apply`

mod document;
mod layers;
mod merge;
mod record;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use similar::TextDiff;

use self::document::{Document, Syntax};
use self::record::{Merge, Record};
use super::flags::{Common, word};
use super::output::{err, out, write_file};
use super::project::Project;
use super::{Failure, Result, Status, approve, diff, emit, source};
use crate::backend::{self, Options, Scope};
use crate::diagnostic::{cause, printable};
use crate::host::Machine;
use crate::pattern::AbsPath;
use crate::policy::Target;
use crate::policy::resolve::Document as Text;

#[derive(clap::Args)]
pub struct Args {
    #[arg(short, long, value_parser = word::<Target>())]
    target: Target,
    /// Whose settings file to merge into
    #[arg(long, value_enum)]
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

/// The tool's file.
struct Settings {
    target: Target,
    /// The artifact's.
    scope: Scope,
    syntax: Syntax,
    file: AbsPath,
    current: Option<String>,
    record: Record,
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    if common.portable {
        return Err(Failure(
            "apply changes this machine's files, so --portable does not fit".to_owned(),
        ));
    }
    let project = match args.remove {
        true => {
            Project::new(Text::in_memory("", ""), None, &source::Disk, common)?.rooted_at_policy()
        }
        false => Project::load(common.policy.as_ref(), common, true)?,
    };
    let machine = project.machine(common.os(), Scope::Flag, None)?;
    let mut settings = Settings::find(args, machine.as_ref())?;
    let original = settings.original()?;
    if args.remove {
        return match settings.record.merges.is_empty() {
            true => settings.say("holds nothing of fencec's"),
            false if args.dry_run => settings.show(original.as_deref()),
            false => settings
                .replace(original.as_deref(), None)
                .and_then(|()| settings.say("is as it was")),
        };
    }

    let options = Options {
        scope: settings.scope,
        ..Options::default()
    };
    let (mut reports, artifact) = emit::build(
        &project,
        args.target,
        options,
        common.os(),
        Some(settings.file.clone()),
    )?;
    err(&project.render(&mut reports));
    let Some((artifact, _)) = artifact else {
        return Ok(Status::No);
    };
    let mut merged = settings.parse(original.as_deref())?;
    let steps = merge::merge(&mut merged, &settings.parse(Some(&artifact))?.value);
    let (steps, merged) = (
        steps.ok_or_else(|| settings.refusal("its shape takes no merge"))?,
        merged.text(),
    );
    let is_wider = settings.report_openings(&artifact, &merged, args.scope, machine.as_ref())?
        && !args.keep_wider;

    let [current, wanted] = [
        settings.parse(settings.current.as_deref())?,
        settings.parse(Some(&merged))?,
    ];
    let has_drifted = !merge::is_same(&current.value, &wanted.value);
    if has_drifted && (args.check || args.dry_run) {
        settings.show(Some(&merged))?;
    }
    match () {
        () if is_wider => {
            err("nothing was written; remove those keys, or accept them with --keep-wider\n");
            Ok(Status::No)
        }
        () if !has_drifted => settings.say("is up to date"),
        () if args.check => Ok(Status::No),
        () if args.dry_run => Ok(Status::Fine),
        () => {
            if !args.trust {
                approve::require(&project, machine.as_ref())?;
            }
            settings.replace(
                Some(&merged),
                Some(Merge::new(steps, original.as_deref(), &merged)),
            )?;
            settings.say("is updated")
        }
    }
}

fn read(file: &AbsPath) -> Result<Option<String>> {
    let path = Path::new(file.as_str());
    let is_missing =
        fs::metadata(path).is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound);
    (!is_missing).then(|| source::text(path)).transpose()
}

impl Settings {
    fn find(args: &Args, machine: &dyn Machine) -> Result<Self> {
        let (target, layers) = (args.target, layers::layers(args.target, machine.layout()));
        let named = layers
            .into_iter()
            .find(|(scope, _)| *scope == Some(args.scope));
        let none = || {
            Failure(format!(
                "{target} has no settings file of that scope; use `fencec emit`"
            ))
        };
        let file = machine.resolve(&named.ok_or_else(none)?.1).0;
        Ok(Self {
            target,
            scope: if target == Target::Srt {
                Scope::Flag
            } else {
                args.scope
            },
            syntax: if target == Target::Codex {
                Syntax::Toml
            } else {
                Syntax::Json
            },
            current: read(&file)?,
            record: Record::load(&file, machine.layout())?,
            file,
        })
    }

    fn refusal(&self, why: &str) -> Failure {
        Failure(format!("{} is left alone: {why}", self.file))
    }

    fn parse(&self, text: Option<&str>) -> Result<Document> {
        Document::parse(text.unwrap_or(""), self.syntax).map_err(|why| self.refusal(&why))
    }

    /// The file without fencec's part.
    fn original(&self) -> Result<Option<String>> {
        let Some(current) = self.current.as_deref() else {
            return Ok(None);
        };
        let mut document = self.parse(Some(current))?;
        if self.record.merges.is_empty() {
            return Ok(self.current.clone());
        }
        Ok(self
            .record
            .merges
            .iter()
            .rev()
            .find_map(|merge| merge.original(current))
            .unwrap_or_else(|| {
                self.record
                    .merges
                    .iter()
                    .rev()
                    .for_each(|merge| merge::take_back(&mut document, &merge.steps));
                Some(document.text())
            }))
    }

    /// Names what opens more than the artifact does. Returns whether that is in this file, and not another layer.
    fn report_openings(
        &self,
        artifact: &str,
        merged: &str,
        scope: Scope,
        machine: &dyn Machine,
    ) -> Result<bool> {
        let model = |text: &str| backend::model(self.target, text, self.scope, machine);
        let alone = model(artifact).map_err(Failure)?;
        let openings = |text: &str| -> std::result::Result<BTreeSet<String>, String> {
            let changes =
                diff::compare(&alone, &model(text)?).map_err(|error| error.to_string())?;
            let named = changes
                .into_iter()
                .filter(|change| change.opens && change.action != "set");
            Ok(named
                .map(|own| {
                    own.after.map_or(own.example.clone(), |key| {
                        format!("{key} lets it {} {}", own.action, own.example)
                    })
                })
                .collect())
        };
        let own = openings(merged).map_err(|why| self.refusal(&why))?;
        own.iter()
            .for_each(|line| err(&(printable(&format!("wider: {}: {line}", self.file)) + "\n")));

        let layers = layers::layers(self.target, machine.layout());
        let position = layers.iter().position(|(own, _)| *own == Some(scope));
        // A managed file only restricts, and Codex's profile file counts only when it is asked for.
        let counts = |own: Option<Scope>| {
            own.is_none_or(|own| own != scope && !matches!(own, Scope::Managed | Scope::Flag))
        };
        for (index, (_, file)) in layers
            .iter()
            .enumerate()
            .filter(|(_, (own, _))| counts(*own))
        {
            let Ok(Some(text)) = read(file) else { continue };
            let stacked = || {
                let [weaker, stronger] = if Some(index) < position {
                    [&text, merged]
                } else {
                    [merged, &text]
                };
                let (mut both, stronger) = (
                    Document::parse(weaker, self.syntax)?,
                    Document::parse(stronger, self.syntax)?,
                );
                merge::merge(&mut both, &stronger.value).ok_or("it cannot be judged")?;
                let mut found = openings(&both.text())?;
                let drops_profile =
                    Some(index) > position && stronger.get(&["sandbox_mode".to_owned()]).is_some();
                found.extend(
                    drops_profile.then(|| "sandbox_mode replaces the whole profile".to_owned()),
                );
                Ok(found)
            };
            let found = stacked().unwrap_or_else(|why: String| [why].into());
            found
                .difference(&own)
                .for_each(|line| err(&(printable(&format!("warning: {file}: {line}")) + "\n")));
        }
        Ok(!own.is_empty())
    }

    /// The record covers both the old file and the new until the new one stands.
    fn replace(&mut self, text: Option<&str>, merge: Option<Merge>) -> Result<()> {
        let path = Path::new(self.file.as_str());
        let failure = |error| {
            Failure(format!(
                "cannot change {}: {}",
                path.display(),
                cause(&error)
            ))
        };
        self.record.merges.extend(merge.clone());
        self.record.save()?;
        if read(&self.file)? != self.current {
            return Err(self.refusal("it has just changed; try again"));
        }
        match text {
            Some(text) => {
                path.parent()
                    .map_or(Ok(()), fs::create_dir_all)
                    .map_err(failure)?;
                write_file(path, text, 0o666)?;
            }
            None if self.current.is_some() => fs::remove_file(path).map_err(failure)?,
            None => {}
        }
        self.record.merges = Vec::from_iter(merge);
        self.record.save()
    }

    /// Without context, since the other lines may hold secrets.
    fn show(&self, text: Option<&str>) -> Result<Status> {
        let diff = TextDiff::from_lines(self.current.as_deref().unwrap_or(""), text.unwrap_or(""));
        let diff = diff
            .unified_diff()
            .context_radius(0)
            .header(self.file.as_str(), self.file.as_str())
            .to_string();
        out(&String::from_iter(
            diff.lines().map(|line| printable(line) + "\n"),
        ))
        .map(|()| Status::Fine)
    }

    fn say(&self, state: &str) -> Result<Status> {
        out(&format!("{} {state}\n", printable(self.file.as_str()))).map(|()| Status::Fine)
    }
}
