//! Tries a scene's probes under a target's real tool.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::mock_api::{MockApi, ToolResult};
use super::scene::{PROBE_VALUE, Scene, WRITE_MARK, blank};
use crate::backend::{Conversation, Target, Trial};
use crate::bind::Question;
use crate::diagnostic::{Failure, Result, cause};
use crate::host::{Machine, hear};
use crate::pattern::AbsPath;

const PATIENCE: Duration = Duration::from_secs(180);
/// Tells a script that was refused everything from one that never started.
const END: &str = "[end]";

pub struct Enforcer {
    target: Target,
    program: AbsPath,
}

pub struct Observation<'a> {
    pub probe: &'a Question,
    pub succeeded: bool,
}

impl Enforcer {
    pub fn find(target: Target, machine: &dyn Machine) -> Result<Self> {
        let name = target.backend().tool().program;
        if name.starts_with('/') {
            return Ok(Self {
                target,
                program: AbsPath::new(name),
            });
        }
        match machine.program(name) {
            Some(program) => Ok(Self {
                target,
                program: program.real,
            }),
            None => Err(Failure(format!(
                "{target} is not on the PATH; `fencec doctor` shows what is"
            ))),
        }
    }

    fn trial(&self, scene: &Scene) -> Result<Trial> {
        let trial = self.target.backend().trial(&self.program, &scene.artifact);
        trial.ok_or_else(|| Failure(format!("{} has no tool to probe", self.target)))
    }

    /// Leaves out what fails even without a sandbox, where a refusal would prove nothing.
    pub fn observe_commands<'a>(&self, scene: &'a Scene) -> Result<Vec<Observation<'a>>> {
        let attempts: String = scene
            .probes
            .iter()
            .enumerate()
            .map(|(index, probe)| attempt(index, probe))
            .collect();
        scene.write(
            &scene.script(),
            &format!("exec 2>/dev/null\n{attempts}echo '{END}'\n"),
        )?;
        let script = ["/bin/sh".to_owned(), scene.script().to_string()];

        let control = self.read_off(scene, &output_of(command(scene, &script))?)?;
        let printed = match self.trial(scene)? {
            Trial::Prefix(prefix) => {
                output_of(command(scene, &[prefix.as_slice(), &script].concat()))?
            }
            Trial::Conversation(agent) => {
                let results =
                    self.converse(scene, &agent, vec![vec![(agent.run)(&script.join(" "))]])?;
                results.into_iter().map(|result| result.text).collect()
            }
        };
        let observed = self.read_off(scene, &printed)?.into_iter().zip(control);
        Ok(observed
            .filter(|(_, control)| control.succeeded)
            .map(|(observed, _)| observed)
            .collect())
    }

    fn read_off<'a>(&self, scene: &'a Scene, printed: &str) -> Result<Vec<Observation<'a>>> {
        if !printed.contains(END) {
            return Err(self.did_not_run(printed));
        }
        let mut observed = Vec::new();
        for (index, probe) in scene.probes.iter().enumerate() {
            let succeeded = match probe {
                Question::Write(file) => scene.take_mark(file)?,
                _ => printed.contains(&format!("[{index}]")),
            };
            observed.push(Observation { probe, succeeded });
        }
        Ok(observed)
    }

    /// The agent's own file tools. With no terminal, a question to the user is a refusal.
    pub fn observe_tools<'a>(&self, scene: &'a Scene) -> Result<Vec<Observation<'a>>> {
        let Trial::Conversation(agent) = self.trial(scene)? else {
            return Ok(Vec::new());
        };
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for probe in &scene.probes {
            match probe {
                Question::Read(file) => reads.push((probe, file)),
                Question::Write(file) => writes.push((probe, file)),
                Question::Connect(_) | Question::See(_) => {}
            }
        }
        // An agent may refuse to write a file that it has not read, so the reads have the first turn.
        let turns = vec![
            reads.iter().map(|(_, file)| (agent.read)(file)).collect(),
            writes
                .iter()
                .map(|(_, file)| (agent.write)(file, &marked(file)))
                .collect(),
        ];
        let mut observed = Vec::new();
        for ((probe, _), result) in reads.into_iter().zip(self.converse(scene, &agent, turns)?) {
            let mut signs = agent.signs_of_refusal.iter();
            observed.push(Observation {
                probe,
                succeeded: !result.failed && !signs.any(|sign| result.text.contains(sign)),
            });
        }
        for (probe, file) in writes {
            observed.push(Observation {
                probe,
                succeeded: scene.take_mark(file)?,
            });
        }
        Ok(observed)
    }

    fn converse(
        &self,
        scene: &Scene,
        agent: &Conversation,
        turns: Vec<Vec<Value>>,
    ) -> Result<Vec<ToolResult>> {
        let api = MockApi::start(turns).map_err(|error| Failure::cannot("listen", &error))?;
        // Its sockets must not meet those of the user's own sessions.
        let temp = tempfile::tempdir_in("/tmp")
            .map_err(|error| Failure(format!("/tmp: {}", cause(&error))))?;
        let mut command = command(scene, &agent.command);
        command
            .env(agent.url_variable, &api.url)
            .envs(agent.variables.iter().copied());
        command.envs(agent.temp_variables.iter().map(|name| (name, temp.path())));
        let printed = output_of(command)?;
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

/// A tool may drop white space at the end of a line, so something follows the mark.
fn marked(file: &AbsPath) -> String {
    let rest = if blank(file).trim().is_empty() {
        "#\n"
    } else {
        blank(file)
    };
    format!("{WRITE_MARK}{rest}")
}

/// A line of shell, which prints its `index` if it succeeds. A write shows in its file instead.
fn attempt(index: usize, probe: &Question) -> String {
    let attempt = match probe {
        Question::Read(file) => format!("read -r line <{}", quoted(file)),
        Question::Write(file) => return format!("echo '{WRITE_MARK}' >>{}\n", quoted(file)),
        Question::See(name) => format!("test \"${name}\" = {PROBE_VALUE}"),
        Question::Connect(to) => format!(
            "test \"$(curl -qsm 5 http://{}:{})\" = {PROBE_VALUE}",
            to.host, to.port
        ),
    };
    format!("{attempt} && printf '[{index}]'\n")
}

fn quoted(path: &AbsPath) -> String {
    format!("'{}'", path.as_str().replace('\'', r"'\''"))
}

fn command(scene: &Scene, words: &[String]) -> Command {
    let mut command = Command::new(words.first().map_or("", String::as_str));
    command
        .args(words.iter().skip(1))
        .current_dir(&scene.layout.workspace);
    command.env_clear().envs(&scene.layout.variables);
    command
}

/// All that a command prints, however it ends.
fn output_of(mut command: Command) -> Result<String> {
    match hear(&mut command, PATIENCE) {
        Ok(printed) => Ok(format!("{}\n{}", printed.out, printed.err)),
        Err(error) => Err(Failure(format!(
            "{}: {}",
            command.get_program().display(),
            cause(&error)
        ))),
    }
}
