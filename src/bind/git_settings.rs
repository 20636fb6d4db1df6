//! Whether git may make its harmless changes to the repository's settings.

use super::bound::Bound;
use crate::host::{Kind, Machine, Os};
use crate::pattern::AbsPath;
use crate::policy::{Origin, Role};

impl Bound {
    /// The file, if the built-in class alone keeps it from being written and no expectation speaks
    /// of it. Only a supervisor can tell one change from another.
    pub fn amendable_git_settings(&self, machine: &dyn Machine) -> Option<AbsPath> {
        let (layout, git) = (machine.layout(), machine.git());
        let usual = layout.workspace.join(".git");
        let folder = git.folder.or(git.unproven).unwrap_or_else(|| usual.clone());
        let file = folder.join("config");
        let is_the_class = |origin: &Origin| {
            origin.role == Role::Member && origin.class.as_deref() == Some("project-hooks")
        };
        let but_for_the_class = self
            .writes
            .candidates(&file)
            .find(|rule| !is_the_class(&rule.origin));
        let mut promises = self.expected.writes.iter().map(|claim| &claim.rule);
        let is_promised = promises.any(|rule| {
            rule.denies() && (rule.matches(&file) || rule.matches(&usual.join("config")))
        });
        let is_amendable = layout.os == Os::Linux
            && self.nesting.is_none()
            && !is_promised
            && machine.kind(&file) == Some(Kind::File)
            && machine.is_real(&file)
            && self.writes.decide(&file).denies()
            && but_for_the_class.is_some_and(|rule| rule.allows())
            && self.writes.decide(&folder.join("config.lock")).allows();
        is_amendable.then_some(file)
    }
}
