//! An administrator's rollout, on a machine whose `/etc` is the test's own.

use serde_json::{Value, json};

use crate::common::{Ran, World, project};

const OWNER: &str = r#"
owner required
audit "AUDIT"
include "hosts.fence"
reads { deny "~/finance" }
"#;

/// Each user has a home and a project. `etc` is copied back after a script, as it is the lab's own.
fn as_user(world: &World, name: &str, script: &str) -> String {
    let id = ["root", "ada", "bo"]
        .iter()
        .position(|own| *own == name)
        .unwrap();
    let (etc, home) = (world.root.join("etc"), world.root.join(name));
    world.file(home.join("app/file").to_str().unwrap(), "");
    let mut command = world.command("python3");
    command
        .arg("-BS")
        .arg(project("tests/enforce/lab/network.py"));
    command
        .arg(format!("--user={}", id * 1000))
        .arg("--etc")
        .arg(&etc);
    let script = format!(
        "exec 2>&1; cd ~/app\n{script}\nfor own in fencec codex claude-code; do \
         [ ! -e /etc/$own ] || cp -r /etc/$own {}; done",
        etc.display()
    );
    let ran = Ran::of(
        command.env("HOME", home).args(["--", "sh", "-c", &script]),
        b"",
    );
    ran.ok()
        .replace(world.root.to_str().unwrap(), "")
        .trim_end()
        .to_owned()
}

fn machine() -> World {
    let mut world = World::new();
    let bin = world.text("~/../bin");
    world.set("PATH", &format!("{bin}:{}", world.env["PATH"]));
    let users = "root:x:0:0::/:/bin/sh\nada:x:1000:1000::/:/bin/sh\nbo:x:2000:2000::/:/bin/sh\n";
    world.file("~/../etc/passwd", users);
    world.file(
        "~/../owner.fence",
        OWNER.replace("AUDIT", world.root.join("audit").to_str().unwrap()),
    );
    let install = format!(
        r#"install -D {} {bin}/fencec; mkdir -m 1733 ~/../audit
        install -Dm 644 ~/../owner.fence /etc/fencec/owner.fence; cd /etc/fencec
        echo 'hosts {{ allow "a.test" }}' >hosts.fence; fencec check owner.fence
        for target in claude codex; do fencec apply --target $target --scope managed 2>/dev/null; done"#,
        env!("CARGO_BIN_EXE_fencec")
    );
    let printed = as_user(&world, "root", &install);
    assert_eq!(printed.matches("is updated").count(), 2, "{printed}");
    world
}

fn managed(world: &World, user: &str) -> Vec<String> {
    let report: Value = as_user(world, user, "cd; fencec doctor --format json")
        .parse()
        .unwrap();
    let mut findings = report["findings"].as_array().unwrap().clone();
    findings.retain(|own| {
        own["topic"] == "managed" && !own["text"].as_str().unwrap().contains("has no")
    });
    findings
        .iter()
        .map(|own| own["health"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn from_nothing_to_an_audit_query_under_run() {
    let world = machine();
    assert_eq!(managed(&world, "ada"), ["ok", "ok"]);

    // One has no policy, and so nothing to approve. The other has one.
    let work = "mkdir -p ~/finance; fencec run -q -- sh -c 'touch ok; touch ~/finance/x ~/../audit/x; \
                cat ~/../audit/*; exit 3' 2>/dev/null; echo $? $(ls)";
    assert_eq!(as_user(&world, "ada", work), "3 file ok");
    let own = "echo 'hosts { allow \"b.test\" }' >policy.fence; fencec run -- true >/dev/null 2>&1; echo $?
               fencec approve --yes >/dev/null; fencec run -- true; echo $?";
    assert_eq!(as_user(&world, "bo", own), "125\n0");

    // The owner opens more. That needs nobody's approval, while a user's own change still does.
    as_user(
        &world,
        "root",
        "echo 'hosts { allow \"c.test\" }' >>/etc/fencec/hosts.fence",
    );
    let again = "fencec run -- true; echo $?; echo 'writes { allow \"~/x\" }' >>policy.fence
                 fencec run -- true >/dev/null 2>&1; echo $?";
    assert_eq!(as_user(&world, "bo", again), "0\n125");
    assert_eq!(managed(&world, "bo"), ["fault", "fault"]);
    let mend = "cd /etc/fencec; for target in claude codex; do fencec apply -t $target --scope managed; done";
    as_user(&world, "root", mend);
    assert_eq!(managed(&world, "bo"), ["ok", "ok"]);
    let loosen = "sed -i 's/\"allowUnsandboxedCommands\": false/\"allowUnsandboxedCommands\": true/' \
                  /etc/claude-code/managed-settings.json";
    as_user(&world, "root", loosen);
    assert_eq!(managed(&world, "bo"), ["ok", "fault"]);

    let lines = world.sh("cat ~/../audit/*.jsonl");
    let lines = Vec::from_iter(lines.lines().map(|line| line.parse::<Value>().unwrap()));
    let all = |action: &str, key: &str| {
        let own = lines.iter().filter(|line| line["action"] == action);
        Value::from_iter(own.map(|line| line[key].clone()))
    };
    assert_eq!(all("start", "user"), json!(["ada", "bo", "bo"]));
    assert_eq!(all("exit", "status"), json!([3, 0, 0]));
    assert_ne!(all("start", "policy")[1], all("start", "policy")[2]);
    assert_eq!(
        all("write", "subject")[0],
        world.root.join("ada/finance/x").to_str().unwrap()
    );
    assert!(!world.path("~/../audit/x").exists());
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_owner_file_cannot_be_shed_under_run() {
    let world = machine();
    let tries = r#"
        : >policy.fence; : >~/mine.fence
        for flags in --no-owner "--owner $HOME/mine.fence" "-p /etc/fencec/owner.fence --with"; do
            set -- $flags; [ $1 != -p ] || set -- $1 $2 $3 "sandbox none"
            fencec run --trust "$@" -- true 2>~/said; echo -n "$? "
            fencec approve --yes "$@" 2>>~/said; echo -n "$? "
            fencec apply --trust -t srt --scope user "$@" 2>>~/said; echo $? $(grep -c 'owner required' ~/said)
        done
        fencec run --trust --owner /etc/fencec/owner.fence -- echo named
        fencec explain --no-owner read ~/finance 2>&1 | head -2
        fencec emit --no-owner -t srt --diagnostics json 2>&1 >/dev/null | grep -c owner-left-out"#;
    let note = "note: this machine's owner file, /etc/fencec/owner.fence, is left out";
    let lines = [
        "125 2 2 3",
        "125 2 2 3",
        "125 2 2 3",
        "named",
        note,
        "allow read /ada/finance",
        "1",
    ];
    assert_eq!(as_user(&world, "ada", tries), lines.join("\n"));

    as_user(
        &world,
        "root",
        "sed -i '/owner required/d' /etc/fencec/owner.fence",
    );
    let unbound = as_user(
        &world,
        "ada",
        "fencec run --trust --quiet --no-owner -- echo ran",
    );
    assert_eq!(unbound, format!("{note}\nran"));
    let unlogged = as_user(
        &world,
        "ada",
        "rm -r ~/../audit; : >~/../audit; fencec run --trust -- echo ran; echo $?",
    );
    assert!(
        unlogged.contains("audit log") && unlogged.ends_with("\n125"),
        "{unlogged}"
    );
}
