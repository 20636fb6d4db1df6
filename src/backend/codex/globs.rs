//! Wildcards. Codex expands them before each command, for denies only, and only to regular files.

use super::spelling::SpeltGlob;
use crate::backend::Loss;
use crate::backend::complement::{complement, that_matter};
use crate::backend::lowering::Form;
use crate::backend::lowering::Lowering;
use crate::backend::{Access, GapKind, Scope};
use crate::host::{Kind, Os};
use crate::pattern::{AbsPath, Glob, Pattern, Segment, Token};
use crate::policy::Rule;

/// With many more matches, no command starts.
const MOST_MATCHES: usize = 500;

const MATCHES_ONLY: &str =
    "Codex cannot take this wildcard, so it covers what existed when the profile was emitted";

/// A deny that goes to Codex as globs.
pub struct GlobDeny<'a> {
    pub rule: &'a Rule<Glob>,
    spelt: Vec<SpeltGlob>,
    hides_exceptions: bool,
}

/// The denies that Codex can take as globs. Every other wildcard gets a gap.
pub fn denies<'a>(cx: &mut Lowering<'a>) -> Vec<GlobDeny<'a>> {
    report_other_wildcards(cx);
    let scans_any_depth = cx.read_denies().any(|rule| rule.pattern.has_any_depth());
    let mut denies = Vec::new();
    for rule in cx.read_denies().filter(|rule| !rule.pattern.is_plain()) {
        let glob = &rule.pattern;
        // One scan depth serves all globs, so beside a `**` this one would have Codex walk all
        // beneath its base.
        let walks_too_far = scans_any_depth
            && !glob.has_any_depth()
            && !glob.base().is_within(&cx.layout.workspace)
            && !cx.layout.is_shared;
        if walks_too_far || !can_be_expanded(cx, glob) {
            report_matches_only(cx, rule);
        } else if let Some(deny) = GlobDeny::new(cx, rule) {
            denies.push(deny);
        }
    }
    denies
}

/// Codex has no globs for write denies, for allows, or for the exceptions to a plain path.
fn report_other_wildcards(cx: &mut Lowering) {
    for rule in cx.write_denies() {
        if !rule.pattern.is_plain() && cx.lies_in_writable(rule) {
            report_matches_only(cx, rule);
        }
    }
    for rule in cx.path_rules() {
        let is_lost = if rule.pattern.is_plain() {
            !rule.except.iter().all(Glob::is_plain)
        } else {
            rule.allows()
        };
        if is_lost {
            cx.by_name(GapKind::GLOB, &rule.origin, MATCHES_ONLY);
        }
    }
}

/// Reports that a deny holds only through the places of its present matches.
pub fn report_matches_only(cx: &mut Lowering, rule: &Rule<Glob>) {
    if cx.options.scope == Scope::Managed {
        cx.wider(
            GapKind::GLOB,
            &rule.origin,
            "Codex cannot take this wildcard, and a managed file cannot name its matches",
            Loss::unstated(),
        );
    } else {
        cx.by_name(GapKind::GLOB, &rule.origin, MATCHES_ONLY);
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
    /// None if its exceptions have no spelling, and the policy tolerates hiding only the present
    /// matches.
    fn new(cx: &mut Lowering<'a>, rule: &'a Rule<Glob>) -> Option<Self> {
        let openings = openings(cx, rule);
        let mut deny = Self {
            rule,
            spelt: vec![SpeltGlob::new(&rule.pattern)],
            hides_exceptions: false,
        };
        if openings.is_empty() {
            return Some(deny);
        }
        if let Some(parts) = complement(&rule.pattern, &openings) {
            deny.spelt = parts.iter().map(SpeltGlob::of_names).collect();
            return Some(deny);
        }
        let narrower = "Codex cannot make these exceptions to a wildcard, so the files that it \
                        matches are hidden there too";
        let wider = "only the matches that existed when the profile was emitted are hidden";
        if cx.widens(
            GapKind::GLOB_EXCEPT,
            &[&rule.origin],
            Form {
                detail: narrower,
                loss: Loss::unstated(),
            },
            Form {
                detail: wider,
                loss: Loss::unstated(),
            },
        ) {
            return None;
        }
        deny.hides_exceptions = true;
        Some(deny)
    }

    fn hides(&self, cx: &Lowering, file: &AbsPath) -> bool {
        let glob = &self.rule.pattern;
        glob.starts_at(file)
            && (self.hides_exceptions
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
    pub fn finish(self, cx: &mut Lowering) -> Vec<SpeltGlob> {
        let Self {
            rule, mut spelt, ..
        } = self;
        let is_managed = cx.options.scope == Scope::Managed;
        if is_managed && cx.layout.os == Os::Linux {
            // No folder can be named in advance, but the files inside any can be matched.
            let contents: Vec<_> = spelt.iter().map(SpeltGlob::contents).collect();
            spelt.extend(contents);
            cx.at_launch(
                GapKind::GLOB,
                &rule.origin,
                "Codex hides the files that match or lie in a matching folder when each command \
                 starts; their names show",
                Loss::unstated(),
            );
        } else {
            cx.at_launch(
                GapKind::GLOB,
                &rule.origin,
                "Codex hides the files that match when each command starts, and the folders and \
                 links that matched when the profile was emitted",
                Loss::unstated(),
            );
        }
        if has_question_mark(&rule.pattern) {
            if is_managed {
                cx.wider(
                    GapKind::GLOB,
                    &rule.origin,
                    "to Codex `?` is one byte, so it misses characters outside ASCII",
                    Loss::unstated(),
                );
            } else {
                cx.by_name(
                    GapKind::GLOB,
                    &rule.origin,
                    "to Codex `?` is one byte, so names outside ASCII are hidden if they existed \
                     when the profile was emitted",
                );
            }
        }
        spelt
    }
}

/// The exceptions and stronger allows that the glob of `deny` has to leave out.
fn openings<'a>(cx: &mut Lowering<'a>, deny: &'a Rule<Glob>) -> Vec<&'a Glob> {
    let allows = cx.bound.reads.overriders(deny).map(|allow| &allow.pattern);
    let mut openings: Vec<&Glob> = deny.except.iter().chain(allows).collect();
    let total = openings.len();
    // Folders are named one by one, so they are not the glob's concern.
    openings.retain(|opening| may_open_a_matched_file(cx, opening, &deny.pattern));
    if openings.len() < total {
        cx.always_narrower(
            GapKind::GLOB_EXCEPT,
            &deny.origin,
            "a file that matches is hidden even where a rule takes its name for a folder with \
             something open inside",
            Loss::unstated(),
        );
    }
    that_matter(cx, deny, openings, Loss::access)
}

fn may_open_a_matched_file(cx: &Lowering, opening: &Glob, deny: &Glob) -> bool {
    if deny.has_any_depth() {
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
