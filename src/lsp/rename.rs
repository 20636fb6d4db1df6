//! Renaming a class or an agent, in every policy that shares a file in which the name stands.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::params::Rename;
use super::requests::Open;
use super::wire::{Answer, Code, Error};
use crate::diagnostic::json::range;
use crate::lsp::editor::names::{Name, name_at};
use crate::session::Effort;

fn refusal(why: String) -> Error {
    Error(Code::RequestFailed, why)
}

fn renamable(open: Open, offset: usize) -> Answer<Option<Name>> {
    let Some(name) = name_at(open.file, offset) else {
        return Ok(None);
    };
    if open
        .workspace
        .owner()
        .is_ok_and(|owner| owner.is_some_and(|owner| owner.key == open.judged.key))
    {
        return Err(refusal(
            "any policy on this machine may use a name of the owner file".to_owned(),
        ));
    }
    name.check_is_own(open.file.resolved).map_err(refusal)?;
    Ok(Some(name))
}

pub fn prepare(open: Open, offset: usize) -> Answer {
    Ok(renamable(open, offset)?.map_or(Value::Null, |name| open.range(name.span)))
}

pub fn rename(open: Open, Rename { position, new_name }: &Rename) -> Answer {
    let Some(name) = renamable(open, open.offset(position))? else {
        return Ok(Value::Null);
    };
    let mut places: BTreeMap<String, BTreeMap<usize, Value>> = BTreeMap::new();
    let (mut pending, mut seen) = (
        vec![open.judged.key.clone()],
        BTreeSet::from([open.judged.key.clone()]),
    );
    while let Some(key) = pending.pop() {
        let Some(judged) = open.workspace.judge(&key, Effort::Gaps) else {
            continue;
        };
        let resolved = &judged.session.resolved;
        name.check_is_own(resolved)
            .and_then(|()| name.check_is_free(new_name, resolved))
            .map_err(refusal)?;
        for (span, _) in name.occurrences(resolved) {
            let Some((key, uri)) = judged.place(span) else {
                continue;
            };
            let edit = json!({"range": range(Some(span), &resolved.sources), "newText": new_name});
            places
                .entry(uri.clone())
                .or_default()
                .insert(resolved.sources.locate(span).1.start, edit);
            let policies = open
                .workspace
                .policies_of(key)
                .into_iter()
                .map(str::to_owned);
            pending.extend(policies.filter(|policy| seen.insert(policy.clone())));
        }
    }
    let changes = places
        .into_iter()
        .map(|(uri, edits)| (uri, edits.into_values().collect::<Value>()));
    Ok(json!({"changes": changes.collect::<Value>()}))
}
