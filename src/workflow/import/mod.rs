//! Other tools' settings to policy text that is never wider than they are.

mod agentproto;
mod cabane;
mod draft;
mod from_model;
mod requests;

use serde_json::Value;

use crate::backend::{self, Scope};
use crate::host::{Machine, Portable};
use crate::policy::Target;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Claude,
    Codex,
    Srt,
    Cabane,
    Agentproto,
}

/// The error says why the file is refused.
type Result<T> = std::result::Result<T, String>;

pub fn import(format: Format, text: &str, scope: Scope, machine: &Portable) -> Result<String> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let of_target =
        |target| from_model::draft(&backend::model(target, text, scope, machine)?, machine);
    let mut draft = match format {
        Format::Claude => {
            let mut draft = of_target(Target::Claude)?;
            draft.lose_other_keys(
                "sandbox.",
                &json(text)?["sandbox"],
                from_model::SANDBOX_KEYS,
            );
            draft
        }
        Format::Codex => of_target(Target::Codex)?,
        Format::Srt => {
            let (mut source, file) = (
                backend::model(Target::Srt, text, scope, machine)?,
                json(text)?,
            );
            requests::close_hosts(&file, &mut source);
            let mut draft = from_model::draft(&source, machine)?;
            draft.lose_other_keys("", &file, from_model::SANDBOX_KEYS);
            draft
        }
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
