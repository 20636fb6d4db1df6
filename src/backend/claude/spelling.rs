//! Paths, in the three syntaxes that the settings have for them. The wrong one misses in silence.

use std::borrow::Cow;

use crate::backend::Scope;
use crate::backend::complement::{Names, Rest};
use crate::backend::lowering::Lowering;
use crate::host::{Layout, Os};
use crate::pattern::{AbsPath, Glob, Segment, Token};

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
            (Self::Rule, _) if is_beyond_rules(c) => "?".to_owned(),
            (_, '[' | '*' | '?') => format!("[{c}]"),
            _ => c.into(),
        }
    }
}

fn is_beyond_rules(c: char) -> bool {
    c == '?' || c == '\\' || c.is_control()
}

fn is_odd(text: &str) -> bool {
    text.contains(|c| is_beyond_rules(c) || matches!(c, '[' | ']' | '*'))
}

/// The folders above someone's home or workspace are theirs alone too, so a shared file does not name them.
pub fn is_personal(
    Layout {
        home,
        workspace,
        is_shared,
        ..
    }: &Layout,
    path: &AbsPath,
) -> bool {
    *is_shared && workspace.is_beneath(path) && !path.is_within(home) && path.names().count() > 1
}

/// Where a path is spelt from, and its rest. None where the scope has no spelling for it.
fn start<'p>(cx: &Lowering, path: &'p AbsPath, syntax: Syntax) -> Option<(&'static str, &'p str)> {
    let Layout {
        home,
        workspace,
        is_shared,
        ..
    } = cx.layout;
    let (in_workspace, in_home) = (path.relative_to(workspace), path.relative_to(home));
    // Claude Code escapes home and the current folder by itself.
    let needs_workspace = || syntax == Syntax::Rule && workspace.as_str().contains(is_beyond_rules);
    Some(
        match (
            in_workspace.filter(|_| *is_shared || needs_workspace()),
            in_home,
            cx.options.scope,
            syntax,
        ) {
            _ if *is_shared && path.is_within(&Layout::unnameable()) => return None,
            (Some(rest), _, Scope::Project, Syntax::Rule) => ("", rest),
            // In the lists, `.` is the settings file's own folder.
            (Some(_), _, Scope::Managed, Syntax::ReadList | Syntax::WriteList) => return None,
            (Some(rest), ..) => (".", rest),
            (_, Some(rest), ..) if *is_shared || is_odd(home.as_str()) => ("~", rest),
            _ if is_personal(cx.layout, path) => return None,
            (.., Syntax::Rule) => ("/", path.as_str().trim_start_matches('/')),
            _ => ("", path.as_str().trim_start_matches('/')),
        },
    )
}

pub fn glob(cx: &Lowering, glob: &Glob, syntax: Syntax) -> Option<String> {
    let (start, rest) = start(cx, glob.base(), syntax)?;
    let plain = |c| syntax.character(c, cx.layout.os);
    let base = if is_odd(rest) {
        Cow::Owned(rest.chars().map(plain).collect())
    } else {
        Cow::Borrowed(rest)
    };
    let tail = glob.tail().iter().map(|segment| {
        Segment::wildcard(segment).map_or("**".to_owned(), |name| name.spell("*", "?", plain))
    });
    let parts = Some(base)
        .filter(|base| !base.is_empty())
        .into_iter()
        .chain(tail.map(Cow::Owned));
    Some(
        match parts.fold(
            String::with_capacity(rest.len() + 8) + start,
            |text, part| text + "/" + &part,
        ) {
            whole if syntax == Syntax::Rule && whole == start => whole + "/**",
            whole if whole.is_empty() => "/".to_owned(),
            // A space at the end of a rule is lost.
            whole if syntax == Syntax::Rule && whole.ends_with(' ') => whole + "/**",
            whole => whole,
        },
    )
}

pub fn path(cx: &Lowering, path: &AbsPath, syntax: Syntax) -> Option<String> {
    glob(cx, &cx.layout.plain(path.clone()), syntax)
}

/// Whether a rule can name exactly what the glob does.
pub fn is_exact(cx: &Lowering, glob: &Glob) -> bool {
    let is_beyond = |segment: &Segment| {
        segment.wildcard().is_some_and(|name| {
            name.tokens()
                .iter()
                .any(|token| matches!(token, Token::Char(c) if is_beyond_rules(*c)))
        })
    };
    let is_base_beyond = || {
        start(cx, glob.base(), Syntax::Rule).is_some_and(|(_, rest)| rest.contains(is_beyond_rules))
    };
    !(glob.tail().iter().any(is_beyond)
        || (glob.base().as_str().contains(is_beyond_rules) && is_base_beyond()))
}

/// A rule that binds the tools and not Bash, which on Linux drops write rules that have a wildcard.
pub fn for_tools_alone(rule: &str) -> String {
    match rule
        .char_indices()
        .rfind(|(_, c)| c.is_ascii_alphanumeric())
        .map(|(at, c)| (rule.split_at(at), c))
    {
        Some(((before, after), c)) => format!("{before}[{c}-{c}]{}", after.get(1..).unwrap_or("")),
        None => rule.to_owned(),
    }
}

/// Rules know no negation and ignore case, so "none of these" becomes the ranges around them.
pub fn names(cx: &Lowering, names: &Names) -> Option<String> {
    let folder = glob(cx, &names.folder, Syntax::Rule)?;
    let folder = if names.folder.is_plain() {
        folder.trim_end_matches("/**")
    } else {
        &folder
    };
    let [start, end] = [&names.start, &names.end].map(|text| {
        text.chars()
            .map(|c| Syntax::Rule.character(c, cx.layout.os))
            .collect::<String>()
    });
    let rest = match &names.rest {
        Rest::Nothing => String::new(),
        Rest::Any => "*".to_owned(),
        Rest::NoneOf(taken) if taken.is_empty() => "?*".to_owned(),
        // A range below has to start at `Z`.
        Rest::NoneOf(taken) if taken.contains(&'z') || taken.contains(&'Z') => return None,
        Rest::NoneOf(taken) => {
            // No range may end in a character that means something inside a class, or span the slash.
            let is_free = |c: &char| {
                !taken.iter().any(|own| own.eq_ignore_ascii_case(c))
                    && *c != '/'
                    && !c.is_ascii_uppercase()
            };
            let free: Vec<char> = ('\u{1}'..='\u{7f}').filter(is_free).collect();
            let runs = free
                .chunk_by(|a, b| *a as u32 + 1 == *b as u32)
                .filter_map(|run| Some((*run.first()?, *run.last()?)));
            let range = |(first, last)| {
                format!(
                    "{}-{}",
                    if first == '[' { 'Z' } else { first },
                    if last == '\u{7f}' { '\u{ffff}' } else { last }
                )
            };
            format!("[{}]*", runs.map(range).collect::<String>())
        }
    };
    Some(format!("{folder}/{start}{rest}{end}"))
}
