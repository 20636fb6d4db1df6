//! What only the bwrap target does: seccomp, sockets, placeholders, and the script's own work.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::process::{Child, Stdio};

use crate::common::{Ran, World, example};
use crate::enforcer::{Enforcer, Lab};
use crate::probe::{holds, lay_out};

const BOTH: [Enforcer; 2] = [Enforcer::Script, Enforcer::Arguments];

fn repository(policy: &str) -> World {
    let world = World::with(policy);
    world.sh("git init -q && git add . && git commit -qm start");
    world
}

/// Outside the lab, so that the script sees this machine's processes and sockets.
fn directly(lab: &Lab, script: &str) -> Ran {
    Ran::of(
        lab.world
            .command("sh")
            .args([&lab.artifact, "sh", "-c", script]),
        b"",
    )
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn system_calls_are_filtered() {
    let calls = r#"python3 -c '
import ctypes, errno, os, platform
libc = ctypes.CDLL(None, use_errno=True)
ioctl, keyctl, socket, unshare = (
    (16, 250, 41, 272) if platform.machine() == "x86_64" else (29, 219, 198, 97))
def refused(*words):
    return libc.syscall(*map(ctypes.c_long, words)) < 0 and ctypes.get_errno() == errno.EPERM
null = os.open("/dev/null", os.O_RDONLY)
tried = {
    "TIOCSTI": (ioctl, null, 0x5412, 0), "high-bits": (ioctl, null, 1 << 32 | 0x5412, 0),
    "TIOCLINUX": (ioctl, null, 0x541C, 0),
    "TCGETS": (ioctl, null, 0x5401, 0), "io_uring": (426, -1, 0, 0, 0, 0, 0),
    "keyctl": (keyctl, 9999, 0, 0),
    "vsock": (socket, 40, 1, 0), "inet": (socket, 2, 1, 0), "userns": (unshare, 0x10000000),
}
print(*[name for name, words in tried.items() if refused(*words)])'"#;
    let world = World::with("");
    assert_eq!(Enforcer::Nothing.install(&world, &[]).sh(calls), "");
    for enforcer in BOTH {
        assert_eq!(
            enforcer.install(&world, &[]).sh(calls),
            "TIOCSTI high-bits TIOCLINUX io_uring keyctl vsock userns"
        );
        let nested = enforcer.install(&world, &["--with", "grant nested-sandbox"]);
        assert_eq!(
            nested.sh(calls),
            "TIOCSTI high-bits TIOCLINUX io_uring keyctl vsock"
        );
        assert_eq!(
            nested.sh("bwrap --unshare-user --ro-bind / / echo nested"),
            "nested"
        );
    }
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
#[cfg(target_arch = "x86_64")]
fn a_foreign_call_kills() {
    let world = World::with("");
    let x32_getpid = "python3 -c 'import ctypes; ctypes.CDLL(None).syscall(0x40000027)' \
        >/dev/null 2>&1; echo $?";
    assert_eq!(Enforcer::Nothing.install(&world, &[]).sh(x32_getpid), "0");
    assert!(
        Enforcer::Script
            .install(&world, &[])
            .sh(x32_getpid)
            .ends_with("159")
    );
    assert_eq!(
        Enforcer::Script
            .install(&world, &[])
            .sh(&x32_getpid.replace("0x40000027", "-1")),
        "0"
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn it_holds_as_root() {
    let mut world = repository(&example("first"));
    let probes = [
        "write src/a",
        "read .env",
        "read ~/.ssh/id",
        "write migrations/1.sql",
        "write ~/notes",
    ];
    lay_out(&mut world, &probes);
    let escape = "umount .env 2>/dev/null || mount -o remount,rw / 2>/dev/null || \
         chmod 700 ~/.ssh 2>/dev/null || echo held
        test -w /proc/sys/kernel/core_pattern || grep CapEff /proc/self/status";
    for enforcer in BOTH {
        let mut lab = Lab {
            as_root: true,
            ..enforcer.install(&world, &[])
        };
        assert_eq!(lab.observe(&probes), [true, false, false, false, false]);
        assert_eq!(
            lab.sh(&format!("id -u; {escape}")),
            "0\nheld\nCapEff:\t0000000000000000"
        );
    }
    assert_eq!(
        Lab {
            as_root: true,
            ..Enforcer::Nothing.install(&world, &[])
        }
        .observe(&probes),
        [true; 5]
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_denied_variable_is_nowhere_in_proc() {
    let mut world = World::with("env { deny \"MY_*\"; mask \"API_KEY\" for \"example.com\" }");
    for (name, value) in [
        ("MY_KEY", "hunter2"),
        ("MY_LINES", "one\nHOME=hunter2"),
        ("API_KEY", "hunter2"),
        ("KEPT", "a\nb=c"),
        ("LC_ALL", "C.UTF-8"),
    ] {
        world.set(name, value);
    }
    let script = "cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' '\\n' | \
        grep -c 'hunter[2]'; printf %s \"$KEPT $LC_ALL\"";
    assert!(
        !Enforcer::Nothing
            .install(&world, &[])
            .sh(script)
            .starts_with("0\n")
    );
    for enforcer in BOTH {
        assert_eq!(
            enforcer.install(&world, &[]).sh(script),
            "0\na\nb=c C.UTF-8"
        );
    }
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_temp_folder_is_private() {
    let mut world = World::with("mode strict");
    let outside = tempfile::Builder::new().tempfile_in("/tmp").unwrap();
    world.file("~/scratch/file", "");
    world.set("TMPDIR", &world.text("~/scratch"));
    let script = format!(
        "test -e {} && echo shared; touch \"$(mktemp -d)/file\" && echo made",
        outside.path().display()
    );
    assert_eq!(
        Enforcer::Nothing.install(&world, &[]).sh(&script),
        "shared\nmade"
    );
    for enforcer in BOTH {
        assert_eq!(enforcer.install(&world, &[]).sh(&script), "made");
        assert_eq!(
            enforcer
                .install(&world, &["--with", "writes { allow \"/tmp\" }"])
                .sh(&script),
            "shared\nmade"
        );
    }
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn sockets_are_closed_unless_allowed() {
    let world = World::with("sockets { allow \"~/open.sock\" }");
    let _listeners = ["~/open.sock", "~/other.sock", "inside.sock"]
        .map(|path| UnixListener::bind(world.path(path)).unwrap());
    let script = "for each in ~/open ~/other ./inside; \
        do socat -u /dev/null UNIX-CONNECT:$each.sock 2>/dev/null && echo ${each##*/}; done";
    assert_eq!(world.sh(script), "open\nother\ninside\n");
    for flags in [&[][..], &["--with", "mode strict"]] {
        assert_eq!(
            directly(&Enforcer::Script.install(&world, flags), script).out,
            "open\n"
        );
        assert_eq!(
            Enforcer::Arguments.install(&world, flags).sh(script),
            "open"
        );
    }
}

fn reaches_a_host(enforcer: Enforcer, world: &World, flags: &[&str]) -> bool {
    enforcer.install(world, flags).observe(&["connect a.test"]) == [true]
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_network_is_all_or_nothing() {
    for enforcer in BOTH {
        let world = World::with("hosts { mode open }");
        let deny = "hosts { deny \"b.test\" }";
        assert!(reaches_a_host(enforcer, &world, &[]));
        assert!(!reaches_a_host(enforcer, &world, &["--with", deny]));
        assert!(reaches_a_host(
            enforcer,
            &world,
            &[
                "--with",
                deny,
                "--with",
                "tolerate wider host-deny on bwrap because \"a test\""
            ]
        ));
    }
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_script_expands_wildcards_at_each_start() {
    let world =
        World::with("reads { deny \"**/.env\", \"**/*.pem\" }\nwrites { allow \"~/out-*\" }");
    let mut lab = Enforcer::Script.install(&world, &[]);
    let probes = [
        "read new/.env",
        "read .hidden/.a.pem",
        "read line\nbreak/.env",
        "read linked",
        "read locked/.env",
        "write ~/out-1/file",
        "read new/env",
    ];
    for probe in probes {
        world.file(probe.split_once(' ').unwrap().1, "text");
    }
    world
        .link("other/.env", "linked")
        .link("looped/.env", "looped/.env")
        .sh("chmod 311 locked");
    assert_eq!(
        lab.observe(&probes),
        [false, false, false, false, false, true, true]
    );
    assert_eq!(
        Enforcer::Nothing.install(&world, &[]).observe(&probes),
        [true; 7]
    );
    world.sh("chmod 755 locked");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_script_refuses_thousands_of_matches_and_names_the_rule() {
    let world = World::with("reads { deny \"./keys/*.pem\" }");
    for number in 0..1001 {
        world.file(&format!("keys/{number}.pem"), "");
    }
    let ran = directly(&Enforcer::Script.install(&world, &[]), "echo ran");
    assert_eq!((ran.code, ran.out.as_str()), (125, ""));
    assert!(
        ran.err
            .contains("reads.deny[0]: reads deny \"./keys/*.pem\""),
        "{}",
        ran.err
    );
    assert!(!world.path(".mcp.json").exists());
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_script_passes_input_arguments_and_status_in_every_shell() {
    let world = repository("reads { deny \"./?\" }");
    world.file("é", "secret");
    let lab = Enforcer::Script.install(&world, &[]);
    for shell in ["sh", "bash"] {
        let script = "cat; cat é 2>/dev/null; printf '[%s]' \"$@\"; exit 7";
        let ran = Ran::of(
            world
                .command(shell)
                .args([&lab.artifact, "sh", "-c", script, "sh", "a b", "", "$x'*"]),
            b"input",
        );
        assert_eq!(
            (ran.code, ran.out.as_str(), ran.err.as_str()),
            (7, "input[a b][][$x'*]", "")
        );
    }
    assert_eq!(directly(&lab, "kill -TERM $$").code, 143);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_missing_writable_folder_is_made() {
    let mut world = World::with("writes { allow \"~/.cache/new\" }");
    assert_eq!(
        Enforcer::Script
            .install(&world, &[])
            .sh("echo kept >~/.cache/new/file"),
        ""
    );
    assert_eq!(world.sh("cat ~/.cache/new/file"), "kept\n");
    holds(
        Enforcer::Script,
        &mut world,
        &[],
        &["write ~/.cache/new/file"],
        &["write ~/.cache/other"],
    );
}

/// The ways to start bwrap that make `expectation` an error, after each has shown that a command
/// can make `name` under just those.
fn breakers(policy: &str, expectation: &str, name: &str) -> Vec<String> {
    let mut breakers = Vec::new();
    for enforcer in [Enforcer::Script, Enforcer::Arguments, Enforcer::Run] {
        let world = repository(policy);
        let make = format!("(echo . >{name}) 2>/dev/null && echo made; true");
        let is_made = enforcer.install(&world, &[]).sh(&make) == "made";
        world.sh(&format!("rm -rf {name}"));

        world.file("~/.config/fencec/owner.fence", expectation);
        let refusal = match enforcer.try_install(&world, &[]) {
            Ok(lab) => lab.run(&["true"]).err,
            Err(ran) => ran.err,
        };
        assert_eq!(
            refusal.contains("has never kept this expectation"),
            is_made,
            "{enforcer:?}: {refusal}"
        );
        breakers.extend(is_made.then(|| format!("{enforcer:?}")));
    }
    breakers
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn an_expectation_fails_where_a_missing_name_can_be_made() {
    let pointer = "expect { cannot write \".git/commondir\" }";
    assert_eq!(
        breakers("", pointer, ".git/commondir"),
        ["Script", "Arguments"]
    );
    let envrc = "expect { cannot write \".envrc\" }";
    assert_eq!(breakers("", envrc, ".envrc"), [""; 0]);
    let locks = "writes { deny \"**/*.lock\" }";
    let no_lock = "expect { cannot write \"**/*.lock\" }";
    assert_eq!(
        breakers(locks, no_lock, "new.lock"),
        ["Script", "Arguments"]
    );
}

const PLANT: &str = "for each in .mcp.json .envrc .vscode/tasks.json; \
    do (mkdir -p $(dirname $each); echo x >$each) 2>/dev/null && echo $each; done; true";

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn placeholders_are_out_of_gits_way_and_leave_nothing() {
    let world = repository("writes { deny \"./a/b/c\" }");
    let before = world.sh("ls -A");
    let git = "echo 1 >x && git add -A && git stash -qu && echo 2 >y && git stash -qu && \
        git clean -qfd && git status --short";
    assert_eq!(
        directly(
            &Enforcer::Script.install(&world, &[]),
            &format!("{PLANT}; {git}")
        )
        .ok(),
        ""
    );
    assert_eq!(world.sh("ls -A"), before);
    assert_eq!(world.sh(PLANT).lines().count(), 3);
}

/// A sandbox that has started, and plants files once it is given a line.
fn waiting(lab: &Lab) -> (Child, impl Iterator<Item = String> + use<>) {
    let mut command = lab.world.command("sh");
    command.args([
        &lab.artifact,
        "sh",
        "-c",
        &format!("echo started; read -r line; {PLANT}; echo tried"),
    ]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "started");
    (child, lines)
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn one_sandbox_ending_does_not_remove_anothers_deny() {
    let world = repository("");
    let before = world.sh("ls -A");
    let lab = Enforcer::Script.install(&world, &[]);
    for (mut child, lines) in [waiting(&lab), waiting(&lab)] {
        child.stdin.take().unwrap().write_all(b"go\n").unwrap();
        assert_eq!(lines.collect::<Vec<_>>(), ["tried"]);
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(world.sh("ls -A"), before);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn killing_the_script_ends_the_sandbox_and_leaves_nothing() {
    let world = repository("");
    let before = world.sh("ls -A");
    let lab = Enforcer::Script.install(&world, &[]);
    let (mut child, lines) = waiting(&lab);
    assert_ne!(world.sh("ls -A"), before);
    let _input = child.stdin.take();
    child.kill().unwrap();
    child.wait().unwrap();
    // The output closes when the last of the script's processes is gone.
    assert_eq!(lines.count(), 0);
    assert_eq!(world.sh("ls -A"), before);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_script_protects_itself() {
    let world = World::with("");
    world
        .file(
            "fence.sh",
            world.fencec(&["emit", "--target", "bwrap"]).ok(),
        )
        .file("other.sh", "");
    let attempt = "sh fence.sh sh -c 'for each in fence other; do \
        (echo >>$each.sh) 2>/dev/null && echo $each; done' 2>&1";
    assert_eq!(world.sh(attempt), "other\n");
    let under_busybox = "mkdir ~/box; busybox --install -s ~/box; PATH=~/box:$PATH";
    assert_eq!(world.sh(&format!("{under_busybox}; {attempt}")), "other\n");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn on_a_terminal_ctrl_c_is_for_the_command() {
    let world = World::with("");
    let lab = Enforcer::Script.install(&world, &[]);
    let terminal = r#"
import os, pty, sys
pid, screen = pty.fork()
if pid == 0:
    os.execvp("sh", ["sh", sys.argv[1], "sh", "-c",
        "trap 'exit 7' INT; echo ready >/dev/tty; for n in 1 2 3 4 5; do sleep 1; done"])
seen = b""
while b"ready" not in seen:
    seen += os.read(screen, 100)
os.write(screen, b"\x03")
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))"#;
    assert_eq!(
        Ran::of(
            world
                .command("python3")
                .args(["-c", terminal, &lab.artifact]),
            b""
        )
        .ok(),
        "7\n"
    );
    assert!(!world.path(".mcp.json").exists());
}
