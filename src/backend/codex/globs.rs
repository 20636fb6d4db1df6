//! Wildcards, which Codex takes for denies only. On Linux it expands them before each command, and
//! only to regular files. On macOS they become patterns for Seatbelt.

use super::gap_kinds::FOLDER_REMOVAL;
use super::spelling::SpeltGlob;
use super::tree::Tree;
use crate::backend::complement::{complement, that_matter};
use crate::backend::lowering::{Form, Lowering};
use crate::backend::{Access, GapKind, Loss, Scope};
use crate::bind::Rules;
use crate::host::{Kind, Os};
use crate::pattern::{AbsPath, CharSet, Glob, Pattern, Segment, Token, Wildcard};
use crate::policy::Rule;
use crate::region::Region;

/// With many more matches, no command starts.
const MOST_MATCHES: usize = 500;

const MATCHES_ONLY: &str =
    "Codex cannot take this wildcard, so it covers what existed when the profile was emitted";

/// A deny that goes to Codex as globs.
pub struct GlobDeny<'a> {
    pub rule: &'a Rule<Glob>,
    spelt: Vec<SpeltGlob>,
    /// The exceptions that have no spelling, so that the globs hide them too.
    unspelt: Vec<&'a Glob>,
}

/// The denies that Codex can take as globs. Every other wildcard gets a gap.
pub fn denies<'a>(cx: &mut Lowering<'a>, tree: &Tree) -> Vec<GlobDeny<'a>> {
    let scans_any_depth = cx.read_denies().any(|rule| rule.pattern.has_any_depth());
    let (mut denies, mut unexpanded) = (Vec::new(), Vec::new());
    for rule in cx.read_denies().filter(|rule| !rule.pattern.is_plain()) {
        let glob = &rule.pattern;
        // One scan depth serves all globs, so beside a `**` this one would have Codex walk all
        // beneath its base.
        let walks_too_far = scans_any_depth
            && !glob.has_any_depth()
            && !glob.base().is_within(&cx.layout.workspace)
            && !cx.layout.is_shared;
        if cx.layout.os == Os::Linux && (walks_too_far || !can_be_expanded(cx, glob)) {
            unexpanded.push(rule);
        } else {
            denies.push(GlobDeny::new(cx, rule));
        }
    }
    report_write_denies(cx, tree);
    report_allows_and_exceptions(cx, tree, &cx.bound.reads, &tree.readable, Loss::read);
    report_allows_and_exceptions(cx, tree, &cx.bound.writes, &tree.writable, Loss::write);
    for rule in unexpanded {
        report_matches_only(cx, rule, tree.left_open(&Region::of(&rule.pattern)));
    }
    denies
}

fn report_write_denies(cx: &mut Lowering, tree: &Tree) {
    for rule in cx.write_denies() {
        if !rule.pattern.is_plain() && cx.lies_in_writable(rule) {
            let left_open = Region::of(&rule.pattern).and(&tree.writable);
            // On macOS a glob that hides the same paths holds at every moment.
            let loss = Loss::write(left_open).at_worst_if(cx.layout.os == Os::Macos);
            report_matches_only(cx, rule, loss);
        }
    }
}

/// Codex has no globs for allows, or for the exceptions to a named path. `open` is what the places
/// allow of the action that `rules` are about.
fn report_allows_and_exceptions(
    cx: &mut Lowering,
    tree: &Tree,
    rules: &Rules<Glob>,
    open: &Region<Glob>,
    lose: fn(Region<Glob>) -> Loss,
) {
    for rule in rules.list() {
        if rule.allows() && !rule.pattern.is_plain() {
            let loss = lose(Region::from(rule).minus(open)).closing();
            cx.at_launch(GapKind::GLOB, &rule.origin, MATCHES_ONLY, loss);
        }
        if rule.except.iter().all(Glob::is_plain) || !names_a_folder(tree, rule) {
            continue;
        }
        let wildcards = rule.except.iter().filter(|except| !except.is_plain());
        let excepted = Region::any_of(wildcards).and(&Region::of(&rule.pattern));
        if rule.allows() {
            report_matches_only(cx, rule, lose(excepted.and(open)));
        } else {
            let loss = lose(excepted.minus(open)).closing();
            cx.at_launch(GapKind::GLOB, &rule.origin, MATCHES_ONLY, loss);
        }
    }
}

/// Whether the rule applies to a place that may have something in it.
fn names_a_folder(tree: &Tree, rule: &Rule<Glob>) -> bool {
    let mut folders = tree
        .places
        .iter()
        .filter(|place| place.kind != Some(Kind::File));
    rule.pattern.is_plain() || folders.any(|place| rule.matches(&place.path))
}

