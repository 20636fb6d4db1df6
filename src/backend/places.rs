//! The ordered lists, evaluated into a tree of places, for the targets that work by mounting.

use rustc_hash::FxHashMap;

use super::lowering::Lowering;
pub use super::place::{Access, Place};
use crate::bind::{Bound, Rules};
use crate::host::{Kind, Layout};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Role, Rule};

impl Place<'_> {
    /// A built-in protection of a missing path, where a placeholder would be in git's way.
    pub fn is_in_gits_way(&self, cx: &Lowering) -> bool {
        let origin = &self.cause.origin;
        let in_repository = || {
            self.path.is_within(&cx.layout.workspace)
                && cx.machine.kind(&cx.layout.workspace.join(".git")).is_some()
        };
        !origin.is_written
            && origin.role == Role::Member
            && (origin.class.as_deref() == Some("project-hooks") || in_repository())
    }

    pub fn is_default_temp(&self, layout: &Layout) -> bool {
        self.access == Access::Write
            && self.cause.origin.role == Role::Default
            && !self.path.is_within(&layout.workspace)
            && self.path == layout.temp()
    }
}

impl<'a> Lowering<'a> {
    pub fn access(&self, path: &AbsPath) -> Access {
        Access::of(self.bound, path)
    }

    pub fn place(&self, path: AbsPath) -> Place<'a> {
        let access = self.access(&path);
        let outer = path
            .parent()
            .map_or(Access::Hidden, |parent| self.access(&parent));
        let kind = self.machine.kind(&path);
        let Bound { reads, writes, .. } = self.bound;
        let is_about_writing = access == Access::Write
            || (access == Access::Read && outer != Access::Hidden && !path.is_root());
        let mut cause = if is_about_writing { writes } else { reads }.decide(&path);
        if kind.is_none() && access != Access::Write && outer == Access::Write {
            // Whether a missing path is held turns on who named it, and the user's word comes first.
            let named = writes.candidates(&path).filter(|rule| {
                rule.denies() && rule.pattern.is_plain() && rule.pattern.starts_at(&path)
            });
            cause = named
                .min_by_key(|rule| !rule.origin.is_written)
                .unwrap_or(cause);
        }
        Place {
            path,
            access,
            outer,
            cause,
            kind,
        }
    }

    /// Every place that a rule names, and `more`, each folder directly before what it holds. A path
    /// through a link is left out: the rule's twin under the real name stands for it.
    pub fn places(&self, more: impl IntoIterator<Item = AbsPath>) -> Vec<Place<'a>> {
        let unnameable = Layout::unnameable();
        let sorted = |mut paths: Vec<AbsPath>| {
            paths.sort();
            paths.dedup();
            paths
        };
        let is_real = |path: &AbsPath| self.machine.is_real(path) && !path.is_within(&unnameable);
        let named = self.place_cache.named.get_or_init(|| {
            let globs = self
                .path_rules()
                .flat_map(|rule| rule.except.iter().chain([&rule.pattern]));
            let named = globs
                .filter_map(Glob::as_plain)
                .cloned()
                .chain([AbsPath::root(), self.layout.home.clone()]);
            sorted(named.filter(is_real).collect())
                .into_iter()
                .map(|path| self.place(path))
                .collect()
        });
        let (mut all, mut named) = (Vec::with_capacity(named.len() + 8), named.as_slice());
        for path in sorted(more.into_iter().filter(is_real).collect()) {
            let before;
            (before, named) = named.split_at(named.partition_point(|place| place.path < path));
            all.extend_from_slice(before);
            if named.first().is_none_or(|next| next.path != path) {
                all.push(self.place(path));
            }
        }
        all.extend_from_slice(named);
        all
    }

    pub fn path_rules(&self) -> impl Iterator<Item = &'a Rule<Glob>> + use<'a> {
        self.bound
            .reads
            .list()
            .iter()
            .chain(self.bound.writes.list())
    }

    /// The denies that take away writing where they do not hide, leaving out those that lose everywhere.
    pub fn write_denies(&self) -> impl Iterator<Item = &'a Rule<Glob>> + use<'a> {
        let Bound { reads, writes, .. } = self.bound;
        let openings = |rules: &Rules<Glob>, rule: &Rule<Glob>| {
            rule.except.len() + rules.overriders(rule).count()
        };
        let find = || {
            let key = |rule: &'a Rule<Glob>| (rule.origin.id, &rule.pattern);
            let hiding: FxHashMap<_, _> = self
                .read_denies()
                .map(|rule| (key(rule), openings(reads, rule)))
                .collect();
            let only_hides =
                |rule: &'a Rule<Glob>| hiding.get(&key(rule)) == Some(&openings(writes, rule));
            writes
                .list()
                .iter()
                .filter(|rule| rule.denies() && !writes.is_beaten(rule) && !only_hides(rule))
                .collect()
        };
        self.place_cache
            .write_denies
            .get_or_init(find)
            .clone()
            .into_iter()
    }

    pub fn read_denies(&self) -> impl Iterator<Item = &'a Rule<Glob>> + use<'a> {
        let reads = &self.bound.reads;
        reads
            .list()
            .iter()
            .filter(|rule| rule.denies() && !reads.is_beaten(rule))
    }

    /// Whether anything that `rule` covers might be written but for it.
    pub fn lies_in_writable(&self, rule: &Rule<Glob>) -> bool {
        self.bound.writes.touching(&rule.pattern).any(Rule::allows)
    }

    /// The file that stands where a missing path needs a folder.
    pub fn blocking_file(&self, path: &AbsPath) -> Option<AbsPath> {
        path.ancestors()
            .find(|above| self.machine.kind(above).is_some())
            .filter(|above| self.machine.kind(above) == Some(Kind::File))
    }
}

/// The places beneath the one at `index`.
pub fn beneath<'p, 'a>(
    places: &'p [Place<'a>],
    index: usize,
) -> impl Iterator<Item = &'p Place<'a>> {
    let top = places.get(index);
    places
        .iter()
        .skip(index + 1)
        .take_while(move |place| top.is_some_and(|top| place.path.is_within(&top.path)))
}

/// Whether a path lies in one of the two folders that sandboxes make afresh.
pub fn is_fresh(path: &AbsPath) -> bool {
    matches!(path.names().next(), Some("dev" | "proc"))
}
