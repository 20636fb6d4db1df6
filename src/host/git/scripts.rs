//! The files that a piece of shell text starts, as far as that shows without running it.

/// The next word is a script, even without a slash.
const INTERPRETERS: [&str; 12] = [
    ".", "source", "sh", "bash", "dash", "zsh", "python", "python3", "node", "ruby", "perl", "awk",
];
/// The next word is the program.
const PREFIXES: [&str; 9] = [
    "!", "{", "command", "do", "else", "env", "exec", "if", "then",
];
const TOP_OF_THE_WORK_TREE: &str = "$(git rev-parse --show-toplevel)";

pub struct Started {
    /// From the root, from `~` or from the top of the work tree.
    pub path: String,
    pub is_interpreted: bool,
}

pub fn started_by(text: &str) -> Vec<Started> {
    let text = text
        .replace(TOP_OF_THE_WORK_TREE, ".")
        .replace("${HOME}", "~")
        .replace("$HOME", "~")
        .replace(['"', '\''], "");
    let lines = text.lines().filter(|line| !line.trim().starts_with('#'));
    let commands = lines.flat_map(|line| line.split([';', '&', '|', '(', ')', '`']));
    commands.filter_map(program_of).collect()
}

fn program_of(command: &str) -> Option<Started> {
    let mut is_interpreted = false;
    for word in command.split_whitespace() {
        let name = word.rsplit('/').next()?;
        if INTERPRETERS.contains(&name) {
            is_interpreted = true;
        } else if word == "-c" {
            is_interpreted = false;
        } else if word == "-m" || word == "-e" {
            return None;
        } else if !PREFIXES.contains(&name) && !word.starts_with('-') && !word.contains('=') {
            let is_plain = !word.contains(['$', '*', '<', '>', '%', '\\']);
            let is_file = !matches!(name, "" | "..") && (is_interpreted || word.contains('/'));
            return (is_plain && is_file).then(|| Started {
                path: word.to_owned(),
                is_interpreted,
            });
        }
    }
    None
}
