//! Which statement may stand where.

use super::error::ResolveError;
use crate::diagnostic::{Report, closest, did_you_mean};
use crate::policy::{Section, Word};
use crate::syntax::{Kind, Statement};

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
    const EXAMPLES: [Place; 6] = [
        Place::Top,
        Place::Agent,
        Place::Section(Section::Reads),
        Place::Section(Section::Hosts),
        Place::Section(Section::Env),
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
            Place::Top => (Section::ALL, &[ANYWHERE, OF_A_FILE, &["agent"]]),
            Place::With => (Section::ALL, &[ANYWHERE, OF_A_FILE]),
            Place::Agent => (Section::ALL, &[ANYWHERE]),
            Place::Class => (Section::ALL, &[]),
            Place::Expect => (&[], &[&["can", "cannot"]]),
            Place::Section(Section::Hosts) => {
                (&[], &[&["allow", "deny", "mode", "defaults", "listen"]])
            }
            Place::Section(Section::Env) => (&[], &[&["allow", "deny", "mode", "set", "mask"]]),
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

    /// The keyword that the statement has or most likely means, and what keeps it from standing here.
    pub fn admit(self, statement: &Statement) -> (Option<&'static str>, Option<Report>) {
        let word = &statement.keyword;
        let lower = word.text.to_ascii_lowercase();
        let known = self.each_keyword().find(|keyword| *keyword == lower);
        let home = || {
            Place::EXAMPLES
                .into_iter()
                .find(|place| place.keywords().contains(&lower.as_str()))
        };
        let misplaced = |what: String, help: String| {
            (
                None,
                Some(Report::new(
                    ResolveError::Misplaced {
                        what,
                        place: self.describe(),
                        help,
                    },
                    word.span,
                )),
            )
        };
        match (&statement.kind, known) {
            (Kind::Members(_), Some(_)) if self != Place::Class => misplaced(
                format!("a bare list of `{lower}`"),
                format!("say what to do with it: `{lower} {{ allow … }}`, or `deny`"),
            ),
            (Kind::Section(_), Some(_)) if self == Place::Class => misplaced(
                "a block".to_owned(),
                format!("a class lists its members: `{lower} \"…\", \"…\"`"),
            ),
            (Kind::Broken { fault, .. }, Some(_)) => (known, Some((**fault).clone())),
            (_, Some(_)) => (known, None),
            (Kind::Broken { fault, .. }, None)
                if !lower.starts_with(|c: char| c.is_ascii_alphabetic()) =>
            {
                (None, Some((**fault).clone()))
            }
            (_, None) => match home() {
                Some(Place::Section(Section::Reads)) => misplaced(
                    format!("`{lower}`"),
                    format!("it belongs in a section, as in `reads {{ {lower} \"…\" }}`"),
                ),
                Some(home @ (Place::Top | Place::Agent)) if self != Place::With => misplaced(
                    format!("`{lower}`"),
                    format!(
                        "it belongs {}; is a `}}` missing before it?",
                        home.describe()
                    ),
                ),
                Some(home) => misplaced(
                    format!("`{lower}`"),
                    format!("it belongs {} of a policy", home.describe()),
                ),
                None => {
                    let keywords = self.keywords();
                    let meant = closest(&lower, &keywords);
                    let error = ResolveError::UnknownKeyword {
                        word: word.text.clone(),
                        help: did_you_mean(&lower, &keywords),
                    };
                    (
                        meant,
                        Some(Report::new(error, word.span).with_fix(meant.map(str::to_owned))),
                    )
                }
            },
        }
    }
}
