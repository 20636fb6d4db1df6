//! How the facts of a machine take part.

use crate::common::World;

#[test]
fn built_in_paths_follow_the_variables() {
    let mut world = World::with("use claude");
    world.set("CLAUDE_CONFIG_DIR", &world.text("~/alt"));
    world.set("XDG_CONFIG_HOME", "~/cfg");
    world.decides(
        &[],
        &["write ~/alt/history", "read ~/alt/.credentials.json"],
        &["read ~/cfg/gh/hosts.yml", "write ~/alt/settings.json"],
    );
    world.decides(
        &["--portable"],
        &["read ~/cfg/gh/hosts.yml"],
        &["write ~/alt/history"],
    );
}

#[test]
fn fencecs_own_files_are_never_writable() {
    let world = World::with("grant persistence\nwrites { allow \"/\" }");
    let own = format!("write {}", env!("CARGO_BIN_EXE_fencec"));
    let own_files = [
        "write policy.fence",
        "write ~/.config/fencec/owner.fence",
        "write /etc/fencec/owner.fence",
        "write ~/.local/state/fencec/a",
        &own,
    ];
    world.decides(
        &[],
        &["write ~/.bashrc", "write ~/.config/other"],
        &own_files,
    );
}

#[test]
fn a_planted_git_file_opens_nothing() {
    let world = World::with("");
    world.sh(
        "git init -q ../other && cd ../other && git commit -q --allow-empty -m a && \
        git worktree add -q ../real",
    );
    for target in ["~/other/.git", "~/other/.git/worktrees/real"] {
        world.file(".git", format!("gitdir: {}\n", world.text(target)));
        world.decides(
            &[],
            &[],
            &[
                "write ~/other/.git/index",
                "write ~/other/.git/worktrees/real/index",
            ],
        );
    }
    world.decides(
        &["--workspace", &world.text("~/real")],
        &["write ~/other/.git/worktrees/real/index"],
        &["write ~/other/.git/config"],
    );
}

#[test]
fn the_git_folder_gets_what_dot_git_would_have() {
    let world = World::at("/var/tmp", "home", "top/app");
    world
        .file(
            "policy.fence",
            "agent reviewer { writes { deny \".\" } }\n\
             agent hooks { grant project-hooks only \".git/hooks\" }",
        )
        .sh("git init -q ..");
    world.decides(
        &[],
        &["write ../.git/index"],
        &["write ../.git/hooks/a", "write ../a"],
    );
    world.decides(
        &["--agent", "reviewer"],
        &["read ../.git/index"],
        &["write ../.git/index"],
    );
    world.decides(
        &["--agent", "hooks"],
        &["write ../.git/hooks/a"],
        &["write ../.git/config"],
    );
}

#[test]
fn rules_inside_dot_git_follow_the_git_folder() {
    let world = World::at("/var/tmp", "home", "top/app");
    let policy = r#"writes { deny "**/draft"; deny "./.git/info"; allow "./.git/info/exclude" }"#;
    world.file("policy.fence", policy).sh("git init -q ..");
    world.decides(
        &[],
        &["write ../.git/index", "write ../.git/info/exclude"],
        &["write ../.git/refs/draft", "write ../.git/info/attributes"],
    );
}

#[test]
fn a_repository_at_home_is_not_the_workspaces() {
    let world = World::with("");
    world.sh("git init -q ..");
    world.decides(
        &["-p", "policy.fence"],
        &["write a"],
        &["write ~/.git/index"],
    );
}

#[test]
fn a_submodules_hooks_and_pointer_are_read_only() {
    let world = World::with("");
    world.sh(
        "git init -q && git init -q lib && git -C lib commit -q --allow-empty -m a && \
        git submodule -q add ./lib lib && git submodule -q absorbgitdirs",
    );
    world.decides(
        &[],
        &["write lib/a", "write .git/modules/lib/index"],
        &[
            "write lib/.git",
            "write .git/modules/lib/hooks/a",
            "write .git/modules/lib/config",
        ],
    );
}

#[test]
fn home_is_the_workspace_only_by_the_flag() {
    let world = World::at("/var/tmp", "home", ".");
    world.file("policy.fence", "");
    assert_eq!(world.fencec(&["emit", "--target", "bwrap"]).code, 2);
    let ran = world.fencec(&["emit", "--target", "bwrap", "--workspace", "."]);
    assert!(
        ran.code == 0 && ran.err.contains("warning[broad-write]"),
        "{}",
        ran.err
    );
    world.decides(
        &["--workspace", "."],
        &["write ~/a", "read ~/.bashrc"],
        &["read ~/.ssh/id", "write ~/.bashrc"],
    );
}

#[test]
fn a_home_that_is_the_temp_folder_stays_writable() {
    let flags = [
        "--portable",
        "--os=linux",
        "--home=/tmp",
        "--workspace=/work",
    ];
    World::with("").decides(&flags, &["write /tmp/a"], &["write /tmp/.bashrc"]);
}

#[test]
fn home_in_the_temp_folder_keeps_its_own_rules() {
    World::at("/tmp", "home", "ws")
        .file("policy.fence", "")
        .decides(&[], &["write a", "write ../../beside"], &["write ~/a"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_match_that_cannot_be_named_takes_its_folder_with_it() {
    let world = World::with("reads { deny \"**/*.pem\" }");
    world
        .file("keys/other", "")
        .file("free/other", "")
        .sh("touch \"keys/$(printf '\\377').pem\"");
    world.decides(&[], &["read free/other"], &["read keys/other"]);
    let beside = r#"reads { deny "./*.pem" }; writes { deny "./keys/*.pem" }"#;
    world.file("policy.fence", beside);
    world.decides(&[], &["read keys/other"], &["write keys/other"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_git_planted_on_the_path_is_not_started() {
    let mut world = World::with("writes { allow \"~/tools\" }");
    world.sh("git init -q; git config core.hooksPath hooks; mkdir ~/tools");
    world
        .file("~/tools/git", "#!/bin/sh\n: >~/started\n")
        .sh("chmod +x ~/tools/git");
    world.set(
        "PATH",
        &format!("{}:{}", world.text("~/tools"), world.env["PATH"]),
    );
    world.decides(&[], &[], &["write hooks/a"]);
    assert_eq!(
        world.path("~/started").exists(),
        !std::path::Path::new("/usr/bin/git").exists()
    );
    world.sh("git; test -e ~/started");
}

#[test]
fn a_git_that_fails_is_an_error_and_not_a_lack_of_hooks() {
    let mut world = World::with("");
    world.sh("git init -q; git config core.hooksPath hooks");
    world.decides(
        &[],
        &["write other/pre-commit"],
        &["write hooks/pre-commit"],
    );

    world.set("GIT_CONFIG_COUNT", "1");
    for command in [
        &["explain", "write", "hooks/pre-commit"],
        &["emit", "--target", "claude"],
    ] {
        let ran = world.fencec(command);
        assert_eq!((ran.code, ran.out.as_str()), (2, ""), "{ran:?}");
        assert!(ran.err.contains("GIT_CONFIG_KEY_0"), "{ran:?}");
    }
}
