//! What real programs need of a profile, as other projects have seen on a Mac, and what must stay
//! closed to them. Each is judged on the profile that the script carries.

use crate::common::{World, gaps};
use crate::judge::{HOME, WORKSPACE, emit};
use crate::profile::Profile;
use crate::request::{Object, fact, file, folder, link, local, remote};

struct Workload {
    name: &'static str,
    /// Beside `mode strict`.
    policy: &'static str,
    /// Allowed under that policy. Each is an operation and its object, or `variable NAME`.
    needs: &'static [&'static str],
    /// Allowed under that policy, and refused without it.
    is_granted: &'static [&'static str],
    /// Refused even under that policy.
    never: &'static [&'static str],
}

const PLAIN: Workload = Workload {
    name: "",
    policy: "",
    needs: &[],
    is_granted: &[],
    never: &[],
};

const WORKLOADS: &[Workload] = &[
    Workload {
        name: "git",
        needs: &[
            "file-read-data ~/.gitconfig",
            "file-read-metadata ~/",
            "file-write-create ./.git/index.lock",
            "file-write-create TMP/xcrun_db",
            "variable xcrun_db",
            "variable GIT_CONFIG_COUNT",
        ],
        never: &[
            "file-write-data /var/folders/a/b/T/xcrun_db",
            "file-write-create /var/folders/a/b/T/other",
            "file-write-create /tmp/xcrun_db-1",
            "file-write-unlink /tmp/",
            "file-read-data /tmp/fencec-tmp-0123456789ab/a",
            "mach-lookup com.apple.bsd.dirhelper",
            "mach-lookup com.apple.SecurityServer",
        ],
        ..PLAIN
    },
    Workload {
        name: "a compiler, and zsh",
        policy: "use rust",
        needs: &[
            "file-read-data /Library/Developer/CommandLineTools/usr/bin/clang",
            "file-read-data /var/db/xcode_select_link",
            "file-write-create TMP/a.o",
            "file-write-create /tmp/a.o",
            "variable TMPDIR",
            "variable TMPPREFIX",
        ],
        is_granted: &[
            "file-read-data ~/.rustup/settings.toml",
            "file-write-create CACHE/cargo/registry/",
        ],
        never: &["file-write-data ~/.cargo/bin/cargo"],
    },
    Workload {
        name: "Node, with a server on a fixed port",
        policy: "use node; hosts { listen 3000 }",
        needs: &[
            "mach-lookup com.apple.FSEvents",
            "network-bind TMP/tsx-501/1.pipe",
            "network-inbound TMP/tsx-501/1.pipe",
            "network-outbound TMP/tsx-501/1.pipe",
        ],
        is_granted: &[
            "network-bind :3000",
            "network-inbound :3000",
            "network-outbound :3000",
            "file-write-create CACHE/node/npm/",
        ],
        never: &[
            "network-outbound :3001",
            "network-outbound /tmp/a.sock",
            "network-bind ./a.sock",
        ],
    },
    Workload {
        name: "Bun",
        policy: "use node",
        is_granted: &["file-read-data ~/", "file-clone CACHE/node/bun/react/"],
        never: &[
            "file-read-data ~/Documents/",
            "file-read-data ~/.zsh_history",
            "file-clone ./",
            "file-clone ~/",
        ],
        ..PLAIN
    },
    Workload {
        name: "Bun, where a deny reaches further",
        policy: r#"use node; reads { deny "~" except "~/.nvm"; deny "~/**/key" }"#,
        never: &["file-read-data ~/", "file-clone CACHE/node/bun/react/"],
        ..PLAIN
    },
    Workload {
        name: "Python, with pip 24.2",
        policy: "use python; grant tls-trust",
        needs: &[
            "ipc-posix-sem* /mp-a1",
            "ipc-posix-shm-write-create /psm_a1",
            "network-bind TMP/pymp-a/listener",
        ],
        is_granted: &[
            "mach-lookup com.apple.trustd.agent",
            "file-write-create CACHE/python/pip/",
        ],
        never: &["ipc-posix-sem* /chosen", "ipc-posix-shm-read-data /chosen"],
    },
    Workload {
        name: "Go 1.27",
        policy: "use go",
        needs: &[
            "variable SSL_CERT_FILE",
            "variable GODEBUG",
            "file-read-data /etc/ssl/cert.pem",
        ],
        is_granted: &["file-write-create CACHE/go/build/"],
        never: &["mach-lookup com.apple.trustd.agent"],
    },
    Workload {
        name: "older Go, gh and pnpm 12",
        policy: "grant tls-trust",
        is_granted: &["mach-lookup com.apple.trustd.agent"],
        never: &["mach-lookup com.apple.SecurityServer"],
        ..PLAIN
    },
    Workload {
        name: "Java, with Gradle's daemon",
        policy: r#"use java; hosts { listen any }; tolerate wider loopback on seatbelt because "Gradle""#,
        needs: &[
            "variable JAVA_TOOL_OPTIONS",
            "network-bind TMP/.java_pid7",
            "sysctl* kern.grade_cputype",
        ],
        is_granted: &[
            "network-bind :50123",
            "network-outbound :50123",
            "file-write-create CACHE/java/gradle/",
        ],
        never: &["network-outbound /var/run/docker.sock"],
    },
    Workload {
        name: "Postgres, and LMDB",
        policy: r#"grant shared-memory; hosts { listen 5432 }; sockets { allow "./run" }"#,
        is_granted: &[
            "ipc-sysv-shm",
            "ipc-sysv-sem",
            "ipc-posix-shm-write-create /PostgreSQL.1",
            "ipc-posix-sem* /pgsql-1",
            "network-outbound :5432",
            "network-bind ./run/.s.PGSQL.5432",
            "network-outbound ./run/.s.PGSQL.5432",
        ],
        never: &["network-outbound /tmp/.s.PGSQL.5432"],
        ..PLAIN
    },
    Workload {
        name: "Chromium",
        policy: "grant browser",
        needs: &["network-bind TMP/.org.chromium.Chromium.a/SingletonSocket"],
        is_granted: &[
            "iokit-open RootDomainUserClient",
            "mach-register org.chromium.Chromium.MachPortRendezvousServer.7",
            "mach-lookup com.google.chrome.for.testing.MachPortRendezvousServer.7",
            "mach-register org.chromium.crashpad.child_port_handshake.7.1.A",
            "mach-lookup org.chromium.crashpad.child_port_handshake.7.1.A",
        ],
        never: &[
            "iokit-open AGXDeviceUserClient",
            "mach-lookup com.apple.windowserver.active",
            "appleevent-send",
        ],
    },
    Workload {
        name: "Codex",
        policy: "use codex",
        needs: &["variable SSL_CERT_FILE"],
        is_granted: &[
            "mach-lookup com.apple.cfprefsd.agent",
            "mach-lookup com.apple.cfprefsd.daemon",
            "ipc-posix-shm-read-data apple.cfprefs.501v1",
            "user-preference-read com.openai.codex",
            "file-write-data ~/.codex/auth.json",
        ],
        never: &[
            "user-preference-read com.apple.Terminal",
            "user-preference-write com.openai.codex",
            "ipc-posix-shm-write-data apple.cfprefs.501v1",
            "file-write-data ~/.codex/config.toml",
        ],
    },
    Workload {
        name: "Claude Code, by token",
        policy: "use claude",
        needs: &["variable CLAUDE_CODE_TMPDIR"],
        is_granted: &[
            "file-write-create ~/.claude.json.tmp.7.1",
            "file-write-unlink ~/.claude.json.tmp.7.1",
            "file-write-create ~/.claude.json",
            "file-write-create ~/.claude.json.lock/",
        ],
        never: &[
            "mach-lookup com.apple.SecurityServer",
            "file-write-create ~/.claude.json.a@",
            "file-write-create ~/.claude.a",
        ],
    },
    Workload {
        name: "Claude Code, by keychain",
        policy: "use claude; grant keychain",
        needs: &["file-read-data /var/db/mds/messages/501/se_SecurityMessages"],
        is_granted: &[
            "mach-lookup com.apple.SecurityServer",
            "file-read-data ~/Library/Keychains/login.keychain-db",
            "file-write-create ~/Library/Keychains/login.keychain-db.sb-1",
            "ipc-posix-shm-read-data com.apple.AppleDatabaseChanged",
            "ipc-posix-shm-write-create com.apple.AppleDatabaseChanged",
            "ipc-posix-shm-write-data com.apple.AppleDatabaseChanged",
            "file-write-data /var/folders/a/b/C/mds/mds.lock",
        ],
        never: &[
            "file-write-data /var/folders/a/b/C/other",
            "variable GIT_CONFIG_COUNT",
        ],
    },
    Workload {
        name: "opencode",
        policy: "use opencode",
        is_granted: &["file-write-data ~/.local/share/opencode/auth.json"],
        never: &["file-write-data ~/.config/opencode/opencode.json"],
        ..PLAIN
    },
    Workload {
        name: "ssh",
        policy: r#"class agent { sockets "/tmp/agent" }; grant agent"#,
        is_granted: &["network-outbound /tmp/agent"],
        never: &["network-bind /tmp/agent"],
        ..PLAIN
    },
];

