//! Emits an artifact, installs it as its documentation says, and runs a script under the real tool.

use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::common::{Ran, World, gaps, project};

/// A Mac has no namespaces, so there commands run on the machine itself, and no host is tried.
pub const HAS_LAB: bool = cfg!(target_os = "linux");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Enforcer {
    /// The control: the same lab without a sandbox.
    Nothing,
    Script,
    /// bwrap, started from `--format json`.
    Arguments,
    /// `fencec run`, with bwrap or on a Mac with Seatbelt.
    Run,
    /// With its scope.
    Codex(&'static str),
    Claude(&'static str),
    Srt,
}

pub struct Lab<'a> {
    pub world: &'a World,
    pub enforcer: Enforcer,
    /// Each as `direction kind`.
    pub gaps: Vec<String>,
    pub artifact: String,
    /// For `fencec run`.
    pub flags: Vec<String>,
    pub hosts: Vec<String>,
    pub as_root: bool,
    /// More arguments for Claude Code.
    pub arguments: Vec<&'static str>,
}

#[derive(Debug, serde::Deserialize)]
pub struct ToolResult {
    pub text: String,
    pub failed: bool,
    pub asked: bool,
}

pub fn tool(name: &str) -> PathBuf {
    PathBuf::from(std::env::var("FENCEC_TEST_TOOLS").expect("tests/run says where the tools are"))
        .join(name)
}

/// Holds srt, with the Node and the ripgrep that it needs.
pub fn srt_folder() -> PathBuf {
    tool("../../srt/bin")
}

fn beside_home(world: &World, name: &str) -> String {
    world.root.join(name).to_str().unwrap().to_owned()
}

impl Enforcer {
    pub fn can_set_variables(self) -> bool {
        self != Self::Srt
    }

    pub fn has_hosts(self) -> bool {
        !matches!(self, Self::Script | Self::Arguments)
    }

    /// Whether it must allow all that the policy allows of files.
    pub fn is_exact(self) -> bool {
        !matches!(self, Self::Codex(_) | Self::Claude(_) | Self::Srt)
    }

    /// What follows `emit --target`, and the file from which the tool reads the artifact.
    fn target_and_place(self, world: &World) -> Option<(&'static [&'static str], String)> {
        Some(match self {
            Self::Nothing | Self::Run => return None,
            Self::Script => (&["bwrap"], beside_home(world, "fence.sh")),
            Self::Arguments => (
                &["bwrap", "--format", "json"],
                beside_home(world, "fence.json"),
            ),
            Self::Codex("managed") => (
                &["codex", "--scope", "managed"],
                beside_home(world, "etc/codex/requirements.toml"),
            ),
            Self::Codex("user") => (
                &["codex", "--scope", "user"],
                world.text("~/.codex/config.toml"),
            ),
            Self::Codex(_) => (&["codex"], world.text("~/.codex/fence.config.toml")),
            Self::Claude("managed") => (
                &["claude", "--scope", "managed"],
                beside_home(world, "etc/claude-code/managed-settings.json"),
            ),
            Self::Claude("project") => (
                &["claude", "--scope", "project"],
                world.text(".claude/settings.json"),
            ),
            Self::Claude("user") => (
                &["claude", "--scope", "user"],
                world.text("~/.claude/settings.json"),
            ),
            Self::Claude(_) => (&["claude"], beside_home(world, "settings.json")),
            Self::Srt => (&["srt"], beside_home(world, "srt.json")),
        })
    }

    #[track_caller]
    pub fn install<'a>(self, world: &'a World, flags: &[&str]) -> Lab<'a> {
        self.try_install(world, flags)
            .unwrap_or_else(|ran| panic!("{self:?}: {}", ran.err))
    }

    pub fn try_install<'a>(self, world: &'a World, flags: &[&str]) -> Result<Lab<'a>, Ran> {
        let lab = Lab {
            world,
            enforcer: self,
            gaps: Vec::new(),
            artifact: String::new(),
            flags: flags.iter().map(|flag| (*flag).to_owned()).collect(),
            hosts: Vec::new(),
            as_root: false,
            arguments: Vec::new(),
        };
        let Some((target, place)) = self.target_and_place(world) else {
            return Ok(lab);
        };
        world.file(&place, "");
        std::fs::create_dir_all(world.path("~/.codex")).unwrap();
        let ran = world.fencec(
            &[
                &["emit", "--diagnostics", "json", "-o", &place, "--target"],
                target,
                flags,
            ]
            .concat(),
        );
        if ran.code != 0 {
            return Err(ran);
        }
        Ok(Lab {
            gaps: gaps(&ran.err),
            artifact: place,
            ..lab
        })
    }
}

