//! The preset that makes an allow needless.

use crate::host::Layout;
use crate::pattern::AbsPath;

/// The folders in home that a preset opens, or replaces with the workspace's own cache.
const FOLDERS: [(&str, &[&str]); 5] = [
    (
        "node",
        &[
            ".npm",
            ".nvm",
            ".volta",
            ".fnm",
            ".nodenv",
            ".cache/yarn",
            ".cache/node",
            ".local/share/fnm",
            ".local/share/pnpm",
        ],
    ),
    (
        "python",
        &[
            ".pyenv",
            ".cache/pip",
            ".cache/uv",
            ".cache/pypoetry",
            "Library/Caches/pip",
        ],
    ),
    ("rust", &[".cargo", ".rustup"]),
    (
        "go",
        &[
            "go/pkg",
            ".goenv",
            ".cache/go-build",
            "Library/Caches/go-build",
        ],
    ),
    ("java", &[".m2", ".gradle", ".sdkman", ".jenv", ".jdks"]),
];

pub fn fitting(path: &AbsPath, layout: &Layout) -> Option<&'static str> {
    let holds_it = |folder: &&str| path.is_within(&layout.home.join(folder));
    let found = FOLDERS.iter().find(|(_, own)| own.iter().any(holds_it));
    found.map(|(preset, _)| *preset)
}
