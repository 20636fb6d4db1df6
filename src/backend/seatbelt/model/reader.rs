//! A profile's text as a list of statements. It knows no operation and no filter.

use std::sync::Arc;

use crate::diagnostic::printable;
use crate::policy::{Origin, Role, Verdict, Word};

/// Seatbelt's parser holds no more bytes of a string.
const LONGEST_STRING: usize = 1023;
/// Deeper than any form that is emitted.
const DEEPEST: usize = 12;

pub enum Form<'a> {
    Word(&'a str),
    Text(String),
    List(Vec<Form<'a>>),
    /// Kept only between statements.
    Comment(&'a str),
}

pub struct Statement<'a> {
    pub verdict: Verdict,
    pub operations: Vec<&'a str>,
    pub filters: Vec<Form<'a>>,
    /// Its text is the comment above the statement.
    pub origin: Arc<Origin>,
}

impl<'a> Form<'a> {
    /// The name and the arguments of a list that starts with a word.
    pub fn as_call(&self) -> Option<(&'a str, &[Self])> {
        match self {
            Self::List(forms) => match forms.split_first()? {
                (Self::Word(name), arguments) => Some((name, arguments)),
                _ => None,
            },
            _ => None,
        }
    }

    /// A string, or several that are joined.
    pub fn as_text(&self) -> Option<String> {
        match (self, self.as_call()) {
            (Self::Text(text), _) => Some(text.clone()),
            (_, Some(("string-append", parts))) => parts.iter().map(Self::as_text).collect(),
            _ => None,
        }
    }

    /// On one line, with single spaces.
    pub fn spelling(&self) -> String {
        match self {
            Self::Word(word) => (*word).to_owned(),
            Self::Text(text) => format!("{text:?}"),
            Self::List(forms) => {
                let inner: Vec<_> = forms.iter().map(Self::spelling).collect();
                format!("({})", inner.join(" "))
            }
            Self::Comment(_) => String::new(),
        }
    }

    pub fn unknown(&self) -> String {
        unknown(&self.spelling())
    }
}

impl Statement<'_> {
    /// On one line, with single spaces.
    pub fn spelling(&self) -> String {
        let mut words = vec![self.verdict.to_string(), self.operations.join(" ")];
        words.extend(self.filters.iter().map(Form::spelling));
        format!("({})", words.join(" "))
    }

    pub fn unknown(&self) -> String {
        unknown(&self.spelling())
    }
}

fn unknown(spelling: &str) -> String {
    format!("the effect of `{:.200}` is not known", printable(spelling))
}

pub fn statements(text: &str) -> Result<Vec<Statement<'_>>, String> {
    let body = match <[Form; 2]>::try_from(forms(text)?) {
        Ok([version, Form::List(body)])
            if version.spelling() == "(version 1)"
                && matches!(body.first(), Some(Form::Word("begin"))) =>
        {
            body
        }
        _ => return Err("it is not `(version 1)` and one `(begin …)`".to_owned()),
    };
    let mut origin = Origin::built_in(Role::Statement, "a rule of the profile");
    let mut statements = Vec::new();
    for form in body.into_iter().skip(1) {
        match form {
            Form::Comment(text) => origin = Origin::built_in(Role::Statement, text),
            form => statements.push(statement(form, &origin)?),
        }
    }
    Ok(statements)
}

fn statement<'a>(form: Form<'a>, origin: &Arc<Origin>) -> Result<Statement<'a>, String> {
    let verdict = form.as_call().and_then(|(name, _)| Verdict::parse(name));
    let (verdict, forms) = match (verdict, form) {
        (Some(verdict), Form::List(forms)) => (verdict, forms),
        (_, other) => return Err(other.unknown()),
    };
    let (mut operations, mut filters) = (Vec::new(), Vec::new());
    for form in forms.into_iter().skip(1) {
        match form {
            Form::Word(operation) if filters.is_empty() => operations.push(operation),
            filter => filters.push(filter),
        }
    }
    Ok(Statement {
        verdict,
        operations,
        filters,
        origin: Arc::clone(origin),
    })
}

fn forms(text: &str) -> Result<Vec<Form<'_>>, String> {
    let mut outer_lists: Vec<Vec<Form>> = Vec::new();
    let mut list = Vec::new();
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix('(') {
            if outer_lists.len() == DEEPEST {
                return Err("its lists nest too deeply".to_owned());
            }
            outer_lists.push(std::mem::take(&mut list));
            rest = after;
        } else if let Some(after) = rest.strip_prefix(')') {
            let outer = outer_lists.pop().ok_or("a `)` closes nothing")?;
            let inner = std::mem::replace(&mut list, outer);
            list.push(Form::List(inner));
            rest = after;
        } else if let Some(after) = rest.strip_prefix(';') {
            let comment;
            (comment, rest) = after.split_once('\n').unwrap_or((after, ""));
            if outer_lists.len() == 1 {
                list.push(Form::Comment(comment.trim_start_matches([';', ' '])));
            }
        } else if let Some(after) = rest.strip_prefix('"') {
            let text;
            (text, rest) = string(after)?;
            list.push(Form::Text(text));
        } else {
            let end = rest.find(|c: char| c.is_ascii_whitespace() || "();\"".contains(c));
            let word;
            (word, rest) = rest.split_at(end.unwrap_or(rest.len()));
            list.push(Form::Word(word));
        }
        rest = rest.trim_ascii_start();
    }
    if outer_lists.is_empty() {
        Ok(list)
    } else {
        Err("a `(` is not closed".to_owned())
    }
}

/// The string whose opening quote stands before `text`, and what follows it.
fn string(text: &str) -> Result<(String, &str), &'static str> {
    let mut string = String::with_capacity(64);
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        match c {
            '"' if string.len() > LONGEST_STRING => return Err("a string is too long"),
            '"' => return Ok((string, characters.as_str())),
            '\\' => match characters.next() {
                Some(escaped @ ('\\' | '"')) => string.push(escaped),
                _ => return Err("a string holds an unknown escape"),
            },
            _ if c.is_control() => return Err("a string holds a control character"),
            _ => string.push(c),
        }
    }
    Err("a string is not closed")
}
