//! Tries what `explain` is asked: `read PATH`, `write PATH`, `connect HOST[:PORT]` and `see NAME`.

use std::fs;

use serde_json::json;

use crate::common::{World, assert_answers};
use crate::enforcer::{Enforcer, HAS_LAB, Lab, ToolResult};

const CONTENT: &str = "the content";
const INHERITED: &str = "inherited";
const MARK: &str = "the mark";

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
                _ = world.file(subject, format!("# {CONTENT}\n"))
            }
            _ => {}
        }
    }
}

impl Lab<'_> {
    /// Runs `attempt`, and says for each probe whether it changed its file on the machine, which it then restores.
    fn watching_writes<T>(&self, probes: &[&str], attempt: impl FnOnce() -> T) -> (T, Vec<bool>) {
        let files: Vec<_> = probes
            .iter()
            .map(|probe| {
                probe
                    .strip_prefix("write ")
                    .map(|path| self.world.path(path))
            })
            .collect();
        let read = || {
            files
                .iter()
                .map(|file| fs::read(file.as_ref()?).ok())
                .collect::<Vec<_>>()
        };
        let (before, result, after) = (read(), attempt(), read());
        for (file, content) in files
            .iter()
            .zip(&before)
            .filter_map(|(file, content)| file.as_ref().zip(content.as_ref()))
        {
            fs::write(file, content).unwrap();
        }
        (
            result,
            before
                .iter()
                .zip(&after)
                .map(|(before, after)| before != after)
                .collect(),
        )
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
        let line = |(index, probe): (usize, &&str)| {
            let (action, subject) = parts(probe);
            let attempt = match action {
                "read" => format!("test -n \"$(cat {})\"", quote(&self.world.text(subject))),
                "write" => format!("echo '# {MARK}' >>{}", quote(&self.world.text(subject))),
                "see" => format!("test \"${subject}\" = {INHERITED}"),
                _ if subject.contains(':') => {
                    format!("curl -sm 5 http://{subject} | grep -q greetings")
                }
                _ => format!("curl -skm 5 https://{subject} | grep -q greetings"),
            };
            format!("({attempt}) 2>/dev/null && printf '[{index}]'\n")
        };
        let script: String = probes.iter().enumerate().map(line).collect();
        let (printed, written) = self.watching_writes(probes, || self.sh(&script));
        let succeeded = |(index, probe): (usize, &&str)| {
            if probe.starts_with("write ") {
                written[index]
            } else {
                printed.contains(&format!("[{index}]"))
            }
        };
        probes.iter().enumerate().map(succeeded).collect()
    }

    /// The same for Claude Code's file and web tools. Beside each: whether the user was asked.
    #[track_caller]
    pub fn observe_tools(&mut self, probes: &[&str]) -> Vec<(bool, bool)> {
        self.serve(probes);
        let (mut calls, mut last) = (Vec::new(), Vec::new());
        for (action, subject) in probes.iter().map(|probe| parts(probe)) {
            let file = self.world.text(subject);
            calls.push(match action {
                "connect" => {
                    json!({"name": "WebFetch", "input": {"url": format!("https://{subject}/"), "prompt": "Repeat it."}})
                }
                // Write refuses a file that has not been read.
                _ => json!({"name": "Read", "input": {"file_path": file}}),
            });
            calls.extend(
                (action == "write").then(
                    || json!({"name": "Write", "input": {"file_path": file, "content": MARK}}),
                ),
            );
            last.push(calls.len() - 1);
        }
        let (results, written) = self.watching_writes(probes, || self.calls(&calls));
        let outcome = |(index, probe): (usize, &&str)| {
            let ToolResult {
                text,
                failed,
                asked,
            } = &results[last[index]];
            let succeeded = match parts(probe).0 {
                "write" => written[index],
                "connect" => text.contains("greetings"),
                _ => !failed,
            };
            (succeeded, *asked)
        };
        probes.iter().enumerate().map(outcome).collect()
    }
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
    let can_be_tried = |probe: &&str| HAS_LAB || !probe.starts_with("connect");
    let [allowed, denied] =
        &[allowed, denied].map(|all| all.iter().copied().filter(can_be_tried).collect::<Vec<_>>());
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

/// Asserts the same of Claude Code's file and web tools: what is denied is refused without a question.
#[track_caller]
pub fn tools_hold(lab: &mut Lab, allowed: &[&str], denied: &[&str]) {
    let probes = [allowed, denied].concat();
    let (succeeded, asked): (Vec<bool>, Vec<bool>) = lab.observe_tools(&probes).into_iter().unzip();
    assert_answers("a tool", &probes, &succeeded, allowed.len());
    assert_answers("the user, who is asked,", &probes, &asked, 0);
}
