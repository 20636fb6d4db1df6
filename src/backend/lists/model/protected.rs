//! The names that both tools keep read-only by themselves, beside git's.

pub const FILES: [&str; 9] = [
    ".bash_profile",
    ".bashrc",
    ".gitconfig",
    ".gitmodules",
    ".mcp.json",
    ".profile",
    ".ripgreprc",
    ".zprofile",
    ".zshrc",
];
pub const FOLDERS: [&str; 4] = [".claude/agents", ".claude/commands", ".idea", ".vscode"];
