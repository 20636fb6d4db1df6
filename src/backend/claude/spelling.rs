//! Paths, in the three syntaxes that the settings have for them. The wrong one misses in silence.

use std::collections::BTreeSet;

use crate::backend::Scope;
use crate::backend::complement::{Names, Rest};
use crate::backend::lowering::Lowering;
use crate::host::{Layout, Os};
use crate::pattern::{AbsPath, CharSet, Glob, Segment, Token, Wildcard};

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// `denyRead` and `allowRead`.
    ReadList,
    /// `denyWrite`, `allowWrite` and `additionalDirectories`: plain text on Linux.
    WriteList,
    /// `Read(…)` and `Edit(…)`. What it cannot spell becomes `?`, which matches more.
    Rule,
}

impl Syntax {
    fn character(self, c: char, os: Os) -> String {
        match (self, c) {
            (Self::WriteList, _) if os == Os::Linux => c.into(),
            (Self::Rule, '[' | ']' | '*') => format!("\\{c}"),
            (Self::Rule, _) if is_unspellable_in_rules(c) => "?".to_owned(),
            (_, '[' | '*' | '?') => format!("[{c}]"),
            _ => c.into(),
        }
    }

    fn escape(self, text: &str, os: Os) -> String {
        text.chars().map(|c| self.character(c, os)).collect()
    }
}

fn is_unspellable_in_rules(c: char) -> bool {
    c == '?' || c == '\\' || c.is_control()
}

fn needs_escaping(text: &str) -> bool {
    text.contains(|c| is_unspellable_in_rules(c) || matches!(c, '[' | ']' | '*'))
}

/// The folders above someone's home or workspace are theirs alone too, so a shared file does not
/// name them.
pub fn is_personal(layout: &Layout, path: &AbsPath) -> bool {
    layout.is_shared
        && layout.workspace.is_beneath(path)
        && !path.is_within(&layout.home)
        && path.names().count() > 1
}

/// The prefix that a path is spelt with, and its rest. None where the scope has no spelling for it.
fn split_prefix<'p>(
    cx: &Lowering,
    path: &'p AbsPath,
    syntax: Syntax,
) -> Option<(&'static str, &'p str)> {
    let layout = cx.layout;
    if layout.is_shared && path.is_within(&Layout::unnameable()) {
        return None;
    }
    // Claude Code escapes home and the current folder by itself.
    if let Some(rest) = path.relative_to(&layout.workspace)
        && (layout.is_shared
            || (syntax == Syntax::Rule
                && layout.workspace.as_str().contains(is_unspellable_in_rules)))
    {
        return match (cx.options.scope, syntax) {
            (Scope::Project, Syntax::Rule) => Some(("", rest)),
            // In the lists, `.` is the settings file's own folder.
            (Scope::Managed, Syntax::ReadList | Syntax::WriteList) => None,
            _ => Some((".", rest)),
        };
    }
    if let Some(rest) = path.relative_to(&layout.home)
        && (layout.is_shared || needs_escaping(layout.home.as_str()))
    {
        return Some(("~", rest));
    }
    if is_personal(layout, path) {
        return None;
    }
    let prefix = if syntax == Syntax::Rule { "/" } else { "" };
    Some((prefix, path.as_str().trim_start_matches('/')))
}

pub fn glob(cx: &Lowering, glob: &Glob, syntax: Syntax) -> Option<String> {
    let os = cx.layout.os;
    let (prefix, rest) = split_prefix(cx, glob.base(), syntax)?;
    let mut text = String::with_capacity(rest.len() + 8) + prefix;
    if !rest.is_empty() {
        text.push('/');
        if needs_escaping(rest) {
            text += &syntax.escape(rest, os);
        } else {
            text += rest;
        }
    }
    for segment in glob.tail() {
        text.push('/');
        match segment.wildcard() {
            Some(name) => text += &name.spell("*", "?", |c| syntax.character(c, os)),
            None => text += "**",
        }
    }
    // A prefix alone is no rule, and a space at the end of a rule is lost.
    if syntax == Syntax::Rule && (text == prefix || text.ends_with(' ')) {
        text += "/**";
    } else if text.is_empty() {
        text.push('/');
    }
    Some(text)
}

pub fn path(cx: &Lowering, path: &AbsPath, syntax: Syntax) -> Option<String> {
    glob(cx, &cx.layout.plain(path.clone()), syntax)
}

/// Whether a rule can name exactly what the glob does.
pub fn is_exact(cx: &Lowering, glob: &Glob) -> bool {
    let base = glob.base();
    let is_base_inexact = base.as_str().contains(is_unspellable_in_rules)
        && split_prefix(cx, base, Syntax::Rule)
            .is_some_and(|(_, rest)| rest.contains(is_unspellable_in_rules));
    !is_base_inexact && !glob.tail().iter().any(has_unspellable_character)
}

fn has_unspellable_character(segment: &Segment) -> bool {
    segment.wildcard().is_some_and(|name| {
        name.tokens()
            .iter()
            .any(|token| matches!(token, Token::Char(c) if is_unspellable_in_rules(*c)))
    })
}

/// What a deny rule for a glob matches, where that is more than the glob.
pub struct Reach {
    /// The folder that the rule's prefix stands for.
    start: AbsPath,
    /// For the tools, and as long as letter case is kept.
    pub for_tools: Glob,
    /// To Bash a backslash escapes nothing, so it is part of the name. None without an escape.
    pub for_bash: Option<Glob>,
}

