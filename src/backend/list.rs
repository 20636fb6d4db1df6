//! The one list of targets.

use std::fmt;
use std::sync::LazyLock;

use super::artifact::Model;
use super::interface::Backend;
use super::lowered::Lowered;
use super::lowering::{Input, Lowering};
use super::options::{Options, Scope};
use crate::host::{Machine, Os};
use crate::policy::resolve::Vocabulary;
use crate::policy::{Policy, Word};

macro_rules! targets {
    ($($(#[cfg($when:meta)])? $variant:ident($title:literal) => $backend:expr,)+) => {
        /// A tool for which a policy can be compiled.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Target {
            $(#[doc = $title] $(#[cfg($when)])? $variant,)+
        }

        impl Target {
            /// Every target that this version knows.
            pub const ALL: &[Self] = &[$($(#[cfg($when)])? Self::$variant,)+];

            /// As its makers write it.
            pub(crate) fn title(self) -> &'static str {
                match self {
                    $($(#[cfg($when)])? Self::$variant => $title,)+
                }
            }

            pub(crate) fn backend(self) -> &'static dyn Backend {
                match self {
                    $($(#[cfg($when)])? Self::$variant => &$backend,)+
                }
            }
        }
    };
}

targets! {
    Seatbelt("Seatbelt") => super::seatbelt::Seatbelt,
    Bwrap("bubblewrap") => super::bwrap::Bwrap,
    Codex("Codex") => super::codex::Codex,
    Claude("Claude Code") => super::claude::Claude,
    Srt("sandbox-runtime") => super::srt::Srt,
    Copilot("Copilot CLI") => super::copilot::Copilot,
    #[cfg(test)] Toy("Toy") => super::tests::toy::Toy,
}

impl Target {
    /// As a policy and the command line spell it.
    pub fn name(self) -> &'static str {
        self.backend().name()
    }

    /// The targets whose backends pass `test`, in the order of their names.
    pub(crate) fn matching(test: impl Fn(&dyn Backend) -> bool) -> Vec<Self> {
        let mut found = Self::ALL.to_vec();
        found.retain(|target| test(target.backend()));
        found.sort_by_key(|target| target.name());
        found
    }

    /// Their names as a sentence lists them, such as `claude, codex and srt`.
    pub(crate) fn names_matching(test: impl Fn(&dyn Backend) -> bool) -> String {
        let names: Vec<_> = Self::matching(test).into_iter().map(Self::name).collect();
        match names.split_last() {
            Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
            _ => names.concat(),
        }
    }

    /// The target that `run` uses on a system.
    pub(crate) fn native_to(os: Os) -> Option<Self> {
        Self::matching(|backend| backend.only_os() == Some(os)).pop()
    }

    /// Those on the policy's `targets` line, or without one all.
    pub(crate) fn chosen_by(policy: &Policy) -> impl Iterator<Item = Self> {
        let all = Self::ALL.iter().copied();
        all.filter(|target| policy.targets.is_empty() || target.is_listed_in(policy))
    }

    pub(crate) fn is_listed_in(self, policy: &Policy) -> bool {
        policy.targets.contains(&self.name())
    }

    /// The system to compile for, where the user would have `wanted`.
    pub(crate) fn os_or(self, wanted: Os) -> Os {
        self.backend().only_os().unwrap_or(wanted)
    }

    pub(crate) fn lower(self, input: Input, options: Options) -> Lowered {
        let mut lowering = Lowering::new(self.name(), input, options);
        let artifact = self.backend().lower(&mut lowering);
        lowering.finish(artifact)
    }

    /// What the tool does with the artifact on `machine`. The error says why it would refuse it, or
    /// why the model cannot vouch for it.
    pub(crate) fn read_back(
        self,
        lowered: &Lowered,
        options: Options,
        machine: &dyn Machine,
    ) -> Result<Model, String> {
        let launched = lowered.artifact.model_with_launcher(machine);
        let mut model = launched
            .unwrap_or_else(|| self.backend().model(lowered.text(), options.scope, machine))?;
        if let Some(rules) = lowered.artifact.rules_file() {
            let commands = &mut model.commands.guard_rails.commands;
            commands.extend(self.backend().model_rules(rules)?);
        }
        model.doubt().map_or(Ok(model), Err)
    }

    /// Reads a file that anyone may have written. The error says why the tool would refuse it.
    pub(crate) fn read_settings(
        self,
        text: &str,
        scope: Scope,
        machine: &dyn Machine,
    ) -> Result<Model, String> {
        if !self.backend().reads_settings() {
            let readable = Self::names_matching(|backend| backend.reads_settings());
            return Err(format!(
                "only files of {readable} can be read, not of {self}"
            ));
        }
        self.backend().model(text, scope, machine)
    }
}

impl Word for Target {
    const ALL: &[Self] = Self::ALL;

    fn word(self) -> &'static str {
        self.name()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The names of the targets, and of all their kinds of gap.
pub fn vocabulary() -> &'static Vocabulary {
    static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
        let kinds = Target::ALL
            .iter()
            .flat_map(|target| target.backend().gap_kinds());
        let mut gap_kinds: Vec<_> = kinds.map(|kind| kind.name).collect();
        gap_kinds.sort_unstable();
        gap_kinds.dedup();
        Vocabulary {
            targets: Target::words(),
            gap_kinds,
        }
    });
    &VOCABULARY
}
