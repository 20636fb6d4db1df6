//! Every example's profile for every agent, and proof that the judge can fail one.

use std::fs;

use crate::common::{World, example_files, project};
use crate::judge::{HOME, Judge, WORKSPACE, emit};
use crate::profile::Profile;

/// Each followed by the paths in it that the examples, presets and built-in classes speak of.
const PLACES: [(&str, &str); 3] = [
    (
        "",
        "usr/bin private/etc/hosts private/tmp/a private/var/folders/a/b/T \
         private/var/folders/a/b/C Users/other",
    ),
    (
        HOME,
        ".ssh .SSH/config .aws .kube .netrc .zshrc .gitconfig .config/git/credentials \
         .config/prod .config/staging \
         .cargo/bin .cargo/credentials.toml .nvm .pyenv .claude/settings.json \
         .claude/.credentials.json .codex/auth.json \
         .codex/a.config.toml Library/Keychains Library/LaunchAgents docs customers/samples \
         workspace-2",
    ),
    (
        WORKSPACE,
        "src migrations migrations2 vendor target .env .ENV .env.local .env.example xenv a/b/.env \
         a/.env.example .envrc \
         .vscode .git/objects .git/hooks .git/config .git/commondir .git/worktrees/w/gitdir \
         .git/modules/hooks",
    ),
];

fn paths() -> Vec<String> {
    PLACES
        .iter()
        .flat_map(|(start, paths)| paths.split(' ').map(move |path| format!("{start}/{path}")))
        .collect()
}

/// What selects each agent: its id if it has one.
fn agents(policy: &str) -> impl Iterator<Item = &str> {
    let heads = policy
        .lines()
        .filter_map(|line| line.strip_prefix("agent ")?.split('{').next());
    heads.filter_map(|head| Some(head.split_whitespace().last()?.trim_matches('"')))
}

#[test]
fn each_agent_of_each_example_gets_what_its_policy_says() {
    let world = World::new();
    let mut judged = 0;
    for file in example_files() {
        let file = project(file.to_str().unwrap());
        let owner = if file.ends_with("company/project.fence") {
            format!("--owner={}", file.with_file_name("owner.fence").display())
        } else {
            "--no-owner".to_owned()
        };
        for agent in agents(&fs::read_to_string(&file).unwrap()).chain([""]) {
            let flags = ["--policy", file.to_str().unwrap(), &owner, "--agent", agent];
            let emitted = emit(&world, &flags);
            assert_eq!(emitted.code, 0, "{flags:?}: {}", emitted.err);
            // With `use node` under `mode strict`, the baseline lets Bun list the home folder.
            let listed = file
                .ends_with("strict.fence")
                .then(|| format!("WIDER file-read-data {HOME}"));
            assert_eq!(
                Judge::new(&world, &flags, &paths()).faults(&emitted),
                Vec::from_iter(listed),
                "{flags:?}"
            );
            judged += 1;
        }
    }
    assert!(judged >= 10);
}

fn faults(judge: &Judge, text: &str) -> Vec<String> {
    let profile = Profile::sound(text).unwrap();
    [judge.differences(&profile), judge.movable_folders(&profile)].concat()
}

#[test]
fn the_judge_notices_a_damaged_profile() {
    let world = World::with(r#"reads { deny "./a/b"; allow "./a/b/c" }"#);
    let judge = Judge::new(&world, &["--no-owner"], &[format!("{WORKSPACE}/a/b/c")]);
    let text = emit(&world, &["--no-owner"]).ok();
    assert_eq!(faults(&judge, &text), [""; 0]);

    let deny = format!("(deny file-read* (subpath \"{WORKSPACE}/a/b\"))");
    let allow = format!("(allow file-read* (subpath \"{WORKSPACE}/a/b/c\"))");
    let damages = [
        (
            text.replace(&deny, ""),
            format!("WIDER file-read-data {WORKSPACE}/a/b"),
        ),
        (
            text.replace(&deny, "\0")
                .replace(&allow, &deny)
                .replace('\0', &allow),
            format!("lost file-read-data {WORKSPACE}/a/b/c"),
        ),
        (
            text.replace(&format!("(literal \"{WORKSPACE}/a\")"), ""),
            format!("MOVABLE {WORKSPACE}/a"),
        ),
    ];
    for (damaged, fault) in damages {
        assert!(faults(&judge, &damaged).contains(&fault), "{fault}");
    }
}

#[test]
fn a_profile_that_is_cut_short_does_not_load() {
    let text = emit(&World::with(""), &["--no-owner"]).ok();
    assert!(Profile::load(&text).is_ok());
    assert!(Profile::load(&text[..text.find("(deny file-read*").unwrap()]).is_err());
}
