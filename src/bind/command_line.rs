//! The commands that a shell's line starts, as far as its text shows them.

/// Each starts the command that follows its own options.
const WRAPPERS: [&str; 9] = [
    "command", "env", "exec", "nice", "nohup", "sudo", "time", "timeout", "xargs",
];
const SHELLS: [&str; 4] = ["bash", "dash", "sh", "zsh"];
const DEEPEST: usize = 16;

/// The disguises that whoever holds a guard rail sees through.
#[derive(Clone, Copy, Debug)]
pub struct Sight {
    /// `git -C x push`
    pub past_options: bool,
    /// `env git push` and `A=1 git push`
    pub through_wrappers: bool,
    /// `sh -c "git push"`
    pub into_shells: bool,
}

impl Default for Sight {
    fn default() -> Self {
        Self {
            past_options: true,
            through_wrappers: true,
            into_shells: true,
        }
    }
}

/// Each as a program and its arguments. None if a quote is not closed, or shells nest too deep.
pub fn commands_of(line: &str, sight: Sight) -> Option<Vec<Vec<String>>> {
    let mut commands = Vec::new();
    add_line(line, sight, 0, &mut commands)?;
    Some(commands)
}

fn add_line(line: &str, sight: Sight, depth: usize, all: &mut Vec<Vec<String>>) -> Option<()> {
    for part in between_operators(line) {
        let words = shlex::split(part)?;
        let mut command = words.as_slice();
        while let [first, rest @ ..] = command {
            let name = first.rsplit('/').next().unwrap_or(first);
            let is_assignment = first.contains('=');
            if !(is_assignment && sight.through_wrappers) {
                all.push(command.to_vec());
            }
            if let Some(script) = script_of(name, rest).filter(|_| sight.into_shells) {
                add_line(
                    script,
                    sight,
                    Some(depth + 1).filter(|own| *own < DEEPEST)?,
                    all,
                )?;
            }
            if !(sight.through_wrappers && (is_assignment || WRAPPERS.contains(&name))) {
                break;
            }
            let is_setting =
                |word: &&String| word.starts_with(|c: char| c == '-' || c.is_numeric());
            command = &rest[rest.iter().take_while(is_setting).count()..];
        }
    }
    Some(())
}

fn script_of<'a>(program: &str, arguments: &'a [String]) -> Option<&'a String> {
    let is_flag = |word: &String| word.starts_with('-') && word.ends_with('c');
    let flag = arguments.iter().position(is_flag)?;
    arguments
        .get(flag + 1)
        .filter(|_| SHELLS.contains(&program))
}

/// Splits at each `;`, `&`, `|`, bracket and line end that stands outside quotes.
fn between_operators(line: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut previous) = (None, ' ');
    line.split(move |c: char| {
        let before = std::mem::replace(&mut previous, c);
        match (quote, c) {
            _ if before == '\\' && quote != Some('\'') => previous = ' ',
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, '&') => return before != '>',
            (None, ';' | '|' | '(' | ')' | '`' | '\n') => return true,
            _ => {}
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn within_shells(count: usize) -> String {
        (0..count).fold("x".to_owned(), |inner, _| {
            format!("sh -c {}", inner.replace('\\', r"\\").replace(' ', r"\ "))
        })
    }

    #[test]
    fn a_line_with_too_many_shells_inside_each_other_is_not_read() {
        let read = |count| commands_of(&within_shells(count), Sight::default());
        assert_eq!(read(DEEPEST - 1).unwrap().last().unwrap(), &["x"]);
        assert_eq!(read(DEEPEST), None);
    }
}
