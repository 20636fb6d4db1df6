//! The temp folders. Programs outside trust what they find in the shared ones.

use super::filter::Filter;
use super::profile::Profile;
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, Loss};
use crate::bind::users_temp;
use crate::diagnostic::digest;
use crate::host::Layout;
use crate::pattern::{AbsPath, Glob, Pattern, Segment, Token, Wildcard};
use crate::policy::{Origin, Role, Rule, Verdict};

const PRIVATE_PREFIX: &str = "fencec-tmp-";

const XCRUN: &str = "`xcrun_db` in the shared temp folders cannot be written, since Apple's git and \
                     compilers run what it names";
const OTHERS: &str = "the private temp folders of other workspaces are hidden";
const USERS: &str = "the user's own temp folder is read-only, and a private one stands in for it";

/// It lasts from run to run, since xcrun takes a second to fill its cache. The name is short and
/// without `/private`, since the path of a socket holds 103 bytes.
pub fn private_folder_of(layout: &Layout) -> AbsPath {
    let digest = digest(format!("{}\0{}", layout.home, layout.workspace));
    AbsPath::new(&format!("/tmp/{PRIVATE_PREFIX}{digest:.12}"))
}

/// None where the policy closes `/tmp`, or has its own use for `TMPDIR`.
pub fn private_folder(cx: &Lowering) -> Option<AbsPath> {
    let (bound, folder) = (cx.bound, private_folder_of(cx.layout));
    let is_writable = bound
        .writes
        .decide(cx.layout.plain(folder.clone()).base())
        .allows();
    let is_taken = bound.sets.iter().any(|set| set.name == "TMPDIR")
        || cx.is_held_to(&bound.expected.env, |rule| {
            rule.allows() && rule.matches("TMPDIR")
        });
    (is_writable && !is_taken).then_some(folder)
}

/// After the policy's rules. Returns the denies, whose folders must stay in place.
pub fn close_shared(
    cx: &mut Lowering,
    profile: &mut Profile,
    private: Option<&AbsPath>,
) -> Vec<Rule<Glob>> {
    profile.heading("The temp folders that other programs use");
    let shared = cx.layout.plain(cx.layout.temp());
    let users = users_temp(cx.layout);
    let mut denies = Vec::new();
    if let Some(users) = users.clone().filter(|_| private.is_some()) {
        denies.extend(read_only(cx, profile, users, USERS));
    }
    for folder in [&shared].into_iter().chain(&users) {
        denies.extend(read_only(
            cx,
            profile,
            starting_with(folder, "xcrun_db"),
            XCRUN,
        ));
    }
    let own = private.map(|folder| cx.layout.plain(folder.clone()));
    let others = deny(cx, starting_with(&shared, PRIVATE_PREFIX), OTHERS).excepting(&own);
    profile.deny(OTHERS, "file-read* file-write*", [filter(&others)]);
    cx.limit(Direction::Narrower, OTHERS, Loss::access(&others));
    denies.push(others);
    denies
}

fn read_only(
    cx: &mut Lowering,
    profile: &mut Profile,
    paths: Glob,
    limit: &'static str,
) -> Option<Rule<Glob>> {
    let rule = deny(cx, paths, limit);
    let is_expected = |claim: &Rule<Glob>| claim.allows() && rule.matches(claim.pattern.base());
    if rule.is_void()
        || !cx.lies_in_writable(&rule)
        || cx.is_held_to(&cx.bound.expected.writes, is_expected)
    {
        return None;
    }
    profile.deny(limit, "file-write*", [filter(&rule)]);
    cx.limit(Direction::Narrower, limit, Loss::write(&rule));
    Some(rule)
}

/// It spares what an allow names inside `paths`, such as a workspace that lies there.
fn deny(cx: &Lowering, paths: Glob, limit: &str) -> Rule<Glob> {
    let is_default_temp = |rule: &Rule<Glob>| {
        rule.origin.role == Role::Default
            && rule.pattern == paths
            && *paths.base() != cx.layout.workspace
    };
    let named =
        cx.bound.writes.overlapping(&paths).filter(|rule| {
            rule.allows() && paths.contains(&rule.pattern) && !is_default_temp(rule)
        });
    let origin = Origin::built_in(Role::Baseline, limit);
    Rule::new(Verdict::Deny, paths.clone(), &origin).excepting(named.map(|rule| &rule.pattern))
}

fn filter(deny: &Rule<Glob>) -> Filter {
    Filter::Tree(deny.pattern.clone()).excepting(deny.except.iter().cloned().map(Filter::Tree))
}

fn starting_with(folder: &Glob, start: &str) -> Glob {
    let name = Wildcard::new(start.chars().map(Token::Char).chain([Token::Many]));
    folder.with_tail(&[folder.tail(), &[Segment::Wild(name)]].concat())
}
