//! The one way in which a user's text enters Markdown.

const MOST_LINES: usize = 40;
const LONGEST_LINE: usize = 200;

/// A block of code that nothing in `text` can close.
pub fn block(language: &str, text: &str) -> String {
    let mut shown: String = text.lines().take(MOST_LINES).map(shortened_line).collect();
    if text.lines().nth(MOST_LINES).is_some() {
        shown += "…\n";
    }
    let longest_run = shown.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    format!("{fence}{language}\n{shown}{fence}")
}

fn shortened_line(line: &str) -> String {
    match line.char_indices().nth(LONGEST_LINE) {
        Some((at, _)) => format!("{}…\n", &line[..at]),
        None => format!("{line}\n"),
    }
}
