//! The end of every script, which no rule changes: the seccomp program and `runtime.sh`.

use super::plan::MOST_MOUNTS;
use super::seccomp;
use crate::backend::shell::write::octal;

const RUNTIME: &str = include_str!("runtime.sh");

pub fn fixed_part(allows_nesting: bool) -> String {
    format!("{}\n{}", constants(allows_nesting), runtime())
}

fn constants(allows_nesting: bool) -> String {
    let namespaces = if allows_nesting {
        ""
    } else {
        ", user namespaces"
    };
    let filter = octal(&seccomp::program(allows_nesting));
    format!(
        "# For x86-64 and arm64. Refuses typing into a terminal, io_uring, keyrings, \
         vsock{namespaces} and foreign calls.\n\
         _seccomp={filter}\n\
         _most_places={MOST_MOUNTS}\n"
    )
}

fn runtime() -> String {
    RUNTIME
        .lines()
        .filter(|line| !line.starts_with("# shellcheck"))
        .map(|line| format!("{line}\n"))
        .collect()
}
