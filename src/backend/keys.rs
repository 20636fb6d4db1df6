//! The keys of a JSON file, by their dotted names.

use serde_json::Value;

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
