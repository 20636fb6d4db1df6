//! bubblewrap on Linux: mounts, namespaces and a seccomp program, as a script or as JSON.

mod gap_kinds;
mod json;
#[cfg(target_os = "linux")]
pub mod launch;
mod lower;
mod missing;
mod model;
mod mounts;
mod plan;
mod script;
mod seccomp;
mod shell;
mod step;

use super::lowering::Lowering;
use super::{Artifact, Backend, GapKind, Options, Syntax, Trial};
use crate::host::Os;
use crate::pattern::AbsPath;

pub struct Bwrap;

impl Backend for Bwrap {
    fn name(&self) -> &'static str {
        "bwrap"
    }

    fn syntax(&self) -> Syntax {
        Syntax::Lines {
            extension: "sh",
            comment: '#',
        }
    }

    fn gap_kinds(&self) -> &'static [GapKind] {
        gap_kinds::ALL
    }

    fn lower<'a>(&self, cx: &mut Lowering<'a>) -> Box<dyn Artifact + 'a> {
        lower::lower(cx)
    }

    fn manual(&self) -> &'static str {
        include_str!("../../../book/src/targets/bwrap.md")
    }

    fn only_os(&self) -> Option<Os> {
        Some(Os::Linux)
    }

    fn has_json_form(&self) -> bool {
        true
    }

    /// The script makes them when it starts.
    fn ignores_missing_folders(&self, options: Options) -> bool {
        options.as_json
    }

    fn trial(&self, _: &AbsPath, artifact: &AbsPath) -> Option<Trial> {
        Trial::prefix(&["/bin/sh", artifact.as_str()])
    }
}
