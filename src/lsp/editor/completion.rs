//! What may be typed at the cursor.

use super::slots::{self, Slot, Sort};
use super::{File, hover, keywords, names};
use crate::backend::vocabulary;
use crate::diagnostic::{Span, is_hidden};
use crate::policy::resolve::PRESETS;
use crate::syntax::{Kind, Text};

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

/// A folder as the policy spells it: from the including file's own, or else as in a rule.
pub struct Folder {
    pub path: String,
    pub is_of_include: bool,
}

/// `list` gives the names in a folder, and whether each is a folder itself.
pub fn complete(
    file: File,
    offset: usize,
    list: &dyn Fn(&Folder) -> Vec<(String, bool)>,
) -> Vec<Choice> {
    let typed = file.quote(Span::new(file.start(), offset));
    // Finishing the token gives it a slot, even where nothing of it is typed yet.
    let finished = format!("{typed}{}", if ends_in_string(typed) { "x\"" } else { "x" });
    let Some(token) = slots::place(&finished, file.start()).pop() else {
        return Vec::new();
    };
    let span = Span::new(
        offset.min(token.span.start + usize::from(token.is_string())),
        offset,
    );
    let choice = |kind, word: &str, about| Choice {
        label: word.to_owned(),
        kind,
        text: word.to_owned(),
        span,
        about,
    };
    let keyword = |word: &&str| {
        choice(
            ChoiceKind::Keyword,
            word,
            keywords::meaning(word).map(str::to_owned),
        )
    };
    match token.slot {
        Slot::Statement(place) => place.keywords().iter().map(keyword).collect(),
        Slot::Keyword(words) => words.iter().map(keyword).collect(),
        Slot::Value(words) => words
            .iter()
            .map(|word| choice(ChoiceKind::Value, word, None))
            .collect(),
        Slot::GapKind => vocabulary()
            .gap_kinds
            .iter()
            .map(|kind| choice(ChoiceKind::Value, kind, hover::gap_kind(kind)))
            .collect(),
        Slot::Preset => PRESETS
            .iter()
            .map(|own| choice(ChoiceKind::Name, own.name, hover::preset(own.name)))
            .collect(),
        Slot::Name {
            sort,
            is_declaration: false,
        } => {
            let classes = if sort == Sort::Class {
                hover::classes(file.resolved)
            } else {
                Default::default()
            };
            let name = |name: &&str| choice(ChoiceKind::Name, name, classes.get(*name).cloned());
            names::declared(file.resolved, sort)
                .iter()
                .map(name)
                .collect()
        }
        Slot::Member(class) => members(file, &class)
            .iter()
            .map(|text| choice(ChoiceKind::Value, text, None))
            .collect(),
        Slot::Path | Slot::Include => {
            paths(file.quote(span), span, token.slot == Slot::Include, list)
        }
        Slot::Name { .. } | Slot::Comment | Slot::Other => Vec::new(),
    }
}

fn ends_in_string(text: &str) -> bool {
    let (mut chars, mut is_inside) = (text.rsplit('\n').next().unwrap_or("").chars(), false);
    while let Some(c) = chars.next() {
        match c {
            '"' => is_inside = !is_inside,
            '\\' => _ = chars.next(),
            '#' if !is_inside => break,
            _ => {}
        }
    }
    is_inside
}

/// The members that `only` can name as they stand.
fn members(file: File, class: &str) -> Vec<String> {
    let Some(name) = file
        .resolved
        .policy
        .class(class)
        .and_then(|class| class.origin.span)
    else {
        return Vec::new();
    };
    let tree = File::holding(file.resolved, name).tree();
    let declaration = tree
        .statements
        .iter()
        .filter(|statement| statement.span.holds(name));
    let texts = declaration
        .flat_map(|statement| statement.body())
        .flat_map(|line| match &line.kind {
            Kind::Members(texts) => texts.as_slice(),
            _ => &[],
        });
    let is_refused = |raw: &str| raw.contains('$') || (raw.contains("**") && raw.contains('/'));
    texts
        .map(|text| text.raw.clone())
        .filter(|raw| !is_refused(raw))
        .collect()
}

fn paths(
    typed: &str,
    span: Span,
    is_of_include: bool,
    list: &dyn Fn(&Folder) -> Vec<(String, bool)>,
) -> Vec<Choice> {
    let folder = typed.rfind('/').map_or("", |slash| &typed[..=slash]);
    let span = Span::new(span.start + folder.len(), span.end);
    let choice = |label: String, start: &str, is_folder| {
        let kind = if is_folder {
            ChoiceKind::Folder
        } else {
            ChoiceKind::File
        };
        Choice {
            text: format!("{start}{label}"),
            label,
            kind,
            span,
            about: None,
        }
    };
    let starts_rule = folder.is_empty() && !is_of_include;
    let starts = ["./", "~/", "**/", "@cache/"]
        .into_iter()
        .filter(|_| starts_rule);
    let entries = list(&Folder {
        path: Text::unescape(folder),
        is_of_include,
    })
    .into_iter();
    let entries = entries.filter(|(name, is_folder)| {
        !name.contains(is_hidden) && (!is_of_include || *is_folder || name.ends_with(".fence"))
    });
    // A bare name would earn a warning.
    let start = if starts_rule { "./" } else { "" };
    let entries = entries.map(|(name, is_folder)| {
        choice(
            escape(&name) + if is_folder { "/" } else { "" },
            start,
            is_folder,
        )
    });
    starts
        .map(|start| choice(start.to_owned(), "", true))
        .chain(entries)
        .collect()
}

fn escape(name: &str) -> String {
    name.chars()
        .flat_map(|c| {
            "\"\\*?{}"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        })
        .collect()
}
