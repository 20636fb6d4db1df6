//! The library reads its own process's home and folder, so a test of it needs a process of its own.

use std::process::Command;

use crate::common::Ran;

const MARK: &str = "FENCEC_TEST_RERUN";

pub fn is_rerun() -> bool {
    std::env::var_os(MARK).is_some()
}

/// Runs the calling test again, as the last arguments of `launcher`, and asserts that it passes.
pub fn rerun_through(mut launcher: Command) {
    let thread = std::thread::current();
    let test = thread.name().unwrap();
    launcher
        .env(MARK, "1")
        .arg(std::env::current_exe().unwrap())
        .args([test, "--exact", "--include-ignored"]);
    let report = Ran::of(&mut launcher, b"").ok();
    assert!(report.contains(" 1 passed"), "{report}");
}
