//! Merges an artifact into a document in steps that can be taken back.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::document::Document;
use crate::backend::Fitting;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// An object or a list goes in empty, so that taking it back spares what others have added.
    /// A key that was set aside is null.
    Key {
        path: Vec<String>,
        old: Option<Value>,
        new: Value,
    },
    Item {
        path: Vec<String>,
        item: Value,
    },
}

/// None if the document would not take a step.
pub fn merge_fitted(document: &mut Document, fitting: &Fitting) -> Option<Vec<Step>> {
    let mut steps = merge(document, &fitting.artifact)?;
    for key in &fitting.set_aside {
        let path = Vec::from_iter(key.split('.').map(str::to_owned));
        let old = document.get(&path).cloned();
        let new = path
            .iter()
            .try_fold(&fitting.artifact, |value, key| value.get(key));
        document.put(&path, new)?;
        let new = new.cloned().unwrap_or_default();
        steps.push(Step::Key { path, old, new });
    }
    Some(steps)
}

/// Lists are joined, and any other value is replaced. None if the document would not take a step.
pub fn merge(document: &mut Document, artifact: &Value) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    merge_at(document, &mut Vec::new(), artifact, &mut steps)?;
    Some(steps)
}

fn merge_at(
    document: &mut Document,
    path: &mut Vec<String>,
    wanted: &Value,
    steps: &mut Vec<Step>,
) -> Option<()> {
    let old = document.get(path).cloned();
    let new = match (wanted, &old) {
        (Value::Object(_), Some(Value::Object(_))) | (Value::Array(_), Some(Value::Array(_))) => {
            None
        }
        (Value::Object(_), _) => Some(json!({})),
        (Value::Array(_), _) => Some(json!([])),
        (_, Some(old)) if old == wanted => None,
        _ => Some(wanted.clone()),
    };
    if let Some(new) = new {
        document.put(path, Some(&new))?;
        steps.push(Step::Key {
            path: path.clone(),
            old,
            new,
        });
    }
    for item in wanted.as_array().into_iter().flatten() {
        if !document.get(path)?.as_array()?.contains(item) {
            document.add_item(path, item)?;
            steps.push(Step::Item {
                path: path.clone(),
                item: item.clone(),
            });
        }
    }
    for (key, inner) in wanted.as_object().into_iter().flatten() {
        path.push(key.clone());
        merge_at(document, path, inner, steps)?;
        path.pop();
    }
    Some(())
}

/// What someone has changed since is theirs, and stays.
pub fn take_back(document: &mut Document, steps: &[Step]) {
    for step in steps.iter().rev() {
        match step {
            Step::Key { path, old, new } if document.get(path).unwrap_or(&Value::Null) == new => {
                document.put(path, old.as_ref())
            }
            Step::Key { .. } => None,
            Step::Item { path, item } => document.remove_item(path, item),
        };
    }
}

/// Whether two values differ in nothing but order.
pub fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.iter().all(|own| b.contains(own)) && b.iter().all(|own| a.contains(own))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, own)| b.get(key).is_some_and(|other| is_same(own, other)))
        }
        _ => a == b,
    }
}
