//! What `mode strict` leaves readable, so that programs behave as they do outside: the files that
//! git's settings and the variables name, and what the presets have gained since the first release.
//!
//! These are exceptions to the mode and no allows, so every class and every written deny still holds.

use super::expected::Expected;
use super::sections;
use crate::host::{GitFacts, Machine, SHARED_IN_HOME, paths_in_variables};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Policy, Profile};

/// `is_writable` says whether some agent of the policy may write a path.
pub fn in_hidden_home(
    policy: &Policy,
    profile: &Profile,
    machine: &dyn Machine,
    git: &GitFacts,
    is_writable: &dyn Fn(&AbsPath) -> bool,
) -> Vec<Glob> {
    let layout = machine.layout();
    let is_wanted = |path: &AbsPath| {
        let inside = path.relative_to(&layout.home);
        inside.is_some_and(|inside| !SHARED_IN_HOME.contains(&inside))
            && !path.is_within(&layout.workspace)
            && !layout.workspace.is_within(path)
            && !path.is_within(&layout.home.join(".config/git"))
            && *path != layout.home
            && machine.kind(path).is_some()
    };
    let mut paths = paths_in_variables(layout, |name| {
        let variables = sections::env(policy, profile, &[], &[]);
        variables.decide(name).allows()
    });
    let gained = profile
        .paths()
        .filter(|(_, rule)| rule.origin.is_added_later);
    paths.extend(gained.filter_map(|(_, rule)| layout.anchor(&rule.pattern)?.as_plain().cloned()));
    paths.retain(is_wanted);
    for named in git.named.iter().filter(|named| is_wanted(&named.path)) {
        let is_agents =
            |source: &AbsPath| is_writable(source) || is_writable(&machine.resolve(source).0);
        if named
            .sources
            .as_ref()
            .is_some_and(|all| !all.iter().any(is_agents))
        {
            paths.push(named.path.clone());
        }
    }
    paths.sort();
    paths.dedup();

    // A `cannot read` was written without a thought of these paths, and must keep holding.
    let mut promises = Expected::of(profile, machine).reads;
    promises.retain(|promise| promise.rule.denies());
    paths.retain(|path| {
        let names = [path.clone(), machine.resolve(path).0].map(|name| layout.plain(name));
        !promises
            .iter()
            .any(|promise| names.iter().any(|name| promise.rule.touches(name)))
    });
    paths.into_iter().map(|path| layout.plain(path)).collect()
}
