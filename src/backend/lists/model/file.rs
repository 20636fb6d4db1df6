//! A settings file in its scope: its values by dotted key, and the remarks made on them.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use serde_json::Value;

use crate::backend::{Remark, Scope};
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
    first_passed_over: OnceCell<Remark>,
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
            first_passed_over: OnceCell::new(),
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
            if self.scope == Scope::Project && item["mode"] == "mask" {
                self.bypass(
                    &entry.origin.field,
                    "a project's settings cannot mask, so the real value shows",
                );
            } else {
                withheld.push(entry);
            }
        }
        withheld
    }

    pub fn items(&self, key: &str) -> impl Iterator<Item = (usize, &'a Value)> + use<'a> {
        self.get(key)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .enumerate()
    }

    pub fn remark(&self, key: &str, text: impl Into<String>) {
        self.remarks.borrow_mut().push(Remark {
            key: key.to_owned(),
            text: text.into(),
            is_bypass: false,
        });
    }

    /// A remark on something that the tool does not understand, and so leaves out in silence.
    pub fn passes_over(&self, key: &str, text: impl Into<String>) {
        self.remark(key, text);
        if let Some(remark) = self.remarks.borrow().last() {
            self.first_passed_over.get_or_init(|| remark.clone());
        }
    }

    pub fn first_passed_over(&self) -> Option<&Remark> {
        self.first_passed_over.get()
    }

    pub fn bypass(&self, key: &str, text: impl Into<String>) {
        self.remarks.borrow_mut().push(Remark {
            key: key.to_owned(),
            text: text.into(),
            is_bypass: true,
        });
    }

    pub fn take_remarks(&self) -> Vec<Remark> {
        self.remarks.take()
    }
}

impl<'a> Entry<'a> {
    pub fn new(key: &str, index: usize, text: &'a str) -> Self {
        Self {
            text,
            origin: statement(indexed(key, index), [key, " \"", text, "\""].concat()),
        }
    }
}
