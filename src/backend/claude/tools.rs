//! Paths for Read, Edit, Write, Grep and Glob. Here any deny beats any allow.
//!
//! So a deny with something open inside it, like `mode strict`, cannot be a deny rule. It holds by
//! omission instead: nothing allows what it covers, and nobody is asked.

use rustc_hash::{FxHashMap, FxHashSet};

use super::settings::Settings;
use super::spelling::{self, Syntax};
use crate::backend::GapKind;
use crate::backend::complement::{complement, that_matter};
use crate::backend::lists::paths::{NO_PLACEHOLDER, is_protected};
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, beneath, is_fresh};
use crate::backend::{Access, Scope};
use crate::bind::Rules;
use crate::host::{Kind, Layout, Os};
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::policy::{Prompts, Role, Rule};

/// What Bash loses when the tools are so held.
const LOST_WITH_THEM: [&str; 5] = ["/home", "/root", "/mnt", "/media", "/srv"];

pub fn lower<'a>(cx: &mut Lowering<'a>, places: &[Place<'a>], settings: &mut Settings) {
    let by_path: FxHashMap<&AbsPath, (usize, &Place)> = places
        .iter()
        .enumerate()
        .map(|(index, place)| (&place.path, (index, place)))
        .collect();
    let (mut unread, mut unwritten, mut shut) = (Vec::new(), Vec::new(), FxHashSet::default());
    for rule in cx.read_denies() {
        let openings = openings(&cx.bound.reads, rule);
        if !openings.is_empty() && holds_by_omission(cx, rule) {
            unread.push(rule);
        } else {
            let texts = deny(cx, rule, &openings, super::gap_kinds::TOOL_READS);
            let is_whole = openings.is_empty()
                || texts == spelling::glob(cx, &rule.pattern, Syntax::Rule).as_slice();
            shut.extend((is_whole && !texts.is_empty()).then_some(&rule.pattern));
            settings
                .permissions
                .deny
                .extend(texts.iter().map(|text| format!("Read({text})")));
        }
    }
    // What the tools cannot read they cannot write.
    for rule in cx
        .write_denies()
        .filter(|rule| !shut.contains(&rule.pattern))
    {
        let found = rule.pattern.as_plain().and_then(|path| by_path.get(path));
        // Bash's places say which openings are left. A deny here would close those for Bash too.
        if found.is_some_and(|(index, place)| {
            place.access == Access::Write
                || beneath(places, *index).any(|inner| inner.access == Access::Write)
        }) {
            unwritten.push(rule);
            continue;
        }
        let openings = if rule.pattern.is_plain() {
            Vec::new()
        } else {
            openings(&cx.bound.writes, rule)
        };
        if !openings.is_empty()
            && rule.pattern.matches(&cx.layout.workspace)
            && !rule.pattern.has_any_depth()
        {
            unwritten.push(rule);
            continue;
        }
        let alone = found.is_some_and(|(_, place)| !is_protected(cx, place))
            || (found.is_none() && cx.layout.os == Os::Linux && rule.pattern.is_plain());
        // The lists leave this to a wildcard around the workspace, which a shared file then loses.
        if alone
            && found.is_some()
            && cx.layout.is_shared
            && !cx
                .bound
                .writes
                .decide(&cx.layout.workspace)
                .pattern
                .is_plain()
        {
            cx.wider(GapKind::MISSING_PATH, &rule.origin, NO_PLACEHOLDER);
        }
        let texts = deny(cx, rule, &openings, GapKind::WRITE_IN_DENY);
        settings.permissions.deny.extend(texts.iter().map(|text| {
            format!(
                "Edit({})",
                if alone {
                    spelling::for_tools_alone(text)
                } else {
                    text.clone()
                }
            )
        }));
    }
    if cx.options.scope == Scope::Managed && cx.access(&cx.layout.workspace) == Access::Hidden {
        // The only way in which a managed file can keep Bash from writing there.
        settings.permissions.deny.insert("Edit(./**)".to_owned());
    }
    match cx.bound.prompts {
        Prompts::Never => allow_all(cx, places, &unread, &unwritten, settings),
        Prompts::Keep => {
            allow_written(
                cx,
                places,
                &[unread.as_slice(), &unwritten].concat(),
                settings,
            );
            hold_to_folders(cx, places, &unread, &unwritten, settings);
        }
    }
}

/// What the tools keep of the system when they are held to named folders. Someone's home may be in /opt.
fn system_folders(cx: &Lowering) -> Vec<AbsPath> {
    let folders = ["/usr", "/etc"]
        .into_iter()
        .chain((!cx.layout.is_shared).then_some("/opt"));
    folders
        .map(|path| Layout::spelling(cx.layout.os, AbsPath::new(path)))
        .collect()
}

fn openings<'r>(rules: &'r Rules<Glob>, deny: &'r Rule<Glob>) -> Vec<&'r Glob> {
    deny.except
        .iter()
        .chain(rules.overriders(deny).map(|allow| &allow.pattern))
        .collect()
}

