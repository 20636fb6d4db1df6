//! Valid policies in every layout that the grammar takes, with comments wherever one may stand.
//!
//! A regular expression gives a template, in which these characters are then filled in:
//!
//! - `H`, `V` and `P` are strings: a host, a variable and a path.
//! - A space is any spacing, `N` ends the line, and `~` does either.
//! - `@` is a number that stands nowhere else.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::string::string_regex;

use crate::common::random::one_of;

/// Each comment starts with `#:`.
pub fn untidy_policy() -> impl Strategy<Value = String> {
    let template = string_regex(&statements(&top_level(), 8)).unwrap();
    let filled = template.prop_flat_map(|text| text.chars().map(filling).collect::<Vec<_>>());
    filled.prop_map(|pieces| numbered(&format!("agent ci {{}};{}", pieces.concat())))
}

fn top_level() -> String {
    let class = ["hosts", "reads", "writes", "env"]
        .map(|section| format!("{section} {}", list(string_of(section))));
    let claim = format!("cannot connect {0}~except {0}", list('H'));
    [
        block("agent a@", &agent_level()),
        block("owner-only class c@", &class.join("|")),
        block("expect~except ci,~ci", &claim),
        block("expect on bwrap,~codex~except ci", &claim),
        agent_level(),
    ]
    .join("|")
}

fn agent_level() -> String {
    [
        "(mode strict|use go ,~rust|grant browser)".to_owned(),
        "tolerate wider link on codex~because P".to_owned(),
        block("(reads|writes)", &rule('P')),
        block("hosts", &format!("listen 80,~81|{}", rule('H'))),
        block(
            "env",
            &format!("set V = V|mask V~for {}|{}", list('V'), rule('V')),
        ),
    ]
    .join("|")
}

fn string_of(section: &str) -> char {
    match section {
        "hosts" => 'H',
        "env" => 'V',
        _ => 'P',
    }
}

fn rule(string: char) -> String {
    let list = list(string);
    format!("allow {list}(~because {string})?|deny {list}(~except {list}~because {string})?")
}

fn list(string: char) -> String {
    format!("({string},~){{0,3}}{string}( ,)?")
}

fn block(head: &str, statement: &str) -> String {
    format!(r"{head}~\{{{}\}}", statements(statement, 3))
}

fn statements(statement: &str, most: usize) -> String {
    format!("(~({statement})[;N]){{0,{}}}(~({statement}))?~", most - 1)
}

fn filling(character: char) -> BoxedStrategy<String> {
    match character {
        ' ' => one_of(&[" ", " ", "  ", "\t"])
            .prop_map(String::from)
            .boxed(),
        'N' => line_end().boxed(),
        '~' => prop_oneof![
            3 => Just(" ".to_owned()),
            1 => vec(line_end(), 1..=3).prop_map(|ends| ends.concat()),
        ]
        .boxed(),
        'H' => string("", &[".test"]),
        'V' => string("", &[""]),
        'P' => string("./", &["", " #x", "\\\"; y", "/{a,b}", "🦀"]),
        _ => Just(character.to_string()).boxed(),
    }
}

fn string(start: &'static str, ends: &[&'static str]) -> BoxedStrategy<String> {
    let length = proptest::sample::select(&[1, 1, 20, 50][..]);
    (length, one_of(ends))
        .prop_map(move |(length, end)| format!("\"{start}{}@{end}\"", "n".repeat(length)))
        .boxed()
}

fn line_end() -> impl Strategy<Value = String> {
    let words = one_of(&["", " {", " }", " \"", " ;  ,", "\t🦀"]);
    let comment = (one_of(&["", "  "]), words, one_of(&["", " "]))
        .prop_map(|(before, words, after)| format!("{before}#:@{words}{after}"));
    (
        proptest::option::weighted(0.33, comment),
        one_of(&["\n", "\n", "\r\n"]),
    )
        .prop_map(|(comment, end)| comment.unwrap_or_default() + end)
}

fn numbered(text: &str) -> String {
    let pieces = text.split_inclusive('@').enumerate();
    pieces
        .map(|(number, piece)| piece.replace('@', &number.to_string()))
        .collect()
}
