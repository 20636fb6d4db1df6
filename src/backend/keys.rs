//! The keys of a tool's file, by their names.

use serde_json::Value;

/// The remark on a key that is in none of a model's lists.
pub const UNKNOWN: &str = "fencec does not know this key";

/// The remark on a key that the tool has, and whose effect no list can show.
pub const UNMODELLED: &str = "this bears on access in a way that fencec cannot compare";

/// Names with spaces between them. A long list costs nothing until it is searched.
#[derive(Clone, Copy)]
pub struct Names(pub &'static str);

impl Names {
    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split_ascii_whitespace()
    }

    pub fn has(self, name: &str) -> bool {
        self.iter().any(|own| own == name)
    }
}

pub fn at<'a>(file: &'a Value, key: &str) -> Option<&'a Value> {
    file.pointer(&pointer(key))
}

pub fn pointer(key: &str) -> String {
    format!("/{}", key.replace('.', "/"))
}

/// The key of a list, from that of an item such as `deny[2]`. Any other key stays as it is.
pub fn without_index(key: &str) -> &str {
    let list = key.strip_suffix(']').and_then(|key| key.rsplit_once('['));
    list.map_or(key, |(list, _)| list)
}

/// The keys of `object` that are not `known`, each after `prefix`.
pub fn other_keys(prefix: &str, object: &Value, known: &[&str]) -> Vec<String> {
    let mut others = Vec::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        if known.contains(&key.as_str()) {
            continue;
        }
        let inner = known
            .iter()
            .filter_map(|name| name.strip_prefix(key)?.strip_prefix('.'));
        let inner: Vec<&str> = inner.collect();
        if inner.is_empty() {
            others.push(format!("{prefix}{key}"));
        } else {
            others.extend(other_keys(&format!("{prefix}{key}."), value, &inner));
        }
    }
    others
}
