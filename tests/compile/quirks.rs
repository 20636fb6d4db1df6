//! What an artifact holds only for the sake of its tool's habits. `tests/enforce` shows the habits
//! themselves.

use serde_json::{Value, json};

use crate::common::World;

fn emit(world: &World, flags: &[&str]) -> Value {
    serde_json::from_str(
        &world
            .fencec(&[&["emit", "--os=linux"], flags].concat())
            .ok(),
    )
    .unwrap()
}

fn has_arguments(launch: &Value, words: [&str; 2]) -> bool {
    launch["argv"]
        .as_array()
        .unwrap()
        .windows(2)
        .any(|pair| pair == words)
}

#[test]
fn bwrap_hides_a_file_with_a_device_and_a_folder_with_a_folder() {
    let world = World::with("reads { deny \"./file\", \"./folder\" }");
    world.file("file", "").file("folder/a", "");
    let launch = emit(&world, &["--target=bwrap", "--format=json"]);
    assert!(
        has_arguments(&launch, ["/dev/null", &world.text("file")])
            && has_arguments(&launch, ["--tmpfs", &world.text("folder")])
    );
}

fn lists_claudes_commands(policy: &str) -> bool {
    let world = World::with(policy);
    world.file(".claude/settings.json", "{}");
    let settings = emit(&world, &["--target=srt"]);
    settings["filesystem"]["denyWrite"]
        .as_array()
        .unwrap()
        .contains(&json!(world.text(".claude/commands")))
}

#[test]
fn srt_is_told_of_its_own_missing_names_in_a_read_only_folder() {
    assert!(lists_claudes_commands("mode strict") && !lists_claudes_commands(""));
}

#[test]
fn codex_lets_a_file_of_a_name_that_it_protects_be_written() {
    let world = World::with("");
    world.file(".aws", "").decides(
        &["--target=codex", "--os=linux"],
        &["write .aws"],
        &["write .codex"],
    );
}

#[test]
fn a_hidden_folder_gets_no_write_deny_that_would_close_what_is_writable_in_it() {
    let world = World::with("reads { deny \"./a\", \"./b\" }; writes { allow \"./a/w\" }");
    world.file("a/w/f", "").file("b/f", "");
    let denied = emit(&world, &["--target=claude"])["sandbox"]["filesystem"]["denyWrite"].clone();
    assert_eq!(
        ["a", "b"].map(|name| denied
            .as_array()
            .unwrap()
            .contains(&json!(world.text(name)))),
        [false, true]
    );
}

#[test]
fn codex_is_told_the_name_only_of_a_match_that_its_glob_misses() {
    let world = World::with("reads { deny \"./?.pem\" }");
    world.file("a.pem", "").file("é.pem", "");
    let profile = world.fencec(&["emit", "--target=codex", "--os=linux"]).ok();
    assert!(
        profile.contains("/é.pem") && !profile.contains("/a.pem"),
        "{profile}"
    );
}

fn never_asks(policy: &str) -> bool {
    World::with(policy)
        .fencec(&["emit", "--target=codex"])
        .ok()
        .contains("= \"never\"")
}

#[test]
fn codex_without_a_sandbox_still_obeys_prompts_never() {
    assert!(never_asks("sandbox none; prompts never") && !never_asks("sandbox none"));
}

#[test]
fn of_an_allow_that_a_deny_covers_only_the_exception_is_listed() {
    let world = World::with(
        "hosts { defaults off; allow \"*.a.test\"; deny \"*.a.test\" except \"b.a.test\" }",
    );
    assert_eq!(
        emit(&world, &["--target=srt"])["network"]["allowedDomains"],
        json!(["b.a.test"])
    );
}
