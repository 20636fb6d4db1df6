//! A profile's path rules with their anchors filled in: defaults, classes and grants.

use super::decide::Rules;
use super::layers::setting;
use super::members::rules_of_member;
use super::precedence::PathRule;
use crate::host::{Layout, Os};
use crate::pattern::{AbsPath, Glob, PathPattern, Pattern};
use crate::policy::{
    self, Class, Entry, Mode, Origin, Policy, Profile, Role, Rule, Section, Verdict,
};

/// `shown` gives what `mode strict` leaves readable on this machine.
pub fn collect(
    policy: &Policy,
    profile: &Profile,
    layout: &Layout,
    shown: impl FnOnce() -> Vec<Glob>,
) -> Vec<PathRule> {
    let mut rules = defaults(layout);
    protect_own_files(&mut rules, layout);
    if let Some(audit) = &policy.audit
        && let Some(folder) = layout.anchor(&audit.value)
    {
        rules.push((
            Section::Reads,
            Rule::new(Verdict::Deny, folder, &audit.origin),
        ));
    }
    let mode = setting(profile, |settings| &settings.mode, None);
    if mode.value == Mode::Strict {
        let home = layout.plain(layout.home.clone());
        let gits_settings =
            [".gitconfig", ".config/git"].map(|path| layout.plain(layout.home.join(path)));
        let deny = Rule::new(Verdict::Deny, home, &mode.origin)
            .excepting(gits_settings.iter().chain(&shown()));
        rules.push((Section::Reads, deny));
    }
    // What a preset has gained is among the shown paths.
    let statements = profile
        .paths()
        .filter(|(_, rule)| !rule.origin.is_added_later);
    let statements =
        statements.filter_map(|(section, rule)| Some((section, anchor(rule, layout)?)));
    let statements: Vec<PathRule> = statements.collect();
    let allows = WrittenAllows::among(&statements, layout);
    for class in &policy.classes {
        add_class(&mut rules, class, profile, &allows, layout);
    }
    rules.extend(statements);
    rules
}

/// For each section of paths.
struct WrittenAllows([(Section, Rules<Glob>); 3]);

impl WrittenAllows {
    fn among(statements: &[PathRule], layout: &Layout) -> Self {
        let unused = default_allow(layout.plain(AbsPath::root()), "");
        Self(
            [Section::Reads, Section::Writes, Section::Sockets].map(|section| {
                let allows = statements
                    .iter()
                    .filter(|(own, rule)| *own == section && rule.is_written_allow())
                    .map(|(_, rule)| rule.clone());
                (
                    section,
                    Rules::new(allows.collect(), unused.clone(), layout.case()),
                )
            }),
        )
    }

    /// Those that a deny of `section` would touch. What may not be read may not be written.
    fn under(&self, section: Section, deny: &Glob) -> impl Iterator<Item = &Rule<Glob>> {
        let denied = self.0.iter().filter(move |(own, _)| {
            *own == section || (*own, section) == (Section::Writes, Section::Reads)
        });
        denied.flat_map(|(_, allows)| allows.overlapping(deny))
    }
}

fn protect_own_files(rules: &mut Vec<PathRule>, layout: &Layout) {
    let origin = Origin::built_in(Role::OwnFile, "fencec's own files are never writable");
    let files = layout.own_files.iter().chain(&layout.output).cloned();
    for path in files
        .chain(layout.owner_folders())
        .chain([layout.records()])
    {
        let deny = Rule::new(Verdict::Deny, layout.plain(path), &origin);
        rules.push((Section::Writes, deny));
    }
}

fn add_class(
    rules: &mut Vec<PathRule>,
    class: &Class,
    profile: &Profile,
    allows: &WrittenAllows,
    layout: &Layout,
) {
    let workspace = layout.plain(layout.workspace.clone());
    let read = |entry: &Entry| anchor_all(&entry.paths, layout);
    for (section, member) in class.members.paths() {
        for pattern in layout.anchor_each(&member.pattern) {
            let mut member = Rule::new(Verdict::Deny, pattern, &member.origin);
            // Under WSL, many workspaces lie in the Windows home.
            if member.origin.is_added_later && member.pattern.contains(&workspace) {
                member = member.excepting([&workspace]);
            }
            let allows = allows.under(section, &member.pattern);
            for rule in rules_of_member(profile, class, &member, read, allows) {
                // No allow holds `**`, so granting such a member only takes away its deny.
                if rule.denies() || !member.pattern.has_any_depth() {
                    rules.push((section, rule));
                }
            }
        }
    }
}

/// The paths that are known to be meant as folders.
pub fn folders(policy: &Policy, profile: &Profile, layout: &Layout) -> Vec<AbsPath> {
    let sections = policy
        .classes
        .iter()
        .map(|class| &class.members)
        .chain(profile.blocks.iter().map(|block| &block.rules));
    let marked = sections
        .flat_map(|sections| sections.paths())
        .filter(|(_, rule)| rule.pattern.is_folder);
    let mut folders: Vec<AbsPath> = marked
        .filter_map(|(_, rule)| layout.anchor(&rule.pattern)?.as_plain().cloned())
        .collect();
    folders.sort();
    folders
}

fn anchor(rule: &policy::PathRule, layout: &Layout) -> Option<Rule<Glob>> {
    let except = anchor_all(&rule.except, layout);
    Some(Rule::new(rule.verdict, layout.anchor(&rule.pattern)?, &rule.origin).excepting(&except))
}

fn anchor_all(paths: &[PathPattern], layout: &Layout) -> Vec<Glob> {
    paths
        .iter()
        .filter_map(|path| layout.anchor(path))
        .collect()
}

fn defaults(layout: &Layout) -> Vec<PathRule> {
    let everything = default_allow(
        layout.plain(AbsPath::root()),
        "by default everything is readable",
    );
    let workspace = default_allow(
        layout.plain(layout.workspace.clone()),
        "by default the workspace is writable",
    );
    let mut rules = vec![(Section::Reads, everything), (Section::Writes, workspace)];
    let home = layout.plain(layout.home.clone());
    for temp in [layout.plain(layout.temp())]
        .into_iter()
        .chain(users_temp(layout))
    {
        let holds_home = temp.contains(&home) && temp != home;
        let mut allow = default_allow(temp, "by default the temp folder is writable");
        if holds_home {
            allow = allow.excepting([&home]);
        }
        rules.push((Section::Writes, allow));
    }
    rules
}

fn default_allow(glob: Glob, text: &str) -> Rule<Glob> {
    Rule::new(Verdict::Allow, glob, &Origin::built_in(Role::Default, text))
}

/// The temp folder that macOS keeps for each user.
pub fn users_temp(layout: &Layout) -> Option<Glob> {
    if layout.os == Os::Linux {
        return None;
    }
    if let Some(own) = layout.variable("TMPDIR").map(|path| layout.plain(path))
        && own.base().is_beneath(&AbsPath::new("/private/var/folders"))
    {
        return Some(own);
    }
    let anyones = PathPattern::parse("/private/var/folders/*/*/T", false).ok()?;
    layout.anchor(anyones.first()?)
}