impl Lab<'_> {
    /// What the model of the installed artifact answers. `emit` has proved that wherever this
    /// differs from the policy, the probe lies inside a reported loss.
    pub fn predicted(&self, via: &str, probes: &[&str]) -> Vec<bool> {
        let (target, _) = self.enforcer.target_and_place(self.world).unwrap();
        let flags = [
            &["--via", via, "--artifact", &self.artifact, "--target"],
            target,
        ]
        .concat();
        self.world.explain(&flags, probes)
    }

    pub fn has_gap(&self, gap: &str) -> bool {
        self.gaps.iter().any(|own| own.starts_with(gap))
    }

    pub fn command(&self) -> Command {
        if !HAS_LAB {
            return self.world.command("env");
        }
        let mut command = self.world.command("python3");
        command
            .arg("-BS")
            .arg(project("tests/enforce/lab/network.py"));
        command.args(self.hosts.iter().flat_map(|host| ["--host", host]));
        if matches!(
            self.enforcer,
            Enforcer::Codex("managed") | Enforcer::Claude("managed")
        ) {
            command.arg("--etc").arg(self.world.root.join("etc"));
        }
        if self.as_root {
            command.arg("--user=0");
        }
        command.arg("--");
        command
    }

    /// What a script prints. It fails the test unless the sandbox started and the script reached
    /// its end.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        const END: &str = "the script ran to its end";
        // In a file, since Claude Code refuses a command whose text names a denied path.
        let file = self.world.root.join("script.sh");
        std::fs::write(&file, format!("exec 2>&1\n{script}\necho\necho '{END}'\n")).unwrap();
        let text = std::fs::read_to_string(&file).unwrap();
        let ran = match self.enforcer {
            Enforcer::Claude(_) => {
                let results = self.calls(&[
                    json!({"name": "Bash", "input": {"command": format!("sh {}", file.display())}}),
                ]);
                Ran {
                    code: 0,
                    out: results[0].text.clone(),
                    err: String::new(),
                }
            }
            // On a loaded machine, srt's relay on port 3128 may not be listening yet.
            Enforcer::Srt if !self.hosts.is_empty() => {
                let wait = "for _ in $(seq 300); do grep -qs ':0C38 ' /proc/net/tcp* && break; \
                    sleep 0.1; done";
                self.run(&["sh", "-c", &format!("{wait}\n{text}")])
            }
            _ => self.run(&["sh", "-c", &text]),
        };
        let (printed, _) = ran
            .out
            .split_once(END)
            .unwrap_or_else(|| panic!("{:?} did not run the script: {ran:?}", self.enforcer));
        printed.trim().to_owned()
    }

    pub fn run(&self, words: &[&str]) -> Ran {
        let mut command = self.command();
        match self.enforcer {
            Enforcer::Nothing | Enforcer::Claude(_) => &mut command,
            Enforcer::Script => command.args(["sh", &self.artifact]),
            Enforcer::Run => command
                .args([env!("CARGO_BIN_EXE_fencec"), "run", "--trust"])
                .args(&self.flags)
                .arg("--"),
            Enforcer::Arguments => command.args(self.words_from_json()),
            Enforcer::Srt => command
                .env(
                    "PATH",
                    format!("{}:{}", srt_folder().display(), self.world.env["PATH"]),
                )
                .args(["srt", "--settings", &self.artifact, "--"]),
            Enforcer::Codex("managed" | "user") => {
                command.arg(tool("codex")).args(["sandbox", "--"])
            }
            Enforcer::Codex(_) => command
                .arg(tool("codex"))
                .args(["sandbox", "-p", "fence", "--"]),
        };
        Ran::of(command.args(words), b"")
    }

    /// The words that start bwrap as the JSON form says, with its seccomp program and variables.
    fn words_from_json(&self) -> Vec<String> {
        let launch: Value = self.world.read(&self.artifact).parse().unwrap();
        let encoded = launch["seccomp"]["bpf_base64"].as_str().unwrap();
        let program = beside_home(self.world, "seccomp.bpf");
        self.world
            .file(&program, BASE64_STANDARD.decode(encoded).unwrap());

        let script = format!("exec \"$@\" {}<\"$0\"", launch["seccomp"]["fd"]);
        let mut words: Vec<String> = ["sh", "-c", &script, &program, "env", "-i"]
            .map(String::from)
            .into();
        for (name, value) in launch["env"].as_object().unwrap() {
            words.push(format!("{name}={}", value.as_str().unwrap()));
        }
        let mut argv: Vec<String> = serde_json::from_value(launch["argv"].clone()).unwrap();
        while let Some(at) = argv
            .windows(3)
            .position(|mount| self.masks_anothers_socket(mount))
        {
            argv.drain(at..at + 3);
        }
        [words, argv].concat()
    }

    /// The sockets that other tests have bound are masked too, but the lab does not show their
    /// folders.
    fn masks_anothers_socket(&self, mount: &[String]) -> bool {
        let path = Path::new(&mount[2]);
        mount[1] == "/dev/null"
            && path.starts_with("/var/tmp")
            && !path.starts_with(&self.world.root)
    }

    /// Has Claude Code make tool calls.
    #[track_caller]
    pub fn calls(&self, calls: &[Value]) -> Vec<ToolResult> {
        let file = self.world.root.join("calls.json");
        std::fs::write(&file, json!(calls).to_string()).unwrap();
        // Otherwise WebFetch would ask its maker about each host.
        self.world.file("~/.claude/settings.json", {
            let old = std::fs::read_to_string(self.world.path("~/.claude/settings.json"))
                .unwrap_or_else(|_| "{}".to_owned());
            let mut settings: Value = serde_json::from_str(&old).unwrap();
            settings["skipWebFetchPreflight"] = json!(true);
            settings.to_string()
        });
        self.world.file(
            "~/.claude.json",
            json!({"projects": {self.world.text("."): {"hasTrustDialogAccepted": true}}})
                .to_string(),
        );
        let mut command = self.command();
        command
            .args(["python3", "-BS"])
            .arg(project("tests/enforce/lab/claude_session.py"))
            .arg(file)
            .arg(tool("claude"));
        if self.enforcer == Enforcer::Claude("flag") {
            command.args(["--settings", &self.artifact]);
        }
        let output = Ran::of(command.args(&self.arguments), b"").ok();
        let results: Vec<ToolResult> = serde_json::from_str(&output).unwrap();
        assert_eq!(results.len(), calls.len(), "{output}");
        results
    }
}
