//! Paths that are not there, and so cannot be mounted.

use crate::backend::lowering::Lowering;
use crate::host::Os;
use crate::pattern::AbsPath;

/// Only Linux mounts, and only a real machine says what is not there.
pub fn is_known_missing(cx: &Lowering, path: &AbsPath) -> bool {
    cx.layout.os == Os::Linux && cx.layout.shows_absence(path) && cx.machine.kind(path).is_none()
}

/// The placeholder for `path` takes the place of this folder above it.
pub fn first_missing_folder(cx: &Lowering, path: &AbsPath) -> Option<AbsPath> {
    path.ancestors()
        .take_while(|folder| is_known_missing(cx, folder))
        .last()
}
