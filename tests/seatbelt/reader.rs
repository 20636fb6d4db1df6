//! SBPL text to forms, as the system's Scheme reader takes it.

use std::iter::Peekable;
use std::str::Chars;

const LONGEST_STRING: usize = 1023;

#[derive(Debug)]
pub enum Form {
    Word(String),
    Text(String),
    List(Vec<Form>),
}

type Input<'a> = Peekable<Chars<'a>>;

pub fn read(text: &str) -> Result<Vec<Form>, String> {
    forms(&mut text.chars().peekable(), None)
}

fn forms(input: &mut Input, end: Option<char>) -> Result<Vec<Form>, String> {
    let mut found = Vec::new();
    loop {
        match input.next() {
            next if next == end => return Ok(found),
            None | Some(')') => return Err("unbalanced parentheses".to_owned()),
            Some(' ' | '\t' | '\n') => {}
            Some(';') => while input.next_if(|c| *c != '\n').is_some() {},
            Some('(') => found.push(Form::List(forms(input, Some(')'))?)),
            Some('"') => found.push(string(input, false)?),
            Some('#') if input.next_if_eq(&'"').is_some() => found.push(string(input, true)?),
            Some(first) => {
                let rest = std::iter::from_fn(|| input.next_if(|c| !" \t\n();\"".contains(*c)));
                found.push(Form::Word([first].into_iter().chain(rest).collect()));
            }
        }
    }
}

fn string(input: &mut Input, is_raw: bool) -> Result<Form, String> {
    let mut text = String::new();
    loop {
        match input.next().ok_or("unclosed string")? {
            '"' if text.len() > LONGEST_STRING => return Err("string too long".to_owned()),
            '"' => return Ok(Form::Text(text)),
            // The system would drop the backslash in silence.
            '\\' if !is_raw => text.push(
                input
                    .next_if(|c| "\\\"".contains(*c))
                    .ok_or("unknown escape")?,
            ),
            c if c.is_control() => return Err("control character in a string".to_owned()),
            c => text.push(c),
        }
    }
}

impl Form {
    pub fn word(&self) -> Result<&str, String> {
        if let Self::Word(word) = self {
            Ok(word)
        } else {
            Err(format!("not a word: {self:?}"))
        }
    }

    /// The first word of a list, and the rest.
    pub fn call(&self) -> Result<(&str, &[Form]), String> {
        match self {
            Self::List(forms) if !forms.is_empty() => Ok((forms[0].word()?, &forms[1..])),
            _ => Err(format!("not a call: {self:?}")),
        }
    }

    pub fn text(&self) -> Result<String, String> {
        match (self, self.call()) {
            (Self::Text(text), _) => Ok(text.clone()),
            (_, Ok(("string-append", parts))) => parts.iter().map(Self::text).collect(),
            _ => Err(format!("not a string: {self:?}")),
        }
    }
}
