//! Other tools' settings to policy text that is never wider than they are.

mod agentproto;
mod cabane;
mod draft;
mod from_model;

use serde_json::Value;

use self::draft::Draft;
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
        Format::Cabane => cabane::draft(&json(text)?, machine.layout())?,
        Format::Agentproto => agentproto::draft(&json(text)?)?,
    };
    draft.compile(machine.layout())?;
    if draft.top.entries.iter().any(|entry| {
        ["\"/home/", "\"/Users/"]
            .iter()
            .any(|top| entry.text.starts_with(top))
    }) {
        draft.lose(
            "paths in a home folder",
            "pass `--home ~ --workspace .` to have yours start with `~` or `.`",
        );
    }
    Ok(draft.print())
}

fn of_target(target: Target, text: &str, scope: Scope, machine: &Portable) -> Result<Draft> {
    let mut model = target.read_settings(text, scope, machine)?;
    let uncarried = match target.backend().syntax() {
        Syntax::Json => target.backend().prepare_import(&json(text)?, &mut model),
        Syntax::Toml | Syntax::Lines { .. } => Vec::new(),
    };
    let mut draft = from_model::draft(&model, machine)?;
    draft.lose_keys(&uncarried);
    Ok(draft)
}

/// With comments and trailing commas. The error never quotes the file, which may hold tokens.
fn json(text: &str) -> Result<Value> {
    let parsed = jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default());
    let value =
        parsed.map_err(|error| format!("it is not JSON: see line {}", error.line_display()))?;
    if value.is_object() {
        Ok(value)
    } else {
        Err("it holds no JSON object".to_owned())
    }
}

/// What stands at a dotted key, which must have the type that `read` takes.
fn get<'a, T>(
    file: &'a Value,
    key: &str,
    noun: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<Option<T>> {
    let mut value = file;
    for name in key.split('.') {
        match value
            .as_object()
            .ok_or_else(|| format!("what holds {key} must be an object"))?
            .get(name)
        {
            None | Some(Value::Null) => return Ok(None),
            Some(inner) => value = inner,
        }
    }
    read(value)
        .map(Some)
        .ok_or_else(|| format!("{key} must be {noun}"))
}

fn strings<'a>(file: &'a Value, key: &str) -> Result<Vec<&'a str>> {
    let read = |value: &'a Value| value.as_array()?.iter().map(Value::as_str).collect();
    Ok(get(file, key, "a list of strings", read)?.unwrap_or_default())
}

fn word<'a>(file: &'a Value, key: &str, words: &[&str]) -> Result<Option<&'a str>> {
    get(file, key, &words.join(" or "), |value| {
        value.as_str().filter(|word| words.contains(word))
    })
}
