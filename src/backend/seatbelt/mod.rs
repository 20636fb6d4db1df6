//! macOS Seatbelt: a profile for `sandbox-exec`, closed by default.
//!
//! Among the rules on one operation the last match wins, and a rule on a narrower operation beats
//! any on a wider one. So the policy's lists are printed in reverse, on `file-read*` and
//! `file-write*` alone.

mod files;
mod filter;
mod gap_kinds;
mod lower;
mod model;
mod profile;
mod system;

use self::profile::Profile;
use super::lowering::Lowering;
use super::{Artifact, Backend, GapKind, Model, Options, Scope, Syntax, Tool, Trial};
use crate::host::{Machine, Os};
use crate::pattern::AbsPath;

pub struct Seatbelt;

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
        Box::new(lower::lower(cx))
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

impl Artifact for Profile {
    fn model(&self, _: Scope, machine: &dyn Machine) -> Result<Model, String> {
        Ok(model::model(self, machine.layout()).into())
    }

    fn print(&self) -> String {
        self.text()
    }
}
