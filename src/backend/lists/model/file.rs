//! A settings file in its scope: its values by dotted key, and the remarks made on them.

use std::cell::RefCell;
use std::sync::Arc;

use serde_json::Value;

use crate::backend::{Remark, RemarkKind, Scope};
use crate::diagnostic::indexed;
use crate::host::{Layout, Machine};
use crate::policy::{Origin, Role};

pub struct File<'a> {
    pub settings: &'a Value,
    pub scope: Scope,
    pub machine: &'a dyn Machine,
    pub layout: &'a Layout,
    /// The keys that count for nothing in this scope.
    ignored: &'a [&'a str],
    remarks: RefCell<Vec<Remark>>,
}

/// One string of a list.
pub struct Entry<'a> {
    pub text: &'a str,
    pub origin: Arc<Origin>,
}

pub fn statement(field: String, text: String) -> Arc<Origin> {
    Arc::new(Origin {
        field,
        text,
        role: Role::Statement,
        is_written: true,
        ..Origin::default()
    })
}

impl<'a> File<'a> {
    pub fn new(
        settings: &'a Value,
        scope: Scope,
        ignored: &'a [&'a str],
        machine: &'a dyn Machine,
    ) -> Self {
        Self {
            settings,
            scope,
            ignored,
            machine,
            layout: machine.layout(),
            remarks: RefCell::default(),
        }
    }

    pub fn ignores(&self, key: &str) -> bool {
        self.ignored.contains(&key)
    }

    pub fn get(&self, key: &str) -> Option<&'a Value> {
        if self.ignores(key) {
            return None;
        }
        key.split('.')
            .try_fold(self.settings, |value, name| value.get(name))
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.as_bool()
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.flag(key) == Some(true)
    }

    pub fn word(&self, key: &str) -> Option<&'a str> {
        self.get(key)?.as_str()
    }

    /// The origin of a key with one value.
    pub fn origin(&self, key: &str) -> Arc<Origin> {
        match self.get(key) {
            Some(value) => statement(key.to_owned(), format!("{key} {value}")),
            None => Arc::new(Origin {
                field: key.to_owned(),
                text: format!("{key}, which is not set"),
                ..Origin::default()
            }),
        }
    }

    pub fn list(&self, key: &'a str) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        self.items(key)
            .filter_map(move |(index, item)| Some(Entry::new(key, index, item.as_str()?)))
    }

    /// The credentials of a list whose real value commands do not get, each by its `field`.
    pub fn credentials(&self, key: &'a str, field: &str) -> Vec<Entry<'a>> {
        let mut withheld = Vec::new();
        for (index, item) in self.items(key) {
            let Some(text) = item[field].as_str() else {
                continue;
            };
            let entry = Entry::new(key, index, text);
            if item["mode"] != "mask" {
                withheld.push(entry);
            } else if self.scope == Scope::Project {
                self.bypass(
                    &entry.origin.field,
                    "a project's settings cannot mask, so the real value shows",
                );
            } else {
                self.bypass(&entry.origin.field, uses_of_mask(text, item));
                withheld.push(entry);
            }
        }
        withheld
    }

    /// The entries of a list whose items are strings, or objects with one or more in `field`. Each
    /// comes with its item.
    pub fn spread(&self, key: &str, field: &str) -> Vec<(Entry<'a>, &'a Value)> {
        let mut entries = Vec::new();
        for (index, item) in self.items(key) {
            let named = item.get(field).unwrap_or(item);
            let all = named
                .as_array()
                .map_or(std::slice::from_ref(named), Vec::as_slice);
            for text in all.iter().filter_map(Value::as_str) {
                entries.push((Entry::new(key, index, text), item));
            }
        }
        entries
    }

    pub fn items(&self, key: &str) -> impl Iterator<Item = (usize, &'a Value)> + use<'a> {
        self.get(key)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .enumerate()
    }

    pub fn report(&self, kind: RemarkKind, key: &str, text: impl Into<String>) {
        self.remarks.borrow_mut().push(Remark {
            key: key.to_owned(),
            text: text.into(),
            kind,
        });
    }

    pub fn remark(&self, key: &str, text: impl Into<String>) {
        self.report(RemarkKind::Note, key, text);
    }

    pub fn passes_over(&self, key: &str, text: impl Into<String>) {
        self.report(RemarkKind::PassedOver, key, text);
    }

    pub fn bypass(&self, key: &str, text: impl Into<String>) {
        self.report(RemarkKind::Bypass, key, text);
    }

    pub fn unknown(&self, key: &str, text: impl Into<String>) {
        self.report(RemarkKind::Unknown, key, text);
    }

    pub fn take_remarks(&self) -> Vec<Remark> {
        self.remarks.take()
    }
}

/// It quotes all that the mask's reach depends on, so that two different masks never read alike.
fn uses_of_mask(name: &str, item: &Value) -> String {
    let hosts = item
        .get("injectHosts")
        .map_or("every allowed host".to_owned(), Value::to_string);
    let mut text = format!("requests to {hosts} can carry the real `{name}`");
    let mut limits = Vec::new();
    for key in [
        "extract",
        "decode",
        "maskClaims",
        "maskDuplicates",
        "onExtractNoMatch",
    ] {
        limits.extend(item.get(key).map(|value| format!("{key} {value}")));
    }
    if !limits.is_empty() {
        text += &format!(
            ", and commands see what is left unmasked by {}",
            limits.join(", ")
        );
    }
    text
}

impl<'a> Entry<'a> {
    pub fn new(key: &str, index: usize, text: &'a str) -> Self {
        Self {
            text,
            origin: statement(indexed(key, index), [key, " \"", text, "\""].concat()),
        }
    }
}
