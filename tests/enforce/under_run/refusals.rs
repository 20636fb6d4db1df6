//! `run` names what it refuses, learns the fix, and answers from inside.

use super::{outside, repository};
use crate::common::World;

const POLICY: &str = "mode strict\nwrites { deny \"./release\" because \"it is signed\" }";

fn world() -> World {
    let world = repository(POLICY);
    for path in [
        "~/.config/tool/settings",
        "~/.ssh/id",
        "~/.cache/other/a",
        "~/.bashrc",
    ] {
        world.file(path, "text\n");
    }
    world
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn swallowed_refusals_are_named_with_rule_and_remedy() {
    let script = r#"socat UNIX-LISTEN:$HOME/door,fork EXEC:true & await '[ -S ~/door ]'
        fencec run --trust -- sh -c 'exec 2>/dev/null; cat ~/.ssh/id
            python3 -c "import socket; socket.create_server((\"\", 3000))"
            socat -u /dev/null UNIX-CONNECT:$HOME/door
            mkdir -p ~/.cache/tool/a; mkdir release; cp policy.fence .envrc; true'
        fencec run --trust -- sh -c no-such-program 2>&1 | grep -c fencec:"#;
    let said = [
        "refused write ./.envrc: class project-hooks: writes \".envrc\"; \
         to allow it: grant project-hooks only \"./.envrc\"",
        "refused write ./release: writes deny \"./release\" because \"it is signed\"; \
         to allow it: except \"./release\", on that deny",
        "refused write ~/.cache/tool: no rule allows it (mode strict); \
         to allow it: writes { allow \"~/.cache/tool/\" }",
        "refused socket ~/door: no rule allows it; \
         to allow it: sockets { allow \"~/door\" }, by the owner",
        "port 3000 was opened inside only: no `listen` names it; to allow it: hosts { listen 3000 }",
    ];
    let said = said.map(|line| format!("fencec: {line}\n")).concat();
    assert_eq!(outside(&world(), false, script), said + "0");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn one_round_of_learning_opens_what_no_rule_spoke_of_and_no_class() {
    let script = r#"try='exec 2>/dev/null; cat ~/.config/tool/settings ~/.ssh/id ~/.bashrc ~/absent
            mkdir -p ~/.cache/tool && echo cached | tee ~/.cache/tool/a; true'
        run "$try" --learn=more.fence --log ~/log.json; cut -c-31 more.fence
        run "$try" --with "$(cat more.fence)"
        python3 -c 'import json, os
rows = [json.loads(row) for row in open("../log.json")]
print(len({row["run"] for row in rows}), *rows[0])
print(*[row["action"] for row in rows if row["subject"] == os.path.expanduser("~/.ssh/id")])'"#;
    let seen = [
        "# Left closed: read ~/.ssh/id: ",
        "reads {\n  allow \"~/.config/tool/\"\n}",
        "writes {\n  allow \"~/.cache/tool/\"\n}",
        "text\ncached",
        "1 time run action subject verdict rule\nread",
    ];
    assert_eq!(outside(&world(), false, script), seen.join("\n"));
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_planted_link_does_not_redirect_what_is_learnt() {
    let script = r#"run 'ln -s ~/.bashrc learnt' --learn=learnt; cat ~/.bashrc learnt
        mkdir out; run 'rmdir out; ln -s ~ out' --learn=out/.bashrc 2>&1 | grep -o 'a link has'
        cat ~/.bashrc"#;
    let seen = "text\n# Nothing was refused.\na link has\ntext";
    assert_eq!(outside(&world(), false, script), seen);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn on_a_terminal_the_statements_are_added_only_with_approval() {
    let script = r#"learn() { python3 -c 'import os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execvp("fencec", "fencec run --learn -- cat ../.config/tool/settings".split())
for answer in sys.argv[1:]:
    screen = b""
    while b"[y/N]" not in screen: screen += os.read(terminal, 4096)
    os.write(terminal, answer.encode() + b"\n")
os.wait()' "$@"; grep -c tool policy.fence; }
        fencec approve --yes >/dev/null; learn n; learn y n; learn y y
        fencec run -- cat ~/.config/tool/settings"#;
    assert_eq!(outside(&world(), false, script), "0\n0\n1\ntext");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn explain_inside_answers_for_the_run() {
    let script = r#"try='cd /tmp; fencec explain write out | sed -n 2p; echo write out | fencec explain --batch
            fencec explain -p ~/ws/policy.fence --workspace ~/ws write out | cut -d" " -f1 | head -1
            fencec explain --refused; mkdir ~/ws/out 2>/dev/null; fencec explain --refused | cut -d: -f1'
        run "$try" --with 'writes { deny "./out" }'; fencec explain --refused 2>&1"#;
    let seen = [
        "by    writes deny \"./out\"\ndeny\nallow\nrefused write ./out",
        "error: only a command inside `fencec run` on Linux can ask that",
    ];
    assert_eq!(outside(&repository(""), false, script), seen.join("\n"));
}
