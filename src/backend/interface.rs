//! All that the rest of the program knows of a target.

use std::path::Path;

use serde_json::Value;

use super::artifact::{Artifact, Model};
use super::fitting::Fitting;
use super::gap_kind::GapKind;
use super::import::Import;
use super::lowering::Lowering;
use super::options::{Options, Scope};
use super::versions::Versions;
use crate::host::{Layout, Machine, Os};
use crate::pattern::{AbsPath, CommandPattern};
use crate::policy::GuardRail;

/// One target. The first five methods are enough for `check`, `emit`, `explain` and the proof.
pub trait Backend: Sync {
    /// As `targets` and `--target` spell it.
    fn name(&self) -> &'static str;

    fn syntax(&self) -> Syntax;

    /// Every kind of gap that `lower` can report.
    fn gap_kinds(&self) -> &'static [GapKind];

    /// Makes the artifact, and reports to `cx` each gap and each limit of the baseline.
    fn lower<'a>(&self, cx: &mut Lowering<'a>) -> Box<dyn Artifact + 'a>;

    /// Reads a text as what the tool would enforce. The error says why the tool would refuse it.
    fn model(&self, text: &str, scope: Scope, machine: &dyn Machine) -> Result<Model, String>;

    /// The target's page in the book, from which the editor quotes.
    fn manual(&self) -> &'static str {
        ""
    }

    /// Whether the first release did not have it.
    fn is_added_later(&self) -> bool {
        false
    }

    /// The one system on which it runs, if it has one. On that system `run` uses it.
    fn only_os(&self) -> Option<Os> {
        None
    }

    fn scopes(&self) -> &'static [Scope] {
        &[Scope::Flag]
    }

    /// Whether it confines an agent's commands, and not the agent.
    fn confines_commands_only(&self) -> bool {
        false
    }

    /// Whether it also governs an agent's own file and web tools.
    fn has_agent_tools(&self) -> bool {
        false
    }

    /// Whether it heeds [`Options::as_json`].
    fn has_json_form(&self) -> bool {
        false
    }

    /// Whether it heeds [`Options::as_script`].
    fn has_script_form(&self) -> bool {
        false
    }

    /// Whether it heeds [`Options::proxy_port`].
    fn takes_proxy_port(&self) -> bool {
        false
    }

    /// Whether a writable folder must exist before the artifact is made.
    fn ignores_missing_folders(&self, _options: Options) -> bool {
        true
    }

    /// Whether people write such files by hand, so that `diff` and `import` take them.
    fn reads_settings(&self) -> bool {
        false
    }

    /// Where a file of this name is installed, as a rule.
    fn usual_scope(&self, _file: &Path, _home: Option<&Path>) -> Scope {
        Scope::Flag
    }

    /// Turns what the tool does with a JSON file into what its author meant, for `import`.
    fn prepare_import(
        &self,
        _file: &Value,
        _scope: Scope,
        _machine: &dyn Machine,
        _import: &mut Import,
    ) -> Result<(), String> {
        Ok(())
    }

    /// Keeps what is stricter in the file into which `apply` merges, and settles what would clash.
    fn fit_artifact(&self, _fitting: &mut Fitting) {}

    /// The keys at the top of a settings file beneath which any key may bear on access.
    fn confining_blocks(&self) -> &'static [&'static str] {
        &[]
    }

    /// The files from which the tool takes its settings, from the weakest to the strongest.
    fn settings_files(&self, _layout: &Layout) -> Vec<SettingsFile> {
        Vec::new()
    }

    /// Whether a bad value in one of those files leaves the tool unconfined, without a word.
    fn drops_its_sandbox_in_silence(&self) -> bool {
        false
    }

    /// For an artifact with a hook that calls `fencec hook`: what to tell the tool about `call`.
    fn answer_hook(&self, _rules: &[String], _call: &str) -> Result<String, String> {
        Err(format!("{} has no hook", self.name()))
    }

    /// Where the tool finds [`Artifact::rules_file`], if it has such a file.
    fn rules_place(&self, _layout: &Layout) -> Option<AbsPath> {
        None
    }

    /// Reads that file back. The error says why it cannot be vouched for.
    fn model_rules(&self, _text: &str) -> Result<Vec<GuardRail<CommandPattern>>, String> {
        Ok(Vec::new())
    }

    /// How a stronger settings file sets a weaker one aside instead of merging with it, if it does.
    fn replaces_weaker_files(&self, _stronger: &Value) -> Option<&'static str> {
        None
    }

    /// The real tool, for `doctor` and `verify`.
    fn tool(&self) -> Tool {
        Tool::named(self.name())
    }

    /// Where `verify` must put the artifact for the tool to find it. None if anywhere will do.
    fn artifact_place(&self, _layout: &Layout) -> Option<AbsPath> {
        None
    }

    /// How to have the real tool, at `program`, run a command under `artifact`.
    fn trial(&self, _program: &AbsPath, _artifact: &AbsPath) -> Option<Trial> {
        None
    }
}

/// The language in which an artifact is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Json,
    Toml,
    /// Plain lines, of which those that start with `comment` mean nothing.
    Lines {
        extension: &'static str,
        comment: char,
    },
}

impl Syntax {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Toml => "toml",
            Self::Lines { extension, .. } => extension,
        }
    }
}

pub struct SettingsFile {
    pub path: AbsPath,
    /// The scope by which `apply` knows it. None if `apply` never writes it.
    pub scope: Option<Scope>,
}

impl SettingsFile {
    pub fn new(scope: impl Into<Option<Scope>>, path: AbsPath) -> Self {
        Self {
            path,
            scope: scope.into(),
        }
    }
}

pub struct Tool {
    /// A name on the `PATH`, or an absolute path.
    pub program: &'static str,
    /// None for a part of the system.
    pub versions: Option<&'static Versions>,
    /// The programs that its sandbox needs on Linux.
    pub needs: &'static [Dependency],
    /// Variables whose names hold one of these steer the tool, so they cannot serve as probes.
    pub steered_by: &'static [&'static str],
}

impl Tool {
    pub fn named(program: &'static str) -> Self {
        Self {
            program,
            versions: None,
            needs: &[],
            steered_by: &[],
        }
    }
}

pub struct Dependency {
    pub program: &'static str,
    pub package: &'static str,
}

pub enum Trial {
    /// The words that go before the command.
    Prefix(Vec<String>),
    Conversation(Conversation),
}

impl Trial {
    pub fn prefix(words: &[&str]) -> Option<Self> {
        Some(Self::Prefix(
            words.iter().map(ToString::to_string).collect(),
        ))
    }
}

/// For an agent that acts only when its model asks. `verify` stands in for the model.
pub struct Conversation {
    /// Starts the agent for one turn.
    pub command: Vec<String>,
    pub variables: &'static [(&'static str, &'static str)],
    /// Names the address of the model.
    pub url_variable: &'static str,
    /// Each names a private temp folder.
    pub temp_variables: &'static [&'static str],
    /// What a refused call's result holds, where the agent does not mark it as an error.
    pub signs_of_refusal: &'static [&'static str],
    /// The tool call that runs a command line.
    pub run: fn(&str) -> Value,
    /// The tool call that reads a file.
    pub read: fn(&AbsPath) -> Value,
    /// The tool call that writes a text to a file.
    pub write: fn(&AbsPath, &str) -> Value,
}
