//! A program and its first arguments.

use std::fmt;

use super::PatternError;

/// They mean something to a shell, or in an agent's own rules.
const SPECIAL: &str = "*()<>|&;$`\"'\\";

/// Those of git's own options whose value is the next word.
const GIT_OPTIONS_WITH_VALUE: [&str; 7] = [
    "-C",
    "-c",
    "--git-dir",
    "--work-tree",
    "--namespace",
    "--config-env",
    "--attr-source",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CommandPattern {
    /// As written. Only its last name counts.
    program: String,
    arguments: Vec<String>,
}

impl CommandPattern {
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        if let Some(character) = text.chars().find(|c| SPECIAL.contains(*c)) {
            let rule = text.strip_prefix("Bash(").unwrap_or(text);
            let plain = rule.trim_end_matches([')', '*', ':', ' ']);
            let is_mended = !plain.contains(|c| SPECIAL.contains(c));
            return Err(PatternError::BadCommand {
                character,
                fixed: if is_mended { plain } else { "" }.to_owned(),
            });
        }
        let mut words = text.split_whitespace().map(str::to_owned);
        let program = words.next().filter(|own| !base_name(own).is_empty());
        let program = program.ok_or(PatternError::Empty)?;
        if program.contains('=') {
            return Err(PatternError::BadCommand {
                character: '=',
                fixed: Vec::from_iter(words).join(" "),
            });
        }
        Ok(Self {
            program,
            arguments: words.collect(),
        })
    }

    pub fn name(&self) -> &str {
        base_name(&self.program)
    }

    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// The shortest command that it matches.
    pub fn words(&self) -> Vec<String> {
        [&[self.name().to_owned()], self.arguments()].concat()
    }

    pub fn starts(&self, command: &[String]) -> bool {
        command.split_first().is_some_and(|(program, arguments)| {
            base_name(program) == self.name() && arguments.starts_with(&self.arguments)
        })
    }

    /// As [`Self::starts`], but it looks past options, as in `git -C x push`.
    pub fn catches(&self, command: &[String]) -> bool {
        let Some((program, given)) = command.split_first() else {
            return false;
        };
        let program = base_name(program);
        // Git has a program of its own for each of its commands.
        if let (Some(own), "git", [first, rest @ ..]) =
            (program.strip_prefix("git-"), self.name(), self.arguments())
        {
            return own == first && follow_past_options(rest, given);
        }
        let names_an_option = self
            .arguments
            .first()
            .is_some_and(|own| own.starts_with('-'));
        let is_about_gits_command = program == "git" && !names_an_option;
        let given = if is_about_gits_command {
            after_gits_options(given)
        } else {
            given
        };
        program == self.name() && follow_past_options(&self.arguments, given)
    }
}

fn after_gits_options(mut words: &[String]) -> &[String] {
    while let Some(option) = words.first().filter(|word| word.starts_with('-')) {
        let has_value = GIT_OPTIONS_WITH_VALUE.contains(&option.as_str());
        words = words.get(1 + usize::from(has_value)..).unwrap_or(&[]);
    }
    words
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// Whether `given` starts with `wanted`, but for options and what may be their values.
fn follow_past_options(wanted: &[String], given: &[String]) -> bool {
    // For each way to read the words so far, how many of `wanted` it has met.
    let mut counts = vec![0];
    let mut may_be_value = false;
    for word in given {
        if counts.contains(&wanted.len()) {
            break;
        }
        let is_option = word.starts_with(['-', '+']);
        let mut next = Vec::new();
        for count in counts {
            if wanted.get(count) == Some(word) {
                next.push(count + 1);
            }
            if is_option || may_be_value {
                next.push(count);
            }
        }
        next.sort_unstable();
        next.dedup();
        counts = next;
        may_be_value = word.starts_with('-') && !word.contains('=');
    }
    counts.contains(&wanted.len())
}

impl fmt::Display for CommandPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.program)?;
        self.arguments
            .iter()
            .try_for_each(|own| write!(f, " {own}"))
    }
}
