//! Under the supervisor nothing stands in the tree, and what placeholders broke works.

use super::{outside, prints, repository};
use crate::common::World;

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn nothing_appears_in_the_tree() {
    let script = r#"before=$(tree); start 'git clean -fdxq && tar c . | tar t | grep -v .git/'
        [ "$(tree)" = "$before" ] && echo same; finish"#;
    prints(
        || repository(""),
        script,
        &["same", "status 0", "./", "./policy.fence"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn git_commits_to_a_reftable_and_adds_and_removes_worktrees() {
    let script = r#"git init -q --ref-format=reftable 2>/dev/null || git init -q
        git add .; git commit -qm one; git worktree add -q trees/a; git worktree add -q ~/away
        run 'git commit -q --allow-empty -m two && git worktree add -q trees/b && echo worked
            for each in a away; do
                (echo . >.git/worktrees/$each/commondir; rm .git/worktrees/$each/commondir) 2>/dev/null
            done; cat .git/worktrees/a*/commondir
            git worktree remove trees/a && git worktree remove trees/b'
        ls .git/worktrees"#;
    prints(
        || World::with(""),
        script,
        &["worked", "../..", "../..", "away"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn packages_can_be_removed_under_the_first_policy() {
    let script = r#"echo {} >package.json; echo secret >.env; mkdir -p node_modules/a
        touch node_modules/a/.env; fencec init >/dev/null 2>&1
        run 'rm -rf node_modules && echo removed; cat .env 2>/dev/null || echo hidden'"#;
    prints(World::new, script, &["removed", "hidden"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_folder_that_cannot_be_written_freezes_nothing() {
    let script = r#"mkdir src; chmod 555 .; run 'touch src/a && echo wrote
        chmod 755 .; touch .envrc 2>/dev/null || echo refused'"#;
    prints(|| repository(""), script, &["wrote", "refused"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_wildcard_holds_for_what_the_machine_saves_later() {
    let policy = r#"reads { deny "**/.env" }; writes { deny "**/*.lock" }"#;
    let script = r#"try='cat a/.env; echo >>b.lock && echo wrote; echo >>.envrc && echo wrote'
        start "{ $try; } 2>/dev/null; true"; mkdir a
        for each in a/.env b.lock .envrc; do echo secret >$each; await "grep -q $each ~/log"; done
        finish >~/end; cut -d' ' -f1-4 ~/end; control "$try""#;
    let seen = [
        "status 0",
        "fencec: ./a/.env has appeared",
        "fencec: ./b.lock has appeared",
        "fencec: ./.envrc has appeared",
        "secret",
        "wrote",
        "wrote",
    ];
    assert_eq!(
        outside(&World::with(policy), false, script),
        seen.join("\n")
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_lone_writable_file_follows_its_replacement() {
    let script = r#"echo old >~/state.json
        start 'until grep -qs new ~/state.json; do sleep 0.02; done; echo more >>~/state.json'
        echo new >~/next; mv ~/next ~/state.json; finish; cat ~/state.json"#;
    let world = || World::with(r#"mode strict; writes { allow "~/state.json" }"#);
    prints(world, script, &["status 0", "new", "more"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_write_to_the_null_device_is_no_change_to_a_hidden_file() {
    let script = r#"echo >.env; run 'python3 -c "import ctypes, select
libc = ctypes.CDLL(None)
for name in b\".env\", b\"/dev/null\":
    events = libc.inotify_init(); libc.inotify_add_watch(events, name, 0xe)
    with open(\"/dev/null\", \"w\") as null: null.write(\"x\")
    print(bool(select.select([events], [], [], 0)[0]))"'"#;
    let world = World::with(r#"reads { deny "**/.env" }"#);
    assert_eq!(outside(&world, false, script), "False\nTrue");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn without_a_supervisor_the_other_plan_is_proved_and_named() {
    let script = r#"try='ls -d .envrc 2>/dev/null; touch a.lock 2>/dev/null && echo made; rm -f a.lock'
        for way in env 'without.py listeners' 'without.py process_vm_readv'; do
            $way fencec run --trust -qv -- sh -c "$try" 2>~/said
            grep -oE '^fencec: (a|no) supervisor' ~/said
            $way fencec run --trust --with 'expect { cannot write "**/*.lock" }' -- true 2>/dev/null
            echo "status $?"
        done
        { fencec doctor; without.py listeners fencec doctor; } | grep -oE '^\w+ +supervisor'"#;
    let without = ".envrc\nmade\nfencec: no supervisor\nstatus 125";
    let seen = [
        "fencec: a supervisor\nstatus 0",
        without,
        without,
        "ok    supervisor\nnote  supervisor",
    ];
    let world = repository(r#"writes { deny "**/*.lock" }"#);
    assert_eq!(outside(&world, false, script), seen.join("\n"));
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_command_does_not_outlive_its_workspace() {
    let script = r#"start 'echo went on'; mv ../ws ../moved; await 'grep -q error ~/log'; finish"#;
    let gone = "status 125\nerror: the command was stopped: the workspace was moved or removed";
    assert_eq!(outside(&repository(""), false, script), gone);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_first_run_in_a_writable_home_protects_the_records_from_the_start() {
    let script = r#"rm -rf ~/.local; mkdir -p ~/.local/state
        fencec run --trust -q -- sh -c 'sleep 0.3; grep -c /state/fencec /proc/self/mountinfo' 2>~/said
        grep -c 'lay open' ~/said || true"#;
    let world = repository(r#"writes { allow "~" }"#);
    assert_eq!(outside(&world, false, script), "1\n0");
}
