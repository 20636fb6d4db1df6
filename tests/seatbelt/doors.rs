//! The ways out of a sandbox that are not files: closed, and open with their grant.

use crate::common::World;
use crate::judge::{HOME, emit};
use crate::profile::Profile;
use crate::request::{Object, fact, file, folder, local, remote};

const CONNECT: &str = "network-outbound";

/// As much as a policy can allow without a grant.
const GENEROUS: &str = r#"writes { allow "/" }; hosts { mode open }"#;

fn profile(policy: &str, flags: &[&str]) -> Profile {
    Profile::sound(&emit(&World::with(policy), &[&["--no-owner"], flags].concat()).ok()).unwrap()
}

fn service(name: &str) -> (&'static str, Object) {
    ("mach-lookup", fact("global-name", name))
}

#[test]
fn each_class_opens_with_its_grant_and_no_other() {
    let doors = [
        ("keychain", service("com.apple.SecurityServer")),
        ("keychain", service("com.apple.securityd.xpc")),
        (
            "keychain",
            (
                "file-read-data",
                file(&format!("{HOME}/Library/Keychains/login.keychain-db")),
            ),
        ),
        ("desktop", service("com.apple.pasteboard.1")),
        ("desktop", service("com.apple.coreservices.appleevents")),
        ("desktop", ("appleevent-send", Object::default())),
        ("desktop", ("lsopen", Object::default())),
        ("tls-trust", service("com.apple.trustd.agent")),
        (
            "browser",
            (
                "mach-register",
                fact(
                    "global-name",
                    "org.chromium.Chromium.MachPortRendezvousServer.7",
                ),
            ),
        ),
        ("containers", (CONNECT, file("/var/run/docker.sock"))),
    ];
    let grants = ["keychain", "desktop", "tls-trust", "browser", "containers"]
        .map(|class| format!("grant {class}"));
    let wildcards = r#"services { allow "*" }; sockets { allow "/var/run" }"#;
    for policy in grants
        .iter()
        .map(String::as_str)
        .chain(["", GENEROUS, wildcards])
    {
        let profile = profile(policy, &[]);
        for (index, (class, (operation, object))) in doors.iter().enumerate() {
            assert_eq!(
                profile.allows(operation, object),
                policy == format!("grant {class}"),
                "door {index}: {policy}"
            );
        }
    }
}

#[test]
fn other_processes_and_terminals_stay_closed() {
    let outside = fact("target", "others");
    let inside = fact("target", "same-sandbox");
    let terminal = file("/dev/ttys003");
    let own_terminal = terminal.clone().with("extension", "com.apple.sandbox.pty");
    let pairs = [
        ("signal", outside.clone(), inside.clone()),
        ("process-info-pidinfo", outside.clone(), inside),
        (
            "sysctl-read",
            fact("sysctl-name", "kern.procargs2.1"),
            fact("sysctl-name", "hw.pagesize"),
        ),
        ("file-read-data", terminal.clone(), own_terminal.clone()),
        ("file-write-data", terminal, own_terminal.clone()),
        (
            "file-ioctl",
            own_terminal.clone().with("ioctl-command", "#x80017472"),
            own_terminal,
        ),
        ("file-read-data", file("/dev/disk0"), file("/dev/null")),
        ("file-clone", folder("/tmp/a"), file("/tmp/a")),
        (
            "system-fcntl",
            fact("fcntl-command", "80"),
            fact("fcntl-command", "1"),
        ),
    ];
    for policy in [
        "",
        "mode strict",
        GENEROUS,
        "grant desktop; grant keychain",
        r#"writes { allow "/dev" }"#,
    ] {
        let profile = profile(policy, &[]);
        for (operation, closed, open) in &pairs {
            assert!(
                !profile.allows(operation, closed) && profile.allows(operation, open),
                "{operation}: {policy}"
            );
        }
        for operation in [
            "mach-task-name",
            "job-creation",
            "file-mount",
            "user-preference-write",
        ] {
            assert!(
                !profile.allows(operation, &outside),
                "{operation}: {policy}"
            );
        }
    }
}

fn reachable(policy: &str, flags: &[&str]) -> Vec<&'static str> {
    let ways = [
        ("proxy", (CONNECT, remote("127.0.0.1", 3128))),
        ("loopback", (CONNECT, remote("127.0.0.1", 3129))),
        ("outside", (CONNECT, remote("192.0.2.1", 3128))),
        ("resolver", (CONNECT, file("/var/run/mDNSResponder"))),
        ("dnssd", service("com.apple.dnssd.service")),
        ("socket", (CONNECT, file("/tmp/app.sock"))),
        ("bind 3000", ("network-bind", local("127.0.0.1", 3000))),
        ("bind 3001", ("network-bind", local("127.0.0.1", 3001))),
    ];
    let profile = profile(policy, flags);
    ways.into_iter()
        .filter(|(_, (operation, object))| profile.allows(operation, object))
        .map(|way| way.0)
        .collect()
}

#[test]
fn listed_hosts_are_reached_by_the_proxy_alone() {
    for policy in [
        "",
        r#"hosts { allow "a.test", "localhost:3129" }"#,
        r#"hosts { mode open; deny "a.test" }"#,
    ] {
        assert_eq!(
            reachable(policy, &["--proxy-port=3128"]),
            ["proxy"],
            "{policy}"
        );
        assert_eq!(reachable(policy, &[]), [""; 0], "{policy}");
    }
    assert_eq!(
        reachable("hosts { mode none }", &["--proxy-port=3128"]),
        [""; 0]
    );
}

#[test]
fn hosts_ports_and_sockets_open_apart() {
    assert_eq!(
        reachable("hosts { mode open }", &[]),
        ["proxy", "loopback", "outside", "resolver", "dnssd"]
    );
    assert_eq!(reachable("hosts { listen 3000 }", &[]), ["bind 3000"]);
    assert_eq!(
        reachable(r#"sockets { allow "/tmp/app.sock" }"#, &[]),
        ["socket"]
    );
}
