//! The book's set-up lines, the grammar and the output for review, given to their real consumers.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::{Ran, World, project};
use crate::keywords::keywords;
use crate::{from_book, with_fencec};

/// A path in the folder that `tests/editor/install` fills.
fn tool(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("FENCEC_EDITOR_TOOLS").expect("use tests/run")).join(path)
}

#[test]
#[ignore = "needs Neovim; use tests/run"]
fn neovim_shows_a_diagnostic_applies_its_fix_and_formats() {
    let world = with_fencec(World::at("/var/tmp", "home", "my work"));
    world.file("init.lua", from_book("editors.md", "lua", ""));
    world.file("a policy.fence", "reads{deny \"./🦀\"};mode   strct # 🦀");
    let mut neovim = world.command(tool("conda/bin/nvim"));
    neovim
        .args(["--headless", "-u", "init.lua", "-l"])
        .arg(project("tests/editor/lab/neovim.lua"))
        .arg("a policy.fence");
    let seen: Value = serde_json::from_str(&Ran::of(&mut neovim, b"").ok()).unwrap();
    assert_eq!(
        seen,
        json!({"code": "unknown-name", "marked": "strct", "colour": "keyword"})
    );
    assert_eq!(
        world.sh("cat 'a policy.fence'"),
        "reads { deny \"./🦀\" }\nmode strict # 🦀\n"
    );
}

#[test]
#[ignore = "needs Helix; use tests/run"]
fn helix_finds_the_server() {
    let world = with_fencec(World::new());
    world.file(
        "~/.config/helix/languages.toml",
        from_book("editors.md", "toml", ""),
    );
    let health = Ran::of(
        world
            .command(tool("conda/bin/hx"))
            .args(["--health", "fence"]),
        b"",
    )
    .ok();
    assert!(health.contains(env!("CARGO_BIN_EXE_fencec")), "{health}");
}

/// A line for each token, with its scope.
fn tokenize(text: &str) -> String {
    let world = World::new();
    let mut node = world.command("node");
    node.current_dir(project(""))
        .env("NODE_PATH", tool("node_modules"))
        .arg("tests/editor/lab/tokenize.js")
        .arg("grammar/vscode/fence.tmLanguage.json");
    Ran::of(&mut node, text.as_bytes()).ok()
}

#[test]
#[ignore = "needs VS Code's tokenizer; use tests/run"]
fn the_textmate_grammar_tokenizes() {
    let mut lines = String::new();
    let mut scopes = String::new();
    for keyword in keywords() {
        lines += &format!("{keyword}\n");
        scopes += &format!("keyword.control {keyword}\n");
    }
    assert_eq!(tokenize(&lines), scopes);
    let expected = r##"keyword.control agent
entity.name use
punctuation.separator {
variable.other env-filter
constant.numeric 80
string.quoted "
string.quoted #
constant.character \"
constant.other **
invalid.illegal \x
string.quoted "
comment.line # "deny
string.quoted "
string.quoted open
keyword.control deny
"##;
    assert_eq!(
        tokenize("agent use { env-filter 80 \"#\\\"**\\x\" # \"deny\n\"open\ndeny"),
        expected
    );
}

fn sarif_log(world: &World, policies: &[String]) -> String {
    let mut fencec = world.command(env!("CARGO_BIN_EXE_fencec"));
    fencec.args(["check", "--format=sarif"]).args(policies);
    Ran::of(&mut fencec, b"use x").out
}

fn validate_sarif(world: &World, log: &str) -> Ran {
    world.file("log.json", log);
    let mut validator = world.command(tool("python/bin/check-jsonschema"));
    // One of the schema's own patterns is valid only in this dialect.
    validator
        .arg("--regex-variant=nonunicode")
        .arg("--schemafile")
        .arg(tool("sarif-2.1.0-rtm.5.json"))
        .arg("log.json");
    Ran::of(&mut validator, b"")
}

#[test]
#[ignore = "needs the SARIF schema and a validator; use tests/run"]
fn sarif_is_valid() {
    let world = World::at("/var/tmp", "home", "my [work]");
    world.sh(&format!(
        "cp -R '{}' 'faults ^|é' && echo 'mode x' >../outside",
        project("tests/compile/faults").display()
    ));
    let faults = fs::read_dir(world.path("faults ^|é"))
        .unwrap()
        .map(|file| file.unwrap().path().display().to_string());
    let mut arguments: Vec<String> = faults.collect();
    arguments.extend(["../outside", "missing", "-"].map(String::from));
    let log = sarif_log(&world, &arguments);
    assert!(
        log.matches("\"ruleId\"").count() > 50
            && log.contains("\"deletedRegion\"")
            && log.contains("\"gap\"")
    );
    validate_sarif(&world, &log).ok();
    world.file("policy.fence", "");
    validate_sarif(&world, &sarif_log(&world, &[])).ok();
    assert_eq!(
        validate_sarif(
            &world,
            &log.replace("\"level\": \"note\"", "\"level\": \"notice\"")
        )
        .code,
        1
    );
}

#[test]
#[ignore = "needs actionlint; use tests/run"]
fn the_job_passes_actionlint() {
    let job = from_book("ci.md", "yaml", "name:");
    let world = World::new();
    Ran::of(
        world.command(tool("conda/bin/actionlint")).arg("-"),
        job.as_bytes(),
    )
    .ok();
}

#[test]
#[ignore = "needs pre-commit; use tests/run"]
fn the_hooks_run_under_pre_commit() {
    let world = with_fencec(World::new());
    let pre_commit = tool("python/bin/pre-commit");
    let hooks = project(".pre-commit-hooks.yaml");
    Ran::of(
        world
            .command(&pre_commit)
            .arg("validate-manifest")
            .arg(&hooks),
        b"",
    )
    .ok();
    // The program is built already, and building it again would take minutes.
    world.file(
        "~/hooks/.pre-commit-hooks.yaml",
        fs::read_to_string(hooks)
            .unwrap()
            .replace("language: rust", "language: system"),
    );
    let commit = world
        .sh("cd ~/hooks && git init -q && git add . && git commit -qm hooks && git rev-parse HEAD");
    let config = from_book("ci.md", "yaml", "repos:")
        .replace("https://git.example.com/fencec", &world.text("~/hooks"));
    world.file(
        ".pre-commit-config.yaml",
        config.replace("COMMIT", commit.trim()),
    );
    world
        .file("policy.fence", "class own {}\ninclude \"team.fence\"\n")
        .sh("git init -q");
    for (team, code, shown) in [
        ("grant  own", 1, "files were modified"),
        ("grant owm\n", 1, "unknown-name"),
        ("grant own\n", 0, "Passed"),
    ] {
        world.file("team.fence", team).sh("git add .");
        let ran = Ran::of(world.command(&pre_commit).arg("run"), b"");
        assert!(ran.code == code && ran.out.contains(shown), "{ran:?}");
    }
}
