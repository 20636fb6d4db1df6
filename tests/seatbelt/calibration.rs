//! The model gives the results that others have published from real Macs. Hard links, clones and
//! the user's own symbolic links are beyond it, since they take a file system.

use crate::profile::Profile;
use crate::regex::Regex;
use crate::request::{Object, fact, file, folder, local, remote};

const READ: &str = "file-read-data";
const STAT: &str = "file-read-metadata";
const WRITE: &str = "file-write-data";
const CREATE: &str = "file-write-create";
const UNLINK: &str = "file-write-unlink";
const CONNECT: &str = "network-outbound";

/// A default verdict, the rules, and what was observed under them.
type Row<'a> = (&'a str, &'a str, &'a [(&'static str, Object, bool)]);

#[track_caller]
fn reproduces(rows: &[Row]) {
    for (base, rules, observed) in rows {
        let profile = Profile::load(&format!("(version 1) ({base} default) {rules}")).unwrap();
        for (index, (operation, object, allowed)) in observed.iter().enumerate() {
            assert_eq!(
                profile.allows(operation, object),
                *allowed,
                "{rules}, observation {index}"
            );
        }
    }
}

#[test]
#[rustfmt::skip]
fn the_last_match_wins_whatever_its_depth() {
    reproduces(&[
        ("allow", r#"(deny file-read* (subpath "/p"))"#, &[(READ, file("/p/c/f"), false)]),
        ("allow", r#"(allow file-read* (subpath "/p/c")) (deny file-read* (subpath "/p"))"#, &[
            (READ, file("/p/c/f"), false),
        ]),
        ("allow", r#"(deny file-read* (subpath "/p")) (allow file-read* (subpath "/p/c"))"#, &[
            (READ, file("/p/c/f"), true),
            (READ, file("/p/g"), false),
        ]),
        ("allow", r#"(deny file-write* (subpath "/p")) (allow file-write* (subpath "/p/c"))"#, &[
            (WRITE, file("/p/c/f"), true),
            (CREATE, file("/p/n"), false),
        ]),
        ("deny",
         r#"(allow file-read-data (subpath "/")) (deny file-read-data (literal "/p/s"))"#,
         &[
            (READ, file("/p/s"), false),
        ]),
        ("deny",
         r#"(deny file-read-data (subpath "/k")) (allow file-read-data (literal "/k/db"))"#,
         &[
            (READ, file("/k/db"), true),
        ]),
        ("deny",
         r#"(deny file-write-unlink (subpath "/h")) (allow file-write-unlink (subpath "/h/p"))"#,
         &[
            (UNLINK, file("/h/p/f"), true),
        ]),
        ("deny",
         r#"(deny network-outbound (subpath "/p")) (allow network-outbound (subpath "/p/c"))"#,
         &[
            (CONNECT, file("/p/c/sock"), true),
        ]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_narrower_operation_or_a_filter_beats_a_later_rule() {
    let metadata = r#"(deny file-read* (subpath "/h")) (allow file-read-metadata (subpath "/h"))"#;
    reproduces(&[
        ("deny", r#"(allow file-read-data (subpath "/")) (deny file-read* (literal "/p/s"))"#, &[
            (READ, file("/p/s"), true),
        ]),
        ("deny", r#"(deny file-read-data (subpath "/k")) (allow file-read* (literal "/k/db"))"#, &[
            (READ, file("/k/db"), false),
        ]),
        ("deny",
         r#"(deny file-write-unlink (subpath "/h")) (allow file-write* (subpath "/h/p"))"#,
         &[
            (UNLINK, file("/h/p/f"), false),
        ]),
        ("allow", metadata, &[(STAT, file("/h/f"), true), (READ, file("/h/f"), false)]),
        ("allow", &format!(r#"{metadata} (deny file-read-metadata (subpath "/h/c"))"#), &[
            (STAT, folder("/h/c"), false),
        ]),
        ("deny", r#"(deny network-outbound (subpath "/p")) (allow network-outbound)"#, &[
            (CONNECT, file("/p/sock"), false),
        ]),
        ("deny",
         r#"(allow file-write* (subpath "/p"))
         (deny file-write-unlink file-write-create (literal "/p"))"#,
         &[
            (UNLINK, folder("/p"), false),
            (CREATE, file("/p/n"), true),
        ]),
    ]);
}

#[test]
#[rustfmt::skip]
fn paths_match_by_their_real_names_in_any_case() {
    let secret = r#"(allow file-read* (subpath "/p")) (deny file-read* (subpath "/p/s"))"#;
    let writable = format!(r#"{secret} (allow file-write* (subpath "/p"))"#);
    reproduces(&[
        ("deny", r#"(allow file-read* (subpath "/h/p"))"#, &[
            (READ, file("/h/p/f"), true),
            (STAT, folder("/h"), false),
        ]),
        ("allow", r#"(deny file-read* (literal "/etc/hosts"))"#, &[
            (READ, file("/etc/hosts"), true),
        ]),
        ("allow", r#"(deny file-read* (literal "/private/etc/hosts"))"#, &[
            (READ, file("/etc/hosts"), false),
        ]),
        ("deny", r#"(allow file-write* (subpath "/tmp"))"#, &[(CREATE, file("/tmp/x"), false)]),
        ("allow", r#"(deny file-read* (subpath "/System/Volumes/Data/Users"))"#, &[
            (READ, file("/Users/u/f"), true),
        ]),
        ("allow", r#"(deny file-read* (subpath "/Users"))"#, &[
            (READ, file("/System/Volumes/Data/Users/u/f"), false),
        ]),
        ("allow", r#"(deny file-read* (subpath "/h/.ssh"))"#, &[(READ, file("/h/.SSH/k"), false)]),
        ("allow", r##"(deny file-write* (regex #"\.zshrc$"))"##, &[
            (CREATE, file("/p/.ZSHRC"), false),
        ]),
        ("deny",
         r##"(allow file-read* (subpath "/p"))
         (deny file-read-data (regex #"^/p/(?:.*/)?\.env$"))"##,
         &[
            (READ, file("/p/d/.env"), true),
        ]),
        ("deny",
         r##"(allow file-read* (subpath "/p")) (deny file-read-data (regex #"^/p/(.*/)?\.env$"))"##,
         &[
            (READ, file("/p/d/.env"), false),
        ]),
        ("deny", secret, &[(READ, file("/p/s"), false)]),
        // A rename is an unlink and a create.
        ("deny", &writable, &[
            (UNLINK, file("/p/s"), true),
            (CREATE, file("/p/t"), true),
            (READ, file("/p/t"), true),
        ]),
        ("deny", &format!(r#"{writable} (deny file-write-unlink (subpath "/p/s"))"#), &[
            (UNLINK, file("/p/s"), false),
        ]),
    ]);
}

