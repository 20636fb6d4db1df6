//! Seeded policies of nested and overlapping rules, each probed where its rules lie.
//! `FENCEC_TEST_POLICIES` asks for more of each kind.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use unicode_normalization::UnicodeNormalization;

use crate::common::random::{how_many, one_of, samples};
use crate::common::{World, diagnostics};
use crate::judge::{HOME, Judge, WORKSPACE, emit};

/// A segment of a rule, and the names to try in its place.
type Segment = (&'static str, &'static [&'static str]);

const PLAIN: &[Segment] = &[("a", &["a"]), ("a", &["a"]), ("b", &["b"]), ("ab", &["ab"])];
const WILD: &[Segment] = &[
    ("*", &["a", "b", ".c"]),
    ("?", &["a", "ab"]),
    ("a*", &["a", "ab", "ba"]),
    ("{a,b}", &["a", "b"]),
];
const ANY_DEPTH: Segment = ("**", &["a", "b/a", "workspace/a"]);
const ODD: &[Segment] = &[
    ("a.b", &["a.b", "axb"]),
    ("A b", &["a B"]),
    ("caf\u{e9}", &["caf\u{e9}", "cafe"]),
    ("CAFE\u{301}", &["caf\u{e9}"]),
    ("[ab]", &["[ab]", "a"]),
    ("(a|b)+$^", &["(a|b)+$^", "a"]),
    (r#"q\"); \\"#, &[r#"q"); \"#]),
    (r"a\*\?", &["a*?", "abc"]),
    (r"a\{2\}", &["a{2}", "aa"]),
    ("日本*", &["日本語", "日"]),
    ("caf?", &["caf\u{e9}", "caf"]),
];

/// Homes and workspaces.
const LAYOUTS: &[(&str, &str)] = &[
    (HOME, WORKSPACE),
    (HOME, "/Users/user/a/b"),
    (HOME, "/Volumes/work/a"),
    ("/private/tmp/home", "/private/tmp/home/a"),
];
const ODD_LAYOUTS: &[(&str, &str)] = &[
    (
        "/Users/Zo\u{eb} O'Neil",
        "/Users/Zoe\u{308} o'neil/c++ (old)",
    ),
    (r#"/Users/a"b\c"#, r#"/Users/a"b\c/[x]{1,2}*?"#),
    ("/Users/a.b|c", "/Volumes/$x^;#/(?:w)"),
];

/// One segment of a rule's path, and which of its names the real path goes on with.
type Step = (Segment, Index);

#[derive(Debug)]
struct Rule {
    section: &'static str,
    verdict: &'static str,
    start: &'static str,
    steps: Vec<Step>,
    exception: Option<Step>,
}

fn rules(segments: &[Segment], most: usize) -> impl Strategy<Value = Vec<Rule>> + use<> {
    let step = (select(segments.to_vec()), any::<Index>()).boxed();
    let has_wildcards = segments.len() > PLAIN.len();
    let deny_step = if has_wildcards {
        prop_oneof![7 => step.clone(), 1 => (Just(ANY_DEPTH), any::<Index>())].boxed()
    } else {
        step.clone()
    };
    let body = prop_oneof![
        (Just("allow"), vec(step, 1..=3), Just(None)),
        (
            Just("deny"),
            vec(deny_step.clone(), 1..=3),
            weighted(0.33, deny_step)
        ),
    ];
    let rule = (
        one_of(&["reads", "writes"]),
        one_of(&[".", ".", "~", "/tmp"]),
        body,
    )
        .prop_map(|(section, start, (verdict, steps, exception))| Rule {
            section,
            verdict,
            start,
            steps,
            exception,
        });
    vec(rule, 1..=most)
}

/// Writes rules out, and gathers the real paths near them.
struct Writer<'a> {
    home: &'a str,
    workspace: &'a str,
    probes: Vec<String>,
}

impl Writer<'_> {
    fn rules(&mut self, rules: &[Rule]) -> String {
        rules.iter().map(|rule| self.rule(rule)).collect()
    }

    fn rule(&mut self, rule: &Rule) -> String {
        let mut pattern = rule.start.to_owned();
        let mut real = match rule.start {
            "." => self.workspace.to_owned(),
            "~" => self.home.to_owned(),
            other => format!("/private{other}"),
        };
        for ((segment, names), choice) in &rule.steps {
            self.probe(&real, names);
            pattern = format!("{pattern}/{segment}");
            real = format!("{real}/{}", choice.get(names));
        }
        let mut except = String::new();
        if let Some(((segment, names), _)) = rule.exception {
            self.probe(&real, names);
            except = format!(" except \"{pattern}/{segment}\"");
        }
        format!(
            "{} {{ {} \"{pattern}\"{except} }}\n",
            rule.section, rule.verdict
        )
    }

    fn probe(&mut self, folder: &str, names: &[&str]) {
        self.probes
            .extend(names.iter().map(|name| format!("{folder}/{name}")));
    }
}

fn compare(segments: &[Segment], layouts: &'static [(&str, &str)]) {
    let choices = (
        select(layouts),
        one_of(&["", "", "mode strict\n"]),
        one_of(&["--agent=", "--agent=x"]),
        one_of(&["--no-owner", "--no-owner", "--owner=owner.fence"]),
    );
    let layers = [7, 2, 3].map(|most| rules(segments, most));
    let count = how_many(35);
    let world = World::new();
    let mut faults = Vec::new();
    let mut refused = 0;
    for (choices, [top, of_agent, of_owner]) in samples(0, count, (choices, layers)) {
        let ((home, workspace), mode, agent, ownership) = choices;
        let mut writer = Writer {
            home,
            workspace,
            probes: vec![format!("{home}/.ssh")],
        };
        let policy = format!(
            "{mode}{}agent x {{\n{}}}\n",
            writer.rules(&top),
            writer.rules(&of_agent)
        );
        let owner = writer.rules(&of_owner);
        world
            .file("policy.fence", &policy)
            .file("owner.fence", &owner);
        let flags = ["--home", home, "--workspace", workspace, agent, ownership];

        let emitted = emit(&world, &flags);
        if emitted.code != 0 {
            let mut errors = diagnostics(&emitted.err)
                .into_iter()
                .filter(|found| found["severity"] == 1);
            let is_deserved = errors.all(|error| error["code"] == "hidden-workspace");
            assert!(
                is_deserved && emitted.code == 1,
                "{}\n{policy}",
                emitted.err
            );
            refused += 1;
            continue;
        }
        let mut probes = writer.probes;
        // A Mac takes another case and another Unicode form for the same name.
        for path in probes.iter_mut().step_by(4) {
            *path = path.to_uppercase().nfd().collect();
        }
        let found = Judge::new(&world, &flags, &probes).faults(&emitted);
        if !found.is_empty() {
            faults.push(format!("{flags:?}: {found:#?}\n{policy}owner:\n{owner}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(
        refused * 3 <= count,
        "{refused} of {count} policies were refused"
    );
}

#[test]
fn plain_rules() {
    compare(PLAIN, LAYOUTS);
}

#[test]
fn wildcard_rules() {
    compare(&[PLAIN, WILD].concat(), LAYOUTS);
}

#[test]
fn odd_characters() {
    compare(&[PLAIN, WILD, ODD].concat(), ODD_LAYOUTS);
}

#[track_caller]
fn has_no_fault(policy: &str, flags: &[&str], names: &[&str]) {
    let world = World::with(policy);
    let flags = [&["--no-owner"], flags].concat();
    let probes: Vec<_> = names
        .iter()
        .map(|name| format!("{WORKSPACE}/{name}"))
        .collect();
    assert_eq!(
        Judge::new(&world, &flags, &probes).faults(&emit(&world, &flags)),
        [""; 0]
    );
}

#[test]
fn a_path_longer_than_a_string_may_be() {
    let path = vec!["\u{e9}.".repeat(60); 8].join("/");
    let policy = format!("reads {{ deny \"./{path}/a\", \"./{path}/*.pem\" }}");
    has_no_fault(
        &policy,
        &[],
        &[
            &format!("{path}/a"),
            &format!("{path}/b"),
            &format!("{path}/b.pem"),
        ],
    );
}

#[test]
fn a_deny_that_is_reopened_for_reading_keeps_its_folders_in_place() {
    has_no_fault(
        r#"reads { deny "./a/b" }; agent x { reads { allow "./a/b" } }"#,
        &["--agent=x"],
        &["a/b"],
    );
}

#[test]
fn a_deny_at_any_depth_from_a_read_only_folder_reports_its_gap() {
    has_no_fault(r#"reads { deny "~/**/secret" }"#, &[], &["a/secret"]);
}
