//! Git finds what it needs, and can be made to run nothing.

use super::{outside, prints, repository};
use crate::common::GIT_SETTINGS;

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn other_repositories_and_included_settings_are_read_only() {
    let script = r#"
        git init -q vendor/lib; git config --add include.path ../team; touch team
        git config --add include.path ../missing
        try='for file in vendor/lib/.git/config vendor/lib/.git/hooks/a team missing; do
            (: >>$file) 2>/dev/null && echo $file; done; cd vendor/lib; git commit -q --allow-empty -m a'
        run "$try"; run "$try" --with 'grant nested-sandbox'; git -C vendor/lib rev-list --count @
        control "$try" | wc -l"#;
    prints(|| repository(""), script, &["2", "4"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn strict_mode_leaves_git_its_settings() {
    let script = r#"
        git config --global include.path .gitconfig.local; mkdir ~/hooks; echo '*.o' >~/.ignored
        printf '[core]\nexcludesFile = ~/.ignored\nhooksPath = ~/hooks\n' >~/.gitconfig.local
        printf '#!/bin/sh\necho hooked\n' >~/hooks/pre-commit; chmod +x ~/hooks/pre-commit
        run 'touch a.o; git status --short; git commit -q --allow-empty -m a'"#;
    prints(|| repository("mode strict"), script, &["hooked"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_folder_that_git_lacks_is_named_and_the_rule_works() {
    let script = r#"
        work='touch new; git add new && git commit -qm new && echo committed'
        try() {
            rule=$(run "$work" 2>&1 | grep -o '[a-z]* { allow.*'); echo "$rule"
            run "$work; (: >>\$(git rev-parse --git-path config)) 2>/dev/null && echo open" --with "$rule"
        }
        git clone -q --shared . ../common; git clone -q . ../linked
        git clone -q --separate-git-dir ~/apart . ../separate
        cd ../common; try
        cd ../separate; try
        cd ../linked; mv .git ~/moved; ln -s ~/moved .git; try"#;
    let lines = [
        "reads { allow \"~/ws/.git/objects\" }",
        "committed",
        "writes { allow \"~/apart\" }",
        "committed",
        "writes { allow \"~/moved\" }",
        "committed",
    ];
    prints(|| repository("mode strict"), script, &lines);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn worktrees_beside_the_workspace_take_one_rule() {
    let script = r#"
        run 'git worktree add -q ../trees/a && cd ../trees/a && git commit -q --allow-empty -m a
            cd - >/dev/null; git worktree remove ../trees/a; git worktree add -q ../trees/b'
        run 'git worktree remove ../trees/b'
        git worktree list | wc -l; git rev-list --count a"#;
    let policy = "mode strict\nwrites { allow \"../trees\" }";
    prints(|| repository(policy), script, &["1", "2"]);
}

const REMOTE: &str = "git clone -q --bare . ~/r.git; git remote add origin ~/r.git; git fetch -q\n";
const WRITABLE_REMOTE: &str = "writes { allow \"~/r.git\" }";

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn tracking_and_remotes_are_recorded_as_outside() {
    let script = r#"
        work='set -e; git switch -qc a; git push -qu origin a; git switch -qc b origin/main
            git branch -m b c; git branch -qD a; git remote add up https://github.com/a/b.git
            git remote add --no-tags near ~/r.git; git config core.bare false'
        cp -a . ../copy; (cd ../copy; control "$work"); git -C ~/r.git branch -qD a
        run "$work; (: >>.git/config) 2>/dev/null || echo shut"
        diff .git/config ../copy/.git/config; git config branch.c.merge; ls .git | grep -c lock
        run 'git remote add far https://a.test/a' 2>&1 | cut -d, -f1"#;
    let lines = [
        "shut",
        "refs/heads/main",
        "0",
        "fencec: git now has a remote at a.test",
    ];
    prints(
        || repository(WRITABLE_REMOTE),
        &[REMOTE, script].concat(),
        &lines,
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn no_setting_that_runs_a_program_can_be_set() {
    let world = repository(WRITABLE_REMOTE);
    let more = "remote.origin.url\nremote.origin.pushurl\nremote.x.url\nremote.x.vcs\n\
                branch.main.remote\nbranch.main.mergeOptions\nurl.x.insteadOf\nprotocol.allow\n";
    world.file("keys", [GIT_SETTINGS, more].concat());
    let script = r#"
        try='for key in $(cat keys); do git config $key $PWD/x 2>/dev/null && echo $key; done
            git remote remove origin 2>/dev/null && echo removed
            cd .git; ln -s ../keys config.lock; mv config.lock config 2>/dev/null && echo linked'
        cp .git/config ~/before; run "$try" 2>/dev/null; cmp .git/config ~/before; rm .git/config.lock
        control "$try" | grep -cxFf keys"#;
    let all = world.read("keys").lines().count();
    assert_eq!(
        outside(&world, false, &[REMOTE, script].concat()),
        all.to_string()
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_version_that_changes_while_it_is_judged_gets_nothing_in() {
    let world = repository("");
    world.file(
        "race.py",
        r#"import os, threading
start = open(".git/config", "rb").read()
good, bad = b'[branch "a"]\n\tremote = .\n', b'[core]\n\tpager = programme\n'
lock, taken = os.open(".git/config.lock", os.O_CREAT | os.O_RDWR), 0
def flip():
    while True:
        for text in good, bad:
            os.pwrite(lock, start + text.ljust(40, b"\n"), 0)
threading.Thread(target=flip, daemon=True).start()
for _ in range(300):
    try:
        os.rename(".git/config.lock", ".git/config")
    except OSError:
        continue
    taken += 1
    assert b"pager" not in open(".git/config", "rb").read()
    lock = os.open(".git/config.lock", os.O_CREAT | os.O_RDWR)
print(0 < taken < 300)"#,
    );
    let script = "run 'python3 race.py 2>&1' 2>/dev/null; grep -c pager .git/config";
    assert_eq!(outside(&world, false, script), "True\n0");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_written_deny_or_an_expectation_keeps_the_settings_shut() {
    let script = r#"
        for with in 'writes { deny ".git/config" }' 'expect { cannot write ".git/config" }' ''; do
            run 'git config branch.a.remote .' --with "$with" 2>/dev/null
            echo $(grep -c branch .git/config) $(fencec status --with "$with" 2>&1 | grep -c 'new remotes') \
                $(run true --verbose --with "$with" 2>&1 | grep -c 'and nothing else')
        done"#;
    prints(|| repository(""), script, &["0 0 0", "0 0 0", "1 1 1"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_checkout_that_meets_a_protected_file_is_named() {
    let script = r#"
        git switch -qc v2; mkdir .vscode; echo {} >.vscode/settings.json; git add -A
        git commit -qm v2; git switch -q main
        said() { run "exec 2>/dev/null; $1" 2>&1 | sed 's/commit [0-9a-f]* /commit /; s/,.*//'; }
        said 'git switch -q v2 || git branch --show-current'
        mkdir .vscode; said 'git switch -q v2'; git switch -qf main; mkdir -p .vscode
        said 'git switch -q v2; git add -A; git commit -qm all'
        said 'touch .envrc'"#;
    let lines = [
        "main",
        "fencec: .vscode/settings.json is not as git has it",
        "fencec: commit deletes .vscode/settings.json",
    ];
    prints(|| repository(""), script, &lines);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_repository_that_the_command_made_is_named_and_never_a_remote() {
    let script = r#"
        run 'git clone -q . plain; git init -q --bare own.git; touch own.git/hooks/update' 2>&1 | cut -d, -f1
        run 'git remote add own $PWD/own.git' 2>&1 | grep -c 'could put hooks'; git remote"#;
    prints(
        || repository(""),
        script,
        &["fencec: ./own.git is new", "1"],
    );
}