const FLAGS: [&str; 3] = ["--no-owner", "--format=script", "--proxy-port=3128"];

struct Script {
    text: String,
    profile: Profile,
}

impl Script {
    fn of(policy: &str) -> Self {
        let text = emit(&World::with(&format!("mode strict\n{policy}")), &FLAGS).ok();
        let quoted = text
            .split_once("use_profile '")
            .unwrap()
            .1
            .split_once("'\n}\n")
            .unwrap()
            .0;
        Self {
            profile: Profile::sound(&quoted.replace(r"'\''", "'")).unwrap(),
            text,
        }
    }

    /// The folder whose name in the script starts with `start`.
    fn folder(&self, start: &str) -> String {
        let rest = self.text.split_once(start).unwrap().1;
        format!("{start}{}", rest.split(['/', '\'', '"']).next().unwrap())
    }
}

/// A path ends in `/` for a folder, and in `@` for a link. `own` gives `TMP` and `CACHE`.
fn object(operation: &str, text: &str, own: &Script) -> Object {
    let path = match text.split_once('/') {
        _ if operation.starts_with("ipc-") => return fact("ipc-posix-name", text),
        Some(("", _)) => text.to_owned(),
        Some(("~", rest)) => format!("{HOME}/{rest}"),
        Some((".", rest)) => format!("{WORKSPACE}/{rest}"),
        Some(("TMP", rest)) => format!("{}/{rest}", own.folder("'/tmp/").trim_start_matches('\'')),
        Some((_, rest)) => format!("{}/{rest}", own.folder(&format!("{HOME}/.cache/fencec/"))),
        None => return named(operation, text),
    };
    match (path.strip_suffix('/'), path.strip_suffix('@')) {
        (Some(path), _) => folder(path),
        (_, Some(path)) => link(path),
        _ => file(&path),
    }
}

