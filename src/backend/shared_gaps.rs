//! The gaps that several backends have for one reason: they mount, or their artifact is shared.

use super::Access;
use super::lowering::Lowering;
use super::places::is_fresh;
use crate::backend::GapKind;
use crate::host::{Kind, Layout};
use crate::pattern::{AbsPath, Glob};
use crate::policy::Rule;

impl<'a> Lowering<'a> {
    /// The gaps that come with mounting, whichever tool does it.
    pub fn report_mount_gaps(&mut self) {
        for (rule, hides) in self
            .read_denies()
            .map(|rule| (rule, true))
            .chain(self.write_denies().map(|rule| (rule, false)))
        {
            let base = rule.pattern.base();
            if is_fresh(base) {
                self.wider(
                    GapKind::DEVICES,
                    &rule.origin,
                    "/dev and /proc are made afresh, so a deny inside them has no effect",
                );
            }
            let named = self
                .bound
                .crossed
                .iter()
                .filter(|link| !rule.pattern.is_plain() && rule.matches(link))
                .cloned();
            let links = self
                .machine
                .resolve(base)
                .1
                .into_iter()
                .map(|link| link.path)
                .chain(named);
            if links
                .filter_map(|link| link.parent())
                .any(|folder| self.access(&folder) == Access::Write)
            {
                match hides {
                    true => self.at_launch(
                        GapKind::LINK,
                        &rule.origin,
                        "what a link leads to stays hidden, but the link itself can be replaced",
                    ),
                    false => self.wider(
                        GapKind::LINK,
                        &rule.origin,
                        "a link in a writable folder can be replaced, though what it leads to is read-only",
                    ),
                }
            }
        }
    }

    /// The gaps of a tool that chooses the devices itself.
    pub fn report_closed_devices(&mut self) {
        let is_closed = |path: &AbsPath| is_fresh(path) && path.as_str() != "/dev/null";
        for rule in self
            .bound
            .writes
            .list()
            .iter()
            .filter(|rule| rule.allows() && is_closed(rule.pattern.base()))
        {
            self.narrower(
                GapKind::DEVICES,
                &rule.origin,
                "the tool opens only its own few devices for writing",
            );
        }
    }

    /// The gaps of an artifact that must fit everyone's machine.
    pub fn report_shared_gaps(&mut self, is_left_out: fn(&Layout, &AbsPath) -> bool) {
        const DETAIL: &str = "a shared artifact cannot name `@cache` or a folder above the workspace, so the rule is left out";
        let (layout, unnameable) = (self.layout, Layout::unnameable());
        let is_lost = |path: &AbsPath| path.is_within(&unnameable) || is_left_out(layout, path);
        for rule in self
            .path_rules()
            .filter(|rule| is_lost(rule.pattern.base()))
        {
            match rule.allows() {
                true => self.narrower(GapKind::SHARED_PATH, &rule.origin, DETAIL),
                false => self.wider(GapKind::SHARED_PATH, &rule.origin, DETAIL),
            }
        }
    }

    /// The links to show inside hidden folders, for tools that can only mount a link's target in its
    /// stead. Nothing mounted over the target shows there, so it must hold nothing hidden.
    pub fn mountable_links(&mut self) -> Vec<(AbsPath, &'a Rule<Glob>)> {
        let mut shown = Vec::new();
        for link in self
            .bound
            .links
            .iter()
            .filter(|link| self.place(link.path.clone()).outer == Access::Hidden)
            .collect::<Vec<_>>()
        {
            let (target, cause) = (
                self.layout.plain(link.target.clone()),
                self.bound.reads.decide(&link.target),
            );
            let mut stronger = self
                .bound
                .reads
                .touching(&target)
                .take_while(|rule| !std::ptr::eq(*rule, cause));
            let is_file = self.machine.kind(&link.target) == Some(Kind::File);
            if cause.allows() && (is_file || !stronger.any(Rule::denies)) {
                shown.push((link.path.clone(), cause));
            } else if cause.allows() {
                self.narrower(
                    GapKind::LINK,
                    &cause.origin,
                    "a link in a hidden folder cannot be shown; its target is reachable by its real name",
                );
            }
        }
        shown
    }
}
