//! One table of the file, read by type, with the names that messages give its keys.

use std::sync::Arc;

use toml::{Table, Value};

use crate::diagnostic::{one_of, quoted};
use crate::policy::{Origin, Role};

/// The error says why Codex would refuse the file.
pub type Result<T> = std::result::Result<T, String>;

/// A missing table reads as an empty one.
#[derive(Clone)]
pub struct Section<'a> {
    table: Option<&'a Table>,
    pub name: String,
}

impl<'a> Section<'a> {
    pub const EMPTY: Self = Self {
        table: None,
        name: String::new(),
    };

    pub fn top(table: &'a Table) -> Self {
        Self {
            table: Some(table),
            name: String::new(),
        }
    }

    pub fn is_missing(&self) -> bool {
        self.table.is_none()
    }

    pub fn get(&self, key: &str) -> Option<&'a Value> {
        self.table?.get(key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.table
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.as_str(), value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.pairs().map(|(key, _)| key)
    }

    /// The key's full name, such as `permissions.dev.filesystem."~/.ssh"`.
    pub fn field(&self, key: &str) -> String {
        self.field_spelt(&spell(key))
    }

    fn field_spelt(&self, key: &str) -> String {
        if self.name.is_empty() {
            key.to_owned()
        } else {
            [&self.name, ".", key].concat()
        }
    }

    /// Quotes `key = value`.
    pub fn origin(&self, key: &str) -> Arc<Origin> {
        let spelt = spell(key);
        let text = match self.get(key) {
            Some(Value::String(word)) => [&spelt, " = ", &quoted(word)].concat(),
            Some(value) => format!("{spelt} = {value}"),
            None => spelt.clone(),
        };
        statement(self.field_spelt(&spelt), text)
    }

    fn typed<T>(
        &self,
        key: &str,
        noun: &str,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        self.get(key)
            .map(|value| read(value).ok_or_else(|| format!("{} must be {noun}", self.field(key))))
            .transpose()
    }

    pub fn section(&self, key: &str) -> Result<Self> {
        Ok(Self {
            table: self.typed(key, "a table", Value::as_table)?,
            name: self.field(key),
        })
    }

    /// Stands in for a table whose key holds something else.
    pub fn empty(&self, key: &str) -> Self {
        Self {
            table: None,
            name: self.field(key),
        }
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.typed(key, "true or false", Value::as_bool)
    }

    pub fn is_on(&self, key: &str) -> Result<bool> {
        Ok(self.flag(key)? == Some(true))
    }

    pub fn count(&self, key: &str) -> Result<Option<usize>> {
        self.typed(key, "a number from 1 up", |value| {
            usize::try_from(value.as_integer()?).ok().filter(|n| *n > 0)
        })
    }

    pub fn string(&self, key: &str) -> Result<Option<&'a str>> {
        self.typed(key, "a string", Value::as_str)
    }

    pub fn word(&self, key: &str, words: &[&str]) -> Result<Option<&'a str>> {
        match self.get(key).map(Value::as_str) {
            None => Ok(None),
            Some(Some(word)) if words.contains(&word) => Ok(Some(word)),
            Some(_) => Err(format!(
                "{} must be {}",
                self.field(key),
                one_of(words.iter().map(|word| format!("`{word}`")))
            )),
        }
    }

    pub fn strings(&self, key: &str) -> Result<Vec<&'a str>> {
        let list = self.typed(key, "a list of strings", as_strings)?;
        Ok(list.unwrap_or_default())
    }

    /// Each string of a list, with the origin that quotes it.
    pub fn items(&self, key: &str) -> Result<Vec<(&'a str, Arc<Origin>)>> {
        let mut items = Vec::new();
        for (index, item) in self.strings(key)?.into_iter().enumerate() {
            let field = format!("{}[{index}]", self.field(key));
            items.push((item, statement(field, format!("{key} {item:?}"))));
        }
        Ok(items)
    }
}

fn as_strings(value: &Value) -> Option<Vec<&str>> {
    value.as_array()?.iter().map(Value::as_str).collect()
}

fn spell(key: &str) -> String {
    let is_bare = !key.is_empty()
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    if is_bare { key.to_owned() } else { quoted(key) }
}

fn statement(field: String, text: String) -> Arc<Origin> {
    Arc::new(Origin {
        field,
        text,
        role: Role::Statement,
        ..Origin::default()
    })
}

/// What holds because the file does not set `field`.
pub fn unset(field: &str, text: &str) -> Arc<Origin> {
    Arc::new(Origin {
        field: field.to_owned(),
        text: text.to_owned(),
        role: Role::Default,
        ..Origin::default()
    })
}
