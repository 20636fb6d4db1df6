//! Reads another tool's JSON file. No error quotes it, since it may hold tokens.

use serde_json::Value;

use super::Result;

/// With comments and trailing commas.
pub fn parse(text: &str) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    let text = if text.trim().is_empty() { "{}" } else { text };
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
pub fn get<'a, T>(
    file: &'a Value,
    key: &str,
    noun: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<Option<T>> {
    let mut value = file;
    for name in key.split('.') {
        let object = value
            .as_object()
            .ok_or_else(|| format!("what holds {key} must be an object"))?;
        match object.get(name) {
            None | Some(Value::Null) => return Ok(None),
            Some(inner) => value = inner,
        }
    }
    read(value)
        .map(Some)
        .ok_or_else(|| format!("{key} must be {noun}"))
}

pub fn strings<'a>(file: &'a Value, key: &str) -> Result<Vec<&'a str>> {
    let list = get(file, key, "a list of strings", |value| {
        value.as_array()?.iter().map(Value::as_str).collect()
    })?;
    Ok(list.unwrap_or_default())
}

pub fn flag(file: &Value, key: &str) -> Result<Option<bool>> {
    get(file, key, "true or false", Value::as_bool)
}

pub fn word<'a>(file: &'a Value, key: &str, words: &[&str]) -> Result<Option<&'a str>> {
    get(file, key, &words.join(" or "), |value| {
        value.as_str().filter(|word| words.contains(word))
    })
}
