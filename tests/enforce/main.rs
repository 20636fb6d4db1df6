//! Gives each artifact to the real tool, and looks at what happens. `tests/run` installs the tools
//! and runs these; a test's name ends in the tool that it needs.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::print_stderr
)]

#[path = "../common/mod.rs"]
mod common;
mod enforcer;
mod policies;
mod probe;

/// One test for each tool, from a function that takes an [`enforcer::Enforcer`].
macro_rules! under_each_tool {
    // For the long tests that would show nothing new of srt, which is slow to start.
    (but srt: $($test:ident),+) => {$(under_each_tool!(@ $test);)+};
    ($($test:ident),+ $(,)?) => {$(under_each_tool!(@ $test
        #[test]
        #[ignore = "needs srt; use tests/run"]
        fn under_srt() {
            super::$test(Enforcer::Srt);
        }
    );)+};
    (@ $test:ident $($more:item)*) => {
        mod $test {
            use crate::enforcer::Enforcer;

            #[test]
            #[ignore = "needs bubblewrap; use tests/run"]
            fn under_bwrap() {
                super::$test(Enforcer::Script);
                super::$test(Enforcer::Arguments);
            }

            #[test]
            #[ignore = "needs bubblewrap or a Mac; use tests/run"]
            fn under_run() {
                super::$test(Enforcer::Run);
            }

            #[test]
            #[ignore = "needs Codex; use tests/run"]
            fn under_codex() {
                super::$test(Enforcer::Codex("flag"));
            }

            #[test]
            #[ignore = "needs Claude Code; use tests/run"]
            fn under_claude() {
                super::$test(Enforcer::Claude("flag"));
            }

            $($more)*
        }
    };
}

mod applied;
mod checkups;
mod examples;
mod generated;
mod guard_rails;
mod machines;
mod manual;
mod odd_paths;
mod predictions_bwrap;
mod predictions_claude;
mod predictions_codex;
#[cfg(target_os = "linux")]
mod rollout;
mod under_bwrap;
mod under_claude;
mod under_codex;
mod under_copilot;
mod under_run;
mod under_srt;
