//! The book and the README are true: their examples run, and their lists are whole.

#[path = "../common/manual.rs"]
mod manual;

use std::fs;

use self::manual::{appears, blocks, run_sessions};
use crate::common::{diagnostics, project};

fn read(path: &str) -> String {
    fs::read_to_string(project(path)).unwrap()
}

#[test]
fn every_block_has_a_known_tag() {
    // A slip in a tag would keep its block from being tested.
    let known = [
        "console",
        "console,needs-tool",
        "fence",
        "text",
        "sh",
        "json",
        "toml",
        "yaml",
        "lua",
        "rust",
    ];
    for block in blocks() {
        assert!(
            known.contains(&&*block.tag) || block.tag.starts_with("fence,"),
            "{}: `{}`",
            block.place,
            block.tag
        );
    }
}

#[test]
fn every_policy_passes_or_earns_its_code() {
    let policies: Vec<_> = blocks()
        .into_iter()
        .filter(|block| block.tag.starts_with("fence"))
        .collect();
    assert!(policies.len() > 40);
    for block in policies {
        let ran =
            block
                .world()
                .fencec(&["check", "--os=linux", "--deny-warnings", "--format=json"]);
        let holds = match block
            .tag
            .strip_prefix("fence,")
            .filter(|code| *code != "owner")
        {
            Some(code) => diagnostics(&ran.out)
                .iter()
                .any(|found| found["code"] == code),
            None => ran.code == 0,
        };
        assert!(holds, "{}: {}{}", block.place, ran.out, ran.err);
    }
}

#[test]
fn every_session_prints_what_it_shows() {
    run_sessions("console");
}

#[test]
fn shown_lines_must_come_in_order() {
    assert!(appears("a…c\nd\n", "a b c\nx\nd\n"));
    assert!(!appears("d\na…c\n", "a b c\nx\nd\n"));
}

#[test]
fn every_code_has_a_section_with_an_example() {
    let page = read("book/src/diagnostics.md");
    let sections: Vec<_> = page
        .split("\n## ")
        .skip(1)
        .map(|section| section.split_once('\n').unwrap())
        .collect();
    assert_eq!(
        crate::diagnostics::codes(),
        sections
            .iter()
            .map(|(code, _)| (*code).to_owned())
            .collect()
    );
    // No policy earns these.
    for (code, text) in sections
        .into_iter()
        .filter(|(code, _)| !["proof-failed", "owner-left-out"].contains(code))
    {
        assert!(
            text.contains(&format!("```fence,{code}\n")) || text.contains(&format!("[{code}]")),
            "{code}"
        );
    }
}

#[test]
fn every_gap_kind_is_in_a_targets_table() {
    let sources = crate::layers::sources();
    let declarations = sources.iter().filter(|source| {
        source.path.ends_with("gap_kind.rs") || source.path.ends_with("gap_kinds.rs")
    });
    let calls = declarations.flat_map(|source| source.text.split("::new(\"").skip(1));
    let kinds: Vec<&str> = calls.filter_map(|rest| rest.split('"').next()).collect();
    assert!(kinds.contains(&"host-port") && kinds.contains(&"tool-reads"));
    let pages = fs::read_dir(project("book/src/targets")).unwrap();
    let tables: String = pages
        .map(|page| fs::read_to_string(page.unwrap().path()).unwrap())
        .collect();
    for kind in kinds {
        assert!(tables.contains(&format!("\n| `{kind}` |")), "{kind}");
    }
}