/// Reports that a wildcard closes only the places of its present matches.
pub fn report_matches_only(cx: &mut Lowering, rule: &Rule<Glob>, loss: Loss) {
    if cx.options.scope == Scope::Managed {
        let detail = "Codex cannot take this wildcard, and a managed file cannot name its matches";
        cx.wider(GapKind::GLOB, &rule.origin, detail, loss);
    } else {
        cx.at_launch(GapKind::GLOB, &rule.origin, MATCHES_ONLY, loss);
    }
}

/// Whether Codex can search for the glob's matches, and still start a command.
fn can_be_expanded(cx: &Lowering, glob: &Glob) -> bool {
    let matches = cx.bound.matches.iter().filter(|path| glob.matches(path));
    let has_unsearched = cx
        .bound
        .unsearched
        .iter()
        .any(|folder| folder.is_within(glob.base()));
    !glob.base().is_root() && !has_unsearched && matches.count() <= MOST_MATCHES
}

/// Whether one of `denies` hides the file at `path`, which must then have no entry of its own.
pub fn hide(cx: &Lowering, denies: &[GlobDeny], path: &AbsPath) -> bool {
    cx.machine.kind(path) == Some(Kind::File) && denies.iter().any(|deny| deny.hides(cx, path))
}

impl<'a> GlobDeny<'a> {
    fn new(cx: &mut Lowering<'a>, rule: &'a Rule<Glob>) -> Self {
        let openings = openings(cx, rule);
        let parts = (!openings.is_empty()).then(|| complement(&rule.pattern, &openings));
        let (spelt, unspelt) = match parts.flatten() {
            Some(parts) => (parts.iter().map(SpeltGlob::of_names).collect(), Vec::new()),
            None => (vec![SpeltGlob::new(&rule.pattern)], openings),
        };
        Self {
            rule,
            spelt,
            unspelt,
        }
    }

    /// What is lost without the globs.
    pub fn left_open(&self, tree: &Tree) -> Loss {
        tree.left_open(&Region::of(&self.rule.pattern))
    }

    /// Whether its exceptions have no spelling, and the policy tolerates hiding only the present
    /// matches.
    pub fn gives_way_to_exceptions(&self, cx: &mut Lowering, tree: &Tree) -> bool {
        if self.unspelt.is_empty() {
            return false;
        }
        let glob = &self.rule.pattern;
        let mut hidden = Region::any_of(self.unspelt.iter().copied()).and(&Region::of(glob));
        if !glob.has_any_depth() && cx.layout.os == Os::Linux {
            // The glob passes over a folder, and without `**` it matches nothing inside one.
            let folders: Vec<Glob> = (tree.places.iter())
                .filter(|place| place.kind == Some(Kind::Folder) && glob.starts_at(&place.path))
                .map(|place| cx.layout.plain(place.path.clone()))
                .collect();
            hidden = hidden.minus(&Region::any_of(&folders));
        }
        let narrower = Form {
            detail: "Codex cannot make these exceptions to a wildcard, so the files that it \
                     matches are hidden there too",
            loss: Loss::access(hidden),
        };
        let wider = Form {
            detail: "only the matches that existed when the profile was emitted are hidden",
            // If the owner has the same deny, its glob stays, and on macOS that closes it all.
            loss: self.left_open(tree).at_worst_if(cx.layout.os == Os::Macos),
        };
        cx.widens(GapKind::GLOB_EXCEPT, &[&self.rule.origin], narrower, wider)
    }

    fn hides(&self, cx: &Lowering, file: &AbsPath) -> bool {
        let glob = &self.rule.pattern;
        glob.starts_at(file)
            && (!self.unspelt.is_empty()
                || (self.rule.matches(file) && cx.access(file) == Access::Hidden))
            && (file.as_str().is_ascii() || !has_question_mark(glob))
    }

