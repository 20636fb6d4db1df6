//! `fencec init`

mod registries;
mod survey;

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use self::survey::Survey;
use super::flags::Common;
use super::output::{err, out};
use super::project::{Project, absolute};
use super::{Failure, Result, Status, approve, source};
use crate::backend::Scope;
use crate::diagnostic::{cause, printable};
use crate::policy::resolve::Document;

pub fn run(common: &Common) -> Result<Status> {
    if common.portable || common.policy.is_some() {
        return Err(Failure(
            "init writes policy.fence for this machine; name another folder with --workspace"
                .to_owned(),
        ));
    }
    let folder = absolute(common.workspace.as_deref().unwrap_or(Path::new(".")))?;
    let here = Path::new(folder.as_str());
    if let Some(existing) = source::candidates(here)
        .first()
        .map(|found| folder.join(&found.to_string_lossy()))
    {
        return Err(Failure(format!(
            "{existing} exists already, and init neither overwrites nor shadows it"
        )));
    }
    let nothing = Project::new(
        Document::in_memory(source::DEFAULT_NAME, ""),
        None,
        &source::Disk,
        common,
    )?;
    let text = draft(&Survey::of(
        nothing.machine(common.os(), Scope::Flag, None)?.as_ref(),
    ));
    let file = folder.join(source::DEFAULT_NAME);
    create(Path::new(file.as_str()), &text)
        .map_err(|error| Failure(format!("cannot write {file}: {}", cause(&error))))?;
    out(&text)?;

    let project = Project::load(Some(&file.as_str().into()), common, true)?;
    let machine = project.machine(common.os(), Scope::Flag, None)?;
    let mut errors = project.errors(machine.layout());
    if !errors.is_empty() {
        err(&format!(
            "{}the owner file forbids part of this; mend it, then `fencec approve`\n",
            project.render(&mut errors)
        ));
        return Ok(Status::No);
    }
    approve::record(&project, machine.as_ref())?;
    err(&format!(
        "\nwrote and approved {}; now try: fencec run -- COMMAND\n",
        printable(file.as_str())
    ));
    Ok(Status::Fine)
}

/// Whole or not at all, and never in another file's place.
fn create(path: &Path, text: &str) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new()
        .prefix(".fencec")
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist_noclobber(path)
        .map(drop)
        .map_err(|failed| failed.error)
}

fn draft(survey: &Survey) -> String {
    let mut text = "# What agents may do in this project. `fencec status` shows all that follows from it.\n\
                    # Credentials are hidden. To hide the rest of home as well, add `mode strict`.\n"
        .to_owned();
    if !survey.presets.is_empty() {
        text += &format!("use {}\n", survey.presets.join(", "));
    }
    text += "\n# `fencec run --learn -- COMMAND` names the hosts that a command misses here.\nhosts {\n  defaults off\n";
    for (host, reason) in &survey.registries.hosts {
        text += &format!("  allow \"{host}\" because \"{reason}\"\n");
    }
    text += "}\n";
    if let Some(url) = &survey.registries.npm_mirror {
        text += &format!(
            "\n# npm cannot read this from ~/.npmrc, which is hidden.\nenv {{ set \"npm_config_registry\" = \"{url}\" }}\n"
        );
    }
    if !survey.secrets.is_empty() {
        let names =
            Vec::from_iter(survey.secrets.iter().map(|name| format!("\"**/{name}\""))).join(", ");
        text += &format!("\nreads {{ deny {names} }}\n");
    }
    for agent in &survey.agents {
        // Inside, Codex can neither install its background server nor start a sandbox of its own.
        let flags = if *agent == "codex" {
            " --no-daemon --sandbox danger-full-access"
        } else {
            ""
        };
        text += &format!(
            "\n# To confine {agent} itself: fencec run --agent {agent} -- {agent}{flags}\n"
        );
        text += &format!("agent {agent} {{ use {agent} }}\n");
    }
    crate::syntax::format(&text, 0).unwrap_or(text)
}
