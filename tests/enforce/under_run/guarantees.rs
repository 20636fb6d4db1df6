//! What holds inside whatever the policy says. Each attempt is made without a sandbox first.

use super::{prints, repository};
use crate::common::World;
use crate::enforcer::{Enforcer, Lab};

fn plain() -> World {
    World::with("")
}

/// Which of Landlock's features the kernel has.
fn landlock_abi() -> u32 {
    let asked = plain()
        .sh("python3 -c 'import ctypes; print(max(0, ctypes.CDLL(None).syscall(444, 0, 0, 1)))'");
    asked.trim().parse().unwrap()
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn other_processes_can_be_neither_seen_nor_signalled() {
    // The bystander's number is one that no process inside reaches.
    let script = r#"for n in $(seq 40); do /bin/true; done; sleep 654 & bystander=$!
        try="grep -qs '65[4]' /proc/[0-9]*/cmdline && echo seen
            kill -0 $bystander 2>/dev/null && echo signalled; echo tried"
        await "grep -qs 654 /proc/$bystander/cmdline"; control "$try"; run "$try"
        trap 'echo reached' WINCH; control 'kill -WINCH 0'; run 'kill -WINCH 0; echo tried'"#;
    prints(
        plain,
        script,
        &["seen", "signalled", "tried", "tried", "reached", "tried"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_init_is_out_of_reach_and_nothing_has_a_capability() {
    let script = r#"run 'for pid in $$ 1; do cat /proc/$pid/exe >/dev/null 2>&1 && echo open ||
            echo closed; done
        kill -KILL 1; kill -STOP 1
        grep -hE "^Cap(Prm|Eff|Bnd)" /proc/1/status /proc/self/status | cut -f2 | uniq
        test -w /proc/sys/kernel/core_pattern || echo settings held'"#;
    prints(
        plain,
        script,
        &["open", "closed", "0000000000000000", "settings held"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn no_stray_descriptor_gets_in() {
    let script = r#"echo secret >~/.netrc; exec 7<~/.netrc 8<~
        try='cat /proc/self/fd/7 /proc/self/fd/8/.netrc 2>/dev/null; echo tried'
        control "$try"; run "$try"; run 'ls /proc/$$/fd'
        run 'echo ran' <~; echo "status $?""#;
    let refusal = "error: descriptor 0 is an open folder, which would lead round the policy";
    prints(
        plain,
        script,
        &[
            "secret",
            "secret",
            "tried",
            "tried",
            "0",
            "1",
            "2",
            refusal,
            "status 125",
        ],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_read_only_file_is_not_written_by_way_of_standard_input() {
    let script = r#"try='cat; echo changed >>/proc/self/fd/0'
        echo text >~/notes; control "$try" <~/notes; cat ~/notes
        echo text >~/notes; run "$try" <~/notes; cat ~/notes"#;
    prints(plain, script, &["text", "text", "changed", "text", "text"]);
}

const SOCKETS: &str = r#"
    listen() { socat UNIX-LISTEN:$1,fork EXEC:true &
        await "socat -u /dev/null UNIX-CONNECT:$1 2>/dev/null"; }
    reach='reach() { for each; do socat -u /dev/null UNIX-CONNECT:$each 2>/dev/null &&
        echo ${each##*/}; done; echo tried; }; reach'
"#;

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_machines_sockets_are_closed_unless_allowed() {
    let script = r#"temp=$(mktemp -d /tmp/fencec-XXXXXX); mkdir -p ~/.docker/run ~/run
        export SSH_AUTH_SOCK=$temp/agent XDG_RUNTIME_DIR=~/run
        all="$SSH_AUTH_SOCK $HOME/.docker/run/docker.sock $HOME/run/bus $PWD/other"
        for each in $all; do listen $each; done
        control "$reach $all"; run "$reach $all"
        run "$reach $all" --with 'grant ssh-agent; grant desktop'
        run "$reach $all" --with 'mode strict; grant containers; sockets { allow "./other" }'
        rm -r $temp"#;
    let seen = [
        "agent",
        "docker.sock",
        "bus",
        "other",
        "tried",
        "tried",
        "agent",
        "bus",
        "tried",
        "docker.sock",
        "other",
        "tried",
    ];
    prints(plain, &format!("{SOCKETS}{script}"), &seen);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_socket_that_is_bound_later_is_closed_or_said_to_be_open() {
    let script = r#"start "$reach $PWD/late"; listen $PWD/late 3>&-; echo >&3; finish
        control "$reach $PWD/late"
        run true --verbose 2>&1 | grep -c 'binds it after the start'"#;
    let seen: &[&str] = match landlock_abi() {
        9.. => &["status 0", "tried", "late", "tried", "0"],
        _ => &["status 0", "late", "tried", "late", "tried", "1"],
    };
    prints(plain, &format!("{SOCKETS}{script}"), seen);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn abstract_sockets_are_closed_even_on_an_open_network() {
    let script = r#"try='socat -u /dev/null ABSTRACT-CONNECT:/tmp/.X11-unix/X9 2>/dev/null &&
            echo reached || echo closed'
        socat ABSTRACT-LISTEN:/tmp/.X11-unix/X9,fork EXEC:true &
        await '[ $(control "$try") = reached ]'
        run "$try"; run "$try" --with 'hosts { mode open }' 2>&1 |
            sed 's/.*abstract sockets too.*/warned/'"#;
    prints(
        plain,
        script,
        if landlock_abi() >= 6 {
            &["closed", "closed"]
        } else {
            &["closed", "warned", "reached"]
        },
    );
}

fn reaches_a_host_directly(world: &World, policy: &str) -> bool {
    let lab = Lab {
        hosts: vec!["a.test".to_owned()],
        ..Enforcer::Run.install(world, &["--with", policy])
    };
    lab.sh("curl -sm 5 --noproxy '*' http://a.test")
        .contains("greetings")
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_network_is_open_only_for_a_plain_mode_open() {
    let world = plain();
    assert!(reaches_a_host_directly(&world, "hosts { mode open }"));
    assert!(!reaches_a_host_directly(
        &world,
        "hosts { mode open; deny \"b.test\" }"
    ));
    assert!(!reaches_a_host_directly(
        &world,
        "hosts { allow \"a.test\" }; tolerate wider host-list on bwrap because \"a test\""
    ));
}

fn with_denied_variables() -> World {
    World::with("env { deny \"MY_*\"; set \"SET\" = \"new\" }")
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_denied_variable_is_nowhere_in_proc() {
    let script = r#"try='cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr "\0" "\n" |
            grep -q "$WORD[2]" && echo found
            printf %s "$SET $BYTES" | od -An -c | tr -d " "'
        export WORD=hunter BYTES=$(printf 'a\n\377')
        export MY_KEY=${WORD}2 GH_TOKEN=${WORD}2 SET=${WORD}2
        control "$try"; run "$try""#;
    prints(
        with_denied_variables,
        script,
        &["found", r"hunter2a\n377", r"newa\n377"],
    );
}

fn with_own_files_in_writable_folders() -> World {
    let world =
        World::with("include \"rules/more.fence\"\nwrites { allow \"~/.config/\", \"~/.local/\" }");
    world
        .file("rules/more.fence", "")
        .file("~/.local/state/fencec/record", "");
    world
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_policy_and_fencec_cannot_be_changed() {
    let script = r#"mkdir bin; cp $(command -v fencec) bin; PATH=$PWD/bin:$PATH
        try='for each in policy.fence rules/more.fence bin/fencec ~/.local/state/fencec/record; do
                { chmod +t $each || mv $each $each.old ||
                    mv ${each%/*} ${each%/*}.old; } 2>/dev/null && echo changed
            done | wc -l
            mkdir -p ~/.config/fencec 2>/dev/null
            touch ~/.config/fencec/owner.fence 2>/dev/null && echo planted; true'
        run "$try"; control "$try""#;
    prints(
        with_own_files_in_writable_folders,
        script,
        &["0", "4", "planted"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_bwrap_that_a_command_could_have_planted_is_not_used() {
    let script = r#"mkdir ~/out; printf '#!/bin/sh\necho planted\n' >~/out/bwrap
        chmod +x ~/out/bwrap; PATH=~/out:$PATH
        run 'echo confined' --with 'writes { allow "~/out" }'; run 'echo confined' 2>/dev/null
        echo "status $?""#;
    prints(plain, script, &["confined", "planted", "status 125"]);
}

fn with_hidden_folders() -> World {
    World::with("reads { deny \"./hidden\", \"./partly\" except \"./partly/open\" }")
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_write_into_a_hidden_folder_fails() {
    let script = r#"mkdir -p ~/.ssh hidden partly/open
        try='for each in ~/.ssh hidden partly partly/open; do { chmod 700 $each
            touch $each/new; } 2>/dev/null && echo ${each##*/}; done; true'
        run "$try"; control "$try""#;
    prints(
        with_hidden_folders,
        script,
        &["open", ".ssh", "hidden", "partly", "open"],
    );
}

fn printed(world: &World, script: &str, enforcer: Enforcer, as_root: bool) -> String {
    Lab {
        as_root,
        ..enforcer.install(world, &[])
    }
    .sh(script)
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn thousands_of_matches_are_all_hidden_and_stay_in_place() {
    let world = repository("reads { deny \"./keys/*/*.pem\" }\nwrites { deny \"./keys/*/lock\" }");
    for number in 0..3000 {
        world.file(&format!("keys/{}/{number}.pem", number % 100), "secret\n");
    }
    world
        .file("keys/0/folder.pem/key", "secret\n")
        .file("keys/1/lock/file", "")
        .file("keys/free/file", "text\n");
    let script = "cat keys/*/*.pem keys/0/folder.pem/key 2>/dev/null | wc -l
        for each in keys/0/folder.pem keys/1/lock keys/1; do touch $each/new 2>/dev/null && \
        echo $each; done
        ln keys/1/new keys/2/new && rm keys/2/new
        for each in keys/7 keys/free keys; do mv $each $each.moved 2>/dev/null && \
        mv $each.moved $each && echo $each; done";
    for as_root in [false, true] {
        assert_eq!(
            printed(&world, script, Enforcer::Run, as_root),
            "0\nkeys/1\nkeys/free"
        );
    }
    assert_eq!(
        printed(&world, script, Enforcer::Nothing, false),
        "3001\nkeys/0/folder.pem\nkeys/1/lock\nkeys/1\nkeys/7\nkeys/free\nkeys"
    );
}

fn with_a_hidden_key() -> World {
    World::with("reads { deny \"./a/key\" }")
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn where_fencec_cannot_mount_bwrap_does() {
    let script = r#"mkdir a; echo secret >a/key
        try='cat a/key 2>/dev/null; mv a b 2>/dev/null && echo moved; echo tried'
        without.py mount_setattr fencec run --trust -q -- sh -c "$try"; control "$try""#;
    prints(
        with_a_hidden_key,
        script,
        &["tried", "secret", "moved", "tried"],
    );
}

/// It asks the kernel, since the supervisor would refuse a write before any mount could.
#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn folders_that_hold_other_mounts_are_read_only_whoever_mounts() {
    let script = r#"mkdir -p a/open
        echo 'import os, sys
print(*(path for path in sys.argv[1:] if not os.statvfs(path).f_flag & os.ST_RDONLY))' >writable.py
        try='python3 writable.py . a a/open /run /run/fencec /proc /proc/sys'
        run "$try"; without.py mount_setattr fencec run --trust -q -- $try"#;
    let world = || World::with("reads { deny \"./a\" except \"./a/open\" }");
    prints(world, script, &[". a/open /proc", ". a/open /proc"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn without_landlock_the_command_gets_a_session_of_its_own() {
    let script = r#"old() { without.py landlock fencec run --trust "$@"; }
        trap 'echo reached' WINCH; control 'kill -WINCH 0'; old -- sh -c 'kill -WINCH 0; echo tried'
        old --with 'hosts { mode open }' -- true 2>&1 | grep -c 'abstract sockets too'"#;
    prints(plain, script, &["reached", "tried", "1"]);
}
