//! Every list of keywords keeps step with the pest grammar.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::client::{Client, text};
use crate::common::{World, project};
use crate::suggestions::hover;

fn read(path: &str) -> String {
    fs::read_to_string(project(path)).unwrap()
}

pub fn keywords() -> BTreeSet<String> {
    let grammar = read("grammar/fence.pest");
    let words: BTreeSet<_> = grammar
        .split("^\"")
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap().to_owned())
        .collect();
    assert!(words.contains("owner-only") && words.len() > 30);
    words
}

#[test]
fn in_the_textmate_grammar() {
    let grammar: Value =
        serde_json::from_str(&read("grammar/vscode/fence.tmLanguage.json")).unwrap();
    let pattern = text(&grammar["repository"]["keyword"]["match"]);
    let choices = pattern
        .split_once("(?:")
        .unwrap()
        .1
        .split_once(')')
        .unwrap()
        .0;
    assert_eq!(
        choices
            .split('|')
            .map(str::to_owned)
            .collect::<BTreeSet<_>>(),
        keywords()
    );
}

#[test]
fn in_the_books_highlighting() {
    let script = read("book/fence.js");
    let listed = script.split('`').nth(1).unwrap();
    assert_eq!(
        listed
            .split_whitespace()
            .map(str::to_owned)
            .collect::<BTreeSet<_>>(),
        keywords()
    );
}

#[test]
fn in_hover() {
    let world = World::new();
    let mut client = Client::new(&world);
    let meanings: BTreeSet<_> = keywords()
        .iter()
        .map(|keyword| hover(&mut client, &format!("‸{keyword}")))
        .collect();
    assert_eq!(meanings.len(), keywords().len());
}
