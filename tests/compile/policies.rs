//! Strategies for policies with nested, overlapping and wildcard rules.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;

use crate::common::random::one_of;

const NAMES: [&str; 8] = ["a", "a", "b", "b", "ab", "*", "a*", "?"];

fn path(names: &[&'static str]) -> impl Strategy<Value = String> + use<> {
    let start = one_of(&[".", ".", "~/d", "/srv", "/tmp"]);
    (start, vec(one_of(names), 1..=3))
        .prop_map(|(start, names)| format!("{start}/{}", names.join("/")))
}

fn denied_path() -> impl Strategy<Value = String> {
    path(&[&NAMES[..], &["**"]].concat())
}

/// A folder of the scratch home that the rules may speak of.
pub fn folder() -> impl Strategy<Value = String> {
    path(&["a", "a", "b", "b", "ab", "c", "ac"])
        .prop_map(|path| path.replace("/srv", ".").replace("/tmp", "."))
}

fn host() -> impl Strategy<Value = String> {
    let name = one_of(&["a.test", "x.a.test", "*.a.test", "**.x.a.test", "localhost"]);
    (name, one_of(&["", "", ":80"])).prop_map(|(name, port)| format!("{name}{port}"))
}

fn variable() -> impl Strategy<Value = String> {
    one_of(&["A", "A_KEY", "A*", "*_KEY", "a"]).prop_map(String::from)
}

fn allow() -> impl Strategy<Value = String> {
    let entry = prop_oneof![
        4 => (one_of(&["reads", "writes"]), path(&NAMES)),
        1 => (Just("hosts"), host()),
        1 => (Just("env"), variable()),
    ];
    entry.prop_map(|(section, entry)| format!("{section} {{ allow \"{entry}\" }}\n"))
}

#[derive(Debug)]
pub struct Deny {
    section: &'static str,
    entry: String,
    exception: Option<String>,
}

impl Deny {
    pub fn rule(&self) -> String {
        format!("{} {{ deny {} }}\n", self.section, self.subjects())
    }

    /// The expectation that the rule holds.
    pub fn claim(&self) -> String {
        let action = match self.section {
            "reads" => "read",
            "writes" => "write",
            "hosts" => "connect",
            _ => "see",
        };
        format!("expect {{ cannot {action} {} }}\n", self.subjects())
    }

    fn subjects(&self) -> String {
        match &self.exception {
            Some(exception) => format!("\"{}\" except \"{exception}\"", self.entry),
            None => format!("\"{}\"", self.entry),
        }
    }
}

/// With no exception, or with one that is unrelated, deeper, or one name of a wildcard.
fn path_and_exception() -> impl Strategy<Value = (String, Option<String>)> {
    let deeper = (denied_path(), one_of(&["a", "b*"]))
        .prop_map(|(path, name)| (path.clone(), Some(format!("{path}/{name}"))));
    let one_name = (denied_path(), one_of(&["1", "b", ".", "_", "Z"]))
        .prop_map(|(path, end)| (format!("{path}/k*"), Some(format!("{path}/k{end}"))));
    prop_oneof![
        4 => (denied_path(), weighted(0.25, denied_path())),
        1 => deeper,
        1 => one_name,
    ]
}

pub fn deny() -> impl Strategy<Value = Deny> {
    let parts = prop_oneof![
        4 => (one_of(&["reads", "writes"]), path_and_exception()),
        1 => (Just("hosts"), (host(), weighted(0.2, host()))),
        1 => (Just("env"), (variable(), weighted(0.2, variable()))),
    ];
    parts.prop_map(|(section, (entry, exception))| Deny {
        section,
        entry,
        exception,
    })
}

pub fn rules(count: usize) -> impl Strategy<Value = String> {
    let rule = prop_oneof![allow(), deny().prop_map(|deny| deny.rule())];
    vec(rule, count).prop_map(|rules| rules.concat())
}

prop_compose! {
    /// It has one agent, `x`.
    pub fn policy()(
        mode in one_of(&["", "", "mode strict"]),
        prompts in one_of(&["", "prompts never"]),
        more in one_of(&["", "", "hosts { mode open }", "env { mode allowlist }"]),
        top in rules(6),
        agent in rules(2),
    ) -> String {
        format!("{mode}\n{prompts}\n{more}\n{top}agent x {{\n{agent}}}\n")
    }
}
