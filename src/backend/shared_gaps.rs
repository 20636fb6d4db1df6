//! The gaps that several backends have for one reason: they mount, they have no proxy, or their
//! artifact is shared.

use std::sync::Arc;

use super::Access;
use super::loss::Loss;
use super::lowering::Lowering;
use super::places::is_fresh;
use crate::backend::GapKind;
use crate::bind::{Provision, Rules};
use crate::host::{Kind, Layout, Os};
use crate::pattern::Pattern;
use crate::pattern::{AbsPath, Glob};
use crate::policy::{GuardRail, Mask, Origin, Rule};
use crate::region::Region;

impl<'a> Lowering<'a> {
    /// The gaps that come with mounting, whichever tool does it.
    pub fn report_mount_gaps(&mut self) {
        self.report_fresh_denies();
        self.report_replaceable_links();
    }

    pub fn report_fresh_denies(&mut self) {
        const FRESH: &str = "/dev and /proc are made afresh, so a deny inside them has no effect";
        for rule in self.read_denies().filter(|rule| is_in_fresh_folder(rule)) {
            self.wider(GapKind::DEVICES, &rule.origin, FRESH, Loss::access(rule));
        }
        for rule in self.write_denies().filter(|rule| is_in_fresh_folder(rule)) {
            self.wider(GapKind::DEVICES, &rule.origin, FRESH, Loss::write(rule));
        }
    }

    pub fn report_replaceable_links(&mut self) {
        for rule in self.read_denies() {
            if let Some(loss) = self.replaceable_links(rule) {
                let detail =
                    "what a link leads to stays hidden, but the link itself can be replaced";
                self.at_launch(GapKind::LINK, &rule.origin, detail, loss);
            }
        }
        for rule in self.write_denies() {
            if let Some(loss) = self.replaceable_links(rule) {
                let detail = "a link in a writable folder can be replaced, though what it leads \
                              to is read-only";
                self.wider(GapKind::LINK, &rule.origin, detail, loss);
            }
        }
    }

    /// The links in writable folders that a deny matches or leads through.
    fn replaceable_links(&self, deny: &Rule<Glob>) -> Option<Loss> {
        let on_the_way = self.machine.resolve(deny.pattern.base()).1;
        let mut links: Vec<AbsPath> = on_the_way.into_iter().map(|link| link.path).collect();
        if !deny.pattern.is_plain() {
            links.extend(
                self.bound
                    .crossed
                    .iter()
                    .filter(|link| deny.matches(link))
                    .cloned(),
            );
        }
        links.retain(|link| {
            link.parent()
                .is_some_and(|folder| self.access(&folder) == Access::Write)
        });
        (!links.is_empty()).then(|| Loss::links(links))
    }

    /// The gaps of a tool that chooses the devices itself.
    pub fn report_closed_devices(&mut self) {
        for rule in self.bound.writes.list().iter().filter(|rule| rule.allows()) {
            let path = rule.pattern.base();
            if is_fresh(path) && path.as_str() != "/dev/null" {
                let detail = "the tool opens only its own few devices for writing";
                self.narrower(GapKind::DEVICES, &rule.origin, detail, Loss::write(rule));
            }
        }
    }

    pub fn report_dropped_masks(&mut self, masks: &[Mask], detail: &'static str) {
        for mask in masks {
            let lost = mask.hosts.iter().map(|host| Provision::Mask {
                name: mask.name.clone(),
                host: host.clone(),
            });
            self.narrower(GapKind::MASK, &mask.origin, detail, Loss::provisions(lost));
        }
    }

    /// Says of each `deny` and `ask` that nothing holds it. A lost `allow` opens nothing.
    pub fn report_lost_guard_rails<P>(&mut self, rails: &[GuardRail<P>], detail: &'static str) {
        for rail in rails.iter().filter(|rail| !rail.ruling.lets_pass()) {
            self.wider(
                GapKind::GUARD_RAIL,
                &rail.origin,
                detail,
                Loss::side_effect(),
            );
        }
    }

    /// For a sandbox that knows nothing of the agent in it.
    pub fn report_lost_tool_rules(&mut self) {
        let detail = "a sandbox does not see MCP tools; `apply` the policy to the agent as well";
        self.report_lost_guard_rails(&self.bound.guard_rails.tools, detail);
    }

    /// The gap of a tool that writes its own Seatbelt profile.
    pub fn report_shared_memory(&mut self, grant: Option<&Arc<Origin>>) {
        if let Some(grant) = grant.filter(|_| self.layout.os == Os::Macos) {
            let detail = "no setting opens System V's shared memory and semaphores";
            let loss = Loss::provisions([Provision::SharedMemory]);
            self.narrower(GapKind::SERVICE, grant, detail, loss);
        }
    }

    /// The gaps of an artifact that must fit everyone's machine.
    pub fn report_shared_gaps(&mut self, is_personal: fn(&Layout, &AbsPath) -> bool) {
        if self.layout.is_shared {
            self.report_left_out(&self.bound.reads, Loss::read, is_personal);
            self.report_left_out(&self.bound.writes, Loss::write, is_personal);
        }
    }

    fn report_left_out(
        &mut self,
        rules: &Rules<Glob>,
        lose: fn(Region<Glob>) -> Loss,
        is_personal: fn(&Layout, &AbsPath) -> bool,
    ) {
        const DETAIL: &str = "a shared artifact cannot name `@cache` or a folder above the \
                              workspace, so the rule is left out";
        let layout = self.layout;
        let allowed = rules.allowed_without(|rule| is_left_out(layout, rule, is_personal));
        for rule in rules
            .list()
            .iter()
            .filter(|rule| is_left_out(layout, rule, is_personal))
        {
            if rule.allows() {
                let loss = lose(Region::from(rule).minus(&allowed)).for_commands_and_tools();
                self.narrower(GapKind::SHARED_PATH, &rule.origin, DETAIL, loss);
            } else {
                let loss = lose(Region::from(rule).and(&allowed)).for_commands_and_tools();
                self.wider(GapKind::SHARED_PATH, &rule.origin, DETAIL, loss);
            }
        }
    }

    /// Whatever `pattern` matches, but for the matches that exist now and so can be named.
    pub fn not_yet_there(&self, pattern: &Glob) -> Region<Glob> {
        let matches = &self.bound.matches;
        let present = matches.iter().filter(|path| pattern.matches(path));
        let present: Vec<Glob> = present
            .map(|path| self.layout.plain(path.clone()))
            .collect();
        Region::of(pattern).minus(&Region::any_of(&present))
    }

    /// The links to show inside hidden folders, for tools that can only mount a link's target in
    /// its stead. Nothing mounted over the target shows there, so it must hold nothing hidden.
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
                    "a link in a hidden folder cannot be shown; its target is reachable by its \
                     real name",
                    Loss::side_effect(),
                );
            }
        }
        shown
    }
}

fn is_in_fresh_folder(rule: &Rule<Glob>) -> bool {
    is_fresh(rule.pattern.base())
}

fn is_left_out(
    layout: &Layout,
    rule: &Rule<Glob>,
    is_personal: fn(&Layout, &AbsPath) -> bool,
) -> bool {
    let path = rule.pattern.base();
    path.is_within(&Layout::unnameable()) || is_personal(layout, path)
}