fn named(operation: &str, text: &str) -> Object {
    let port = || text.trim_start_matches(':').parse().unwrap();
    match operation {
        "network-outbound" => remote("127.0.0.1", port()),
        "network-bind" | "network-inbound" => local("127.0.0.1", port()),
        "iokit-open" => fact("iokit-user-client-class", text),
        "sysctl*" => fact("sysctl-name", text),
        "user-preference-read" | "user-preference-write" => fact("preference-domain", text),
        _ => fact("global-name", text),
    }
}

fn allows(script: &Script, step: &'static str, own: &Script) -> bool {
    match step.split_once(' ').unwrap_or((step, "")) {
        ("variable", name) => ["assign", "assign_if_unset", "prepend"]
            .iter()
            .any(|verb| script.text.contains(&format!("\n  {verb} '{name}' "))),
        (operation, text) => script
            .profile
            .allows(operation, &object(operation, text, own)),
    }
}

#[test]
fn each_workload_gets_what_it_needs_and_no_more() {
    let bare = Script::of("");
    let mut faults = Vec::new();
    for Workload {
        name,
        policy,
        needs,
        is_granted,
        never,
    } in WORKLOADS
    {
        let own = Script::of(policy);
        for (script, steps, wanted, fault) in [
            (&own, needs, true, "lacks"),
            (&own, is_granted, true, "lacks"),
            (&bare, is_granted, false, "has, without its policy,"),
            (&own, never, false, "has"),
        ] {
            let wrong = steps
                .iter()
                .filter(|step| allows(script, step, &own) != wanted);
            faults.extend(wrong.map(|step| format!("{name} {fault} `{step}`")));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn a_profile_by_itself_keeps_the_shared_temp_folder_but_for_xcruns_cache() {
    let profile = Profile::sound(&emit(&World::with(""), &["--no-owner"]).ok()).unwrap();
    for shared in ["/var/folders/a/b/T", "/tmp"] {
        let writes = |name| profile.allows("file-write-create", &file(&format!("{shared}/{name}")));
        assert!(writes("a") && !writes("xcrun_db") && !writes("xcrun_db-1"));
        assert!(!profile.allows("file-write-unlink", &folder(shared)));
    }
}

#[test]
fn random_ports_take_a_word_that_says_what_else_they_open() {
    let tolerate = "tolerate wider loopback on seatbelt because \"a\"\n";
    let reaches = |policy: &str| {
        let script = Script::of(policy);
        allows(&script, "network-outbound :5432", &script)
    };
    assert!(reaches(&format!("{tolerate}hosts {{ listen any }}")));
    assert!(reaches(r#"hosts { allow "localhost" }"#));
    for closed in [
        "hosts { listen any }".to_owned(),
        format!("{tolerate}hosts {{ listen any; deny \"localhost:22\" }}"),
        r#"hosts { allow "localhost"; deny "localhost:22" }"#.to_owned(),
        r#"hosts { listen 5432; deny "localhost" }"#.to_owned(),
        "hosts { listen 5432; mode none }".to_owned(),
    ] {
        assert!(!reaches(&closed), "{closed}");
    }
    let said = emit(
        &World::with(&format!("{tolerate}hosts {{ listen any }}")),
        &FLAGS,
    )
    .err;
    assert_eq!(gaps(&said), ["wider loopback"]);
    assert!(said.contains("every server of this machine"));
}
