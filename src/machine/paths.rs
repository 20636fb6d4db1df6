//! A profile's path rules with their anchors filled in: defaults, classes, grants and git's folder.

use super::bind::{granted, setting};
use super::precedence::{self, PathRule};
use super::{Git, Site};
use crate::pattern::{AbsPath, Glob, PathPattern, Pattern};
use crate::policy::{self, Mode, Origin, Os, Policy, Profile, Role, Rule, Section, Verdict};

pub fn collect(policy: &Policy, profile: &Profile, site: &Site) -> Vec<PathRule> {
    let mut rules = defaults(site);
    let sealed = Origin::built_in(Role::Sealed, "fencec's own files are never writable");
    let own = site.sealed.iter().chain(&site.output).cloned().chain(site.owner_folders()).chain([site.records()]);
    rules.extend(own.map(|path| (Section::Writes, Rule::new(Verdict::Deny, site.plain(path), &sealed))));

    let mode = setting(profile, |settings| &settings.mode, None);
    if mode.value == Mode::Strict {
        let kept = [".gitconfig", ".config/git"].map(|path| site.plain(site.home.join(path)));
        rules.push((
            Section::Reads,
            Rule::new(Verdict::Deny, site.plain(site.home.clone()), &mode.origin).excepting(&kept),
        ));
    }
    for class in &policy.classes {
        for (section, member) in
            class.members.paths().filter_map(|(section, member)| Some((section, anchor(member, site)?)))
        {
            let entries = |entry: &policy::Entry| entry.paths.iter().filter_map(|path| site.anchor(path)).collect();
            let opened = granted(profile, class, &member, entries)
                .filter(|rule| rule.denies() || !member.pattern.has_any_depth());
            rules.extend(opened.map(|rule| (section, rule)));
        }
    }
    let written = profile.blocks.iter().flat_map(|block| block.rules.paths());
    rules.extend(written.filter_map(|(section, rule)| Some((section, anchor(rule, site)?))));
    rules
}

/// The paths that are known to be meant as folders.
pub fn folders(policy: &Policy, profile: &Profile, site: &Site) -> Vec<AbsPath> {
    let sections =
        policy.classes.iter().map(|class| &class.members).chain(profile.blocks.iter().map(|block| &block.rules));
    let marked = sections.flat_map(|sections| sections.paths()).filter(|(_, rule)| rule.pattern.is_folder);
    let mut folders: Vec<AbsPath> =
        marked.filter_map(|(_, rule)| site.anchor(&rule.pattern)?.as_plain().cloned()).collect();
    folders.sort();
    folders
}

fn anchor(rule: &policy::PathRule, site: &Site) -> Option<Rule<Glob>> {
    let except: Vec<Glob> = rule.except.iter().filter_map(|path| site.anchor(path)).collect();
    Some(Rule::new(rule.verdict, site.anchor(&rule.pattern)?, &rule.origin).excepting(&except))
}

fn defaults(site: &Site) -> Vec<PathRule> {
    let allow = |glob, text| Rule::new(Verdict::Allow, glob, &Origin::built_in(Role::Default, text));
    let users_temp = match site.variable("TMPDIR").map(|path| site.plain(path)) {
        _ if site.os == Os::Linux => None,
        Some(own) if own.base().is_beneath(&AbsPath::new("/private/var/folders")) => Some(own),
        _ => PathPattern::parse("/private/var/folders/*/*/T", false)
            .ok()
            .and_then(|mut paths| site.anchor(&paths.pop()?)),
    };
    let temps = [site.plain(site.temp())].into_iter().chain(users_temp).map(|temp| {
        let home = Some(site.plain(site.home.clone())).filter(|home| temp.contains(home) && *home != temp);
        (Section::Writes, allow(temp, "by default the temp folder is writable").excepting(&home))
    });
    let everything = (Section::Reads, allow(site.plain(AbsPath::root()), "by default everything is readable"));
    let workspace =
        (Section::Writes, allow(site.plain(site.workspace.clone()), "by default the workspace is writable"));
    [everything, workspace].into_iter().chain(temps).collect()
}

/// Gives the real git folder the access of `./.git`, and protects hooks and pointers kept elsewhere.
pub fn follow_git(rules: &mut Vec<PathRule>, git: &Git, site: &Site) {
    let dot_git = site.workspace.join(".git");
    let mut twins = Vec::new();
    let hooks = git.hooks.iter().map(|path| (dot_git.join("hooks"), path));
    for (name, path) in hooks.chain(git.pointers.iter().map(|path| (dot_git.join("commondir"), path))) {
        let protections = rules.iter().filter(|(_, rule)| rule.denies() && rule.pattern.as_plain() == Some(&name));
        twins.extend(protections.flat_map(|rule| moved(rule, &name, path)));
    }
    if let Some(folder) = &git.folder {
        let lists = precedence::order(rules, site);
        for (section, list) in [(Section::Reads, &lists.reads), (Section::Writes, &lists.writes)] {
            let winner = list.decide(&dot_git);
            twins.extend(moved(&(section, winner.clone()), &dot_git, folder));
        }
        // An allow with wildcards would gain depth by the move, so only denies bring theirs along.
        let inside = rules
            .iter()
            .filter(|(_, rule)| !rule.matches(&dot_git) && (rule.denies() || rule.pattern.base().is_within(&dot_git)));
        twins.extend(inside.flat_map(|rule| moved(rule, &dot_git, folder)));
    }
    rules.extend(twins);
}

fn moved((section, rule): &PathRule, from: &AbsPath, to: &AbsPath) -> Vec<PathRule> {
    let except: Vec<Glob> = rule.except.iter().flat_map(|except| except.moved(from, to)).collect();
    let twin = |pattern| (*section, Rule::new(rule.verdict, pattern, &rule.origin).excepting(except.iter()));
    rule.pattern.moved(from, to).into_iter().map(twin).collect()
}
