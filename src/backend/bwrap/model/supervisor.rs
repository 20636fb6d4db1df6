//! What a supervisor adds to the mounts: no name can be made that its list denies. It does not
//! protect what is there already.

use std::collections::BTreeMap;

use crate::backend::bwrap::launch::Supervision;
use crate::bind::Rules;
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Rule, Verdict};

/// A path can be written where the `mounts` let it, if it is there or the supervisor lets it too.
pub fn writes(
    mounts: &Rules<Glob>,
    supervisor: &Supervision,
    is_there: impl Fn(&AbsPath) -> bool,
) -> Rules<Glob> {
    let judged = &supervisor.writes;
    let mut list = denies(mounts);
    let patterns = judged
        .list()
        .iter()
        .flat_map(|rule| rule.except.iter().chain([&rule.pattern]));
    for path in patterns
        .filter_map(Glob::as_plain)
        .chain(&supervisor.matches)
    {
        let mount = mounts.decide(path);
        if mount.allows() && judged.decide(path).denies() && is_there(path) {
            let place = Glob::plain(path.clone(), mounts.case());
            list.push(Rule::new(mount.verdict, place, &mount.origin));
        }
    }
    // A plain deny that a mount repeats says nothing new, and there may be thousands.
    let is_repeated = |rule: &Rule<Glob>| {
        rule.denies()
            && rule.pattern.is_plain()
            && mounts.decide(rule.pattern.base()).denies()
            && !mounts
                .overlapping(&rule.pattern)
                .any(|mount| mount.allows() && mount.pattern.base().is_beneath(rule.pattern.base()))
    };
    list.extend(
        judged
            .list()
            .iter()
            .filter(|rule| !is_repeated(rule))
            .cloned(),
    );
    Rules::new(list, judged.fallback().clone(), mounts.case())
}

/// A file that takes some changes counts as writable. That must not excuse its being open to all.
pub fn with_git_settings(
    writes: Rules<Glob>,
    supervisor: &Supervision,
) -> Result<Rules<Glob>, String> {
    let Some(file) = &supervisor.git_settings else {
        return Ok(writes);
    };
    if writes.decide(file).allows() {
        return Err(format!("nothing keeps {file} from being written freely"));
    }
    let origin = Origin::built_in(Role::Baseline, "git's harmless changes are copied into it");
    let allow = Rule::new(
        Verdict::Allow,
        Glob::plain(file.clone(), writes.case()),
        &origin,
    );
    let list = [allow].into_iter().chain(writes.list().iter().cloned());
    Ok(Rules::new(
        list.collect(),
        writes.fallback().clone(),
        writes.case(),
    ))
}

/// All that the mounts deny, as rules whose order is of no account.
fn denies(mounts: &Rules<Glob>) -> Vec<Rule<Glob>> {
    let lowest_first = mounts.list().iter().chain([mounts.fallback()]).rev();
    let topmost: BTreeMap<_, _> = lowest_first
        .map(|mount| (mount.pattern.base(), mount))
        .collect();
    let mut openings: BTreeMap<AbsPath, Vec<&Glob>> = BTreeMap::new();
    for (path, mount) in topmost.iter().filter(|(_, mount)| mount.allows()) {
        for above in path.ancestors() {
            openings.entry(above).or_default().push(&mount.pattern);
        }
    }
    let closed = topmost.into_iter().filter(|(_, mount)| mount.denies());
    closed
        .map(|(path, mount)| mount.excepting(openings.get(path).into_iter().flatten().copied()))
        .collect()
}
