//! Each file in `settings/`, named `TARGET-SCOPE-…`, is imported and takes that policy back.

use std::fs;

use crate::common::{World, project};
use crate::import::assert_no_wider;
use crate::snapshot;

fn round_trips(kind: &str, place: &str) {
    let (target, scope) = kind.split_once('-').unwrap();
    let mut files = Vec::from_iter(
        fs::read_dir(project("tests/compile/settings"))
            .unwrap()
            .map(Result::unwrap),
    );
    files.retain(|file| file.file_name().to_str().unwrap().starts_with(kind));
    files.sort_by_key(fs::DirEntry::file_name);
    assert!(files.len() >= 4);
    let mut policies = String::new();
    for file in files {
        let name = file.file_name().into_string().unwrap();
        let text = fs::read_to_string(file.path()).unwrap();
        let world = World::new().for_linux();
        world.file(place, &text).sh("git init -q");
        let policy = world
            .fencec(&["import", "--os=linux", "--from", target, &world.text(place)])
            .ok();
        policies += &format!("--- {name}\n{policy}\n");
        if cfg!(not(target_os = "linux")) {
            continue;
        }
        world.file("policy.fence", &policy);
        assert_no_wider(&world, &format!("{target}:{}", world.text(place)));

        let apply = |flag| {
            let ran = world.fencec(&["apply", "--target", target, "--scope", scope, flag]);
            assert_eq!(ran.code, 0, "{name} {flag}: {}{}", ran.out, ran.err);
        };
        apply("--trust");
        assert_ne!(world.read(place), text);
        apply("--check");
        apply("--remove");
        assert_eq!(world.read(place), text);
    }
    snapshot("imports", kind, &policies);
}

#[test]
fn a_users_claude_settings_take_their_import_back() {
    round_trips("claude-user", "~/.claude/settings.json");
}

#[test]
fn a_projects_claude_settings_take_their_import_back() {
    round_trips("claude-project", ".claude/settings.json");
}

/// One of the files names `/etc`, which on a Mac is a link.
#[test]
#[cfg(target_os = "linux")]
fn codexs_settings_take_their_import_back() {
    round_trips("codex-user", "~/.codex/config.toml");
}

#[test]
fn srts_settings_take_their_import_back() {
    round_trips("srt-user", "~/.srt-settings.json");
}
