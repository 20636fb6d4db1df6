//! A launch plan as text, for people to look at. Nothing reads it back.

use std::fmt::Display;

use crate::backend::bwrap::plan::Plan;
use crate::backend::bwrap::script::step_line;
use crate::bind::{Bound, Rules};
use crate::pattern::{Glob, Pattern};

pub fn lines(plan: &Plan, expanded: &[Glob], rules: &Bound) -> String {
    let mut lines = Vec::from_iter(plan.steps.iter().map(|step| step_line(step).command));
    lines.extend(expanded.iter().map(|glob| format!("search {glob}")));
    lines.extend(rule_lines("socket", &plan.sockets));
    lines.extend(rule_lines("connect", &rules.hosts));
    lines.extend(rule_lines("see", &rules.env));
    for provision in rules.provisions() {
        lines.push(format!("{} {provision}", provision.topic()));
    }
    lines.join("\n") + "\n"
}

fn rule_lines<P: Pattern + Display>(action: &str, rules: &Rules<P>) -> Vec<String> {
    let mut lines = Vec::new();
    for rule in rules.list().iter().chain([rules.fallback()]) {
        let mut line = format!("{} {action} {}", rule.verdict, rule.pattern);
        for except in rule.except.iter() {
            line += &format!(" except {except}");
        }
        lines.push(line);
    }
    lines
}