#[test]
#[rustfmt::skip]
fn addresses_and_processes() {
    let bind = "network-bind";
let inspect = "process-info-pidinfo";
    let own = "(allow process-info* (target self))";
    reproduces(&[
        ("deny", r#"(allow network-outbound (remote ip "localhost:3128"))"#, &[
            (CONNECT, remote("127.0.0.1", 3128), true),
            (CONNECT, remote("::1", 3128), true),
            (CONNECT, remote("::1", 3129), false),
        ]),
        ("deny", r#"(allow network-outbound (remote ip "localhost:*"))"#, &[
            (CONNECT, remote("::ffff:127.0.0.1", 80), false),
        ]),
        ("deny", r#"(allow network-outbound (local ip "localhost:*"))"#, &[
            (CONNECT, remote("192.0.2.1", 443), true),
        ]),
        ("allow",
         r#"(deny network-bind (local ip "*:*")) (allow network-bind (local ip "localhost:4000"))"#,
         &[
            (bind, local("127.0.0.1", 4000), true),
            (bind, local("0.0.0.0", 4000), true),
            (bind, local("127.0.0.1", 4001), false),
            (bind, local("127.0.0.1", 0), false),
        ]),
        ("deny", own, &[(inspect, fact("target", "others"), true)]),
        ("deny", &format!("{own} (deny process-info*) (allow process-info* (target \
            same-sandbox))"),
            &[(inspect, fact("target", "others"), false),
            (inspect, fact("target", "same-sandbox"), true)]),
    ]);
}

