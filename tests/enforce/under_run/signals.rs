//! Signals and terminals behave as they do without a sandbox.

use super::{outside, prints};
use crate::common::World;

fn plain() -> World {
    World::with("")
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_signal_to_run_reaches_the_command_and_no_process_is_left() {
    let script = r#"start 'trap "exit 7" TERM; sleep 600 & echo ready; wait'; echo >&3
        await 'grep -q ready ~/log'; kill $pid; finish; left
        start 'setsid sleep 600 & echo ready; wait'; echo >&3; await 'grep -q ready ~/log'
        kill $pid; finish; left
        run 'sleep 600 & (true &); sleep 0.1'; left"#;
    prints(
        plain,
        script,
        &["status 7", "ready", "0", "status 143", "ready", "0", "0"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_command_inherits_what_is_ignored_and_nothing_is_blocked() {
    // The last seven digits leave out the C library's own signals.
    let script = r#"try='exec sed -n "s/^Sig\(Blk\|Ign\).*\(.......\)$/\2/p" /proc/self/status'
        trap '' HUP
        [ "$(run "$try")" = "$(control "$try")" ] && run "$try" | tail -c2; run 'yes | head -1'"#;
    prints(plain, script, &["1", "y"]);
}

/// Plays a scene of `terminal.py`, whose programs start with `prefix`.
fn play(as_root: bool, scene: &str, prefix: &str) -> String {
    outside(&plain(), as_root, &format!("terminal.py {scene} {prefix}"))
}

const RUN: &str = "fencec run --trust --quiet --";

#[track_caller]
fn plays_as_without_a_sandbox(scene: &str, printed: &str) {
    for (as_root, prefix) in [(false, "env"), (false, RUN), (true, RUN)] {
        assert_eq!(
            play(as_root, scene, prefix),
            printed,
            "`{prefix}`, as root: {as_root}"
        );
    }
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn ctrl_c_arrives_once_and_ends_a_script() {
    plays_as_without_a_sandbox("interrupt", "7\n7\n130");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_full_screen_program_is_resized_suspended_and_resumed() {
    plays_as_without_a_sandbox("full_screen", "148\n0\n0");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_shell_inside_has_job_control() {
    plays_as_without_a_sandbox("inner_shell", "148\n5\n148\n5\n0");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_background_job_gets_the_terminal_with_fg() {
    plays_as_without_a_sandbox("background", "3");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn nothing_can_be_typed_into_the_terminal() {
    // Some kernels refuse it to everyone, with another error.
    assert!(["typed", "EIO"].contains(&&*play(false, "type_ahead", "env")));
    assert_eq!(
        [false, true].map(|as_root| play(as_root, "type_ahead", RUN)),
        ["EPERM"; 2]
    );
}
