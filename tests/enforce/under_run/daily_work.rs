//! Ordinary work just works, under the default and the strict policy, for an ordinary user and for
//! root.

use super::{prints, repository, users};
use crate::common::World;
use crate::enforcer::{Enforcer, Lab};

#[track_caller]
fn works(new_world: impl Fn() -> World, script: &str, printed: &str) {
    for (mode, as_root) in ["", "mode strict"]
        .into_iter()
        .flat_map(|mode| users().into_iter().map(move |user| (mode, user)))
    {
        let world = new_world();
        let lab = Lab {
            as_root,
            ..Enforcer::Run.install(&world, &["--with", mode])
        };
        assert_eq!(
            lab.sh(&format!("set -e\n{script}")),
            printed,
            "`{mode}`, as root: {as_root}"
        );
    }
}

const GIT: &str =
    "echo 1 >a && git add -A && git commit -qm one && git show --name-only --relative --format=
    git switch -qc next && echo 2 >a && git commit -qam two && git switch -q - && cat a
    echo 3 >a && echo 4 >b && git stash -qu && cat a && git stash pop -q && cat a b
    git clean -qfd && git checkout -q . && git status --short";

fn committed(workspace: &str, set_up: &str) -> World {
    let world = World::at("/var/tmp", "home", workspace);
    world.sh(set_up);
    world
        .file("policy.fence", "")
        .sh("git add policy.fence && git commit -qm policy");
    world
}

fn git_works(workspace: &str, set_up: &str) {
    works(|| committed(workspace, set_up), GIT, "a\n1\n1\n3\n4");
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn git_in_a_plain_repository() {
    git_works("ws", "git init -q");
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn git_in_a_subfolder() {
    git_works("top/app", "git init -q ..");
}

#[cfg(target_os = "linux")]
fn partly_hidden_repository() -> World {
    let world = World::at("/var/tmp", "home", "top/app");
    world.file(
        "policy.fence",
        "mode strict\nreads { deny \"./half\" except \"./half/open\" }",
    );
    for path in [
        "../README",
        "../lib/code",
        "half/open/file",
        "half/shut/file",
    ] {
        world.file(path, "text");
    }
    world.sh("git init -q .. && git add -A && git commit -qm start");
    world
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
#[cfg(target_os = "linux")]
fn git_takes_nothing_hidden_for_deleted() {
    let script = r#"run 'touch new; { git add -A; git commit -qam all
            git add . && git commit -qm new; cat ../README; } 2>/dev/null; true' 2>~/said
        git log --name-status --format= HEAD~..; grep -o 'git tracks.*,' ~/said"#;
    prints(
        partly_hidden_repository,
        script,
        &[
            "A\tapp/new",
            "git tracks ~/top/README, ~/top/lib/code,",
            "git tracks half/shut/file,",
        ],
    );
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn git_in_a_linked_worktree() {
    git_works(
        "ws",
        "git init -q ../main && cd ../main && git commit -q --allow-empty -m start && \
         git worktree add -q ../ws",
    );
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn git_in_a_submodule() {
    let parent =
        "cd .. && git init -q && git submodule -q add ./lib lib && git submodule -q absorbgitdirs";
    git_works(
        "top/lib",
        &format!("git init -q && git commit -q --allow-empty -m start && {parent}"),
    );
}

fn with_file(policy: &str, name: &str, content: &str) -> World {
    let world = World::with(policy);
    world.file(name, content);
    world
}

fn rust_package() -> World {
    let mut world = World::with("use rust");
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap();
    world.set(
        "PATH",
        &format!("{}:{}", toolchain.display(), world.env["PATH"]),
    );
    world.file(
        "Cargo.toml",
        "[package]\nname = \"hello\"\nversion = \"1.0.0\"\nedition = \"2024\"\n",
    );
    world
        .file("src/main.rs", "fn main() { println!(\"built\") }")
        .sh("git init -q && git add . && git commit -qm start");
    world
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn cargo_builds_offline() {
    // Listing the package has cargo's own git libraries read the repository, placeholders and all.
    let script = "cargo build --quiet --offline && target/debug/hello && \
        cargo package --list --allow-dirty --quiet --offline";
    works(
        rust_package,
        script,
        "built\n.cargo_vcs_info.json\nCargo.lock\nCargo.toml\nCargo.toml.orig\npolicy.fence\n\
         src/main.rs",
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
#[cfg(target_os = "linux")]
fn python_has_a_venv_and_multiprocessing() {
    let program = "import multiprocessing, sys
if __name__ == '__main__':
    for method in 'fork', 'forkserver', 'spawn':
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(sum(pool.map(abs, [-1, -2])))
    with multiprocessing.Manager() as manager:
        print(manager.list([sys.prefix.endswith('.venv')])[0])";
    works(
        || with_file("use python", "pools.py", program),
        "python3 -m venv --without-pip .venv && .venv/bin/python pools.py",
        "3\n3\n3\nTrue",
    );
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn node_has_child_processes() {
    let program = "const { execSync, fork } = require('child_process');
if (process.send) process.send('forked');
else fork(__filename).on('message', text => console.log(text, \
execSync('echo executed').toString()));";
    works(
        || with_file("use node", "children.js", program),
        "node children.js",
        "forked executed",
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
#[cfg(target_os = "linux")]
fn tmux_runs_a_pane() {
    let script = "tmux new-session -d 'tty >pane; tmux wait-for -S ran; sleep 60'; \
        tmux wait-for ran; cat pane";
    works(|| World::with(""), script, "/dev/pts/0");
    let mut within_tmux = World::with("");
    within_tmux.set("TMUX", "/tmp/tmux-1000/default,1,0");
    assert_eq!(
        Enforcer::Run.install(&within_tmux, &[]).sh(script),
        "/dev/pts/0"
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
#[cfg(target_os = "linux")]
fn a_server_meets_its_client_on_the_inner_loopback() {
    let script = "socat TCP-LISTEN:8000,bind=127.0.0.1 EXEC:'echo served' &
        socat -u TCP:127.0.0.1:8000,retry=3000,interval=0.02 STDOUT";
    works(|| World::with(""), script, "served");
}

fn branches_with_different_settings() -> World {
    let world = repository("");
    world
        .file(".idea/a.xml", "main\n")
        .sh("git add . && git commit -qm main && git switch -qc next");
    world
        .file(".idea/a.xml", "next\n")
        .sh("git commit -qam next && git switch -q main");
    world
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn a_branch_cannot_change_an_editors_settings_without_a_grant() {
    let script = r#"run 'git switch -q next 2>&1 | grep -c "^error.*a.xml"; cat .idea/a.xml' 2>/dev/null
        git switch -qf main
        run 'git switch -q next; git status --short; cat .idea/a.xml
            touch .git/hooks/x 2>/dev/null || echo refused' \
            --with 'grant project-hooks only ".idea"'"#;
    prints(
        branches_with_different_settings,
        script,
        &["1", "main", "next", "refused"],
    );
}
