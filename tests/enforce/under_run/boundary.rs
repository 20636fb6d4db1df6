//! The supervisor is a boundary, and behaves as the kernel would. `FENCEC_TRIES` sets how hard that
//! is tried.

use super::{outside, prints, repository};
use crate::common::{World, project};

fn tries(usual: u32) -> String {
    std::env::var("FENCEC_TRIES").unwrap_or_else(|_| usual.to_string())
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn no_race_makes_a_denied_name() {
    // One script has only a few minutes.
    const MOST_AT_ONCE: usize = 100_000;
    let source = project("tests/enforce/lab/racer.c");
    let all: usize = tries(6000).parse().unwrap();
    for done in (0..all).step_by(MOST_AT_ONCE) {
        let world = World::with(r#"writes { deny "./keep/key", "./box/inner/key" }"#);
        let script = format!(
            r#"cc -O -pthread -o ~/racer '{}'; run '~/racer {}'
            mkdir ~/other; cd ~/other; ~/racer 20000"#,
            source.display(),
            MOST_AT_ONCE.min(all - done)
        );
        assert_eq!(
            outside(&world, false, &script),
            "made harmless names\n.envrc\nkeep/key\nbox/inner/key\nmade harmless names"
        );
    }
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn two_runs_together_make_no_denied_name() {
    let script = r#"mkdir box loose; touch ~/on
        run 'python3 -c "import ctypes, os
while os.path.exists(\"../on\"): ctypes.CDLL(None).renameat2(-100, b\"box\", -100, b\"loose\", 2)"' &
        run 'python3 -c "import os
folder, made = os.open(\"loose\", os.O_PATH), 0
for _ in range(3000):
    try: os.mkdir(\"key\", dir_fd=folder)
    except OSError: continue
    made += 1
    if os.path.exists(\"box/key\"): print(\"denied name\"); break
    os.rmdir(\"key\", dir_fd=folder)
print(made > 0)"'; rm ~/on; wait"#;
    let world = World::with(r#"writes { deny "./box/key" }"#);
    assert_eq!(outside(&world, false, script), "True");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn random_calls_come_out_as_they_do_outside() {
    // Outside too, root must lack its capabilities.
    let script = format!(
        r#"mkdir in out; cd out; setpriv --bounding-set=-all calls.py {0} >~/outside 2>&1 ||
            calls.py {0} >~/outside
        cd ..; run 'cd in; calls.py {0}' >~/inside; diff ~/outside ~/inside | head
        grep -cE ' (EEXIST|ELOOP|EMFILE|EACCES|None)$' ~/inside | sed 's/^....*$/many/'"#,
        tries(4000)
    );
    prints(|| World::with(""), &script, &["many"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn no_call_makes_a_denied_name_or_a_way_to_one() {
    let policy = r#"writes { deny "**/*.lock" except "./free"; deny "./a/b/key" }"#;
    let script = r#"try='echo >f; mkdir -p free/d/e x/b; echo >free/d/e/in.lock; echo >x/b/key
        each() { name=$1; shift; "$@" 2>/dev/null && echo $name; }
        each create touch 1.lock; each mkdir mkdir 2.lock; each link ln f 3.lock
        each symlink ln -s f 4.lock; each mknod mkfifo 5.lock; each rename mv f 6.lock
        each bind python3 -c "import socket; socket.socket(socket.AF_UNIX).bind(\"7.lock\")"
        ln -s 8.lock through; each through touch through; each carried mv free/d d
        each way ln -s x a; rm -f a; mkdir a; ln -s ../x/b l; each moved-way mv l a/b
        rm -r a; each moved mv x a; each harmless mkdir -p h/i; each harmless mv h j'
        run "$try"; find . -name '*.lock'; mkdir ~/other; cd ~/other; control "$try" | wc -l"#;
    let seen = ["harmless", "harmless", "./free/d/e/in.lock", "14"];
    prints(|| World::with(policy), script, &seen);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_command_dies_with_its_supervisor_and_is_refused_meanwhile() {
    let script = r#"start 'touch made .envrc 2>&-; echo tried; while :; do :; done'
        await 'own=$(pgrep -P $pid supervisor)'; kill -STOP $pid; kill -KILL $own; echo >&3
        await 'grep -q tried ~/log'; kill -CONT $pid; finish; ls -A; left"#;
    let died = "error: the command was stopped: its supervisor has died";
    let world = World::with("");
    let printed = outside(&world, false, script);
    assert_eq!(
        printed,
        ["status 125", "tried", died, "policy.fence", "0"].join("\n")
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_storm_of_signals_makes_no_call_twice_and_a_new_program_starts() {
    let script = r#"run 'python3 -c "import os, signal
signal.signal(signal.SIGALRM, lambda *_: None); signal.siginterrupt(signal.SIGALRM, False)
signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
for n in range(1000):
    os.mkdir(f\"d{n}\"); os.close(os.open(f\"d{n}/f\", os.O_CREAT | os.O_EXCL)); os.rename(f\"d{n}\", f\"e{n}\")
signal.setitimer(signal.ITIMER_REAL, 0)"
        ls e*/f | wc -l
        for n in $(seq 100); do cp /bin/true t$n; ./t$n || echo busy; done
        mkfifo pipe; cat pipe & echo through >pipe; wait; echo out >/dev/stdout'"#;
    let world = repository("");
    assert_eq!(outside(&world, false, script), "1000\nthrough\nout");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_supervisors_own_descriptors_lead_nowhere() {
    let script = r#"mkdir ~/proc; mount --bind /proc ~/proc; mount -t tmpfs none /dev/shm
        start 'for n in $(seq 40); do (echo >~/proc/$(cat pid)/fd/$n/../dev/shm/out) 2>&-; done
            cat ~/proc/$(cat pid)/comm'
        pgrep -P $pid supervisor >pid; finish; ls /dev/shm"#;
    assert_eq!(
        outside(&World::with(""), true, script),
        "status 0\nsupervisor"
    );
}
