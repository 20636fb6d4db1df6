//! `fencec guard`

use crate::common::{Ran, World};

fn repository(policy: &str) -> World {
    let world = World::with(policy);
    world.sh("git init -qb main; git add -A; git commit -qm first");
    world
}

/// Stages what the script does, asks, and takes it all back.
fn staging(world: &World, script: &str) -> Ran {
    world.sh(&format!("{script}; git add -Af"));
    let ran = world.fencec(&["guard"]);
    world.sh("git reset -q --hard; git clean -qdff");
    ran
}

#[track_caller]
fn refuses(ran: Ran, words: &str) {
    assert!(ran.code == 1 && ran.out.contains(words), "{ran:?}");
}

fn staging_a_new_file(world: &World, path: &str) -> Ran {
    staging(
        world,
        &format!("mkdir -p \"$(dirname '{path}')\"; echo >'{path}'"),
    )
}

#[test]
fn protected_names_are_refused_at_any_depth_and_in_any_case() {
    let world = repository("grant project-hooks only \".idea\"");
    for path in [
        ".envrc",
        "a/b/.ENVRC",
        "a/.Claude/settings.json",
        ".idea/a.xml",
        "a/.mcp.json",
        "a/b.FENCE",
        ".fence",
    ] {
        refuses(staging_a_new_file(&world, path), &format!("{path}: it "));
    }
    for path in ["envrc", "a/.envrc.example", "a/fence", "a b/é.rs"] {
        assert_eq!(
            staging_a_new_file(&world, path).ok(),
            "1 change, 0 refused\n"
        );
    }
    refuses(
        staging(&world, "echo >>policy.fence"),
        "policy.fence: it is a policy",
    );
}

#[test]
fn a_path_that_the_agent_may_not_write_is_refused_however_it_changes() {
    let world = repository("writes { deny \"./db\" }\nagent docs { writes { deny \"./src\" } }");
    world.sh("mkdir db src; echo 1 >db/a; echo 2 >src/a; git add -A; git commit -qm more");
    for script in ["echo 3 >db/a", "rm db/a", "git mv db/a b", "chmod +x db/a"] {
        refuses(
            staging(&world, script),
            "db/a: the policy does not let it be written (writes deny \"./db\")",
        );
    }
    world.sh("echo 3 >src/a; git add -A");
    world.fencec(&["guard"]).ok();
    refuses(world.fencec(&["guard", "--agent", "docs"]), "src/a");
}

#[test]
fn the_hooks_folder_and_links_on_the_way_are_refused() {
    let world = repository("writes { deny \"./deploy/keys\" }");
    world.sh("git config core.hooksPath tools/hooks");
    refuses(
        staging(&world, "mkdir -p Tools/hooks; echo >Tools/hooks/pre-commit"),
        "Tools/hooks/pre-commit",
    );
    refuses(
        staging(&world, "ln -s elsewhere tools"),
        "tools: it is a link on the way to",
    );
    refuses(
        staging(&world, "ln -s elsewhere Deploy"),
        "Deploy: it is a link on the way to",
    );
    refuses(
        staging(&world, "mkdir a; ln -s ../.git/hooks a/b"),
        "a/b: it is a link to what runs",
    );
    staging(
        &world,
        "ln -s elsewhere other; mkdir tools; echo >tools/readme",
    )
    .ok();
}

#[test]
fn with_a_base_the_branch_is_judged_and_cannot_disguise_itself() {
    let world = repository("");
    world
        .sh("git branch work; echo >.npmrc; git add -A; git commit -qm theirs; git switch -q work");
    world.sh("echo >a; git add -A; git commit -qm fine");
    assert_eq!(
        world.fencec(&["guard", "--base", "main"]).ok(),
        "1 change, 0 refused\n"
    );
    world.sh("echo >.envrc; git add -A; git commit -qm bad");
    world.fencec(&["guard"]).ok();
    refuses(world.fencec(&["guard", "--base", "main"]), ".envrc");

    world.sh("git replace 'HEAD^{tree}' 'HEAD~^{tree}'; \
        git rev-parse main HEAD | xargs >.git/info/grafts");
    assert_eq!(
        world.sh("git diff --name-only main...HEAD 2>/dev/null"),
        "",
        "git itself is taken in"
    );
    refuses(world.fencec(&["guard", "--base", "main"]), ".envrc");
}

fn guard_of_app(world: &World) -> Ran {
    world.fencec(&["guard", "-p", "app/policy.fence", "--workspace", "app"])
}

#[test]
fn a_workspace_in_a_subfolder_may_not_change_the_rest() {
    let world = World::new();
    world
        .file("app/policy.fence", "")
        .sh("git init -q; git add -A; git commit -qm first; echo >app/a; git add -A");
    guard_of_app(&world).ok();
    world.sh("echo >b; git add -A");
    refuses(guard_of_app(&world), "b: the policy");
}

#[test]
fn what_cannot_be_asked_is_status_two() {
    let world = World::with("");
    assert!(
        matches!(world.fencec(&["guard"]), Ran { code: 2, err, .. } if err.contains("not a git \
            repository"))
    );
    world.sh("git init -q; echo >'a\x1b[2J'; git add a*");
    assert_eq!(world.fencec(&["guard"]).ok(), "1 change, 0 refused\n");
    assert_eq!(world.fencec(&["guard", "--base=--output=x"]).code, 2);
    assert_eq!(
        world.fencec(&["guard", "--with", "reads { denny }"]).code,
        2
    );
    refuses(
        world.fencec(&["guard", "--with", "writes { deny \"./a*\" }"]),
        r"a\u{1b}[2J",
    );
}
