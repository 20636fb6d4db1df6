//! Writing POSIX shell: functions, quoted words and patterns.

use crate::backend::lowering::comment;
use crate::pattern::{Glob, Wildcard};
use crate::policy::Rule;

pub const USAGE: &str = "Use: sh FILE COMMAND [ARGUMENT...]";

/// A command in a function.
pub struct Line {
    pub command: String,
    /// Written above the command, unless it is empty or the same as the last one.
    pub comment: String,
}

impl Line {
    pub fn bare(command: String) -> Self {
        Self {
            command,
            comment: String::new(),
        }
    }
}

pub fn function(name: &str, lines: Vec<Line>) -> String {
    let mut text = format!("{name}() {{\n");
    if lines.is_empty() {
        text += "  :\n";
    }
    let mut last_comment = String::new();
    for Line { command, comment } in lines {
        if !comment.is_empty() && comment != last_comment {
            text += &format!("  # {comment}\n");
        }
        text += &format!("  {command}\n");
        last_comment = comment;
    }
    text + "}\n"
}

pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Two words: the base without a last slash, and the wildcards with a slash after each.
pub fn path_pattern(glob: &Glob) -> String {
    let mut tail = String::new();
    for segment in glob.tail() {
        match segment.wildcard() {
            Some(name) => tail += &name_pattern(&name),
            None => tail += "**",
        }
        tail.push('/');
    }
    let base = glob.base().as_str().trim_end_matches('/');
    format!("{} {}", quote(base), quote(&tail))
}

fn name_pattern(name: &Wildcard) -> String {
    name.spell("*", "?", |c| match c {
        '*' | '?' | '[' | '\\' => format!("[\\{c}]"),
        _ => c.into(),
    })
}

/// One word over several lines, from which `printf` gives the bytes back.
pub fn octal(bytes: &[u8]) -> String {
    let mut lines = Vec::new();
    for chunk in bytes.chunks(32) {
        let escapes: String = chunk.iter().map(|byte| format!("\\{byte:o}")).collect();
        lines.push(format!("'{escapes}'"));
    }
    lines.join("\\\n")
}

pub fn described(about: &str, code: &str) -> String {
    format!("# {about}\n{code}")
}

pub fn name_test(name: &Wildcard) -> String {
    format!("named {} \"$1\"", quote(&name_pattern(name)))
}

/// `test` gives the command that succeeds if a pattern matches the function's argument. The
/// last rule matches everything.
pub fn verdict_lines<P>(rules: &[&Rule<P>], test: fn(&P) -> String) -> Vec<Line> {
    let mut lines = Vec::with_capacity(rules.len());
    for (index, rule) in rules.iter().enumerate() {
        let mut command = String::new();
        let is_fallback = index + 1 == rules.len();
        if !is_fallback {
            command += &format!("{} && ", test(&rule.pattern));
            for except in rule.except.iter() {
                command += &format!("! {} && ", test(except));
            }
        }
        command += if rule.denies() {
            "return 1"
        } else {
            "return 0"
        };
        lines.push(Line {
            command,
            comment: comment(&rule.origin),
        });
    }
    lines
}
