//! Other tools' settings to policy text that is never wider than they are.

mod agentproto;
mod block;
mod cabane;
mod draft;
mod entry;
mod from_model;
mod json;
mod printed;
mod spelling;
mod trim;

pub(super) use self::entry::literal;

use self::draft::Draft;
use self::entry::Entry;
use crate::backend::{Scope, Syntax, Target};
use crate::host::{Machine, Portable};

/// Whose file is imported.
#[derive(Clone, Copy)]
pub enum Format {
    /// A target that can read its tool's files.
    Of(Target),
    Cabane,
    Agentproto,
}

impl Format {
    pub fn all() -> Vec<Self> {
        let targets = Target::matching(|backend| backend.reads_settings());
        targets
            .into_iter()
            .map(Self::Of)
            .chain([Self::Cabane, Self::Agentproto])
            .collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Of(target) => target.name(),
            Self::Cabane => "cabane",
            Self::Agentproto => "agentproto",
        }
    }
}

/// The error says why the file is refused.
type Result<T> = std::result::Result<T, String>;

pub fn import(format: Format, text: &str, scope: Scope, machine: &Portable) -> Result<String> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut draft = match format {
        Format::Of(target) => of_target(target, text, scope, machine)?,
        Format::Cabane => cabane::draft(&json::parse(text)?, machine.layout())?,
        Format::Agentproto => agentproto::draft(&json::parse(text)?)?,
    };
    draft.compile(machine.layout())?;
    if draft.top.entries.iter().any(spells_out_a_home_folder) {
        draft.lose(
            "paths in a home folder",
            "pass `--home ~ --workspace .` to have yours start with `~` or `.`",
        );
    }
    Ok(draft.print())
}

fn spells_out_a_home_folder(entry: &Entry) -> bool {
    let path = &entry.pattern.0;
    path.starts_with("/home/") || path.starts_with("/Users/")
}

fn of_target(target: Target, text: &str, scope: Scope, machine: &Portable) -> Result<Draft> {
    let mut model = target.read_settings(text, scope, machine)?;
    let uncarried = match target.backend().syntax() {
        Syntax::Json => target
            .backend()
            .prepare_import(&json::parse(text)?, &mut model),
        Syntax::Toml | Syntax::Lines { .. } => Vec::new(),
    };
    let mut draft = from_model::draft(&model, machine)?;
    draft.lose_keys(&uncarried);
    Ok(draft)
}
