//! macOS Seatbelt: a profile for `sandbox-exec`, closed by default.
//!
//! Among the rules on one operation the last match wins, and a rule on a narrower operation beats
//! any on a wider one. So the policy's lists are printed in reverse, on `file-read*` and
//! `file-write*` alone.

mod devices;
mod files;
mod filter;
mod gap_kinds;
mod lower;
mod model;
mod network;
pub mod parameters;
mod profile;
mod renames;
mod system;

use super::lowering::Lowering;
use super::{Artifact, Backend, GapKind, Model, Options, Scope, Syntax, Tool, Trial};
use crate::bind::Bound;
use crate::host::{Machine, Os};
use crate::pattern::AbsPath;

pub struct Seatbelt;

/// A printed profile, and what the launcher or the proxy beside it works from.
struct Emitted<'a> {
    text: String,
    policy: &'a Bound,
    options: Options,
}

impl Backend for Seatbelt {
    fn name(&self) -> &'static str {
        "seatbelt"
    }

    fn syntax(&self) -> Syntax {
        Syntax::Lines {
            extension: "sb",
            comment: ';',
        }
    }

    fn gap_kinds(&self) -> &'static [GapKind] {
        gap_kinds::ALL
    }

    fn lower<'a>(&self, cx: &mut Lowering<'a>) -> Box<dyn Artifact + 'a> {
        Box::new(Emitted {
            text: lower::lower(cx).text(),
            policy: cx.bound,
            options: cx.options,
        })
    }

    fn model(&self, text: &str, _: Scope, machine: &dyn Machine) -> Result<Model, String> {
        model::alone(text, machine)
    }

    fn manual(&self) -> &'static str {
        include_str!("../../../book/src/targets/seatbelt.md")
    }

    fn only_os(&self) -> Option<Os> {
        Some(Os::Macos)
    }

    fn takes_proxy_port(&self) -> bool {
        true
    }

    fn ignores_missing_folders(&self, _: Options) -> bool {
        false
    }

    fn tool(&self) -> Tool {
        Tool::named("/usr/bin/sandbox-exec")
    }

    fn trial(&self, program: &AbsPath, artifact: &AbsPath) -> Option<Trial> {
        Trial::prefix(&[program.as_str(), "-f", artifact.as_str()])
    }
}

impl Artifact for Emitted<'_> {
    fn print(&self) -> String {
        self.text.clone()
    }

    fn model_with_launcher(&self, machine: &dyn Machine) -> Option<Result<Model, String>> {
        (self.options.has_launcher || self.options.proxy_port.is_some())
            .then(|| model::with_launcher(&self.text, self.policy, self.options, machine))
    }
}
