//! macOS Seatbelt: a profile for `sandbox-exec`, closed by default.
//!
//! Among the rules on one operation the last match wins, and a rule on a narrower operation beats
//! any on a wider one. So the policy's lists are printed in reverse, on `file-read*` and
//! `file-write*` alone.

mod bun;
mod devices;
mod files;
mod filter;
mod folders;
mod gap_kinds;
mod lower;
mod model;
mod network;
pub mod parameters;
pub mod preparation;
mod profile;
mod renames;
mod script;
mod services;
mod system;
pub mod temp;
mod variables;

use std::any::Any;

use self::preparation::Preparation;
use super::lowering::Lowering;
use super::{Artifact, Backend, GapKind, Model, Options, Scope, Syntax, Tool, Trial};
use crate::bind::Bound;
use crate::host::{Machine, Os};
use crate::pattern::AbsPath;

pub struct Seatbelt;

/// A printed profile or script, and what the launcher or the proxy beside it works from.
struct Emitted<'a> {
    text: String,
    /// For the launcher. A script holds its own.
    preparation: Option<Preparation>,
    policy: &'a Bound,
    proxy_port: Option<u16>,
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
        let (profile, preparation) = lower::lower(cx);
        let text = if cx.options.as_script {
            script::print(cx, &profile, preparation.as_ref())
        } else {
            cx.header(";", "Use: /usr/bin/sandbox-exec -f FILE COMMAND") + &profile
        };
        Box::new(Emitted {
            text,
            preparation: preparation.filter(|_| cx.options.has_launcher),
            policy: cx.bound,
            proxy_port: cx.options.proxy_port,
        })
    }

    fn model(&self, text: &str, _: Scope, machine: &dyn Machine) -> Result<Model, String> {
        model::of_text(text, None, machine)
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

    fn has_script_form(&self) -> bool {
        true
    }

    /// A command cannot make the folders above a writable one.
    fn ignores_missing_folders(&self, options: Options) -> bool {
        !options.as_script
    }

    fn tool(&self) -> Tool {
        Tool::named(parameters::SANDBOX_EXEC)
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
        if let Some(preparation) = &self.preparation {
            return Some(model::with_launcher(&self.text, preparation, machine));
        }
        let proxy = model::Proxy {
            port: self.proxy_port?,
            rules: self.policy,
        };
        Some(model::of_text(&self.text, Some(proxy), machine))
    }

    fn plan_for_launcher(&self) -> Option<&dyn Any> {
        Some(self.preparation.as_ref()?)
    }
}
