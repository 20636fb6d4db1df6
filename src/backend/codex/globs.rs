//! Wildcards. Codex expands them before each command, for denies only, and only to regular files.

use super::files::Entries;
use crate::backend::GapKind;
use crate::backend::complement::{Names, Rest, complement, that_matter};
use crate::backend::lowering::Lowering;
use crate::backend::{Access, Scope};
use crate::host::{Kind, Os};
use crate::pattern::{AbsPath, Glob, Pattern, Segment, Token};
use crate::policy::Rule;

/// With many more matches, no command starts.
const MOST_MATCHES: usize = 500;

const NAMED: &str =
    "Codex cannot take this wildcard, so it covers what existed when the profile was emitted";

/// A base, and the rest in Codex's syntax.
pub type Spelt = (AbsPath, String);

/// The denies that go to Codex as globs.
pub struct Globs<'a>(Vec<Native<'a>>);

struct Native<'a> {
    rule: &'a Rule<Glob>,
    spelt: Vec<Spelt>,
    /// The glob hides the rule's exceptions too.
    is_blunt: bool,
}

impl<'a> Globs<'a> {
    pub fn new(cx: &mut Lowering<'a>) -> Self {
        let reads = &cx.bound.reads;
        for rule in cx
            .write_denies()
            .filter(|rule| !rule.pattern.is_plain() && cx.lies_in_writable(rule))
            .collect::<Vec<_>>()
        {
            name_matches(cx, rule);
        }
        for rule in cx.path_rules().filter(|rule| {
            rule.allows() && !rule.pattern.is_plain()
                || rule.pattern.is_plain() && !rule.except.iter().all(Glob::is_plain)
        }) {
            cx.by_name(GapKind::GLOB, &rule.origin, NAMED);
        }
        let has_any_depth = cx.read_denies().any(|rule| rule.pattern.has_any_depth());
        let mut native = Vec::new();
        for rule in cx.read_denies().filter(|rule| !rule.pattern.is_plain()) {
            let (glob, base) = (&rule.pattern, rule.pattern.base());
            let is_too_many = cx
                .bound
                .matches
                .iter()
                .filter(|path| glob.matches(path))
                .count()
                > MOST_MATCHES;
            // One scan depth serves all globs, so beside a `**` this one would have Codex walk all beneath its base.
            let walks_too_far = has_any_depth
                && !glob.has_any_depth()
                && !base.is_within(&cx.layout.workspace)
                && !cx.layout.is_shared;
            if base.is_root()
                || is_too_many
                || walks_too_far
                || cx
                    .bound
                    .unsearched
                    .iter()
                    .any(|folder| folder.is_within(base))
            {
                name_matches(cx, rule);
                continue;
            }
            // Folders are named one by one, so only an opening that may be a matched file is in the way.
            let is_in_the_way = |opening: &&Glob| {
                let depth = |glob: &Glob| glob.base().names().count() + glob.tail().len();
                glob.has_any_depth()
                    || (depth(opening) <= depth(glob)
                        && !(opening.is_plain()
                            && depth(opening) == depth(glob)
                            && cx.machine.kind(opening.base()) == Some(Kind::Folder)))
            };
            let openings: Vec<&Glob> = rule
                .except
                .iter()
                .chain(reads.overriders(rule).map(|allow| &allow.pattern))
                .filter(is_in_the_way)
                .collect();
            if openings.len() < rule.except.len() + reads.overriders(rule).count() {
                cx.always_narrower(GapKind::GLOB_EXCEPT, &rule.origin, "a file that matches is hidden even where a rule takes its name for a folder with something open inside");
            }
            let openings = that_matter(cx, rule, openings);
            let whole = vec![(base.clone(), spell(glob.tail()))];
            let (spelt, is_blunt) = match complement(glob, &openings) {
                _ if openings.is_empty() => (whole, false),
                Some(parts) => (parts.iter().map(spell_names).collect(), false),
                None => {
                    let narrower = "Codex cannot make these exceptions to a wildcard, so the files that it matches are hidden there too";
                    if cx.widens(
                        GapKind::GLOB_EXCEPT,
                        &[&rule.origin],
                        narrower,
                        "only the matches that existed when the profile was emitted are hidden",
                    ) {
                        continue;
                    }
                    (whole, true)
                }
            };
            native.push(Native {
                rule,
                spelt,
                is_blunt,
            });
        }
        Self(native)
    }

    /// Whether a glob hides the file at `path`, which must then have no entry of its own.
    pub fn hides(&self, cx: &Lowering, path: &AbsPath) -> bool {
        cx.machine.kind(path) == Some(Kind::File)
            && self.0.iter().any(|native| native.hides(cx, path))
    }

