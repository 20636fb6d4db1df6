//! What sandbox-runtime and Claude Code do to paths by themselves.

use crate::host::Layout;
use crate::pattern::AbsPath;

/// What stays read-only in the workspace, whatever the settings say.
const SELF_PROTECTED: [&str; 13] = [
    ".git/hooks",
    ".git/config",
    ".mcp.json",
    ".vscode",
    ".idea",
    ".gitmodules",
    ".gitconfig",
    ".ripgreprc",
    ".bashrc",
    ".bash_profile",
    ".zshrc",
    ".zprofile",
    ".profile",
];

/// Where the tools differ.
pub struct Tool {
    /// The folders that are writable unless they are denied.
    pub writable_by_default: Vec<AbsPath>,
    /// What it adds to [`SELF_PROTECTED`].
    pub protected: &'static [&'static str],
    /// Whether what is hidden cannot be written either.
    pub hiding_protects: bool,
    /// Whether a shared file leaves a path out.
    pub is_personal: fn(&Layout, &AbsPath) -> bool,
}

impl Tool {
    pub fn protected_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        SELF_PROTECTED
            .into_iter()
            .chain(self.protected.iter().copied())
    }
}
