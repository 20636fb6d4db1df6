//! The book's examples that need a real sandbox.

#[path = "../common/manual.rs"]
mod pages;

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn every_session_prints_what_it_shows_under_bwrap() {
    pages::run_sessions("console,needs-tool");
}