    /// The globs to emit. One that matches inside a denied folder makes every command fail, so its
    /// matches go to `enter` instead.
    pub fn keep(
        self,
        cx: &mut Lowering<'a>,
        entries: &mut Entries<'a>,
        enter: impl Fn(&mut Lowering<'a>, &mut Entries<'a>, AbsPath),
    ) -> Vec<Spelt> {
        let mut kept = Vec::new();
        for native in self.0 {
            let (rule, base) = (native.rule, native.rule.pattern.base());
            let is_denied =
                |path: &AbsPath| matches!(entries.around(path), Some((_, Access::Hidden)));
            let files: Vec<&AbsPath> = cx
                .bound
                .matches
                .iter()
                .filter(|path| {
                    rule.pattern.matches(path) && cx.machine.kind(path) == Some(Kind::File)
                })
                .collect();
            if is_denied(&base.join("any")) || files.iter().any(|path| is_denied(path)) {
                name_matches(cx, rule);
                files
                    .into_iter()
                    .for_each(|path| enter(cx, entries, path.clone()));
                continue;
            }
            let mut spelt = native.spelt;
            if cx.options.scope == Scope::Managed && cx.layout.os == Os::Linux {
                // No folder can be named in advance, but the files inside any can be matched.
                spelt.extend(
                    spelt
                        .clone()
                        .into_iter()
                        .map(|(base, rest)| (base, rest + "/**")),
                );
                cx.at_launch(GapKind::GLOB, &rule.origin, "Codex hides the files that match or lie in a matching folder when each command starts; their names show");
            } else {
                cx.at_launch(GapKind::GLOB, &rule.origin, "Codex hides the files that match when each command starts, and the folders and links that matched when the profile was emitted");
            }
            if counts_bytes(&rule.pattern) {
                match cx.options.scope {
        Scope::Managed => cx.wider(GapKind::GLOB, &rule.origin, "to Codex `?` is one byte, so it misses characters outside ASCII"),
        _ => cx.by_name(GapKind::GLOB, &rule.origin, "to Codex `?` is one byte, so names outside ASCII are hidden if they existed when the profile was emitted"),
    }
            }
            kept.extend(spelt);
        }
        kept
    }
}

impl Native<'_> {
    fn hides(&self, cx: &Lowering, file: &AbsPath) -> bool {
        let glob = &self.rule.pattern;
        glob.starts_at(file)
            && (self.is_blunt || (self.rule.matches(file) && cx.access(file) == Access::Hidden))
            && (file.as_str().is_ascii() || !counts_bytes(glob))
    }
}

fn counts_bytes(glob: &Glob) -> bool {
    glob.tail()
        .iter()
        .filter_map(Segment::wildcard)
        .any(|name| name.tokens().contains(&Token::One))
}

/// Reports that a deny holds only through the places of its present matches.
fn name_matches(cx: &mut Lowering, rule: &Rule<Glob>) {
    match cx.options.scope {
        Scope::Managed => cx.wider(
            GapKind::GLOB,
            &rule.origin,
            "Codex cannot take this wildcard, and a managed file cannot name its matches",
        ),
        _ => cx.by_name(GapKind::GLOB, &rule.origin, NAMED),
    }
}

pub fn escape(text: &str) -> String {
    text.chars().map(escape_char).collect()
}

fn escape_char(c: char) -> String {
    if "[]*?{}\\".contains(c) {
        format!("[{c}]")
    } else {
        c.into()
    }
}

fn spell(tail: &[Segment]) -> String {
    let step = |segment: &Segment| {
        segment
            .wildcard()
            .map_or("**".to_owned(), |name| name.spell("*", "?", escape_char))
    };
    tail.iter().map(step).collect::<Vec<_>>().join("/")
}

fn spell_names(names: &Names) -> Spelt {
    let middle = match &names.rest {
        Rest::Nothing => String::new(),
        Rest::Any => "*".to_owned(),
        Rest::NoneOf(taken) if taken.is_empty() => "?*".to_owned(),
        // In order, so that a `-` comes first and is no range.
        Rest::NoneOf(taken) => format!("[!{}]*", taken.iter().collect::<String>()),
    };
    let folder = spell(names.folder.tail());
    let mut name = format!("{}{middle}{}", escape(&names.start), escape(&names.end));
    // Without a wildcard it would be a plain path, and get a placeholder.
    if folder.is_empty() && !name.contains(['*', '[']) {
        let last = name
            .rfind(|c: char| c.is_ascii_alphanumeric() || c == '.')
            .and_then(|at| Some((at, name.get(at..=at)?.to_owned())));
        last.into_iter()
            .for_each(|(at, c)| name.replace_range(at..=at, &format!("[{c}]")));
    }
    (
        names.folder.base().clone(),
        if folder.is_empty() {
            name
        } else {
            format!("{folder}/{name}")
        },
    )
}
