//! The names of classes and agents: where they are declared, and where they are used.

use super::File;
use super::slots::{Slot, Sort};
use crate::diagnostic::Span;
use crate::policy::resolve::Resolved;
use crate::policy::{Profile, Side};
use crate::syntax::Text;

#[derive(Clone, Copy)]
pub struct Name<'a> {
    sort: Sort,
    pub text: &'a str,
    /// Where it was pointed at.
    pub span: Span,
}

pub fn name_at(file: File, offset: usize) -> Option<Name> {
    let token = file.token_at(offset)?;
    let Slot::Name { sort, .. } = token.slot else {
        return None;
    };
    Some(Name {
        sort,
        text: token.text,
        span: token.span,
    })
}

/// The path of the `include` at `offset`.
pub fn include_at(file: File, offset: usize) -> Option<String> {
    let token = file
        .token_at(offset)
        .filter(|token| token.slot == Slot::Include)?;
    Some(Text::unescape(
        token.text.strip_prefix('"')?.strip_suffix('"')?,
    ))
}

pub(super) fn declared(resolved: &Resolved, sort: Sort) -> Vec<&str> {
    match sort {
        Sort::Class => resolved
            .policy
            .classes
            .iter()
            .map(|class| class.name.as_str())
            .collect(),
        Sort::Agent => resolved
            .policy
            .profiles
            .iter()
            .filter_map(Profile::name)
            .collect(),
    }
}

impl Name<'_> {
    /// Each place in the user's files, and whether it is a declaration.
    pub fn occurrences(self, resolved: &Resolved) -> Vec<(Span, bool)> {
        let mut files: Vec<_> = resolved.sources.on_disk().map(|(id, _)| id).collect();
        files.extend(Some(resolved.main).filter(|main| !files.contains(main)));
        let tokens = files
            .into_iter()
            .flat_map(|id| File { resolved, id }.tokens());
        let found = tokens
            .filter(|token| token.text == self.text)
            .filter_map(|token| match token.slot {
                Slot::Name {
                    sort,
                    is_declaration,
                } if sort == self.sort => Some((token.span, is_declaration)),
                _ => None,
            });
        found.collect()
    }

    /// Says why this policy cannot rename it, if it cannot.
    pub fn check_is_own(self, resolved: &Resolved) -> Result<(), String> {
        let (policy, name) = (&resolved.policy, self.text);
        let class = policy.class(name).filter(|_| self.sort == Sort::Class);
        let mut agents = policy
            .profiles
            .iter()
            .filter_map(|profile| profile.agent.as_ref());
        // Under another name, an agent would slip out of the owner's block for it.
        let is_owners = match self.sort {
            Sort::Class => class.is_some_and(|class| class.origin.side == Side::Owner),
            Sort::Agent => agents.any(|agent| agent.name == name && agent.is_owners),
        };
        match class {
            _ if is_owners => Err(format!("`{name}` is declared in the owner file")),
            Some(class) if !class.origin.is_written => Err(format!("`{name}` is built in")),
            _ => Ok(()),
        }
    }

    /// Says why it cannot take the name `new` in this policy, if it cannot.
    pub fn check_is_free(self, new: &str, resolved: &Resolved) -> Result<(), String> {
        let is_letter = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if !new.starts_with(|c: char| c.is_ascii_alphabetic()) || !new.chars().all(is_letter) {
            return Err(
                "a name starts with a letter, and goes on with letters, digits, `-` and `_`"
                    .to_owned(),
            );
        }
        let is_used = || !Name { text: new, ..self }.occurrences(resolved).is_empty();
        match new != self.text && (declared(resolved, self.sort).contains(&new) || is_used()) {
            true => Err(format!("the name `{new}` is taken")),
            false => Ok(()),
        }
    }
}