fn holds_by_omission(cx: &Lowering, rule: &Rule<Glob>) -> bool {
    let (glob, workspace) = (&rule.pattern, &cx.layout.workspace);
    let is_around = |path: &AbsPath| glob.matches(path) && !glob.has_any_depth();
    match glob.base().is_within(workspace) {
        // The tools read the workspace without any rule.
        true => false,
        false if is_around(workspace) => cx.access(workspace) != Access::Hidden,
        false => {
            let in_writable = glob
                .base()
                .ancestors()
                .any(|folder| cx.access(&folder) == Access::Write);
            is_around(&cx.layout.home)
                || (cx.bound.prompts == Prompts::Never && glob.is_plain() && !in_writable)
        }
    }
}

/// The paths of the deny rules that stand for `rule`.
fn deny(cx: &mut Lowering, rule: &Rule<Glob>, openings: &[&Glob], kind: GapKind) -> Vec<String> {
    if !spelling::is_exact(cx, &rule.pattern) {
        cx.narrower(
            GapKind::PATH_TEXT,
            &rule.origin,
            "a permission rule cannot spell `?` or `\\`, so it matches any character there",
        );
    }
    let openings = that_matter(cx, rule, openings.to_vec());
    if !openings.is_empty() {
        // In a managed file Bash hears of the workspace only through these rules, and to Bash case matters.
        let parts =
            complement(&rule.pattern, &openings).filter(|_| cx.options.scope != Scope::Managed);
        if let Some(spelt) = parts.and_then(|parts| {
            parts
                .iter()
                .map(|names| spelling::names(cx, names))
                .collect()
        }) {
            return spelt;
        }
        cx.narrower(
            kind,
            &rule.origin,
            "the file tools cannot open anything inside what this denies, and refuse commands that name it",
        );
    }
    let text = spelling::glob(cx, &rule.pattern, Syntax::Rule);
    if cx.options.scope == Scope::Managed
        && text
            .as_ref()
            .is_some_and(|text| text.starts_with('.') && text.contains('\\'))
    {
        cx.unspellable(
            &rule.origin,
            "a managed file cannot tell Bash of a path in the workspace that holds `[`, `]` or `*`",
        );
    }
    text.into_iter().collect()
}

/// Whether an allow of `path` leaves the denies that hold by omission whole.
fn stays_clear(cx: &Lowering, path: &AbsPath, omitted: &[&Rule<Glob>]) -> bool {
    let region = cx.layout.plain(path.clone());
    omitted
        .iter()
        .all(|rule| rule.pattern.matches(path) || !rule.pattern.overlaps(&region))
}

fn allow(cx: &mut Lowering, tool: &str, place: &Place, settings: &mut Settings) {
    let glob = cx.layout.plain(place.path.clone());
    if !spelling::is_exact(cx, &glob) {
        return cx.narrower(
            GapKind::PATH_TEXT,
            &place.cause.origin,
            "a permission rule cannot spell `?` or `\\`, so the file tools get no allow",
        );
    }
    for text in spelling::glob(cx, &glob, Syntax::Rule).into_iter() {
        let folder = (place.kind != Some(Kind::File) && !text.ends_with("/**"))
            .then(|| format!("{text}/**"));
        let itself = (place.kind != Some(Kind::Folder) || folder.is_none()).then_some(text);
        settings.permissions.allow.extend(
            folder
                .into_iter()
                .chain(itself)
                .map(|text| format!("{tool}({text})")),
        );
    }
}

/// Unattended, the tools need an allow for everything that they may do.
fn allow_all<'a>(
    cx: &mut Lowering<'a>,
    places: &[Place<'a>],
    unread: &[&Rule<Glob>],
    unwritten: &[&Rule<Glob>],
    settings: &mut Settings,
) {
    let above = unread.iter().flat_map(|rule| {
        rule.pattern
            .base()
            .ancestors()
            .chain(Some(rule.pattern.base().clone()).filter(|_| !rule.pattern.is_plain()))
    });
    let mut beside: Vec<AbsPath> = above
        .flat_map(|folder| cx.machine.children(&folder))
        .filter(|_| !cx.layout.is_shared)
        .collect();
    beside.extend(
        system_folders(cx)
            .into_iter()
            .filter(|_| !unread.is_empty()),
    );
    let beside = beside
        .into_iter()
        .filter(|path| !is_fresh(path) && cx.machine.is_real(path));
    let mut regions: Vec<Place> = beside
        .map(|path| cx.place(path))
        .map(|place| Place {
            access: place.access.min(Access::Read),
            ..place
        })
        .collect();
    regions.extend(places.iter().cloned());
    regions.sort_by(|a, b| a.path.cmp(&b.path));
    let all_omitted = [unread, unwritten].concat();
    for (tool, least, omitted) in [
        ("Read", Access::Read, unread),
        ("Edit", Access::Write, &all_omitted),
    ] {
        let mut allowed: Option<&AbsPath> = None;
        for place in regions.iter().filter(|place| place.access >= least) {
            if !allowed.is_some_and(|outer| place.path.is_within(outer))
                && stays_clear(cx, &place.path, omitted)
            {
                allow(cx, tool, place, settings);
                allowed = Some(&place.path);
            }
        }
    }
    if !unread.is_empty() {
        cx.narrows_broadly("beside a hidden folder with open parts, the file tools read only what was there when the settings were emitted");
    }
}

