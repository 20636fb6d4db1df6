//! Which statement may stand where.

use super::error::ResolveError;
use crate::diagnostic::{Report, closest, did_you_mean};
use crate::policy::{Section, Word};
use crate::syntax::{self, Kind, Statement};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Top,
    Agent,
    /// The top level of `--with` text.
    With,
    Class,
    Expect,
    Section(Section),
}

impl Place {
    /// Between them they hold every keyword. A misplaced one is sent to the first that takes it.
    const EXAMPLES: [Place; 7] = [
        Place::Top,
        Place::Agent,
        Place::Section(Section::Reads),
        Place::Section(Section::Hosts),
        Place::Section(Section::Env),
        Place::Section(Section::Commands),
        Place::Expect,
    ];

    pub fn keywords(self) -> Vec<&'static str> {
        self.each_keyword().collect()
    }

    fn each_keyword(self) -> impl Iterator<Item = &'static str> {
        const ANYWHERE: &[&str] = &[
            "use", "include", "mode", "sandbox", "prompts", "grant", "tolerate", "expect",
        ];
        const OF_A_FILE: &[&str] = &["fence", "targets", "class", "owner-only", "delegate"];
        let (sections, others): (_, &[&[&str]]) = match self {
            Place::Top => (
                Section::ALL,
                &[ANYWHERE, OF_A_FILE, &["agent", "owner", "audit"]],
            ),
            Place::With => (Section::ALL, &[ANYWHERE, OF_A_FILE]),
            Place::Agent => (Section::ALL, &[ANYWHERE]),
            Place::Class => (Section::OF_CLASSES, &[]),
            Place::Expect => (&[], &[&["can", "cannot"]]),
            Place::Section(Section::Hosts) => {
                (&[], &[&["allow", "deny", "mode", "defaults", "listen"]])
            }
            Place::Section(Section::Env) => (&[], &[&["allow", "deny", "mode", "set", "mask"]]),
            Place::Section(Section::Requests) => (&[], &[&["deny"]]),
            Place::Section(Section::Commands | Section::Tools) => {
                (&[], &[&["allow", "ask", "deny"]])
            }
            Place::Section(_) => (&[], &[&["allow", "deny"]]),
        };
        sections
            .iter()
            .map(|section| section.word())
            .chain(others.iter().copied().flatten().copied())
    }

    fn describe(self) -> String {
        match self {
            Place::Top => "at the top level".to_owned(),
            Place::With => "in `--with` text".to_owned(),
            Place::Agent => "in an agent".to_owned(),
            Place::Class => "in a class".to_owned(),
            Place::Expect => "in `expect`".to_owned(),
            Place::Section(section) => format!("in `{section}`"),
        }
    }

    /// The keyword that the statement has or most likely means, and what keeps it from standing
    /// here.
    pub fn admit(self, statement: &Statement) -> (Option<&'static str>, Option<Report>) {
        let word = &statement.keyword;
        let lower = word.text.to_ascii_lowercase();
        let known = self.each_keyword().find(|keyword| *keyword == lower);
        let (what, help) = match (&statement.kind, known) {
            (Kind::Members(_), Some(_)) if self != Place::Class => (
                format!("a bare list of `{lower}`"),
                format!("say what to do with it: `{lower} {{ allow … }}`, or `deny`"),
            ),
            (Kind::Section(_), Some(_)) if self == Place::Class => (
                "a block".to_owned(),
                format!("a class lists its members: `{lower} \"…\", \"…\"`"),
            ),
            (Kind::Broken { fault, .. }, _)
                if known.is_some() || !lower.starts_with(|c: char| c.is_ascii_alphabetic()) =>
            {
                return (known, Some(Report::clone(fault)));
            }
            (_, Some(_)) => return (known, None),
            (_, None) => match self.where_it_belongs(&lower) {
                Some(help) => (format!("`{lower}`"), help),
                None => return self.unknown_keyword(word, &lower),
            },
        };
        let error = ResolveError::Misplaced {
            what,
            place: self.describe(),
            help,
        };
        (None, Some(Report::new(error, word.span)))
    }

    /// Help for a keyword that cannot stand here. None if it can stand nowhere.
    fn where_it_belongs(self, keyword: &str) -> Option<String> {
        let proper = Place::EXAMPLES
            .into_iter()
            .find(|place| place.keywords().contains(&keyword))?;
        let there = proper.describe();
        Some(match proper {
            _ if self == Place::Section(Section::Requests) && keyword == "allow" => {
                "`requests` only narrows what `hosts` allows; write `deny \"…\" except \"…\"`"
                    .to_owned()
            }
            Place::Section(Section::Commands) => "it belongs in `commands` or `tools`".to_owned(),
            Place::Section(Section::Reads) => {
                format!("it belongs in a section, as in `reads {{ {keyword} \"…\" }}`")
            }
            Place::Top | Place::Agent if self != Place::With => {
                format!("it belongs {there}; is a `}}` missing before it?")
            }
            _ => format!("it belongs {there} of a policy"),
        })
    }

    fn unknown_keyword(
        self,
        word: &syntax::Word,
        lower: &str,
    ) -> (Option<&'static str>, Option<Report>) {
        let keywords = self.keywords();
        let meant = closest(lower, &keywords);
        let error = ResolveError::UnknownKeyword {
            word: word.text.clone(),
            help: did_you_mean(lower, &keywords),
        };
        let report = Report::new(error, word.span).with_fix(meant.map(str::to_owned));
        (meant, Some(report))
    }
}
