//! The names of classes and agents: where they are declared, and where they are used.

use super::File;
use super::tokens::{NameKind, TokenKind};
use crate::diagnostic::Span;
use crate::policy::resolve::Resolved;
use crate::policy::{Policy, Profile, Side};
use crate::syntax::Text;

#[derive(Clone, Copy)]
pub struct Name<'a> {
    kind: NameKind,
    pub text: &'a str,
    /// Where it was pointed at.
    pub span: Span,
}

pub struct Occurrence {
    pub span: Span,
    pub is_declaration: bool,
}

pub fn name_at(file: File, offset: usize) -> Option<Name> {
    let token = file.token_at(offset)?;
    Some(Name {
        kind: token.kind.name_kind()?,
        text: token.text,
        span: token.span,
    })
}

/// The path of the `include` at `offset`.
pub fn include_at(file: File, offset: usize) -> Option<String> {
    let token = file
        .token_at(offset)
        .filter(|token| token.kind == TokenKind::Include)?;
    Some(Text::unescape(
        token.text.strip_prefix('"')?.strip_suffix('"')?,
    ))
}

pub(super) fn declared(resolved: &Resolved, kind: NameKind) -> Vec<&str> {
    match kind {
        NameKind::Class => resolved
            .policy
            .classes
            .iter()
            .map(|class| class.name.as_str())
            .collect(),
        NameKind::Agent => resolved
            .policy
            .profiles
            .iter()
            .filter_map(Profile::name)
            .collect(),
    }
}

impl Name<'_> {
    /// Each place in the user's files.
    pub fn occurrences(self, resolved: &Resolved) -> Vec<Occurrence> {
        let mut files: Vec<_> = resolved.sources.on_disk().map(|(id, _)| id).collect();
        if !files.contains(&resolved.main) {
            files.push(resolved.main);
        }
        files
            .into_iter()
            .flat_map(|id| File { resolved, id }.tokens())
            .filter(|token| token.text == self.text && token.kind.name_kind() == Some(self.kind))
            .map(|token| Occurrence {
                span: token.span,
                is_declaration: matches!(token.kind, TokenKind::Declaration(_)),
            })
            .collect()
    }

    /// Says why this policy cannot rename it, if it cannot.
    pub fn check_is_own(self, resolved: &Resolved) -> Result<(), String> {
        let policy = &resolved.policy;
        let name = self.text;
        if self.is_owners(policy) {
            return Err(format!("`{name}` is declared in the owner file"));
        }
        if self.kind == NameKind::Class
            && policy
                .class(name)
                .is_some_and(|class| !class.origin.is_written)
        {
            return Err(format!("`{name}` is built in"));
        }
        Ok(())
    }

    fn is_owners(self, policy: &Policy) -> bool {
        match self.kind {
            NameKind::Class => policy
                .class(self.text)
                .is_some_and(|class| class.origin.side == Side::Owner),
            // Under another name, an agent would slip out of the owner's block for it.
            NameKind::Agent => policy
                .profiles
                .iter()
                .filter_map(|profile| profile.agent.as_ref())
                .any(|agent| agent.name == self.text && agent.is_owners),
        }
    }

    /// Says why it cannot take the name `new` in this policy, if it cannot.
    pub fn check_is_free(self, new: &str, resolved: &Resolved) -> Result<(), String> {
        if !is_valid_name(new) {
            let why = "a name starts with a letter, and goes on with letters, digits, `-` and `_`";
            return Err(why.to_owned());
        }
        let renamed = Name { text: new, ..self };
        if new != self.text && renamed.is_taken(resolved) {
            return Err(format!("the name `{new}` is taken"));
        }
        Ok(())
    }

    fn is_taken(self, resolved: &Resolved) -> bool {
        declared(resolved, self.kind).contains(&self.text) || !self.occurrences(resolved).is_empty()
    }
}

fn is_valid_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}
