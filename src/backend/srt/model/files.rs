//! Paths. For reading the deepest entry wins; for writing any deny does.

use super::entries::{self, Use, listed};
use super::{protected, variables};
use crate::backend::lists::model::depth::deepest_first;
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::mounts::{self, List, system};
use crate::bind::{Bound, Rules};
use crate::host::Os;
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Rule, Verdict};

pub fn model(file: &File, bound: &mut Bound) {
    let layout = file.layout;
    let everywhere = |verdict, origin| Rule::new(verdict, layout.plain(AbsPath::root()), &origin);
    let readable = everywhere(
        Verdict::Allow,
        Origin::built_in(
            Role::Default,
            "srt's default, which lets commands read everywhere",
        ),
    );
    let read_only = everywhere(
        Verdict::Deny,
        Origin::built_in(
            Role::Default,
            "srt's default, which lets commands write only where listed",
        ),
    );
    let credentials = credential_files(file);
    if file.is_on("filesystem.disabled") {
        return;
    }
    let hidden = mounts::hiding(
        file,
        listed(file, "filesystem.denyRead", Verdict::Deny, Use::Read),
    );
    let mut shown = listed(file, "filesystem.allowRead", Verdict::Allow, Use::Read);
    let rules = |list, fallback: &Rule<Glob>| Rules::new(list, fallback.clone(), layout.case());

    let mut writable = listed(file, "filesystem.allowWrite", Verdict::Allow, Use::Write);
    writable.retain(|rule| mounts::can_be_opened(file, rule.pattern.base()));
    let by_lists = rules(deepest_first([&shown[..], &hidden].concat()), &readable);
    writable.extend(unasked(file, &by_lists));

    // On Linux what is writable is mounted, and so shown.
    let is_mounted = layout.os == Os::Linux;
    let reads = |shown: &[Rule<Glob>]| {
        let ranked =
            deepest_first([shown, if is_mounted { &writable } else { &[] }, &hidden].concat());
        rules(
            [system(file, Verdict::Allow), credentials.clone(), ranked].concat(),
            &readable,
        )
    };
    bound.links = mounts::follow_links(file, &mut shown, reads);
    bound.reads = reads(&shown);

    let mut denies = write_denies(file);
    let key = ["filesystem.default", "default"]
        .into_iter()
        .find(|key| file.get(key).is_some());
    match key
        .filter(|key| file.word(key) == Some("allow") && file.flag("filesystem.disabled").is_none())
    {
        Some(key) => writable.push(everywhere(Verdict::Allow, file.origin(key))),
        None => denies.extend(protected::names(file)),
    }
    if is_mounted {
        writable = not_covered(file, writable, &by_lists);
        writable =
            deepest_first([writable, mounts::without_cancelled(file, &hidden, &shown)].concat());
        denies.extend(credentials);
    }
    bound.writes = rules(
        [system(file, Verdict::Deny), denies, writable].concat(),
        &read_only,
    );
}

/// Nothing reopens these.
fn credential_files(file: &File) -> List {
    let denies = variables::credentials(file, "credentials.files", "path").flat_map(|entry| {
        let globs = entries::readings(file, entry.text, &entry.origin, Use::Read);
        globs.map(move |glob| Rule::new(Verdict::Deny, glob, &entry.origin))
    });
    mounts::with_real_names(file, denies.collect())
}

fn write_denies(file: &File) -> List {
    let denies = mounts::with_real_names(
        file,
        listed(file, "filesystem.denyWrite", Verdict::Deny, Use::Write),
    );
    denies
        .into_iter()
        .map(|rule| Rule {
            pattern: mounts::with_missing_parents(file, rule.pattern),
            ..rule
        })
        .collect()
}

/// What srt makes writable by itself. The folders in home are left out where they are hidden.
fn unasked(file: &File, reads: &Rules<Glob>) -> List {
    let (layout, origin) = (
        file.layout,
        Origin::built_in(Role::Default, "srt's own list of writable folders"),
    );
    let in_home = [".npm/_logs", ".claude/debug"].map(|path| layout.home.join(path));
    let all = in_home
        .into_iter()
        .filter(|path| reads.decide(path).allows())
        .chain([layout.temp().join("claude")]);
    let present = all.filter(|path| mounts::can_be_opened(file, path));
    present
        .map(|path| Rule::new(Verdict::Allow, layout.plain(path), &origin))
        .collect()
}

/// Inside a hidden folder, a folder that is only shown is mounted over the writable paths that it holds.
fn not_covered(file: &File, writable: List, reads: &Rules<Glob>) -> List {
    let writes = Rules::new(writable.clone(), reads.fallback().clone(), reads.case());
    let names = |rules: &Rules<Glob>, path: &AbsPath, verdict| {
        rules
            .candidates(path)
            .any(|rule| rule.verdict == verdict && rule.pattern.starts_at(path))
    };
    let is_covered = |rule: &Rule<Glob>| {
        let (path, mut is_shown_on_top) = (rule.pattern.base(), false);
        for folder in [path.clone()].into_iter().chain(path.ancestors()) {
            is_shown_on_top = !names(&writes, &folder, Verdict::Allow)
                && (is_shown_on_top || names(reads, &folder, Verdict::Allow));
            if names(reads, &folder, Verdict::Deny) {
                return is_shown_on_top;
            }
        }
        false
    };
    let (covered, rest): (List, List) = writable.into_iter().partition(is_covered);
    for rule in covered.iter().filter(|rule| rule.origin.is_written) {
        let text = "on Linux an `allowRead` above this path keeps it read-only; for a folder, list it in `denyRead` too";
        file.remark(&rule.origin.field, text);
    }
    rest
}
