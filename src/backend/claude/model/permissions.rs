//! The `permissions` block: its mode, its folders, and the rules about files and the web.

use std::sync::Arc;

use super::paths::{self, Spelt};
use super::{domain, harmless, locks};
use crate::backend::lists::model::file::{Entry, File};
use crate::diagnostic::closest;
use crate::pattern::{AbsPath, HostPattern};
use crate::policy::{Origin, Role, Verdict};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Also `plan`.
    Default,
    /// The tools read whatever no rule denies, and a classifier approves the rest.
    Auto,
    AcceptEdits,
    DontAsk,
    Bypass,
}

impl Mode {
    pub fn never_asks(self) -> bool {
        matches!(self, Self::DontAsk | Self::Bypass)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Deny,
    Ask,
    Allow,
}

impl Effect {
    pub fn for_tools(self) -> Verdict {
        if self == Self::Allow {
            Verdict::Allow
        } else {
            Verdict::Deny
        }
    }

    /// The sandbox takes over the denies and the allows.
    pub fn for_bash(self) -> Option<Verdict> {
        (self != Self::Ask).then(|| self.for_tools())
    }
}

pub struct Permission<T> {
    pub effect: Effect,
    /// None where the rule names the whole tool.
    pub subject: Option<T>,
    pub origin: Arc<Origin>,
}

/// Each list has the denies first and the allows last.
pub struct Permissions<'a> {
    pub mode: Mode,
    /// Decides what no rule does.
    pub mode_origin: Arc<Origin>,
    pub reads: Vec<Permission<Spelt<'a>>>,
    pub edits: Vec<Permission<Spelt<'a>>>,
    pub fetches: Vec<Permission<HostPattern>>,
    /// The current folder, then the additional ones.
    pub folders: Vec<(AbsPath, Arc<Origin>)>,
}

impl Permissions<'_> {
    pub fn fallback(&self) -> Verdict {
        if self.mode == Mode::Bypass {
            Verdict::Allow
        } else {
            Verdict::Deny
        }
    }
}

pub fn read<'a>(file: &File<'a>) -> Permissions<'a> {
    let mode = match file.word("permissions.defaultMode") {
        Some("acceptEdits") => Mode::AcceptEdits,
        Some("dontAsk") => Mode::DontAsk,
        Some("auto") if !locks::refuses_auto_mode(file) => Mode::Auto,
        Some("bypassPermissions") if !locks::refuses_bypass_mode(file) => Mode::Bypass,
        _ => Mode::Default,
    };
    let mode_origin = match mode {
        Mode::Bypass => file.origin("permissions.defaultMode"),
        Mode::DontAsk => {
            Origin::built_in(Role::Default, "dontAsk, which refuses what no rule allows")
        }
        _ => Origin::built_in(
            Role::Default,
            "Claude Code's default: what no rule allows needs approval",
        ),
    };
    let mut permissions = Permissions {
        mode,
        mode_origin,
        reads: Vec::new(),
        edits: Vec::new(),
        fetches: Vec::new(),
        folders: folders(file),
    };
    for (key, effect) in [
        ("permissions.deny", Effect::Deny),
        ("permissions.ask", Effect::Ask),
        ("permissions.allow", Effect::Allow),
    ] {
        for entry in file.list(key) {
            add(file, &mut permissions, effect, entry);
        }
    }
    permissions
}

fn folders(file: &File) -> Vec<(AbsPath, Arc<Origin>)> {
    let current = Origin::built_in(Role::Default, "the folder that the session starts in");
    let mut folders = vec![(file.layout.workspace.clone(), current)];
    for entry in file.list("permissions.additionalDirectories") {
        if let Some(path) = paths::of_folder(file, &entry) {
            folders.push((path, entry.origin));
        }
    }
    folders
}

/// The tool, and what stands between the brackets unless that means everything.
fn split(rule: &str) -> Option<(&str, Option<&str>)> {
    let (tool, content) = match rule.split_once('(') {
        Some((_, ")")) => return None,
        Some((tool, rest)) => (tool, Some(rest.strip_suffix(')')?)),
        None => (rule, None),
    };
    let is_name = !tool.is_empty() && !tool.contains([')', ' ']);
    is_name.then_some((tool, content.filter(|content| *content != "*")))
}

fn add<'a>(
    file: &File<'a>,
    permissions: &mut Permissions<'a>,
    effect: Effect,
    Entry { text, origin }: Entry<'a>,
) {
    let Some((tool, content)) = split(text) else {
        return file.passes_over(
            &origin.field,
            "this rule is malformed, and skipped; a rule is `Tool` or `Tool(what)`",
        );
    };
    match (tool, content) {
        ("Read", _) => permissions
            .reads
            .extend(of_path(file, effect, content, origin)),
        ("Edit", _) => permissions
            .edits
            .extend(of_path(file, effect, content, origin)),
        // Each of these can reach any file, so an allow of it is an allow of every edit or read.
        ("Write" | "MultiEdit" | "NotebookEdit", None) if effect == Effect::Allow => permissions
            .edits
            .extend(of_path(file, effect, None, origin)),
        ("Grep" | "Glob" | "LSP", None) if effect == Effect::Allow => permissions
            .reads
            .extend(of_path(file, effect, None, origin)),
        ("WebFetch", None) => permissions.fetches.push(Permission {
            effect,
            subject: None,
            origin,
        }),
        ("WebFetch", Some(content)) => match content.strip_prefix("domain:") {
            Some(text) => {
                let host = domain::parse(file, text, &origin);
                permissions.fetches.extend(host.map(|host| Permission {
                    effect,
                    subject: Some(host),
                    origin,
                }));
            }
            None => file.passes_over(
                &origin.field,
                "this rule is skipped; write `WebFetch(domain:example.com)`",
            ),
        },
        ("Write" | "MultiEdit" | "NotebookEdit", Some(_)) => {
            report_wrong_tool(file, &origin, tool, "Edit")
        }
        ("Grep" | "Glob", Some(_)) => report_wrong_tool(file, &origin, tool, "Read"),
        // Edit and Read still reach the same files.
        ("Write" | "MultiEdit" | "NotebookEdit" | "Grep" | "Glob" | "LSP", None) => {}
        _ if tool.starts_with("mcp__") || harmless::TOOLS.has(tool) => {}
        _ => {
            let mut text = format!("fencec does not know the tool `{tool}`");
            if let Some(meant) = closest(tool, &["Read", "Edit", "WebFetch"]) {
                text += &format!("; did you mean `{meant}`?");
            }
            file.unknown(&origin.field, text);
        }
    }
}

/// None if the rule has a path that matches nothing.
fn of_path<'a>(
    file: &File,
    effect: Effect,
    path: Option<&'a str>,
    origin: Arc<Origin>,
) -> Option<Permission<Spelt<'a>>> {
    let subject = match path {
        Some(path) => Some(paths::of_rule(file, path, effect.for_tools(), &origin)?),
        None => None,
    };
    Some(Permission {
        effect,
        subject,
        origin,
    })
}

fn report_wrong_tool(file: &File, origin: &Origin, tool: &str, instead: &str) {
    file.passes_over(
        &origin.field,
        format!("`{tool}(…)` matches nothing; write `{instead}(…)`"),
    );
}
