//! `denyRead` and `denyWrite` in `network`. Both ignore letter case.

use serde_json::Value;

use super::hosts;
use crate::backend::lists::model::file::{File, statement};
use crate::bind::Rules;
use crate::pattern::{Pattern, RequestPattern};
use crate::policy::{Rule, Verdict};

/// One entry of a list.
pub struct Denial {
    paths: Vec<RequestPattern>,
    unless: Vec<RequestPattern>,
}

pub fn model(file: &File) -> Rules<RequestPattern> {
    let mut rules = Vec::new();
    for (list, spared) in [("denyRead", &[][..]), ("denyWrite", &["GET", "HEAD"])] {
        let key = format!("network.{list}");
        for (index, item) in file.items(&key) {
            let field = format!("{key}[{index}]");
            let Some(Denial { paths, unless }) = Denial::read(item) else {
                file.unknown(&field, "fencec cannot tell which requests this refuses");
                continue;
            };
            let origin = statement(field, format!("{list} {item}"));
            for pattern in paths {
                let reads = Vec::from_iter(spared.iter().map(|method| {
                    let mut read = pattern.clone();
                    read.method = Some((*method).to_owned());
                    read
                }));
                let rule = Rule::new(Verdict::Deny, pattern, &origin);
                rules.push(rule.excepting(reads.iter().chain(&unless)));
            }
        }
    }
    Rules::narrowed_by(rules)
}

impl Denial {
    /// None for a condition, or a wildcard that a policy does not have.
    pub fn read(item: &Value) -> Option<Self> {
        let mut keys = item.as_object().into_iter().flat_map(|own| own.keys());
        if keys.any(|key| !["path", "unless", "reason"].contains(&key.as_str())) {
            return None;
        }
        let unless = texts(item.get("unless"))?;
        // Otherwise a wildcard in an exception matches whole paths only.
        let covers_beneath = |text: &&str| {
            let path = text.split_once('/').map_or("", |(_, path)| path);
            !path.contains('*') || text.ends_with("/**")
        };
        let paths = texts(Some(item.get("path").unwrap_or(item)))?;
        unless.iter().all(covers_beneath).then_some(Self {
            paths: paths.into_iter().map(parse).collect::<Option<_>>()?,
            unless: unless.iter().copied().map(parse).collect::<Option<_>>()?,
        })
    }
}

fn texts(value: Option<&Value>) -> Option<Vec<&str>> {
    match value {
        None => Some(Vec::new()),
        Some(Value::Array(items)) => items.iter().map(Value::as_str).collect(),
        Some(text) => Some(vec![text.as_str()?]),
    }
}

fn parse(text: &str) -> Option<RequestPattern> {
    let (host, path) = text.split_once('/').unwrap_or((text, ""));
    if path.contains(['[', '{', '\\', '"']) || host.starts_with("**") {
        return None;
    }
    let hosts = hosts::parse(host)?;
    let pattern = RequestPattern::parse(&format!("* {hosts}/{path}"))
        .ok()?
        .pop()?;
    pattern
        .hosts
        .contains(&hosts)
        .then(|| pattern.in_any_case())
}