/// The user is not asked about what the policy allows in writing.
fn allow_written<'a>(
    cx: &mut Lowering<'a>,
    places: &[Place<'a>],
    omitted: &[&Rule<Glob>],
    settings: &mut Settings,
) {
    for place in places
        .iter()
        .filter(|place| stays_clear(cx, &place.path, omitted))
        .collect::<Vec<_>>()
    {
        for (tool, least, rules) in [
            ("Read", Access::Read, &cx.bound.reads),
            ("Edit", Access::Write, &cx.bound.writes),
        ] {
            let rule = rules.decide(&place.path);
            if place.access >= least
                && rule.origin.role != Role::Default
                && rule.pattern.starts_at(&place.path)
            {
                allow(cx, tool, place, settings);
            }
        }
    }
}

/// Where the user would be asked, omission takes two switches that no allow rule pierces.
fn hold_to_folders<'a>(
    cx: &mut Lowering<'a>,
    places: &[Place<'a>],
    unread: &[&Rule<Glob>],
    unwritten: &[&Rule<Glob>],
    settings: &mut Settings,
) {
    let omitted = [unread, unwritten].concat();
    if omitted.is_empty() {
        return;
    }
    let permissions = &mut settings.permissions;
    permissions.block_writes_outside_working_directories = Some(true);
    permissions.block_reads_outside_working_directories = (!unread.is_empty()).then_some(true);
    for rule in unread {
        cx.narrower(super::gap_kinds::TOOL_READS, &rule.origin, "to refuse this without asking, the file tools are held to the workspace, the allowed folders and the system's");
    }
    let system: Vec<Place> = system_folders(cx)
        .into_iter()
        .map(|path| cx.place(path))
        .filter(|place| place.access == Access::Read)
        .collect();
    let opened = places.iter().filter(|place| {
        place.access > place.outer
            && !place.path.is_root()
            && !place.path.is_within(&cx.layout.workspace)
    });
    for place in opened
        .chain(&system)
        .filter(|place| stays_clear(cx, &place.path, &omitted))
        .collect::<Vec<_>>()
    {
        let is_folder = place.kind == Some(Kind::Folder)
            || (place.kind.is_none()
                && cx.layout.is_portable
                && cx.bound.folders.binary_search(&place.path).is_ok());
        let is_folder = is_folder
            || (cx.layout.is_portable && place.kind.is_none() && !place.path.name().contains('.'));
        // Bash may write in such a folder, unless a rule that also closes all inside it says otherwise.
        let holds_writable = || {
            places
                .iter()
                .skip(places.partition_point(|other| other.path < place.path))
                .take_while(|inner| inner.path.is_within(&place.path))
                .any(|inner| inner.access == Access::Write)
        };
        let guard = spelling::path(cx, &place.path, Syntax::Rule).zip(spelling::path(
            cx,
            &place.path,
            Syntax::WriteList,
        ));
        match (place.access, guard) {
            // The tools take the entry as text, and Bash there as a pattern.
            (_, Some((_, folder))) if cx.layout.os == Os::Macos && folder.contains('[') => cx.narrower(
                GapKind::PATH_TEXT,
                &place.cause.origin,
                "on macOS the file tools cannot be let into a folder whose path holds `[`, `*` or `?`",
            ),
            (Access::Write, Some((_, folder))) if is_folder => drop(permissions.additional_directories.insert(folder)),
            (Access::Write, _) if place.kind == Some(Kind::File) => {
                cx.narrower(
                    GapKind::WRITE_IN_DENY,
                    &place.cause.origin,
                    "the file tools can be let into folders only, so Bash alone can write this file",
                );
            }
            (Access::Read, Some((rule, folder))) if is_folder && !unread.is_empty() && !holds_writable() => {
                permissions.deny.insert(format!("Edit({rule})"));
                settings.sandbox.filesystem.deny_write.insert(folder.clone());
                permissions.additional_directories.insert(folder);
            }
            _ => {}
        }
    }
    let lost = LOST_WITH_THEM
        .map(|path| Layout::spelling(cx.layout.os, AbsPath::new(path)))
        .into_iter()
        .filter(|path| !unread.is_empty() && cx.access(path) != Access::Hidden);
    // In a shared file, one of them may be someone's home.
    let lost =
        lost.filter(|path| !cx.layout.is_shared && cx.machine.kind(path) == Some(Kind::Folder));
    settings
        .sandbox
        .filesystem
        .allow_read
        .extend(lost.map(|path| path.to_string()));
}
