//! The flags that every command takes.

use std::path::PathBuf;

use clap::ColorChoice;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::backend::Scope;
use crate::diagnostic::{Failure, Result};
use crate::host::{Os, absolute};
use crate::policy::Word;
use crate::session::{Owner, Session, Setup};

#[derive(clap::Args)]
pub struct Common {
    /// A file, `-` for standard input, or git:REV:PATH [default: the policy.fence of this repository]
    #[arg(short, long, global = true, value_name = "SOURCE")]
    pub policy: Option<PathBuf>,
    /// The folder that `.` stands for [default: that of the policy.fence found, else the current one]
    #[arg(long, global = true, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// The folder that `~` stands for [default: $HOME]
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// The agent whose block applies
    #[arg(
        long,
        global = true,
        value_name = "NAME|ID",
        env = "FENCEC_AGENT",
        hide_env_values = true
    )]
    pub agent: Option<String>,
    /// The system to compile for [default: the target's, else this machine's]
    #[arg(long, global = true, value_parser = word::<Os>())]
    pub os: Option<Os>,
    /// More statements, for this call
    #[arg(long, global = true, value_name = "TEXT")]
    pub with: Vec<String>,
    /// The owner file [default: /etc/fencec/owner.fence, else ~/.config/fencec/owner.fence]
    #[arg(long, global = true, value_name = "FILE")]
    pub owner: Option<PathBuf>,
    /// Load no owner file
    #[arg(long, global = true, conflicts_with = "owner")]
    pub no_owner: bool,
    /// Read only the policy files, so that the same input gives the same bytes anywhere
    #[arg(long, global = true)]
    pub portable: bool,
    /// When to colour diagnostics
    #[arg(long, global = true, value_name = "WHEN", default_value_t)]
    pub color: ColorChoice,
}

impl Common {
    pub fn setup(&self) -> Result<Setup> {
        Ok(Setup {
            home: self.home.as_deref().map(absolute).transpose()?,
            workspace: self.workspace.as_deref().map(absolute).transpose()?,
            agent: self.agent.clone().filter(|name| !name.is_empty()),
            os: self.os,
            with: self.with.clone(),
            owner: match &self.owner {
                Some(path) => Owner::Named(path.clone()),
                None if self.no_owner => Owner::None,
                None => Owner::OfTheMachine,
            },
            is_portable: self.portable,
        })
    }

    /// Whether a flag chooses the rules. A variable that is merely inherited does not.
    pub fn names_a_policy(&self) -> bool {
        let paths = [&self.policy, &self.workspace, &self.home, &self.owner];
        paths.iter().any(|path| path.is_some())
            || self.agent != std::env::var("FENCEC_AGENT").ok()
            || self.os.is_some()
            || !self.with.is_empty()
            || self.no_owner
            || self.portable
    }

    /// Loads the policy that the flag or the `argument` names, or else the one that is found.
    pub fn load(&self, setup: &Setup, argument: Option<&PathBuf>) -> Result<Session> {
        if self.policy.is_some() && argument.is_some() {
            return Err(Failure::new(
                "the policy is named twice, by --policy and as an argument",
            ));
        }
        Session::load(
            setup,
            self.policy.as_ref().or(argument).map(PathBuf::as_path),
        )
    }
}

/// Parses one of the language's words.
pub fn word<W: Word + Send + Sync>() -> impl TypedValueParser<Value = W> {
    PossibleValuesParser::new(W::words()).try_map(|text| W::parse(&text).ok_or("unknown word"))
}

/// Parses one of `choices`, which are not tied to clap themselves.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: Vec<(PossibleValue, T)>,
) -> impl TypedValueParser<Value = T> {
    let names: Vec<_> = choices.iter().map(|(name, _)| name.clone()).collect();
    PossibleValuesParser::new(names).try_map(move |text| {
        let chosen = choices.iter().find(|(name, _)| name.get_name() == text);
        chosen.map(|(_, value)| *value).ok_or("unknown word")
    })
}

pub fn scope() -> impl TypedValueParser<Value = Scope> {
    let scopes = Scope::ALL.iter().copied();
    one_of(
        scopes
            .map(|scope| {
                (
                    PossibleValue::new(scope.name()).help(scope.meaning()),
                    scope,
                )
            })
            .collect(),
    )
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Human,
    Json,
}
