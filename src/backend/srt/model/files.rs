//! Paths. For reading the deepest entry wins; for writing any deny does.

use super::bypasses::NESTING;
use super::entries::{self, Use, listed};
use super::protected;
use crate::backend::lists::model::depth::deepest_first;
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::mounts::{self, List, by_default, system};
use crate::bind::{Bound, Rules};
use crate::host::Os;
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Rule, Verdict};

/// The entries of the path lists that bear on reading, apart from `allowRead`.
struct Entries {
    credentials: List,
    hidden: List,
    writable: List,
}

pub fn model(file: &File, bound: &mut Bound) {
    let credentials = credential_files(file);
    if file.is_on("filesystem.disabled") {
        return;
    }
    let hidden = mounts::hiding(
        file,
        listed(file, "filesystem.denyRead", Verdict::Deny, Use::Read),
    );
    let shown = listed(file, "filesystem.allowRead", Verdict::Allow, Use::Read);
    let mut shown = mounts::mounted_at_launch(file, shown);
    let mut writable = listed(file, "filesystem.allowWrite", Verdict::Allow, Use::Write);
    writable.retain(|rule| mounts::can_be_opened(file, rule.pattern.base()));
    let by_read_lists = readable_unless(file, deepest_first([&shown[..], &hidden].concat()));
    writable.extend(writable_by_default(file, &by_read_lists));

    let entries = Entries {
        credentials,
        hidden,
        writable,
    };
    bound.links = mounts::follow_links(file, &mut shown, |shown| entries.reads(file, shown));
    bound.reads = entries.reads(file, &shown);
    bound.writes = entries.writes(file, &shown, &by_read_lists);
}

impl Entries {
    fn reads(&self, file: &File, shown: &[Rule<Glob>]) -> Rules<Glob> {
        // On Linux what is writable is mounted, and so shown.
        let mounted: &[Rule<Glob>] = match file.layout.os {
            Os::Linux => &self.writable,
            Os::Macos => &[],
        };
        let ranked = deepest_first([shown, mounted, &self.hidden].concat());
        let list = [
            system(file, Verdict::Allow),
            self.credentials.clone(),
            ranked,
        ];
        readable_unless(file, list.concat())
    }

    fn writes(self, file: &File, shown: &[Rule<Glob>], by_read_lists: &Rules<Glob>) -> Rules<Glob> {
        let layout = file.layout;
        let mut writable = self.writable;
        let mut denies = write_denies(file);
        match key_that_opens_all(file) {
            Some(key) => {
                let everywhere = layout.plain(AbsPath::root());
                writable.push(Rule::new(Verdict::Allow, everywhere, &file.origin(key)));
            }
            None => denies.extend(protected::names(file)),
        }
        if layout.os == Os::Linux {
            // A command with a user namespace of its own can shed these once it runs.
            if file.is_on(NESTING) {
                denies.iter_mut().for_each(mounts::lapse);
            }
            writable = not_covered(file, writable, by_read_lists);
            writable.extend(mounts::without_cancelled(file, &self.hidden, shown));
            writable = deepest_first(writable);
            denies.extend(self.credentials);
        }
        let read_only = by_default(
            file,
            Verdict::Deny,
            "srt's default, which lets commands write only where listed",
        );
        let list = [system(file, Verdict::Deny), denies, writable].concat();
        Rules::new(list, read_only, layout.case())
    }
}

fn readable_unless(file: &File, list: List) -> Rules<Glob> {
    let readable = by_default(
        file,
        Verdict::Allow,
        "srt's default, which lets commands read everywhere",
    );
    Rules::new(list, readable, file.layout.case())
}

/// The `default` key that makes everything writable, if one does.
fn key_that_opens_all(file: &File) -> Option<&'static str> {
    let key = ["filesystem.default", "default"]
        .into_iter()
        .find(|key| file.get(key).is_some())?;
    let opens = file.word(key) == Some("allow") && file.flag("filesystem.disabled").is_none();
    opens.then_some(key)
}

/// Nothing reopens these.
fn credential_files(file: &File) -> List {
    let denies = file
        .credentials("credentials.files", "path")
        .into_iter()
        .flat_map(|entry| {
            let globs = entries::meanings(file, entry.text, &entry.origin, Use::Read);
            globs.map(move |glob| Rule::new(Verdict::Deny, glob, &entry.origin))
        });
    mounts::mounted_at_launch(file, mounts::with_real_names(file, denies.collect()))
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
fn writable_by_default(file: &File, reads: &Rules<Glob>) -> List {
    let layout = file.layout;
    let origin = Origin::built_in(Role::Default, "srt's own list of writable folders");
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

/// Inside a hidden folder, a folder that is only shown is mounted over the writable paths that it
/// holds.
fn not_covered(file: &File, writable: List, reads: &Rules<Glob>) -> List {
    let writes = Rules::new(writable.clone(), reads.fallback().clone(), reads.case());
    let (covered, rest): (List, List) = writable
        .into_iter()
        .partition(|rule| is_covered(rule.pattern.base(), reads, &writes));
    for rule in covered.iter().filter(|rule| rule.origin.is_written) {
        let text = "on Linux an `allowRead` above this path keeps it read-only; for a folder, list \
            it in `denyRead` too";
        file.remark(&rule.origin.field, text);
    }
    rest
}

fn is_covered(path: &AbsPath, reads: &Rules<Glob>, writes: &Rules<Glob>) -> bool {
    let mut is_shown_on_top = false;
    for folder in [path.clone()].into_iter().chain(path.ancestors()) {
        is_shown_on_top = !has_entry(writes, &folder, Verdict::Allow)
            && (is_shown_on_top || has_entry(reads, &folder, Verdict::Allow));
        if has_entry(reads, &folder, Verdict::Deny) {
            return is_shown_on_top;
        }
    }
    false
}

fn has_entry(rules: &Rules<Glob>, path: &AbsPath, verdict: Verdict) -> bool {
    rules
        .candidates(path)
        .any(|rule| rule.verdict == verdict && rule.pattern.starts_at(path))
}
