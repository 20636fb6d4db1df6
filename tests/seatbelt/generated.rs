//! Seeded policies of nested and overlapping rules, each probed where its rules lie.
//! `FENCEC_TEST_POLICIES` asks for more of each kind.

use unicode_normalization::UnicodeNormalization;

use crate::common::{Dice, World, diagnostics};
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
const SITES: &[(&str, &str)] = &[
    (HOME, WORKSPACE),
    (HOME, "/Users/user/a/b"),
    (HOME, "/Volumes/work/a"),
    ("/private/tmp/home", "/private/tmp/home/a"),
];
const ODD_SITES: &[(&str, &str)] = &[
    (
        "/Users/Zo\u{eb} O'Neil",
        "/Users/Zoe\u{308} o'neil/c++ (old)",
    ),
    (r#"/Users/a"b\c"#, r#"/Users/a"b\c/[x]{1,2}*?"#),
    ("/Users/a.b|c", "/Volumes/$x^;#/(?:w)"),
];

struct Generator<'a> {
    dice: Dice,
    segments: &'a [Segment],
    home: &'a str,
    workspace: &'a str,
    probes: Vec<String>,
}

impl Generator<'_> {
    /// A path of a rule, and a real one near it, each a segment longer.
    fn deeper(&mut self, (rule, real): (String, String), may_recurse: bool) -> (String, String) {
        let recurses = may_recurse && self.segments.len() > PLAIN.len() && self.dice.below(8) == 0;
        let (segment, names) = if recurses {
            ANY_DEPTH
        } else {
            self.dice.pick(self.segments)
        };
        self.probes
            .extend(names.iter().map(|name| format!("{real}/{name}")));
        (
            format!("{rule}/{segment}"),
            format!("{real}/{}", self.dice.pick(names)),
        )
    }

    fn rule(&mut self) -> String {
        let (section, verdict) = (
            self.dice.pick(&["reads", "writes"]),
            self.dice.pick(&["allow", "deny"]),
        );
        let denies = verdict == "deny";
        let starts = [
            (".", self.workspace),
            (".", self.workspace),
            ("~", self.home),
            ("/tmp", "/private/tmp"),
        ];
        let (start, real) = self.dice.pick(&starts);
        let mut path = (start.to_owned(), real.to_owned());
        for _ in 0..=self.dice.below(3) {
            path = self.deeper(path, denies);
        }
        let has_exception = denies && self.dice.below(3) == 0;
        let except = if has_exception {
            format!(" except \"{}\"", self.deeper(path.clone(), true).0)
        } else {
            String::new()
        };
        format!("{section} {{ {verdict} \"{}\"{except} }}\n", path.0)
    }

    fn rules(&mut self, most: usize) -> String {
        (0..=self.dice.below(most)).map(|_| self.rule()).collect()
    }
}

fn compare(segments: &[Segment], sites: &[(&str, &str)]) {
    let count = std::env::var("FENCEC_TEST_POLICIES").map_or(35, |count| count.parse().unwrap());
    let (world, mut faults, mut refused) = (World::new(), Vec::new(), 0);
    for seed in 0..count {
        let mut dice = Dice(seed);
        let (home, workspace) = dice.pick(sites);
        let mode = dice.pick(&["", "", "mode strict\n"]);
        let agent = dice.pick(&["--agent=", "--agent=x"]);
        let ownership = dice.pick(&["--no-owner", "--no-owner", "--owner=owner.fence"]);
        let mut generator = Generator {
            dice,
            segments,
            home,
            workspace,
            probes: vec![format!("{home}/.ssh")],
        };
        let policy = format!(
            "{mode}{}agent x {{\n{}}}\n",
            generator.rules(7),
            generator.rules(2)
        );
        let owner = generator.rules(3);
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
                "seed {seed}: {}\n{policy}",
                emitted.err
            );
            refused += 1;
            continue;
        }
        let mut probes = generator.probes;
        probes
            .iter_mut()
            .step_by(4)
            .for_each(|path| *path = path.to_uppercase().nfd().collect());
        let found = Judge::new(&world, &flags, &probes).faults(&emitted);
        faults.extend(
            (!found.is_empty())
                .then(|| format!("seed {seed}, {flags:?}: {found:#?}\n{policy}owner:\n{owner}")),
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(
        refused * 3 <= count,
        "{refused} of {count} policies were refused"
    );
}

#[test]
fn plain_rules() {
    compare(PLAIN, SITES);
}

#[test]
fn wildcard_rules() {
    compare(&[PLAIN, WILD].concat(), SITES);
}

#[test]
fn odd_characters() {
    compare(&[PLAIN, WILD, ODD].concat(), ODD_SITES);
}

#[track_caller]
fn has_no_fault(policy: &str, flags: &[&str], names: &[&str]) {
    let (world, flags) = (World::with(policy), [&["--no-owner"], flags].concat());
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
