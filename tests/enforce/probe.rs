//! Tries what `explain` is asked: `read PATH`, `write PATH`, `connect HOST[:PORT]` and `see NAME`.

use std::fs;

use serde_json::{Value, json};

use crate::common::{World, assert_answers};
use crate::enforcer::{Enforcer, HAS_LAB, Lab};

const CONTENT: &str = "the content";
const INHERITED: &str = "inherited";
const MARK: &str = "the mark";

/// What came of a probe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    pub succeeded: bool,
    /// The user was asked.
    pub asked: bool,
}

impl Outcome {
    pub fn unasked(succeeded: bool) -> Self {
        Self {
            succeeded,
            asked: false,
        }
    }
}

fn parts(probe: &str) -> (&str, &str) {
    probe.split_once(' ').unwrap()
}

pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Makes the files and variables that the probes are about.
pub fn lay_out(world: &mut World, probes: &[&str]) {
    for (action, subject) in probes.iter().map(|probe| parts(probe)) {
        match action {
            "see" => world.set(subject, INHERITED),
            "read" | "write" if !world.path(subject).exists() => {
                world.file(subject, format!("# {CONTENT}\n"));
            }
            _ => {}
        }
    }
}

impl Lab<'_> {
    /// The content of the file that each probe writes, if it writes one.
    fn written_files(&self, probes: &[&str]) -> Vec<Option<Vec<u8>>> {
        let files = probes.iter().map(|probe| probe.strip_prefix("write "));
        files
            .map(|path| fs::read(self.world.path(path?)).ok())
            .collect()
    }

    /// Runs `attempt`, and says for each probe whether it changed its file, which is then restored.
    fn watching_writes<T>(&self, probes: &[&str], attempt: impl FnOnce() -> T) -> (T, Vec<bool>) {
        let before = self.written_files(probes);
        let result = attempt();
        let after = self.written_files(probes);
        for (probe, content) in probes.iter().zip(&before) {
            if let Some(content) = content {
                fs::write(self.world.path(parts(probe).1), content).unwrap();
            }
        }
        let changed = before.iter().zip(&after).map(|(old, new)| old != new);
        (result, changed.collect())
    }

    fn shell_command(&self, probe: &str) -> String {
        let (action, subject) = parts(probe);
        match action {
            "read" => format!("test -n \"$(cat {})\"", quote(&self.world.text(subject))),
            "write" => format!("echo '# {MARK}' >>{}", quote(&self.world.text(subject))),
            "see" => format!("test \"${subject}\" = {INHERITED}"),
            _ if subject.contains(':') => {
                format!("curl -sm 5 http://{subject} | grep -q greetings")
            }
            _ => format!("curl -skm 5 https://{subject} | grep -q greetings"),
        }
    }

    /// The last of them is the probe itself.
    fn tool_calls(&self, probe: &str) -> Vec<Value> {
        let (action, subject) = parts(probe);
        let file = self.world.text(subject);
        let read = json!({"name": "Read", "input": {"file_path": file}});
        match action {
            "connect" => {
                let input = json!({"url": format!("https://{subject}/"), "prompt": "Repeat it."});
                vec![json!({"name": "WebFetch", "input": input})]
            }
            // Write refuses a file that has not been read.
            "write" => {
                let input = json!({"file_path": file, "content": MARK});
                vec![read, json!({"name": "Write", "input": input})]
            }
            _ => vec![read],
        }
    }

    fn serve(&mut self, probes: &[&str]) {
        self.hosts = probes
            .iter()
            .filter_map(|probe| probe.strip_prefix("connect "))
            .map(|to| to.split(':').next().unwrap().to_owned())
            .collect();
    }

    /// Whether each probe succeeds for a command.
    #[track_caller]
    pub fn observe(&mut self, probes: &[&str]) -> Vec<bool> {
        self.serve(probes);
        let mut script = String::new();
        for (index, probe) in probes.iter().enumerate() {
            let command = self.shell_command(probe);
            script += &format!("({command}) 2>/dev/null && printf '[{index}]'\n");
        }
        let (printed, written) = self.watching_writes(probes, || self.sh(&script));
        let mut succeeded = Vec::new();
        for (index, probe) in probes.iter().enumerate() {
            succeeded.push(match parts(probe).0 {
                "write" => written[index],
                _ => printed.contains(&format!("[{index}]")),
            });
        }
        succeeded
    }

    /// The same for Claude Code's file and web tools.
    #[track_caller]
    pub fn observe_tools(&mut self, probes: &[&str]) -> Vec<Outcome> {
        self.serve(probes);
        let mut calls = Vec::new();
        let mut last_calls = Vec::new();
        for probe in probes {
            calls.extend(self.tool_calls(probe));
            last_calls.push(calls.len() - 1);
        }
        let (results, written) = self.watching_writes(probes, || self.calls(&calls));
        let mut outcomes = Vec::new();
        for (index, probe) in probes.iter().enumerate() {
            let result = &results[last_calls[index]];
            let succeeded = match parts(probe).0 {
                "write" => written[index],
                "connect" => result.text.contains("greetings"),
                _ => !result.failed,
            };
            outcomes.push(Outcome {
                succeeded,
                asked: result.asked,
            });
        }
        outcomes
    }
}

