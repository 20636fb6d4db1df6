//! One name that macOS does not know fails a whole profile. So each that can be emitted is on a list
//! of those that have compiled for someone else.

use std::collections::BTreeSet;

use super::forms::forms;
use super::planted_seatbelt::with_agent;
use super::policies::generate;
use crate::backend::{Options, Target};

/// Where each group of names has compiled.
const KNOWN: [(&str, &str); 6] = [
    ("every profile", "version begin allow deny default"),
    (
        "procage's list of the operations that compiled on macOS 26.6.2",
        "appleevent-send file-clone file-ioctl file-map-executable file-read* file-read-data \
         file-read-metadata file-write* file-write-create file-write-unlink iokit-open ipc-posix-sem* \
         ipc-posix-shm* ipc-posix-shm-read-data ipc-posix-shm-write-create ipc-posix-shm-write-data \
         ipc-sysv-sem ipc-sysv-shm lsopen mach-lookup mach-register network-bind network-inbound \
         network-outbound process-exec* process-fork process-info* pseudo-tty signal sysctl-read \
         sysctl-write system-fcntl system-socket user-preference-read",
    ),
    (
        "Codex's profiles",
        "ipc-posix-shm-read* extension fcntl-command global-name ipc-posix-name ipc-posix-name-prefix \
         literal regex require-all require-not same-sandbox subpath sysctl-name \
         sysctl-name-prefix target",
    ),
    (
        "sandbox-runtime's profile",
        "AF_UNIX DIRECTORY ioctl-command iokit-user-client-class ip local message remote \
         socket-domain vnode-type with",
    ),
    (
        "WebKit's profile for its network process",
        "SYMLINK param preference-domain string-append xpc-service-name-prefix",
    ),
    (
        "simbple's table of the filters of macOS",
        "global-name-regex",
    ),
];

/// Between them they bring out every statement.
const POLICIES: [&str; 2] = [
    r#"mode strict; use node, claude, codex
       grant keychain; grant browser; grant desktop; grant shared-memory; grant containers
       hosts { allow "localhost:5432"; listen 3000 }
       reads { deny "**/.env" except "./a/.env" }
       sockets { allow "./a.sock" }"#,
    r#"hosts { mode open }; reads { deny "/"; allow "/usr" }"#,
];

/// Every word of a profile that is no number, and stands in no string or comment.
fn names(profile: &str) -> BTreeSet<String> {
    let code = profile
        .lines()
        .filter(|line| !line.trim_start().starts_with(';'));
    let code = String::from_iter(code)
        .replace("\\\\", "")
        .replace("\\\"", "");
    let outside_strings = code.split('"').step_by(2);
    let words = outside_strings.flat_map(|text| text.split(['(', ')', ' ']));
    words
        .filter(|word| word.starts_with(char::is_alphabetic))
        .map(str::to_owned)
        .collect()
}

fn emitted(policy: &str, options: Options) -> BTreeSet<String> {
    with_agent(policy, options, |agent, form| {
        names(agent.lower(form.target, form.options).lowered().text())
    })
}

#[test]
fn every_name_has_compiled_on_a_mac_and_the_list_has_no_other() {
    // A script carries the same statements as the launcher's profile.
    let profiles = forms()
        .into_iter()
        .filter(|form| form.target == Target::Seatbelt && !form.options.as_script);
    let mut all = BTreeSet::new();
    for options in profiles
        .map(|form| form.options)
        .chain([Options::for_launcher()])
    {
        all.extend(POLICIES.iter().flat_map(|policy| emitted(policy, options)));
    }
    for generated in generate(8) {
        all.extend(emitted(&generated.policy, Options::for_launcher()));
    }
    let known = KNOWN.iter().flat_map(|(_, names)| names.split(' '));
    assert_eq!(all, known.map(str::to_owned).collect());
}
