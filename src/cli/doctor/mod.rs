//! `fencec doctor`

mod linux;

use std::path::Path;
use std::process::{Command, Stdio};

use super::flags::Common;
use super::output::out;
use super::project::{own_home, owner, variables};
use super::{Failure, Result, Status};
use crate::diagnostic::{cause, printable};
use crate::host::{Layout, Machine, Os, Real};
use crate::pattern::AbsPath;
use crate::policy::resolve::{Document, Inputs, resolve};

/// The programs of the other targets, with the versions on which their behaviour was measured.
const AGENTS: [(&str, &str); 3] = [
    ("codex", "0.177.3"),
    ("claude", "2.1.358"),
    ("srt", "0.0.84"),
];
/// Programs that those need, each with its fix.
const SOCAT: (&str, &str) = ("socat", "install the package socat");
const RIPGREP: (&str, &str) = ("rg", "install the package ripgrep");

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Ok,
    Note,
    /// `run` cannot work.
    Fault,
}

struct Finding {
    health: Health,
    topic: &'static str,
    text: String,
    fix: Option<&'static str>,
}

impl Finding {
    fn new(health: Health, topic: &'static str, text: impl Into<String>) -> Self {
        Self {
            health,
            topic,
            text: text.into(),
            fix: None,
        }
    }

    fn mended_by(self, fix: &'static str) -> Self {
        Self {
            fix: Some(fix),
            ..self
        }
    }

    fn print(&self) -> String {
        let health = match self.health {
            Health::Ok => "ok",
            Health::Note => "note",
            Health::Fault => "fault",
        };
        let fix = self
            .fix
            .map(|fix| format!("{:18}fix: {fix}\n", ""))
            .unwrap_or_default();
        format!(
            "{health:6}{:12}{}\n{fix}",
            self.topic,
            printable(&self.text)
        )
    }
}

pub fn run(common: &Common) -> Result<Status> {
    let [home, workspace] = common.folders()?;
    let home = home.or_else(own_home);
    let workspace = workspace.map_or_else(|| super::project::absolute(Path::new(".")), Ok)?;
    let layout = Layout::portable(common.os(), home.clone(), Some(workspace));
    let machine = Real::new(Layout {
        variables: variables(),
        is_portable: false,
        ..layout
    });

    let mut findings = match common.os() {
        Os::Linux => linux::examine(&machine),
        Os::Macos => vec![seatbelt()],
    };
    findings.extend(AGENTS.map(|(name, measured)| agent(&machine, name, measured)));
    findings.push(owner_file(owner(common, home, true)));
    out(&String::from_iter(findings.iter().map(Finding::print)))?;
    Ok(
        if findings
            .iter()
            .any(|finding| finding.health == Health::Fault)
        {
            Status::No
        } else {
            Status::Fine
        },
    )
}

/// The first line that a program prints: its result, or its complaint.
fn answer(program: &AbsPath, arguments: &[&str]) -> std::result::Result<String, String> {
    let output = Command::new(program.as_str())
        .args(arguments)
        .stdin(Stdio::null())
        .output();
    let output = output.map_err(|error| cause(&error))?;
    let first_line = |bytes| {
        String::from_utf8_lossy(bytes)
            .lines()
            .next()
            .unwrap_or("it says nothing")
            .to_owned()
    };
    if output.status.success() {
        Ok(first_line(&output.stdout))
    } else {
        Err(first_line(&output.stderr))
    }
}

fn seatbelt() -> Finding {
    match answer(
        &AbsPath::new("/usr/bin/sandbox-exec"),
        &["-p", "(version 1) (allow default)", "/usr/bin/true"],
    ) {
        Ok(_) => Finding::new(Health::Ok, "seatbelt", "sandbox-exec starts"),
        Err(why) => Finding::new(
            Health::Fault,
            "seatbelt",
            format!("sandbox-exec does not start: {why}"),
        )
        .mended_by("start fencec on macOS, and outside any other sandbox"),
    }
}

fn agent(machine: &dyn Machine, name: &'static str, measured: &str) -> Finding {
    let note = |text: String| Finding::new(Health::Note, name, text);
    let needs: &[_] = match (name, machine.layout().os) {
        ("claude", Os::Linux) => &[SOCAT],
        ("srt", Os::Linux) => &[SOCAT, RIPGREP],
        _ => &[],
    };
    let lacking = needs
        .iter()
        .find(|(program, _)| machine.program(program).is_none());
    match machine
        .program(name)
        .map(|program| answer(&program, &["--version"]))
    {
        None => note("not on the PATH".to_owned()),
        Some(Err(why)) => note(format!("it does not start: {why}")),
        Some(Ok(version)) => match lacking {
            Some((program, fix)) => {
                note(format!("{version}, whose sandbox needs {program}")).mended_by(fix)
            }
            None if version.split(' ').any(|word| word == measured) => {
                Finding::new(Health::Ok, name, version)
            }
            None => note(format!("{version}, but fencec was tested with {measured}"))
                .mended_by("see whether your policy holds there, with `fencec verify`"),
        },
    }
}

fn owner_file(found: Result<Option<Document>>) -> Finding {
    match found {
        Ok(None) => Finding::new(
            Health::Ok,
            "owner",
            "no owner file, so each policy is its own owner",
        ),
        Ok(Some(owner)) => {
            let name = owner.name.clone();
            let resolved = resolve(
                &Inputs {
                    policy: owner,
                    owner: None,
                    with: Vec::new(),
                },
                &super::source::Disk,
            );
            match resolved.reports.iter().find(|report| report.is_error()) {
                None => Finding::new(Health::Ok, "owner", format!("{name} applies")),
                Some(error) => {
                    Finding::new(Health::Fault, "owner", format!("{name}: {}", error.message))
                        .mended_by("mend the errors that `fencec check` shows for that file")
                }
            }
        }
        Err(Failure(why)) => Finding::new(Health::Fault, "owner", why)
            .mended_by("make it a readable file, or remove it"),
    }
}
