//! A scratch home with a workspace in it, and the real binary to run there.
#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod random;
pub mod rerun;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// The settings by which git-config(1), git-send-email(1) and git-interpret-trailers(1) say that git
/// runs a program or reads more settings, one a line.
pub const GIT_SETTINGS: &str = include_str!("git_settings.txt");

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn example(name: &str) -> String {
    fs::read_to_string(project(&format!("examples/{name}.fence"))).unwrap()
}

/// Every policy beneath `examples/`, from the project's root.
pub fn example_files() -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(project("examples")).sort_by_file_name() {
        let file = entry.unwrap().into_path();
        if file
            .extension()
            .is_some_and(|extension| extension == "fence")
        {
            files.push(file.strip_prefix(project("")).unwrap().to_owned());
        }
    }
    assert!(files.len() >= 6);
    files
}

pub struct World {
    pub root: PathBuf,
    pub home: PathBuf,
    pub workspace: PathBuf,
    pub env: BTreeMap<String, String>,
    is_for_linux: bool,
    _scratch: TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        Self {
            code: output.status.code().unwrap_or(-1),
            out: String::from_utf8_lossy(&output.stdout).into_owned(),
            err: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.out, self.err);
        self.out
    }
}

/// The diagnostics of a JSON report, across its files.
pub fn diagnostics(json: &str) -> Vec<Value> {
    let files: Vec<Value> =
        serde_json::from_str(json).unwrap_or_else(|error| panic!("{error}: {json}"));
    files
        .iter()
        .flat_map(|file| file["diagnostics"].as_array().unwrap().clone())
        .collect()
}

/// Each gap of a JSON report, as `direction kind`.
pub fn gaps(json: &str) -> Vec<String> {
    let gaps = diagnostics(json)
        .into_iter()
        .map(|diagnostic| diagnostic["data"]["gap"].clone())
        .filter(|gap| !gap.is_null());
    gaps.map(|gap| {
        format!(
            "{} {}",
            gap["direction"].as_str().unwrap(),
            gap["kind"].as_str().unwrap()
        )
    })
    .collect()
}

impl World {
    /// The workspace is `~/ws`, and no repository yet.
    pub fn new() -> Self {
        Self::at("/var/tmp", "home", "ws")
    }

    /// The policy is `~/ws/policy.fence`.
    pub fn with(policy: &str) -> Self {
        let world = Self::new();
        world.file("policy.fence", policy);
        world
    }

    /// Outside /tmp as a rule, since every policy makes that writable.
    pub fn at(parent: &str, home: &str, workspace: &str) -> Self {
        let scratch = tempfile::Builder::new()
            .prefix("fencec-")
            .tempdir_in(parent)
            .unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let home = root.join(home);
        let workspace: PathBuf = home.join(workspace).components().collect();
        fs::create_dir_all(&workspace).unwrap();
        let mut world = Self {
            root,
            home,
            workspace,
            env: BTreeMap::new(),
            is_for_linux: false,
            _scratch: scratch,
        };
        world.set("PATH", &std::env::var("PATH").unwrap());
        world.set("HOME", &world.text("~/"));
        world.set("SHELL", "/bin/bash");
        for name in [
            "GIT_AUTHOR_NAME",
            "GIT_AUTHOR_EMAIL",
            "GIT_COMMITTER_NAME",
            "GIT_COMMITTER_EMAIL",
        ] {
            world.set(name, "t@example.com");
        }
        world
    }

    /// For what was measured on Linux: even on a Mac, fencec compiles for that unless it is told
    /// otherwise.
    pub fn for_linux(self) -> Self {
        Self {
            is_for_linux: true,
            ..self
        }
    }

    /// As in a policy: from home, from the root, or else from the workspace.
    pub fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/")
            .map_or_else(|| self.workspace.join(path), |rest| self.home.join(rest))
    }

    pub fn text(&self, path: &str) -> String {
        self.path(path)
            .components()
            .collect::<PathBuf>()
            .to_str()
            .unwrap()
            .to_owned()
    }

    pub fn file(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn link(&self, path: &str, target: &str) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(target), self.path(path)).unwrap();
        self
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.to_owned(), value.to_owned());
    }

    pub fn put_fencec_on_path(&mut self) {
        let folder = Path::new(env!("CARGO_BIN_EXE_fencec")).parent().unwrap();
        self.set(
            "PATH",
            &format!("{}:{}", folder.display(), self.env["PATH"]),
        );
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.workspace)
            .env_clear()
            .envs(&self.env);
        command
    }

    /// Runs a script unconfined, to set the scene.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Ran::of(self.command("sh").args(["-ec", script]), b"").ok()
    }

    pub fn fencec(&self, arguments: &[&str]) -> Ran {
        self.feed(arguments, "")
    }

    pub fn feed(&self, arguments: &[&str], input: &str) -> Ran {
        let mut command = self.command(env!("CARGO_BIN_EXE_fencec"));
        if self.is_for_linux && !arguments.iter().any(|word| word.starts_with("--os")) {
            command.arg("--os=linux");
        }
        Ran::of(command.args(arguments), input.as_bytes())
    }

    /// Whether the policy allows each of `questions`, such as `read ~/x`.
    #[track_caller]
    pub fn explain(&self, flags: &[&str], questions: &[impl AsRef<str>]) -> Vec<bool> {
        let input: String = questions
            .iter()
            .map(|question| format!("{}\n", question.as_ref()))
            .collect();
        self.feed(&[&["explain", "--batch"], flags].concat(), &input)
            .ok()
            .lines()
            .map(|line| line == "allow")
            .collect()
    }

    /// Asserts the policy's answers.
    #[track_caller]
    pub fn decides(&self, flags: &[&str], allowed: &[&str], denied: &[&str]) {
        let questions = [allowed, denied].concat();
        assert_answers(
            "the policy",
            &questions,
            &self.explain(flags, &questions),
            allowed.len(),
        );
    }
}

/// Asserts that the first `allowed` answers are yes, and the others no.
#[track_caller]
pub fn assert_answers(who: &str, questions: &[&str], answers: &[bool], allowed: usize) {
    assert_eq!(questions.len(), answers.len());
    let mut wrong = Vec::new();
    for (index, (question, is_yes)) in questions.iter().zip(answers).enumerate() {
        if *is_yes != (index < allowed) {
            let verb = if *is_yes { "allows" } else { "denies" };
            wrong.push(format!("{verb} `{question}`"));
        }
    }
    assert!(wrong.is_empty(), "{who} {}", wrong.join(", "));
}
