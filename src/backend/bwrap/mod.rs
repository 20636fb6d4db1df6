//! bubblewrap on Linux: mounts, namespaces and a seccomp program, as a script, as JSON, or as the
//! plan that `run` carries out.

mod devices;
mod gap_kinds;
mod json;
// `check` proves the plan on every system, but only Linux carries it out.
#[cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]
pub mod launch;
mod losses;
mod lower;
mod missing;
mod model;
mod mounts;
mod plan;
mod runtime;
mod script;
mod seccomp;
mod step;
mod wildcards;

use super::lowering::Lowering;
use super::{Artifact, Backend, GapKind, Model, Options, Scope, Syntax, Trial};
use crate::host::{Machine, Os};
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

    fn model(&self, text: &str, _: Scope, machine: &dyn Machine) -> Result<Model, String> {
        let commands = if text.starts_with('{') {
            model::of_json(text, machine)?
        } else {
            model::of_script(text, machine)?
        };
        Ok(commands.into())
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