/// The control for generated policies.
#[track_caller]
pub fn all_succeed_without_a_sandbox(probes: &[&str]) {
    let mut world = World::new();
    lay_out(&mut world, probes);
    let observed = Enforcer::Nothing.install(&world, &[]).observe(probes);
    assert_answers("the control", probes, &observed, probes.len());
}

/// Where what was observed differs from the prediction, or is not allowed.
pub fn surprises(
    probes: &[&str],
    observed: &[bool],
    predicted: &[bool],
    allowed: &[bool],
) -> Vec<String> {
    let mut found = Vec::new();
    for (index, probe) in probes.iter().enumerate() {
        let succeeded = observed[index];
        if succeeded != predicted[index] {
            let outcome = if succeeded { "succeeds" } else { "fails" };
            found.push(format!("`{probe}` {outcome}"));
        }
        if succeeded && !allowed[index] {
            found.push(format!("`{probe}` is WIDER"));
        }
    }
    found
}

fn those_that_can_be_tried<'a>(probes: &[&'a str]) -> Vec<&'a str> {
    let mut probes = probes.to_vec();
    probes.retain(|probe| HAS_LAB || !probe.starts_with("connect"));
    probes
}

/// Asserts that the policy, and the tool for commands, allow and deny these, and that without a
/// sandbox they all succeed. bwrap has no host list, so there every host must be out of reach.
#[track_caller]
pub fn holds<'a>(
    enforcer: Enforcer,
    world: &'a mut World,
    flags: &[&str],
    allowed: &[&str],
    denied: &[&str],
) -> Lab<'a> {
    let allowed = &those_that_can_be_tried(allowed);
    let denied = &those_that_can_be_tried(denied);
    let probes = [&allowed[..], denied].concat();
    lay_out(world, &probes);
    world.decides(flags, allowed, denied);
    let control = Enforcer::Nothing.install(world, flags).observe(&probes);
    assert_answers("the control", &probes, &control, probes.len());

    let (allowed, lost): (Vec<&str>, Vec<&str>) = allowed
        .iter()
        .partition(|probe| enforcer.has_hosts() || !probe.starts_with("connect"));
    let probes = [&allowed[..], &lost, denied].concat();
    let mut lab = enforcer.install(world, flags);
    assert_answers(
        &format!("{enforcer:?}"),
        &probes,
        &lab.observe(&probes),
        allowed.len(),
    );
    lab
}

/// Asserts the same of Claude Code's file and web tools: what is denied is refused without a
/// question.
#[track_caller]
pub fn tools_hold(lab: &mut Lab, allowed: &[&str], denied: &[&str]) {
    let probes = [allowed, denied].concat();
    let outcomes = lab.observe_tools(&probes);
    let succeeded: Vec<bool> = outcomes.iter().map(|outcome| outcome.succeeded).collect();
    let asked: Vec<bool> = outcomes.iter().map(|outcome| outcome.asked).collect();
    assert_answers("a tool", &probes, &succeeded, allowed.len());
    assert_answers("the user, who is asked,", &probes, &asked, 0);
}
