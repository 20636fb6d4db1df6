//! The decisions alone. The calls that lead to them are tested under `run`.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use super::super::lookup::Found;
use super::*;
use crate::pattern::PathPattern;
use crate::policy::Verdict;

fn glob(text: &str) -> Glob {
    let segments = &PathPattern::parse(text, false).unwrap()[0].segments;
    Glob::new(&AbsPath::root(), segments, Case::Sensitive)
}

fn rule(verdict: Verdict, pattern: &str, except: &[&str]) -> Rule<Glob> {
    let except = Vec::from_iter(except.iter().copied().map(glob));
    Rule::new(verdict, glob(pattern), &Arc::default()).excepting(&except)
}

fn rules(list: Vec<Rule<Glob>>) -> Rules<Glob> {
    Rules::new(list, rule(Verdict::Allow, "/", &[]), Case::Sensitive)
}

/// The last name of `path` in `folder`, which the rules know by the rest of `path`.
fn spot(folder: &Path, path: &str) -> Spot {
    let path = AbsPath::new(path);
    Spot {
        folder: File::open(folder).unwrap().into(),
        name: path.name().into(),
        path,
        found: Some(Found {
            kind: FileType::Directory,
            inode: 0,
        }),
        is_plainly_reached: true,
    }
}

/// Its file system does not say how it compares names.
const UNKNOWN: &str = "/proc";

#[test]
fn a_link_is_refused_where_a_denied_name_would_lead_through_it() {
    let rules = rules(vec![
        rule(Verdict::Deny, "/plain/a/key", &[]),
        rule(Verdict::Deny, "/starred/*/b/key", &[]),
        rule(Verdict::Deny, "/twice/*/*/key", &[]),
        rule(Verdict::Deny, "/deep/**/c/**/key", &[]),
        rule(Verdict::Deny, "/deep/**/d/key", &[]),
        rule(Verdict::Allow, "/open", &["/open/a/key"]),
        rule(Verdict::Deny, "/open/b/key", &[]),
    ]);
    let refuses = |path: &str, kind| on_making(&rules, &AbsPath::new(path), kind).is_some();
    for way in [
        "/plain/a",
        "/plain",
        "/starred/x",
        "/starred/x/b",
        "/twice/x",
        "/deep",
        "/deep/x/d",
        "/open/a",
    ] {
        assert!(refuses(way, FileType::Symlink), "{way}");
        assert!(!refuses(way, FileType::Directory), "{way}");
    }
    for other in [
        "/plain/b",
        "/starred/x/y",
        "/deep/x",
        "/deep/x/c",
        "/open/b",
    ] {
        assert!(!refuses(other, FileType::Symlink), "{other}");
    }
}

#[test]
fn another_spelling_is_refused_unless_the_folder_is_known_to_tell_them_apart() {
    let rules = rules(vec![rule(Verdict::Deny, "/w/*.key", &["/w/open.key"])]);
    let exact = tempfile::tempdir().unwrap();
    let refuses = |folder: &Path, path: &str| {
        let judge = Judge::new(&rules);
        judge
            .on_making(&spot(folder, path), FileType::RegularFile)
            .is_some()
    };
    assert!(refuses(exact.path(), "/w/a.key"));
    assert!(!refuses(exact.path(), "/w/a.KEY"));
    assert!(refuses(Path::new(UNKNOWN), "/w/a.KEY"));
    assert!(!refuses(Path::new(UNKNOWN), "/w/OPEN.KEY"));
    let cannot_be_asked = tempfile::NamedTempFile::new().unwrap();
    assert!(refuses(cannot_be_asked.path(), "/w/a.KEY"));
}

#[test]
fn a_folder_is_judged_with_all_that_it_holds() {
    // The judge changes its working folder, which the other tests must not share.
    nix::sched::unshare(nix::sched::CloneFlags::CLONE_FS).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let (exact, unknown) = (scratch.path(), Path::new(UNKNOWN));
    fs::create_dir_all(exact.join("box/inner/key")).unwrap();
    let denied = [
        "/w/same/inner/key",
        "/w/other/inner/KEY",
        "/held/box/inner/key",
        "/w/gone",
    ];
    let rules = rules(denied.map(|path| rule(Verdict::Deny, path, &[])).into());
    let judge = Judge::new(&rules);
    let refused = |folder: &Path, to: &str| {
        let denial = judge.on_moving(&spot(exact, "/w/box"), &spot(folder, to));
        denial.unwrap().map(|denial| denial.path.to_string())
    };
    assert_eq!(refused(exact, "/w/free"), None);
    assert_eq!(refused(exact, "/w/gone").unwrap(), "/w/gone");
    assert_eq!(refused(exact, "/w/same").unwrap(), "/w/same/inner/key");
    assert_eq!(refused(exact, "/w/other"), None);
    assert_eq!(refused(unknown, "/w/other").unwrap(), "/w/other/inner/key");

    assert!(judge.pinning(&spot(exact, "/w/box")).is_none());
    let pin = judge.pinning(&spot(exact, "/held/box")).unwrap();
    assert_eq!(pin.path.as_str(), "/held/box/inner/key");
}
