//! Git's part of the path rules. Whatever can make git run a program is closed by a copy of the rule
//! that closes its like in `./.git`, so one grant opens both.

use std::sync::Arc;

use super::precedence::{self, PathRule};
use crate::host::{GitFacts, Layout, Machine, Named, Purpose, Repository};
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::policy::{Origin, Role, Rule, Section};

pub fn follow(rules: &mut Vec<PathRule>, git: &GitFacts, machine: &dyn Machine) {
    let layout = machine.layout();
    let dot_git = layout.workspace.join(".git");
    let others = other_repositories(rules, git, machine);
    let members = rules
        .iter()
        .filter(|(section, rule)| *section == Section::Writes && rule.origin.role == Role::Member);
    let members: Vec<PathRule> = members.cloned().collect();

    let mut copies = Vec::new();
    let named_by_others = others.iter().flat_map(|other| &other.named);
    for named in git.named.iter().chain(named_by_others) {
        if let Some(like) = like(named, layout).filter(|_| git.hooks.as_ref() != Some(&named.path))
        {
            copies.extend(moved_denies(&members, &like, &named.path));
        }
    }
    let own = git.folder.as_ref().unwrap_or(&dot_git);
    let folders = others.iter().map(|other| &other.folder);
    for folder in folders.chain(&git.unproven) {
        if !folder.is_within(own) {
            let inside = members.iter();
            let inside = inside.filter(|(_, rule)| rule.pattern.base().is_beneath(&dot_git));
            copies.extend(inside.flat_map(|rule| moved(rule, &dot_git, folder)));
        }
    }
    for pointer in others.iter().filter_map(|other| other.pointer.as_ref()) {
        if !git.pointers.contains(pointer) {
            copies.extend(moved_denies(&members, &dot_git.join("commondir"), pointer));
        }
    }

    follow_own_repository(rules, git, layout);
    let copies = copies.iter();
    let copies = copies.filter_map(|(_, copy)| as_later_member(copy, rules, machine));
    let copies: Vec<PathRule> = copies.map(|copy| (Section::Writes, copy)).collect();
    rules.extend(copies);
}

/// Those in the workspace, and in the places that the policy itself makes writable.
fn other_repositories(
    rules: &[PathRule],
    git: &GitFacts,
    machine: &dyn Machine,
) -> Vec<Repository> {
    let workspace = &machine.layout().workspace;
    let allows = rules.iter().filter(|(section, rule)| {
        *section == Section::Writes && rule.allows() && rule.origin.is_written_statement()
    });
    let mut places = Vec::from_iter(allows.map(|(_, rule)| machine.resolve(rule.pattern.base()).0));
    places.retain(|place| !place.is_within(workspace) && !place.is_root());
    places.push(workspace.clone());
    let mut found = Vec::from_iter(places.iter().flat_map(|place| machine.repositories(place)));
    found.retain(|other| git.unproven.as_ref() != Some(&other.folder));
    found.sort_by(|a, b| a.found_as.cmp(&b.found_as));
    found.dedup_by(|a, b| a.found_as == b.found_as);
    found
}

/// The member of a class that does the same job.
fn like(named: &Named, layout: &Layout) -> Option<AbsPath> {
    match named.purpose {
        Purpose::Data => None,
        _ if named.is_users => Some(layout.home.join(".gitconfig")),
        Purpose::Settings => Some(layout.workspace.join(".git/config")),
        Purpose::Program => Some(layout.workspace.join(".git/hooks")),
    }
}

/// The first release left these paths open, so they yield to an allow that names them. None where
/// nothing could be written anyway.
fn as_later_member(
    copy: &Rule<Glob>,
    rules: &[PathRule],
    machine: &dyn Machine,
) -> Option<Rule<Glob>> {
    let allows = rules
        .iter()
        .filter(|(section, rule)| *section == Section::Writes && rule.allows())
        .map(|(_, rule)| rule);
    let real = machine.resolve(copy.pattern.base()).0;
    let mut opening = allows.clone();
    let is_open = opening.any(|allow| {
        allow.pattern.overlaps(&copy.pattern)
            || real.is_within(&machine.resolve(allow.pattern.base()).0)
    });
    if !is_open || machine.layout().workspace.is_within(&real) {
        return None;
    }
    let named = allows.filter(|allow| allow.origin.is_written);
    let named = named.map(|allow| &allow.pattern);
    let origin = Origin {
        is_added_later: true,
        ..Origin::clone(&copy.origin)
    };
    Some(Rule {
        origin: Arc::new(origin),
        ..copy.excepting(named.filter(|allow| copy.pattern.contains(allow)))
    })
}

/// Gives the real git folder the access of `./.git`, and protects hooks and pointers kept
/// elsewhere.
pub fn follow_own_repository(rules: &mut Vec<PathRule>, git: &GitFacts, layout: &Layout) {
    let dot_git = layout.workspace.join(".git");
    let mut copies = Vec::new();
    if let Some(hooks) = &git.hooks {
        copies.extend(moved_denies(rules, &dot_git.join("hooks"), hooks));
    }
    for pointer in &git.pointers {
        copies.extend(moved_denies(rules, &dot_git.join("commondir"), pointer));
    }
    if let Some(folder) = &git.folder {
        let lists = precedence::order(rules, layout);
        for (section, list) in [
            (Section::Reads, &lists.reads),
            (Section::Writes, &lists.writes),
        ] {
            let winner = list.decide(&dot_git);
            copies.extend(moved(&(section, winner.clone()), &dot_git, folder));
        }
        // An allow with wildcards would gain depth by the move, so only denies bring theirs along.
        let inside = rules.iter().filter(|(_, rule)| {
            !rule.matches(&dot_git) && (rule.denies() || rule.pattern.base().is_within(&dot_git))
        });
        copies.extend(inside.flat_map(|rule| moved(rule, &dot_git, folder)));
    }
    rules.extend(copies);
}

/// Copies for `to` of the denies that name exactly `from`.
fn moved_denies(rules: &[PathRule], from: &AbsPath, to: &AbsPath) -> Vec<PathRule> {
    rules
        .iter()
        .filter(|(_, rule)| rule.denies() && rule.pattern.as_plain() == Some(from))
        .flat_map(|rule| moved(rule, from, to))
        .collect()
}

/// What a rule says inside `from`, as if that folder stood at `to`.
fn moved((section, rule): &PathRule, from: &AbsPath, to: &AbsPath) -> Vec<PathRule> {
    let except: Vec<Glob> = rule
        .except
        .iter()
        .flat_map(|except| except.moved(from, to))
        .collect();
    let mut copies = Vec::new();
    for pattern in rule.pattern.moved(from, to) {
        let copy = Rule::new(rule.verdict, pattern, &rule.origin).excepting(&except);
        copies.push((*section, copy));
    }
    copies
}
