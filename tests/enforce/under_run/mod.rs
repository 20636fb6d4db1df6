//! What `fencec run` does beyond the rules on files, which the tests for every tool cover.

#[cfg(target_os = "linux")]
mod agents;
#[cfg(target_os = "linux")]
mod boundary;
mod daily_work;
#[cfg(target_os = "linux")]
mod day;
#[cfg(target_os = "linux")]
mod environment;
#[cfg(target_os = "linux")]
mod git;
#[cfg(target_os = "linux")]
mod guarantees;
#[cfg(target_os = "linux")]
mod internet;
#[cfg(target_os = "linux")]
mod library;
#[cfg(target_os = "linux")]
mod network;
#[cfg(target_os = "linux")]
mod placeholders;
#[cfg(target_os = "linux")]
mod refusals;
mod reporting;
#[cfg(target_os = "linux")]
mod requests;
#[cfg(target_os = "linux")]
mod searching;
#[cfg(target_os = "linux")]
mod signals;
#[cfg(target_os = "linux")]
mod supervised;
#[cfg(target_os = "linux")]
mod toolchains;
#[cfg(target_os = "linux")]
mod watcher;

use std::path::Path;

use crate::common::{World, project};
use crate::enforcer::{Enforcer, HAS_LAB, Lab};
use crate::probe::quote;

/// For scripts that stand outside the sandbox. `run` starts a script in one, and `control` starts
/// it in none. `start` leaves one waiting for `finish`, which lets it do its work.
const PRELUDE: &str = r#"
run() { script=$1; shift; $old fencec run --trust --quiet "$@" -- sh -c "$script"; }
control() { sh -c "$1"; }
await() {
  tries=0
  until eval "$1"; do [ $((tries += 1)) -lt 3000 ] || { echo "never: $1"; exit; }; sleep 0.02; done
}
start() {
  rm -f ~/go ~/log; mkfifo ~/go; script=$1; shift
  $old fencec run --trust --quiet "$@" -- sh -c "echo started; read -r _; $script" <~/go >~/log 2>&1 &
  pid=$!; exec 3>~/go; await 'grep -qs started ~/log'
}
finish() { exec 3>&-; wait $pid; echo "status $?"; grep -v started ~/log; }
left() { ps -e -o state=,comm= | grep -cE '^[^Z] (fencec|supervisor|bwrap|init|sleep)$'; }
tree() { find . -name objects -prune -o -printf '%p %y %m\n' | sort; }
"#;

/// Has `run` and `start` behave as on an older kernel.
#[cfg(target_os = "linux")]
const WITHOUT_SUPERVISOR: &str = "old='without.py listeners'\n";

fn repository(policy: &str) -> World {
    let world = World::with(policy);
    world.sh("git init -qb main && git add . && git commit -qm start");
    world
}

/// Each value of `as_root`: the ordinary user, and root where the lab can provide one.
fn users() -> Vec<bool> {
    if HAS_LAB {
        vec![false, true]
    } else {
        vec![false]
    }
}

/// What a script prints that runs unconfined, with the functions of [`PRELUDE`].
#[track_caller]
fn outside(world: &World, as_root: bool, script: &str) -> String {
    let programs = Path::new(env!("CARGO_BIN_EXE_fencec")).parent().unwrap();
    let lab = Lab {
        as_root,
        ..Enforcer::Nothing.install(world, &[])
    };
    let programs = quote(programs.to_str().unwrap());
    let helpers = quote(project("tests/enforce/lab").to_str().unwrap());
    lab.sh(&format!("PATH={programs}:{helpers}:$PATH{PRELUDE}{script}"))
}

/// Asserts what a script prints, for each user in a world of their own.
#[track_caller]
fn prints(world: impl Fn() -> World, script: &str, lines: &[&str]) {
    for as_root in users() {
        assert_eq!(
            outside(&world(), as_root, script),
            lines.join("\n"),
            "as root: {as_root}"
        );
    }
}
