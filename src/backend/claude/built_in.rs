//! Claude Code's own lists, as they were measured.

use crate::host::Layout;
use crate::pattern::{AbsPath, Glob, Host, HostPattern, Hosts, Segment};

/// No allow rule approves an edit inside one of these, wherever it stands.
pub const GUARDED_FOLDERS: [&str; 5] = [".git", ".claude", ".husky", ".idea", ".vscode"];

/// The same for files. A folder of such a name is not guarded.
pub const GUARDED_FILES: [&str; 12] = [
    ".bash_profile",
    ".bashrc",
    ".claude.json",
    ".envrc",
    ".gitconfig",
    ".gitmodules",
    ".mcp.json",
    ".npmrc",
    ".profile",
    ".ripgreprc",
    ".zprofile",
    ".zshrc",
];

/// A guarded name at any depth, and in any letter case.
pub fn anywhere(layout: &Layout, name: &str) -> Glob {
    let root = AbsPath::root();
    let segments = [Segment::AnyDepth, Segment::Name(name.to_owned())];
    let glob = Glob::new(&root, &segments, layout.case());
    glob.in_any_case(&root).unwrap_or(glob)
}

/// The hosts that WebFetch was seen to reach without a rule, some of them only for certain pages.
pub fn web_fetch_hosts() -> impl Iterator<Item = HostPattern> {
    let names = include_str!("web_fetch_hosts.txt").lines();
    names.map(|name| HostPattern {
        hosts: Hosts::One(Host::Name(name.to_owned())),
        port: None,
    })
}
