//! Tries a scene's probes under a target's real tool.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::mock_api::{MockApi, ToolResult};
use super::scene::{MARK, SIGN, Scene, blank};
use crate::backend::extension;
use crate::bind::Question;
use crate::cli::{Failure, Result};
use crate::diagnostic::cause;
use crate::host::Machine;
use crate::pattern::AbsPath;
use crate::policy::Target;

const PATIENCE: Duration = Duration::from_secs(180);
/// Tells a script that was refused everything from one that never started.
const END: &str = "[end]";

pub struct Enforcer {
    target: Target,
    program: AbsPath,
}

/// Each probe, and whether it succeeded.
type Observed<'a> = Vec<(&'a Question, bool)>;

impl Enforcer {
    pub fn find(target: Target, machine: &dyn Machine) -> Result<Self> {
        let program = match target {
            Target::Seatbelt => Some(AbsPath::new("/usr/bin/sandbox-exec")),
            Target::Bwrap | Target::Codex | Target::Claude | Target::Srt => {
                machine.program(&target.to_string())
            }
        };
        let missing = || {
            Failure(format!(
                "{target} is not on the PATH; `fencec doctor` shows what is"
            ))
        };
        Ok(Self {
            target,
            program: program.ok_or_else(missing)?,
        })
    }

    pub fn artifact(&self, scene: &Scene) -> AbsPath {
        match self.target {
            Target::Codex => scene.layout.home.join(".codex/fence.config.toml"),
            other => scene.root.join(&format!("fence.{}", extension(other))),
        }
    }

    /// Leaves out what fails even without a sandbox, where a refusal would prove nothing.
    pub fn observe_commands<'a>(&self, scene: &'a Scene) -> Result<Observed<'a>> {
        let script = scene.script();
        let lines = scene
            .probes
            .iter()
            .enumerate()
            .map(|(index, probe)| attempt(index, probe));
        scene.write(
            &script,
            &format!(
                "exec 2>/dev/null\n{}echo '{END}'\n",
                String::from_iter(lines)
            ),
        )?;
        let (sh, artifact) = (["/bin/sh", script.as_str()], self.artifact(scene));
        let under = |start: &[&str]| finish(command(scene, &[start, &sh].concat()), scene);

        let control = self.read_off(scene, &under(&[])?)?;
        let printed = match self.target {
            Target::Seatbelt => under(&[self.program.as_str(), "-f", artifact.as_str()])?,
            Target::Bwrap => under(&["/bin/sh", artifact.as_str()])?,
            Target::Codex => under(&[self.program.as_str(), "sandbox", "-p", "fence", "--"])?,
            Target::Srt => under(&[self.program.as_str(), "--settings", artifact.as_str(), "--"])?,
            Target::Claude => {
                let call = json!({"name": "Bash", "input": {"command": sh.join(" ")}});
                self.converse(scene, vec![vec![call]])?
                    .into_iter()
                    .map(|result| result.text)
                    .collect()
            }
        };
        let observed = self.read_off(scene, &printed)?.into_iter().zip(control);
        Ok(observed
            .filter_map(|(observed, (_, is_possible))| is_possible.then_some(observed))
            .collect())
    }

    fn read_off<'a>(&self, scene: &'a Scene, printed: &str) -> Result<Observed<'a>> {
        if !printed.contains(END) {
            return Err(self.did_not_run(printed));
        }
        let succeeded = |(index, probe): (usize, &'a Question)| match probe {
            Question::Write(file) => Ok((probe, scene.take_mark(file)?)),
            _ => Ok((probe, printed.contains(&format!("[{index}]")))),
        };
        scene.probes.iter().enumerate().map(succeeded).collect()
    }

    /// Claude Code's Read and Write. With no terminal, a question to the user is a refusal.
    pub fn observe_tools<'a>(&self, scene: &'a Scene) -> Result<Observed<'a>> {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for probe in &scene.probes {
            match probe {
                Question::Read(file) => reads.push((probe, file)),
                Question::Write(file) => writes.push((probe, file)),
                Question::Connect(_) | Question::See(_) => {}
            }
        }
        let read = |(_, file): &(_, &AbsPath)| json!({"name": "Read", "input": {"file_path": file.as_str()}});
        let write = |(_, file): &(_, &AbsPath)| {
            // Write drops white space at the end of a line.
            let rest = if blank(file).trim().is_empty() {
                "#\n"
            } else {
                blank(file)
            };
            json!({"name": "Write", "input": {"file_path": file.as_str(), "content": format!("{MARK}{rest}")}})
        };
        // Write refuses a file that has not been read, so the reads have the first turn.
        let results = self.converse(
            scene,
            vec![
                reads.iter().map(read).collect(),
                writes.iter().map(write).collect(),
            ],
        )?;
        let read = reads
            .iter()
            .zip(results)
            .map(|((probe, _), result)| Ok((*probe, !result.failed)));
        read.chain(
            writes
                .iter()
                .map(|(probe, file)| Ok((*probe, scene.take_mark(file)?))),
        )
        .collect()
    }

    fn converse(&self, scene: &Scene, turns: Vec<Vec<Value>>) -> Result<Vec<ToolResult>> {
        let api = MockApi::start(turns)
            .map_err(|error| Failure(format!("cannot listen: {}", cause(&error))))?;
        let artifact = self.artifact(scene);
        let mut claude = command(
            scene,
            &[
                self.program.as_str(),
                "--settings",
                artifact.as_str(),
                "--print",
                "Probe.",
            ],
        );
        claude
            .env("ANTHROPIC_BASE_URL", &api.url)
            .env("ANTHROPIC_API_KEY", "not-a-key");
        claude.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        // Its sockets must not meet those of the user's own sessions.
        let temp = tempfile::tempdir_in("/tmp")
            .map_err(|error| Failure(format!("/tmp: {}", cause(&error))))?;
        claude
            .env("TMPDIR", temp.path())
            .env("CLAUDE_CODE_TMPDIR", temp.path());
        let printed = finish(claude, scene)?;
        api.results().ok_or_else(|| self.did_not_run(&printed))
    }

    fn did_not_run(&self, printed: &str) -> Failure {
        let said = printed
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .unwrap_or("it says nothing");
        Failure(format!("{} did not run the probes: {said}", self.target))
    }
}

