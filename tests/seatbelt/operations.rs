//! The tree of operations, as far as it has been published. One unknown name fails a whole profile.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Each parent with its children.
const TREE: &[(&str, &str)] = &[
    (
        "default",
        "file* network* process* mach* sysctl* signal pseudo-tty lsopen appleevent-send \
         system-socket ipc-posix-sem* \
         ipc-posix-shm* job-creation user-preference-write file-write-setugid user-preference-read \
         iokit-open ipc-sysv-shm ipc-sysv-sem",
    ),
    (
        "ipc-posix-shm*",
        "ipc-posix-shm-read* ipc-posix-shm-write-create ipc-posix-shm-write-data",
    ),
    ("ipc-posix-shm-read*", "ipc-posix-shm-read-data"),
    ("file*", "file-read* file-write* file-ioctl file-mount"),
    (
        "file-read*",
        "file-read-data file-read-metadata file-read-xattr",
    ),
    (
        "file-write*",
        "file-write-create file-write-data file-write-unlink file-write-mode file-write-owner \
         file-write-flags \
         file-write-times file-write-xattr file-write-acl file-write-finderinfo",
    ),
    ("network*", "network-outbound network-inbound"),
    ("network-inbound", "network-bind"),
    ("process*", "process-fork process-exec*"),
    ("process-info*", "process-info-pidinfo"),
    (
        "mach*",
        "mach-lookup mach-register mach-task-name mach-priv*",
    ),
    ("sysctl*", "sysctl-read"),
];

static PARENTS: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
    TREE.iter()
        .flat_map(|(parent, children)| children.split(' ').map(|child| (child, *parent)))
        .collect()
});

/// These stand outside `default`, and are allowed unless a rule names them.
pub const OPEN: &[&str] = &[
    "process-info*",
    "system-fcntl",
    "file-link",
    "file-clone",
    "file-map-executable",
    "file-test-existence",
    "iokit-get-properties",
    "nvram*",
    "dynamic-code-generation",
];

pub fn named(word: &str) -> Result<&'static str, String> {
    let word = match word {
        "process-exec" => "process-exec*",
        "ipc-posix-sem" => "ipc-posix-sem*",
        "ipc-posix-shm" => "ipc-posix-shm*",
        "sysctl-write" => "sysctl*",
        word => word,
    };
    let mut all = PARENTS.keys().chain(OPEN).copied().chain(["default"]);
    all.find(|name| *name == word)
        .ok_or_else(|| format!("unknown operation {word}"))
}

/// The operation, then ever wider ones.
pub fn lineage(operation: &'static str) -> Vec<&'static str> {
    std::iter::successors(Some(operation), |child| PARENTS.get(child).copied()).collect()
}
