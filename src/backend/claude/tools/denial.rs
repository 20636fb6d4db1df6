//! The paths of the rules that stand for a deny, and where those match more or less than it does.

use crate::backend::claude::baseline::LETTER_CASE;
use crate::backend::claude::spelling::{self, Reach, Syntax};
use crate::backend::complement::{complement, that_matter};
use crate::backend::lists::wildcards::inside;
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, GapKind, Loss, Scope};
use crate::bind::Rules;
use crate::pattern::Glob;
use crate::policy::Rule;
use crate::region::Region;

/// The denies of reading, or those of writing.
pub struct Denials {
    /// For a deny whose openings are lost.
    kind: GapKind,
    /// What such a rule takes away.
    lose: fn(Region<Glob>) -> Loss,
    closed_in_other_case: Vec<Region<Glob>>,
    opened_in_other_case: Vec<Region<Glob>>,
    at_other_depths: Vec<Region<Glob>>,
    misread_by_bash: Vec<Glob>,
}

impl Denials {
    pub fn new(kind: GapKind, lose: fn(Region<Glob>) -> Loss) -> Self {
        Self {
            kind,
            lose,
            closed_in_other_case: Vec::new(),
            opened_in_other_case: Vec::new(),
            at_other_depths: Vec::new(),
            misread_by_bash: Vec::new(),
        }
    }

    /// Empty where a shared file cannot name the path.
    pub fn paths(
        &mut self,
        cx: &mut Lowering,
        rule: &Rule<Glob>,
        openings: &[&Glob],
    ) -> Vec<String> {
        let pattern = &rule.pattern;
        let Some(reach) = spelling::reach(cx, pattern) else {
            return Vec::new();
        };
        self.note_reach(cx, rule, &reach);
        let has_openings = !openings.is_empty();
        let binds_bash = is_told_to_bash_by_rule(cx, pattern);
        let openings = that_matter(cx, rule, openings.to_vec(), |paths| {
            self.lost_openings(paths, binds_bash)
        });
        if !openings.is_empty() {
            if let Some(paths) = self.paths_around(cx, pattern, &openings) {
                return paths;
            }
            cx.narrower(
                self.kind,
                &rule.origin,
                "the file tools cannot open anything inside what this denies, and refuse commands \
                 that name it",
                self.lost_openings(inside(rule, &openings), binds_bash),
            );
        }
        if let Some(blind) = reach.in_any_case() {
            // Without openings the policy denies all of the rule's own spelling, so none is lost.
            let mut others = Region::of(&blind);
            if has_openings {
                others = others.minus(&Region::of(&reach.for_tools));
            }
            self.closed_in_other_case.push(others);
        }
        Vec::from_iter(spelling::glob(cx, pattern, Syntax::Rule))
    }

    fn lost_openings(&self, paths: Region<Glob>, binds_bash: bool) -> Loss {
        let loss = (self.lose)(paths);
        if binds_bash {
            loss.for_commands_and_tools()
        } else {
            loss.for_tools()
        }
    }

    fn note_reach(&mut self, cx: &mut Lowering, rule: &Rule<Glob>, reach: &Reach) {
        if reach.for_tools != rule.pattern {
            let beyond = Region::of(&reach.for_tools).minus(&Region::of(&rule.pattern));
            if spelling::is_exact(cx, &rule.pattern) {
                self.at_other_depths.push(beyond);
            } else {
                cx.narrower(
                    GapKind::PATH_TEXT,
                    &rule.origin,
                    "a permission rule cannot spell `?` or `\\`, so it matches any character there",
                    (self.lose)(beyond).for_commands_and_tools(),
                );
            }
        }
        if let Some(misread) = &reach.for_bash {
            self.misread_by_bash.push(misread.clone());
            if is_told_to_bash_by_rule(cx, &rule.pattern) {
                report_untold(cx, rule);
            }
        }
    }

    /// Paths that cover all of `denied` but its openings, if rules can spell that.
    fn paths_around(
        &mut self,
        cx: &Lowering,
        denied: &Glob,
        openings: &[&Glob],
    ) -> Option<Vec<String>> {
        // In a managed file Bash hears of the workspace only through these rules, and to Bash case
        // matters.
        if cx.options.scope == Scope::Managed {
            return None;
        }
        let parts = complement(denied, openings)?;
        let paths = parts.iter().map(|names| spelling::names(cx, names));
        let paths = paths.collect::<Option<_>>()?;
        let blind = parts
            .iter()
            .filter_map(|names| spelling::reach(cx, &spelling::glob_of(names))?.in_any_case());
        self.closed_in_other_case
            .extend(blind.map(|glob| Region::of(&glob)));
        for opening in openings {
            if let Some(blind) = spelling::in_any_case(cx, opening) {
                let others = Region::of(denied).and(&Region::of(&blind));
                self.opened_in_other_case
                    .push(others.minus(&Region::of(*opening)));
            }
        }
        Some(paths)
    }

    pub fn report_limits(self, cx: &mut Lowering) {
        const OVERREACH: &str = "a permission rule with an escape, or one that starts at the \
            current folder, may deny more than it names";
        for (direction, text, regions) in [
            (Direction::Wider, LETTER_CASE, self.opened_in_other_case),
            (Direction::Narrower, LETTER_CASE, self.closed_in_other_case),
            (Direction::Narrower, OVERREACH, self.at_other_depths),
        ] {
            if !regions.is_empty() {
                let loss = (self.lose)(Region::union(&regions));
                cx.limit(direction, text, loss.for_tools());
            }
        }
        if !self.misread_by_bash.is_empty() {
            let loss = (self.lose)(Region::any_of(&self.misread_by_bash));
            cx.limit(Direction::Narrower, OVERREACH, loss);
        }
    }
}

/// The lists of a managed file cannot name the workspace.
fn is_told_to_bash_by_rule(cx: &Lowering, glob: &Glob) -> bool {
    cx.options.scope == Scope::Managed && glob.base().is_within(&cx.layout.workspace)
}

fn report_untold(cx: &mut Lowering, rule: &Rule<Glob>) {
    let reads = left_open(cx, rule, &cx.bound.reads);
    let writes = left_open(cx, rule, &cx.bound.writes);
    let loss = Loss::read(reads).and(Loss::write(writes));
    cx.unspellable(
        &rule.origin,
        "a managed file cannot tell Bash of a path in the workspace that holds `[`, `]` or `*`",
        loss,
    );
}

/// The part of `rule` that `rules` allow without the denies of which Bash is not told.
fn left_open(cx: &Lowering, rule: &Rule<Glob>, rules: &Rules<Glob>) -> Region<Glob> {
    Region::from(rule).and(&rules.allowed_without(|other| is_untold(cx, other)))
}

fn is_untold(cx: &Lowering, rule: &Rule<Glob>) -> bool {
    rule.denies()
        && is_told_to_bash_by_rule(cx, &rule.pattern)
        && spelling::reach(cx, &rule.pattern).is_some_and(|reach| reach.for_bash.is_some())
}