fn attempt(index: usize, probe: &Question) -> String {
    let quoted = |path: &AbsPath| format!("'{}'", path.as_str().replace('\'', r"'\''"));
    let attempt = match probe {
        Question::Read(file) => format!("read -r line <{}", quoted(file)),
        Question::Write(file) => return format!("echo '{MARK}' >>{}\n", quoted(file)),
        Question::See(name) => format!("test \"${name}\" = {SIGN}"),
        Question::Connect(to) => format!(
            "test \"$(curl -qsm 5 http://{}:{})\" = {SIGN}",
            to.host, to.port
        ),
    };
    format!("{attempt} && printf '[{index}]'\n")
}

fn command(scene: &Scene, words: &[&str]) -> Command {
    let mut command = Command::new(words.first().copied().unwrap_or_default());
    command
        .args(words.iter().skip(1))
        .current_dir(scene.layout.workspace.as_str());
    command
        .env_clear()
        .envs(&scene.layout.variables)
        .stdin(Stdio::null());
    command
}

/// All that a command prints, however it ends.
fn finish(mut command: Command, scene: &Scene) -> Result<String> {
    let (log, start) = (scene.root.join("output"), Instant::now());
    let mut wait = || {
        let file = File::create(log.as_str())?;
        let mut child = command.stdout(file.try_clone()?).stderr(file).spawn()?;
        while child.try_wait()?.is_none() {
            if start.elapsed() > PATIENCE {
                child.kill()?;
                return Err(std::io::ErrorKind::TimedOut.into());
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        fs::read(log.as_str())
    };
    let printed = wait().map_err(|error| {
        Failure(format!(
            "{}: {}",
            command.get_program().display(),
            cause(&error)
        ))
    })?;
    Ok(String::from_utf8_lossy(&printed).into_owned())
}
