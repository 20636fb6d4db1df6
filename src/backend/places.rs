//! The ordered lists, evaluated into a tree of places, for the targets that work by mounting.

use rustc_hash::FxHashMap;

use super::lowering::Lowering;
pub use super::place::{Access, Place};
use crate::bind::{Bound, Rules};
use crate::host::{Kind, Layout, Machine};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Role, Rule};

impl Place<'_> {
    /// A built-in protection of a missing path, where a placeholder would be in git's way.
    pub fn is_in_gits_way(&self, cx: &Lowering) -> bool {
        let origin = &self.cause.origin;
        if origin.is_written || origin.role != Role::Member {
            return false;
        }
        let workspace = &cx.layout.workspace;
        origin.class.as_deref() == Some("project-hooks")
            || (self.path.is_within(workspace)
                && cx.machine.kind(&workspace.join(".git")).is_some())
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
            // Whether a missing path is held turns on who named it, and the user's word comes
            // first.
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
    /// through a link is left out: the rule's copy under the real name stands for it.
    pub fn places(&self, more: impl IntoIterator<Item = AbsPath>) -> Vec<Place<'a>> {
        let mut named = self
            .place_cache
            .named
            .get_or_init(|| self.named_places())
            .as_slice();
        let mut all = Vec::with_capacity(named.len() + 8);
        for path in self.real_in_order(more) {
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

    fn named_places(&self) -> Vec<Place<'a>> {
        let globs = self
            .path_rules()
            .flat_map(|rule| rule.except.iter().chain([&rule.pattern]));
        let paths = globs
            .filter_map(Glob::as_plain)
            .cloned()
            .chain([AbsPath::root(), self.layout.home.clone()]);
        self.real_in_order(paths)
            .into_iter()
            .map(|path| self.place(path))
            .collect()
    }

    fn real_in_order(&self, paths: impl IntoIterator<Item = AbsPath>) -> Vec<AbsPath> {
        let unnameable = Layout::unnameable();
        let mut paths = Vec::from_iter(paths);
        paths.retain(|path| self.machine.is_real(path) && !path.is_within(&unnameable));
        paths.sort();
        paths.dedup();
        paths
    }

    pub fn path_rules(&self) -> impl Iterator<Item = &'a Rule<Glob>> + use<'a> {
        self.bound
            .reads
            .list()
            .iter()
            .chain(self.bound.writes.list())
    }

    /// The denies that take away writing where they do not hide, leaving out those that lose
    /// everywhere.
    pub fn write_denies(&self) -> impl Iterator<Item = &'a Rule<Glob>> + use<'a> {
        self.place_cache
            .write_denies
            .get_or_init(|| self.find_write_denies())
            .clone()
            .into_iter()
    }

    fn find_write_denies(&self) -> Vec<&'a Rule<Glob>> {
        let Bound { reads, writes, .. } = self.bound;
        let hiding = self
            .read_denies()
            .map(|rule| ((rule.origin.id, &rule.pattern), count_openings(reads, rule)));
        let hiding: FxHashMap<_, _> = hiding.collect();
        let mut denies = Vec::new();
        for rule in writes
            .list()
            .iter()
            .filter(|rule| rule.denies() && !writes.is_beaten(rule))
        {
            let only_hides =
                hiding.get(&(rule.origin.id, &rule.pattern)) == Some(&count_openings(writes, rule));
            if !only_hides {
                denies.push(rule);
            }
        }
        denies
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
        blocking_file(self.machine, path)
    }
}

/// As [`Lowering::blocking_file`], where no policy is at hand.
pub fn blocking_file(machine: &dyn Machine, path: &AbsPath) -> Option<AbsPath> {
    path.ancestors()
        .find(|above| machine.kind(above).is_some())
        .filter(|above| machine.kind(above) == Some(Kind::File))
}

fn count_openings(rules: &Rules<Glob>, deny: &Rule<Glob>) -> usize {
    deny.except.len() + rules.overriders(deny).count()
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
