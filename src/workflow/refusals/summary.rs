//! The lines that end a run: one for each group of refusals, the likeliest cause of a failure first.

use std::cmp::Reverse;

use super::group::Group;
use super::remedy::short_name;
use crate::diagnostic::count;
use crate::host::{Layout, Os};
use crate::journal::Subject;

const MOST_SHOWN: usize = 5;

pub fn short(groups: &[Group], layout: &Layout, with_remedies: bool) -> Vec<String> {
    let mut lines = every_line(groups, layout, with_remedies);
    if lines.len() > MOST_SHOWN {
        let others = count(lines.len() - MOST_SHOWN, "other refusal");
        lines.truncate(MOST_SHOWN);
        lines.push(format!("and {others}; --learn or --log shows all"));
    }
    lines
}

/// A program stops at what it cannot do without, so the latest comes first. Hosts stay together,
/// and a port, which stops nothing, comes last.
pub fn every_line(groups: &[Group], layout: &Layout, with_remedies: bool) -> Vec<String> {
    let is_host = |group: &Group| matches!(group.subject(), Subject::Host(_));
    let hosts = groups.iter().filter(|group| is_host(group));
    let latest_host = hosts.map(|group| group.latest).max();
    let mut ordered = Vec::from_iter(groups);
    ordered.sort_by_key(|group| match group.subject() {
        Subject::Host(_) => Reverse(latest_host),
        Subject::Port(_) => Reverse(None),
        _ => Reverse(Some(group.latest)),
    });
    let line = |group: &Group| match group.remedy.text().filter(|_| with_remedies) {
        Some(remedy) => format!("{}; to allow it: {remedy}", told(group, layout)),
        None => told(group, layout),
    };
    ordered.into_iter().map(line).collect()
}

fn told(group: &Group, layout: &Layout) -> String {
    let why = &group.first.refusal.why;
    match (group.subject(), group.first.times) {
        (Subject::Port(port), _) if layout.os == Os::Linux => {
            format!("port {port} was opened inside only: {why}")
        }
        (Subject::Host(host), times @ 2..) => format!("refused {host}, {times} times: {why}"),
        _ => format!("refused {}: {why}", what(group, layout)),
    }
}

/// Such as `write ~/a and 2 more`.
pub fn what(group: &Group, layout: &Layout) -> String {
    let name = short_name(group.subject(), layout);
    let action = match group.subject() {
        Subject::Read(_) => "read ",
        Subject::Write(_) => "write ",
        Subject::Socket(_) => "socket ",
        Subject::Port(_) => "port ",
        Subject::Request(_) => "request ",
        Subject::Command(_) => "command ",
        Subject::Host(_) | Subject::System(_) => "",
    };
    match group.others {
        0 => format!("{action}{name}"),
        others => format!("{action}{name} and {others} more"),
    }
}
