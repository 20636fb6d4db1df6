//! Drives the real binary from text to result. Needs git, and no sandbox tool.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../common/mod.rs"]
mod common;

mod apply;
mod apply_interrupted;
mod approvals;
mod book;
mod classes;
mod commands;
mod copilot;
mod diagnostics;
mod examples;
mod expectations;
mod gap_reports;
mod gaps;
mod git;
mod guard;
mod guard_rails;
mod habits;
mod import;
mod init;
mod language;
mod layers;
mod library;
mod limits;
mod links;
mod machine;
mod model_claude;
mod model_codex;
mod model_srt;
mod owner;
mod policies;
mod proofs;
mod quirks;
mod released;
mod requests;
mod robustness;
mod round_trips;
mod understanding;
mod unknowns;
mod versions;

/// Compares with `snapshots/FOLDER/NAME.snap`.
fn snapshot(folder: &str, name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(common::project("snapshots").join(folder));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}