impl Reach {
    pub fn in_any_case(&self) -> Option<Glob> {
        self.for_tools.in_any_case(&self.start)
    }
}

pub fn reach(cx: &Lowering, glob: &Glob) -> Option<Reach> {
    let (prefix, _) = split_prefix(cx, glob.base(), Syntax::Rule)?;
    let start = start_of(cx, prefix);
    let mut for_tools = glob.clone();
    if !is_exact(cx, glob) {
        for_tools = glob.with_names(&start, with_any_for_unspellable);
    }
    let has_escape = self::glob(cx, glob, Syntax::Rule)?.contains('\\');
    let for_bash = has_escape.then(|| for_tools.with_names(&start, with_backslash_if_escaped));
    // One name after `./` matches at any depth.
    if prefix == "."
        && let Some([name]) = for_tools.segments().get(start.names().count()..)
    {
        for_tools = Glob::new(&start, &[Segment::AnyDepth, name.clone()], glob.case());
    }
    Some(Reach {
        start,
        for_tools,
        for_bash,
    })
}

/// What a rule for the glob matches in any letter case. None if that is no more.
pub fn in_any_case(cx: &Lowering, glob: &Glob) -> Option<Glob> {
    let (prefix, _) = split_prefix(cx, glob.base(), Syntax::Rule)?;
    glob.in_any_case(&start_of(cx, prefix))
}

fn start_of(cx: &Lowering, prefix_of_rule: &str) -> AbsPath {
    match prefix_of_rule {
        "/" => AbsPath::root(),
        "~" => cx.layout.home.clone(),
        _ => cx.layout.workspace.clone(),
    }
}

fn with_any_for_unspellable(name: Wildcard) -> Wildcard {
    Wildcard::new(name.tokens().iter().map(|token| match token {
        Token::Char(c) if is_unspellable_in_rules(*c) => Token::One,
        _ => *token,
    }))
}

fn with_backslash_if_escaped(name: Wildcard) -> Wildcard {
    if name.tokens().iter().any(is_escaped) {
        Wildcard::new([Token::Many, Token::Char('\\'), Token::Many])
    } else {
        name
    }
}

fn is_escaped(token: &Token) -> bool {
    matches!(token, Token::Char('[' | ']' | '*'))
}

/// A rule that binds the tools and not Bash, which on Linux drops write rules that have a wildcard.
pub fn for_tools_alone(rule: &str) -> String {
    let Some((at, c)) = rule
        .char_indices()
        .rfind(|(_, c)| c.is_ascii_alphanumeric())
    else {
        return rule.to_owned();
    };
    // A range of one character matches the same, and counts as a wildcard.
    let mut text = rule.to_owned();
    text.replace_range(at..=at, &format!("[{c}-{c}]"));
    text
}

/// Rules know no negation and ignore case, so "none of these" becomes the ranges around them.
pub fn names(cx: &Lowering, names: &Names) -> Option<String> {
    let folder = glob(cx, &names.folder, Syntax::Rule)?;
    let folder = if names.folder.is_plain() {
        folder.trim_end_matches("/**")
    } else {
        &folder
    };
    let start = Syntax::Rule.escape(&names.start, cx.layout.os);
    let end = Syntax::Rule.escape(&names.end, cx.layout.os);
    let rest = match &names.rest {
        Rest::Nothing => String::new(),
        Rest::Any => "*".to_owned(),
        Rest::NoneOf(taken) if taken.is_empty() => "?*".to_owned(),
        Rest::NoneOf(taken) => format!("[{}]*", ranges_around(taken)?),
    };
    Some(format!("{folder}/{start}{rest}{end}"))
}

/// What the rule for these names matches, but for letter case outside its class.
pub fn glob_of(names: &Names) -> Glob {
    let rest = match &names.rest {
        Rest::Nothing => Vec::new(),
        Rest::Any => vec![Token::Many],
        Rest::NoneOf(taken) if taken.is_empty() => vec![Token::One, Token::Many],
        Rest::NoneOf(taken) => vec![
            Token::Among(CharSet::new(|c| is_free(c, taken), true)),
            Token::Many,
        ],
    };
    let start = names.start.chars().map(Token::Char);
    let end = names.end.chars().map(Token::Char);
    let name = Wildcard::new(start.chain(rest).chain(end));
    let folder = &names.folder;
    folder.with_tail(&[folder.tail(), &[Segment::new(name)]].concat())
}

fn is_free(c: char, taken: &BTreeSet<char>) -> bool {
    c != '\0' && c != '/' && !taken.iter().any(|own| own.eq_ignore_ascii_case(&c))
}

/// The inside of a class that holds every character but those that are `taken`, in either case.
fn ranges_around(taken: &BTreeSet<char>) -> Option<String> {
    // No range may end in a character that means something inside a class, so the one that would
    // start at `[` starts at `Z`.
    if taken.contains(&'z') || taken.contains(&'Z') {
        return None;
    }
    let free: Vec<char> = ('\u{1}'..='\u{7f}')
        .filter(|c| is_free(*c, taken) && !c.is_ascii_uppercase())
        .collect();
    let mut ranges = String::new();
    for run in free.chunk_by(|a, b| *a as u32 + 1 == *b as u32) {
        let first = *run.first()?;
        let last = *run.last()?;
        ranges.push(if first == '[' { 'Z' } else { first });
        ranges.push('-');
        ranges.push(if last == '\u{7f}' { '\u{ffff}' } else { last });
    }
    Some(ranges)
}
