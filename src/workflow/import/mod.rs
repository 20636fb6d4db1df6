//! Other tools' settings to policy text. Its heading says where it is not as they are.

mod agentproto;
mod block;
mod cabane;
mod draft;
mod entry;
mod from_model;
mod guard_rails;
mod json;
mod notes;
mod printed;
mod requests;
mod shorten;
mod spelling;
mod trim;

pub(super) use self::entry::literal;

use self::draft::Draft;
use self::entry::Entry;
use crate::backend::{Import, Scope, Syntax, Target};
use crate::host::{Layout, Machine, Portable};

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
    let layout = machine.layout();
    let is_made_up =
        layout.workspace == Layout::portable(layout.os, Some(layout.home.clone()), None).workspace;
    let machine = &Portable::new(if is_made_up && leads_above_workspace(text) {
        spelling::with_unknown_parents(layout)
    } else {
        layout.clone()
    });
    let mut draft = match format {
        Format::Of(target) => of_target(target, text, scope, machine)?,
        Format::Cabane => cabane::draft(&json::parse(text)?, machine.layout())?,
        Format::Agentproto => agentproto::draft(&json::parse(text)?)?,
    };
    draft.compile(machine.layout())?;
    if draft.top.entries.iter().any(spells_out_a_home_folder) {
        draft.notes.add(
            "paths in a home folder",
            "pass `--home ~ --workspace .` to have yours start with `~` or `.`",
        );
    }
    Ok(draft.print())
}

fn leads_above_workspace(text: &str) -> bool {
    ["\"../", "\"..\"", "(../"]
        .iter()
        .any(|start| text.contains(start))
}

fn spells_out_a_home_folder(entry: &Entry) -> bool {
    let path = &entry.pattern.0;
    path.starts_with("/home/") || path.starts_with("/Users/")
}

fn of_target(target: Target, text: &str, scope: Scope, machine: &Portable) -> Result<Draft> {
    let mut import = Import::from(target.read_settings(text, scope, machine)?);
    let backend = target.backend();
    if backend.syntax() == Syntax::Json {
        backend.prepare_import(&json::parse(text)?, scope, machine, &mut import)?;
    }
    let mut draft = from_model::draft(&import, machine)?;
    draft.notes.add_keys(&import.uncarried);
    if scope.is_shared() {
        draft.tolerate_gaps_of(target, scope, machine.layout());
    }
    Ok(draft)
}

/// Whether `policy` is word for word what `text` imports to.
pub fn is_import_of(
    policy: &str,
    target: Target,
    text: &str,
    scope: Scope,
    machine: &Portable,
) -> bool {
    policy.starts_with(notes::HEADING)
        && import(Format::Of(target), text, scope, machine)
            .is_ok_and(|imported| imported.lines().eq(policy.lines()))
}