fn rejection(rules: &str) -> Option<String> {
    Profile::sound(&format!("(version 1) (deny default) {rules}")).err()
}

fn deny_reading(filter: &str, text: &str) -> String {
    format!("(deny file-read* ({filter} \"{text}\"))")
}

#[test]
fn dead_and_undefined_forms_are_rejected() {
    let rule = str::to_owned;
    let rejected = [
        (deny_reading("regex", "^/p/(?:a|b)$"), "dead group"),
        (deny_reading("regex", "(?i)^/p"), "nothing to repeat"),
        (deny_reading("regex", "^/p{1,2}"), "counted repeat"),
        (
            deny_reading("regex", r"^/p\\d"),
            "unknown escape in the regex",
        ),
        (deny_reading("regex", "^/[[:alpha:]]"), "unknown class"),
        (deny_reading("regex", r"^/p\.q"), "unknown escape"),
        (deny_reading("regex", "^/tmp(/.*)?/a$"), "dead path"),
        (deny_reading("literal", r"/caf\u00e9"), "unknown escape"),
        (deny_reading("literal", "/a\nb"), "control character"),
        (
            deny_reading("literal", &format!("/{}", "a".repeat(1023))),
            "too long",
        ),
        (deny_reading("literal", "/tmp"), "dead path"),
        (
            rule(r#"(allow file-read-metadata (literal "/tmp/a"))"#),
            "dead path",
        ),
        (rule("(deny file-link*)"), "unknown operation"),
        (
            rule("(allow process-exec (with no-sandbox))"),
            "unknown filter",
        ),
        (rule("(begin (allow file-read*)"), "unbalanced"),
        (
            rule(r#"(allow network-outbound (remote ip "127.0.0.1:*"))"#),
            "bad address",
        ),
        (
            rule(r#"(allow network-outbound (remote ip "example.com:443"))"#),
            "bad address",
        ),
        (
            rule(r#"(allow network-outbound (remote ip "localhost:0"))"#),
            "bad address",
        ),
        (
            rule(r#"(deny network-outbound (remote ip "localhost:18080"))"#),
            "IP deny",
        ),
        (
            rule(r#"(allow network-outbound (require-not (remote ip "*:25")))"#),
            "IP deny",
        ),
        (
            rule(r#"(allow network* (local ip "localhost:*"))"#),
            "on outbound",
        ),
        (rule("(allow lsopen) (deny lsopen)"), "opposed"),
        (
            rule(r#"(allow file-read-data) (deny file-read* (subpath "/p"))"#),
            "shadow",
        ),
    ];
    let spellings = [
        "/a//b",
        "/a/./b",
        "/a/../b",
        "/a/",
        "a",
        "/tmp/a",
        "/var",
        "/ETC/a",
        "/System/Volumes/Data/Users/u",
    ];
    for (rules, why) in rejected
        .into_iter()
        .chain(spellings.map(|text| (deny_reading("subpath", text), "dead path")))
    {
        assert!(
            rejection(&rules).is_some_and(|error| error.contains(why)),
            "{rules}: {:?}",
            rejection(&rules)
        );
    }
    assert_eq!(
        rejection(&deny_reading("literal", &format!("/{}", "a".repeat(1022)))),
        None
    );
    assert_eq!(
        rejection(r#"(allow file-read-metadata (literal "/tmp"))"#),
        None
    );
}

#[test]
fn regexes_match_as_usual() {
    let regex = Regex::new(r"^/(a|bé)+/[^/]*\.[0-9]?(/.*)?$").unwrap();
    for (text, matches) in [
        ("/abéa/x.1", true),
        ("/a/./y/z", true),
        ("//x.1", false),
        ("/a/x/y.1", false),
        ("/a/x.12", false),
    ] {
        assert_eq!(regex.is_match(text), matches, "{text}");
    }
}
