//! The flags that every command takes.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::ColorChoice;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::project::absolute;
use super::{Failure, Result};
use crate::backend::{self, Scope};
use crate::host::{Layout, Os};
use crate::pattern::AbsPath;
use crate::policy::resolve::Document;
use crate::policy::{Target, Word};

#[derive(Default, clap::Args)]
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
    pub fn os(&self) -> Os {
        self.os.unwrap_or(Os::CURRENT)
    }

    /// The system to compile for, if the flags fit the target.
    pub fn os_for(&self, target: Option<Target>, scope: Scope) -> Result<Os> {
        let Some(target) = target else {
            return Ok(self.os());
        };
        match backend::only_os(target) {
            _ if !backend::scopes(target).contains(&scope) => Err(Failure(format!(
                "{target} has no {} scope",
                format!("{scope:?}").to_lowercase()
            ))),
            Some(own) if self.os.is_some_and(|os| os != own) => {
                Err(Failure(format!("{target} runs only on {own}")))
            }
            own => Ok(own.unwrap_or(self.os())),
        }
    }

    /// Home and the workspace as the flags name them.
    pub fn folders(&self) -> Result<[Option<AbsPath>; 2]> {
        let [home, workspace] =
            [&self.home, &self.workspace].map(|flag| flag.as_deref().map(absolute).transpose());
        Ok([home?, workspace?])
    }

    pub fn portable_layout(&self, os: Os) -> Result<Layout> {
        self.folders()
            .map(|[home, workspace]| Layout::portable(os, home, workspace))
    }

    /// The policy that the flag or the argument names.
    pub fn source<'a>(&'a self, argument: Option<&'a PathBuf>) -> Result<Option<&'a PathBuf>> {
        match (&self.policy, argument) {
            (Some(_), Some(_)) => Err(Failure(
                "the policy is named twice, by --policy and as an argument".to_owned(),
            )),
            (flag, argument) => Ok(flag.as_ref().or(argument)),
        }
    }

    pub fn with(&self) -> Vec<Document> {
        let document = |(index, text): (usize, &String)| Document {
            key: format!("<with {index}>"),
            ..Document::in_memory("<with>", text)
        };
        self.with.iter().enumerate().map(document).collect()
    }

    pub fn has_colour(&self) -> bool {
        let is_off = |name, test: fn(&std::ffi::OsStr) -> bool| {
            std::env::var_os(name).is_some_and(|value| test(&value))
        };
        match self.color {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                std::io::stderr().is_terminal()
                    && !is_off("NO_COLOR", |v| !v.is_empty())
                    && !is_off("TERM", |v| v == "dumb")
            }
        }
    }
}

/// Parses one of the language's words.
pub fn word<W: Word + Send + Sync>() -> impl TypedValueParser<Value = W> {
    PossibleValuesParser::new(W::words()).try_map(|text| W::parse(&text).ok_or("unknown word"))
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Human,
    Json,
}