    pub fn matched_files(&self, cx: &Lowering<'a>) -> Vec<&'a AbsPath> {
        let matches = cx.bound.matches.iter();
        matches
            .filter(|path| {
                self.rule.pattern.matches(path) && cx.machine.kind(path) == Some(Kind::File)
            })
            .collect()
    }

    /// Returns the globs to emit, and reports what they miss.
    pub fn finish(self, cx: &mut Lowering, tree: &Tree) -> Vec<SpeltGlob> {
        // A shared file leaves out what it cannot name, and has another gap for that.
        let later = self
            .left_open(tree)
            .later()
            .at_worst_if(cx.layout.is_shared);
        let Self {
            rule, mut spelt, ..
        } = self;
        let is_managed = cx.options.scope == Scope::Managed;
        if is_managed || cx.layout.os == Os::Macos {
            // A glob does not cover what lies in a matching folder, so that gets one of its own.
            let contents: Vec<_> = spelt.iter().map(SpeltGlob::contents).collect();
            spelt.extend(contents);
        }
        if cx.layout.os == Os::Macos {
            report_pinned_folders(cx, rule);
        } else if is_managed {
            cx.at_launch(
                GapKind::GLOB,
                &rule.origin,
                "Codex hides the files that match or lie in a matching folder when each command \
                 starts; their names show",
                later,
            );
        } else {
            cx.at_launch(
                GapKind::GLOB,
                &rule.origin,
                "Codex hides the files that match when each command starts, and the folders and \
                 links that matched when the profile was emitted",
                later,
            );
        }
        if has_question_mark(&rule.pattern) {
            let in_ascii = Region::of(&within_ascii(&rule.pattern));
            let beyond_ascii = Region::of(&rule.pattern).minus(&in_ascii);
            // Another glob may hide the same names.
            let missed = tree.left_open(&beyond_ascii).at_worst();
            if is_managed {
                cx.wider(
                    GapKind::GLOB,
                    &rule.origin,
                    "to Codex `?` is one byte, so it misses characters outside ASCII",
                    missed,
                );
            } else {
                cx.at_launch(
                    GapKind::GLOB,
                    &rule.origin,
                    "to Codex `?` is one byte, so names outside ASCII are hidden if they existed \
                     when the profile was emitted",
                    missed,
                );
            }
        }
        spelt
    }
}

/// On macOS Codex keeps each folder that could hold a match in its place, lest the match escape.
fn report_pinned_folders(cx: &mut Lowering, deny: &Rule<Glob>) {
    if deny.pattern.tail().len() > 1 && cx.lies_in_writable(deny) {
        cx.narrower(
            FOLDER_REMOVAL,
            &deny.origin,
            "on macOS no folder that could hold a match of this wildcard can be removed or renamed",
            Loss::side_effect(),
        );
    }
}

/// The exceptions and stronger allows that the glob of `deny` has to leave out.
fn openings<'a>(cx: &mut Lowering<'a>, deny: &'a Rule<Glob>) -> Vec<&'a Glob> {
    let allows = cx.bound.reads.overriders(deny).map(|allow| &allow.pattern);
    // On Linux folders are named one by one, so they are not the glob's concern.
    let (openings, of_folders): (Vec<&Glob>, Vec<&Glob>) = (deny.except.iter().chain(allows))
        .partition(|opening| may_open_a_matched_file(cx, opening, &deny.pattern));
    if !of_folders.is_empty() {
        cx.always_narrower(
            GapKind::GLOB_EXCEPT,
            &deny.origin,
            "a file that matches is hidden even where a rule takes its name for a folder with \
             something open inside",
            Loss::access(Region::any_of(of_folders).and(&Region::of(&deny.pattern))),
        );
    }
    that_matter(cx, deny, openings, Loss::access)
}

fn may_open_a_matched_file(cx: &Lowering, opening: &Glob, deny: &Glob) -> bool {
    if deny.has_any_depth() || cx.layout.os == Os::Macos {
        return true;
    }
    if depth(opening) != depth(deny) {
        return depth(opening) < depth(deny);
    }
    !opening.is_plain() || cx.machine.kind(opening.base()) != Some(Kind::Folder)
}

fn depth(glob: &Glob) -> usize {
    glob.base().names().count() + glob.tail().len()
}

/// To Codex a `?` is one byte, not one character.
fn has_question_mark(glob: &Glob) -> bool {
    glob.tail()
        .iter()
        .filter_map(Segment::wildcard)
        .any(|name| name.tokens().contains(&Token::One))
}

/// The glob with each `?` standing for a character of one byte.
fn within_ascii(glob: &Glob) -> Glob {
    let segments = glob.tail().iter().map(|segment| match segment {
        Segment::Wild(name) => Segment::new(name_within_ascii(name)),
        other => other.clone(),
    });
    glob.with_tail(&Vec::from_iter(segments))
}

fn name_within_ascii(name: &Wildcard) -> Wildcard {
    let is_wild = |token: &Token| matches!(token, Token::One | Token::Many);
    let mut tokens = Vec::new();
    for run in name.tokens().chunk_by(|a, b| is_wild(a) && is_wild(b)) {
        // A star beside it takes the other bytes of a longer character.
        let has_star = run.contains(&Token::Many);
        tokens.extend(run.iter().map(|token| match token {
            Token::One if !has_star => Token::Among(CharSet::new(|_| true, false)),
            other => *other,
        }));
    }
    Wildcard::new(tokens)
}
