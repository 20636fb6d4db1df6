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
    // No policy earns `proof-failed`.
    for (code, text) in sections
        .into_iter()
        .filter(|(code, _)| *code != "proof-failed")
    {
        assert!(
            text.contains(&format!("```fence,{code}\n")) || text.contains(&format!("[{code}]")),
            "{code}"
        );
    }
}

#[test]
fn every_gap_kind_is_in_a_targets_table() {
    let words = read("src/policy/words.rs");
    let declared = words
        .split_once("GapKind {")
        .unwrap()
        .1
        .split_once('}')
        .unwrap()
        .0;
    let kinds: Vec<&str> = declared.split('"').skip(1).step_by(2).collect();
    assert!(kinds.contains(&"host-port"));
    let pages = fs::read_dir(project("book/src/targets")).unwrap();
    let tables: String = pages
        .map(|page| fs::read_to_string(page.unwrap().path()).unwrap())
        .collect();
    for kind in kinds {
        assert!(tables.contains(&format!("\n| `{kind}` |")), "{kind}");
    }
}

#[test]
fn imports_run_the_way_that_the_architecture_page_says() {
    let page = std::fs::read_to_string(crate::common::project("book/src/architecture.md")).unwrap();
    let rows = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once('`'))
        .map(|(name, _)| name);
    let folders: Vec<&str> = rows.filter(|name| !name.contains('/')).collect();
    let source = crate::common::project("src");
    for file in walkdir::WalkDir::new(&source)
        .min_depth(2)
        .into_iter()
        .map(Result::unwrap)
        .filter(|file| file.file_type().is_file())
    {
        let folder = file
            .path()
            .strip_prefix(&source)
            .unwrap()
            .iter()
            .next()
            .unwrap();
        let own = folders.iter().position(|name| *name == folder).unwrap();
        let text = std::fs::read_to_string(file.path()).unwrap();
        for later in &folders[own + 1..] {
            assert!(
                !text.contains(&format!("crate::{later}")),
                "{} imports {later}",
                file.path().display()
            );
        }
    }
}
