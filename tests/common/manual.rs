//! The book and the README as test input. A block's tag says what is done with it:
//!
//! - `fence` passes `check`, and `fence,CODE` earns that code.
//! - `fence,owner` is the owner file of the page's next `fence` block.
//! - `console` is run, with the page's latest policy. `console,needs-tool` needs a real sandbox.
#![allow(dead_code, reason = "each test binary uses its own part")]

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{Ran, World, project};

pub struct Block {
    /// The page and the first line, for messages.
    pub place: String,
    pub tag: String,
    pub text: String,
    /// The page's latest policy, which may be this block.
    policy: String,
    owner: Option<String>,
}

pub fn pages() -> Vec<PathBuf> {
    let book = walkdir::WalkDir::new(project("book/src"))
        .sort_by_file_name()
        .into_iter();
    let files = book
        .map(|file| file.unwrap().into_path())
        .chain([project("README.md")]);
    files
        .filter(|file| {
            file.is_file() && file.extension().is_some_and(|extension| extension == "md")
        })
        .collect()
}

/// The page with its includes filled in.
fn read(page: &Path) -> String {
    let mut text = String::new();
    for line in fs::read_to_string(page).unwrap().lines() {
        let included = line
            .strip_prefix("{{#include ")
            .and_then(|rest| rest.strip_suffix("}}"));
        text += &match included {
            Some(file) => fs::read_to_string(page.with_file_name(file))
                .unwrap_or_else(|error| panic!("{file}: {error}")),
            None => format!("{line}\n"),
        };
    }
    text
}

pub fn blocks() -> Vec<Block> {
    let mut blocks = Vec::new();
    for page in pages() {
        let mut policy = String::new();
        let mut owner = None;
        let mut next_owner = None;
        let content = read(&page);
        let mut lines = content.lines();
        while let Some(tag) = lines.find_map(|line| line.trim_start().strip_prefix("```")) {
            let body = lines.by_ref().take_while(|line| line.trim_start() != "```");
            let text: String = body.map(|line| format!("{line}\n")).collect();
            if tag.split(',').next() == Some("fence") {
                policy = text.clone();
                owner = next_owner.take();
                if tag == "fence,owner" {
                    next_owner = Some(text.clone());
                }
            }
            let place = format!(
                "{}, at `{}`",
                page.display(),
                text.lines().next().unwrap_or("")
            );
            blocks.push(Block {
                place,
                tag: tag.to_owned(),
                text,
                policy: policy.clone(),
                owner: owner.clone(),
            });
        }
    }
    blocks
}

impl Block {
    pub fn world(&self) -> World {
        let world = World::with(&self.policy);
        if let Some(owner) = &self.owner {
            world.file("~/.config/fencec/owner.fence", owner);
        }
        world
    }

    /// Runs each `$ ` line. The lines after it must appear in its output, in order, with `…` for
    /// anything. A command with none after it must succeed.
    fn faults_of_session(&self) -> Vec<String> {
        let mut world = self.world();
        world.put_fencec_on_path();
        let mut copy = world.command("cp");
        Ran::of(copy.arg("-R").arg(project("examples")).arg("."), b"").ok();
        let Some(steps) = self.text.strip_prefix("$ ") else {
            panic!("{} starts with no command", self.place);
        };
        let mut faults = Vec::new();
        for step in steps.split("\n$ ") {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let script = format!("exec 2>&1; {command}");
            let Ran { code, out, .. } = Ran::of(world.command("sh").args(["-c", &script]), b"");
            let output = out.replace(world.home.to_str().unwrap(), "/home/user");
            let holds = if shown.is_empty() {
                code == 0
            } else {
                appears(shown, &output)
            };
            if !holds {
                faults.push(format!(
                    "{}: `{command}` exits {code} and prints\n{output}",
                    self.place
                ));
            }
        }
        faults
    }
}

pub fn appears(shown: &str, output: &str) -> bool {
    let mut pieces = shown.split(['\n', '…']);
    pieces
        .try_fold(output, |rest, piece| Some(rest.split_once(piece)?.1))
        .is_some()
}

pub fn run_sessions(tag: &str) {
    let sessions: Vec<Block> = blocks()
        .into_iter()
        .filter(|block| block.tag == tag)
        .collect();
    assert!(!sessions.is_empty(), "no block is tagged {tag}");
    let faults: Vec<String> = sessions.iter().flat_map(Block::faults_of_session).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
