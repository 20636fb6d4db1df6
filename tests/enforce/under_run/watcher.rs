//! The machine changes protected paths while the command runs.

use super::{WITHOUT_SUPERVISOR, prints, repository};
use crate::common::World;

fn world() -> World {
    let world = repository("reads { deny \"./a/key\" }");
    world.file("a/key", "old\n");
    world
}

const AGAIN: &str = "and lay open for a moment; it is protected again";

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_replaced_file_is_protected_again() {
    let script = r#"try='cat a/key; echo >>.git/config && echo wrote; echo tried'
        start "{ $try; } 2>/dev/null"
        echo new >~/key; mv ~/key a/key; await 'grep -q a/key ~/log'
        git config user.name Kim; await 'grep -q config ~/log'
        finish; control "$try""#;
    let said =
        ["./a/key", "./.git/config"].map(|path| format!("fencec: {path} was replaced {AGAIN}"));
    prints(
        world,
        script,
        &[
            "status 0", &said[0], &said[1], "tried", "new", "wrote", "tried",
        ],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_replaced_folder_is_pinned_again() {
    let script = r#"try='cat a/key; touch a/other && echo touched; mv a b && echo moved; echo tried'
        mkdir ~/a; echo new >~/a/key; start "{ $try; } 2>/dev/null"
        python3 -c 'import ctypes, sys
ctypes.CDLL(None).renameat2(-100, b"a", -100, sys.argv[1].encode(), 2)' ~/a
        await 'grep -q a/key ~/log'; finish; control "$try""#;
    let said = format!("fencec: ./a/key was replaced {AGAIN}");
    prints(
        world,
        script,
        &[
            "status 0", &said, "touched", "tried", "new", "touched", "moved", "tried",
        ],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn credentials_that_appear_are_hidden() {
    let script = r#"try='cat ~/.aws/credentials 2>/dev/null; echo tried'
        start "$try"; mkdir ~/.aws; echo secret >~/.aws/credentials; await 'grep -q aws ~/log'
        finish; control "$try""#;
    prints(
        world,
        script,
        &[
            "status 0",
            &format!("fencec: ~/.aws has appeared {AGAIN}"),
            "tried",
            "secret",
            "tried",
        ],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_removed_placeholder_comes_back_even_while_run_is_suspended() {
    let script = r#"try='rm -r .envrc; echo x >.envrc && echo planted; echo tried'; before=$(tree)
        start "{ $try; } 2>/dev/null"; kill -STOP $pid; rm -r .envrc; await 'grep -q envrc ~/log'
        kill -CONT $pid; finish
        [ "$(tree)" = "$before" ] && control "$try" 2>/dev/null"#;
    prints(
        world,
        &format!("{WITHOUT_SUPERVISOR}{script}"),
        &[
            "status 0",
            &format!("fencec: ./.envrc was removed {AGAIN}"),
            "tried",
            "planted",
            "tried",
        ],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn what_cannot_be_protected_again_stops_the_command() {
    let script = r#"start 'echo went on' --with 'grant nested-sandbox'; git config user.name Kim
        await 'grep -q error ~/log'; finish
        start 'echo went on'; ln -s other link; mv link a/key; await 'grep -q error ~/log'; finish
        rm a/key; start 'echo went on' --with 'grant nested-sandbox'; finish"#;
    let nested = "error: the command was stopped: ./.git/config was replaced, \
        and cannot be protected again in a nested sandbox";
    let link = "error: the command was stopped: ./a/key now leads through a link, \
        which no mount can protect";
    prints(
        world,
        script,
        &[
            "status 125",
            nested,
            "status 125",
            link,
            "status 0",
            "went on",
        ],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_command_does_not_outlive_its_watcher_or_its_workspace() {
    let script = r#"start 'echo went on'; await 'watcher=$(pgrep -P $pid fencec)'
        kill -KILL $watcher
        await 'grep -q error ~/log'; finish; ls -A
        start 'echo went on'; mv ../ws ../moved; await 'grep -q error ~/log'; finish
        ls -d ~/ws 2>/dev/null"#;
    let died = "error: one of fencec's processes has died";
    let gone = "error: the command was stopped: the workspace was moved or removed";
    prints(
        world,
        &format!("{WITHOUT_SUPERVISOR}{script}"),
        &[
            "status 125",
            died,
            ".git",
            "a",
            "policy.fence",
            "status 125",
            gone,
        ],
    );
}
