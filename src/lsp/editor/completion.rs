//! What may be typed at the cursor.

use std::collections::HashMap;

use super::tokens::{self, NameKind, TokenKind};
use super::{File, hover, keywords, names};
use crate::backend::vocabulary;
use crate::diagnostic::{Span, is_hidden};
use crate::policy::resolve::PRESETS;
use crate::syntax::{ESCAPABLE, Kind, Text};

pub struct Choice {
    pub label: String,
    pub kind: ChoiceKind,
    /// What takes the place of `span`.
    pub text: String,
    pub span: Span,
    /// In Markdown.
    pub about: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ChoiceKind {
    Keyword,
    Value,
    Name,
    Folder,
    File,
}

/// What a path is for, which settles where it starts.
#[derive(Clone, Copy, PartialEq)]
pub enum PathKind {
    /// It starts at the folder of the including file.
    Include,
    Rule,
}

pub struct FolderEntry {
    pub name: String,
    pub is_folder: bool,
}

/// Lists a folder, which is given as the policy spells it.
pub type ListFolder<'a> = &'a dyn Fn(&str, PathKind) -> Vec<FolderEntry>;

const RULE_PATH_STARTS: [&str; 4] = ["./", "~/", "**/", "@cache/"];

impl Choice {
    fn new(kind: ChoiceKind, word: &str, span: Span) -> Self {
        Self {
            label: word.to_owned(),
            kind,
            text: word.to_owned(),
            span,
            about: None,
        }
    }

    fn with_about(self, about: Option<String>) -> Self {
        Self { about, ..self }
    }
}

pub fn complete(file: File, offset: usize, list: ListFolder) -> Vec<Choice> {
    let typed = file.quote(Span::new(file.start(), offset));
    // Finishing the token gives it a kind, even where nothing of it is typed yet.
    let ending = if ends_in_string(typed) { "x\"" } else { "x" };
    let finished = format!("{typed}{ending}");
    let Some(token) = tokens::classify(&finished, file.start()).pop() else {
        return Vec::new();
    };
    let after_quote = token.span.start + usize::from(token.is_string());
    let span = Span::new(offset.min(after_quote), offset);
    match token.kind {
        TokenKind::Statement(place) => keyword_choices(&place.keywords(), span),
        TokenKind::Keyword(words) => keyword_choices(words, span),
        TokenKind::Value(words) => value_choices(&words, span),
        TokenKind::GapKind => gap_kind_choices(span),
        TokenKind::Preset => preset_choices(span),
        TokenKind::Reference(kind) => name_choices(file, kind, span),
        TokenKind::Member(class) => value_choices(&members(file, &class), span),
        TokenKind::Path => path_choices(file, span, PathKind::Rule, list),
        TokenKind::Include => path_choices(file, span, PathKind::Include, list),
        TokenKind::Declaration(_) | TokenKind::Comment | TokenKind::Other => Vec::new(),
    }
}

fn ends_in_string(text: &str) -> bool {
    let last_line = text.rsplit('\n').next().unwrap_or("");
    let mut chars = last_line.chars();
    let mut is_inside = false;
    while let Some(c) = chars.next() {
        match c {
            '"' => is_inside = !is_inside,
            '\\' => {
                chars.next();
            }
            '#' if !is_inside => break,
            _ => {}
        }
    }
    is_inside
}

fn keyword_choices(words: &[&str], span: Span) -> Vec<Choice> {
    let mut choices = Vec::new();
    for word in words {
        let meaning = keywords::meaning(word).map(str::to_owned);
        choices.push(Choice::new(ChoiceKind::Keyword, word, span).with_about(meaning));
    }
    choices
}

fn value_choices(words: &[impl AsRef<str>], span: Span) -> Vec<Choice> {
    words
        .iter()
        .map(|word| Choice::new(ChoiceKind::Value, word.as_ref(), span))
        .collect()
}

fn gap_kind_choices(span: Span) -> Vec<Choice> {
    vocabulary()
        .gap_kinds
        .iter()
        .map(|kind| Choice::new(ChoiceKind::Value, kind, span).with_about(hover::gap_kind(kind)))
        .collect()
}

fn preset_choices(span: Span) -> Vec<Choice> {
    let names = PRESETS.iter().map(|preset| preset.name);
    names
        .map(|name| Choice::new(ChoiceKind::Name, name, span).with_about(hover::preset(name)))
        .collect()
}

fn name_choices(file: File, kind: NameKind, span: Span) -> Vec<Choice> {
    let about = match kind {
        NameKind::Class => hover::classes(file.resolved),
        NameKind::Agent => HashMap::new(),
    };
    names::declared(file.resolved, kind)
        .into_iter()
        .map(|name| Choice::new(ChoiceKind::Name, name, span).with_about(about.get(name).cloned()))
        .collect()
}

/// The members of a class that `only` can name as they stand.
fn members(file: File, class: &str) -> Vec<String> {
    let class = file.resolved.policy.class(class);
    let Some(name) = class.and_then(|class| class.origin.span) else {
        return Vec::new();
    };
    let tree = File::holding(file.resolved, name).tree();
    let Some(declaration) = tree
        .statements
        .iter()
        .find(|statement| statement.span.holds(name))
    else {
        return Vec::new();
    };
    let mut members = Vec::new();
    for line in declaration.body() {
        if let Kind::Members(texts) = &line.kind {
            members.extend(texts.iter().map(|text| text.raw.clone()));
        }
    }
    members.retain(|member| !is_refused_after_only(member));
    members
}

fn is_refused_after_only(member: &str) -> bool {
    member.contains('$') || (member.contains("**") && member.contains('/'))
}

/// `span` holds what is typed of the path. A choice replaces only its last name.
fn path_choices(file: File, span: Span, path_kind: PathKind, list: ListFolder) -> Vec<Choice> {
    let typed = file.quote(span);
    let folder = typed.rfind('/').map_or("", |slash| &typed[..=slash]);
    let span = Span::new(span.start + folder.len(), span.end);
    let starts_rule = folder.is_empty() && path_kind == PathKind::Rule;

    let mut choices = Vec::new();
    if starts_rule {
        choices.extend(RULE_PATH_STARTS.map(|start| Choice::new(ChoiceKind::Folder, start, span)));
    }
    for FolderEntry { name, is_folder } in list(&Text::unescape(folder), path_kind) {
        let is_of_use = path_kind == PathKind::Rule || is_folder || name.ends_with(".fence");
        if !is_of_use || name.contains(is_hidden) {
            continue;
        }
        let mut choice = if is_folder {
            Choice::new(ChoiceKind::Folder, &(escape(&name) + "/"), span)
        } else {
            Choice::new(ChoiceKind::File, &escape(&name), span)
        };
        if starts_rule {
            // A bare name would earn a warning.
            choice.text.insert_str(0, "./");
        }
        choices.push(choice);
    }
    choices
}

fn escape(name: &str) -> String {
    let mut escaped = String::with_capacity(name.len());
    for c in name.chars() {
        if ESCAPABLE.contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
