//! A profile's path rules with their anchors filled in: defaults, classes, grants and git's folder.

use super::layers::{granted, setting};
use super::precedence::{self, PathRule};
use crate::host::{GitFacts, Layout, Os};
use crate::pattern::{AbsPath, Glob, PathPattern, Pattern};
use crate::policy::{self, Mode, Origin, Policy, Profile, Role, Rule, Section, Verdict};

pub fn collect(policy: &Policy, profile: &Profile, layout: &Layout) -> Vec<PathRule> {
    let mut rules = defaults(layout);
    let protected = Origin::built_in(Role::OwnFile, "fencec's own files are never writable");
    let own = layout
        .own_files
        .iter()
        .chain(&layout.output)
        .cloned()
        .chain(layout.owner_folders())
        .chain([layout.records()]);
    rules.extend(own.map(|path| {
        (
            Section::Writes,
            Rule::new(Verdict::Deny, layout.plain(path), &protected),
        )
    }));

    let mode = setting(profile, |settings| &settings.mode, None);
    if mode.value == Mode::Strict {
        let kept = [".gitconfig", ".config/git"].map(|path| layout.plain(layout.home.join(path)));
        rules.push((
            Section::Reads,
            Rule::new(
                Verdict::Deny,
                layout.plain(layout.home.clone()),
                &mode.origin,
            )
            .excepting(&kept),
        ));
    }
    for class in &policy.classes {
        for (section, member) in class
            .members
            .paths()
            .filter_map(|(section, member)| Some((section, anchor(member, layout)?)))
        {
            let entries = |entry: &policy::Entry| {
                entry
                    .paths
                    .iter()
                    .filter_map(|path| layout.anchor(path))
                    .collect()
            };
            let opened = granted(profile, class, &member, entries)
                .filter(|rule| rule.denies() || !member.pattern.has_any_depth());
            rules.extend(opened.map(|rule| (section, rule)));
        }
    }
    let written = profile.blocks.iter().flat_map(|block| block.rules.paths());
    rules.extend(written.filter_map(|(section, rule)| Some((section, anchor(rule, layout)?))));
    rules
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
    let except: Vec<Glob> = rule
        .except
        .iter()
        .filter_map(|path| layout.anchor(path))
        .collect();
    Some(Rule::new(rule.verdict, layout.anchor(&rule.pattern)?, &rule.origin).excepting(&except))
}

fn defaults(layout: &Layout) -> Vec<PathRule> {
    let allow =
        |glob, text| Rule::new(Verdict::Allow, glob, &Origin::built_in(Role::Default, text));
    let users_temp = match layout.variable("TMPDIR").map(|path| layout.plain(path)) {
        _ if layout.os == Os::Linux => None,
        Some(own) if own.base().is_beneath(&AbsPath::new("/private/var/folders")) => Some(own),
        _ => PathPattern::parse("/private/var/folders/*/*/T", false)
            .ok()
            .and_then(|mut paths| layout.anchor(&paths.pop()?)),
    };
    let temps = [layout.plain(layout.temp())]
        .into_iter()
        .chain(users_temp)
        .map(|temp| {
            let home = Some(layout.plain(layout.home.clone()))
                .filter(|home| temp.contains(home) && *home != temp);
            (
                Section::Writes,
                allow(temp, "by default the temp folder is writable").excepting(&home),
            )
        });
    let everything = (
        Section::Reads,
        allow(
            layout.plain(AbsPath::root()),
            "by default everything is readable",
        ),
    );
    let workspace = (
        Section::Writes,
        allow(
            layout.plain(layout.workspace.clone()),
            "by default the workspace is writable",
        ),
    );
    [everything, workspace].into_iter().chain(temps).collect()
}

/// Gives the real git folder the access of `./.git`, and protects hooks and pointers kept elsewhere.
pub fn follow_git(rules: &mut Vec<PathRule>, git: &GitFacts, layout: &Layout) {
    let dot_git = layout.workspace.join(".git");
    let mut twins = Vec::new();
    let hooks = git.hooks.iter().map(|path| (dot_git.join("hooks"), path));
    for (name, path) in hooks.chain(
        git.pointers
            .iter()
            .map(|path| (dot_git.join("commondir"), path)),
    ) {
        let protections = rules
            .iter()
            .filter(|(_, rule)| rule.denies() && rule.pattern.as_plain() == Some(&name));
        twins.extend(protections.flat_map(|rule| moved(rule, &name, path)));
    }
    if let Some(folder) = &git.folder {
        let lists = precedence::order(rules, layout);
        for (section, list) in [
            (Section::Reads, &lists.reads),
            (Section::Writes, &lists.writes),
        ] {
            let winner = list.decide(&dot_git);
            twins.extend(moved(&(section, winner.clone()), &dot_git, folder));
        }
        // An allow with wildcards would gain depth by the move, so only denies bring theirs along.
        let inside = rules.iter().filter(|(_, rule)| {
            !rule.matches(&dot_git) && (rule.denies() || rule.pattern.base().is_within(&dot_git))
        });
        twins.extend(inside.flat_map(|rule| moved(rule, &dot_git, folder)));
    }
    rules.extend(twins);
}

fn moved((section, rule): &PathRule, from: &AbsPath, to: &AbsPath) -> Vec<PathRule> {
    let except: Vec<Glob> = rule
        .except
        .iter()
        .flat_map(|except| except.moved(from, to))
        .collect();
    let twin = |pattern| {
        (
            *section,
            Rule::new(rule.verdict, pattern, &rule.origin).excepting(except.iter()),
        )
    };
    rule.pattern.moved(from, to).into_iter().map(twin).collect()
}
