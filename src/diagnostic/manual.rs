//! The book's section on each code, so that the command and the book cannot disagree.

const PAGE: &str = include_str!("../../book/src/diagnostics.md");

fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    PAGE.split("\n## ")
        .skip(1)
        .filter_map(|section| section.split_once('\n'))
}

pub fn codes() -> Vec<&'static str> {
    sections().map(|(code, _)| code).collect()
}

/// The section as plain text, with its examples indented.
pub fn explain(code: &str) -> Option<String> {
    let (_, section) = sections().find(|(own, _)| *own == code)?;
    let (mut text, mut is_example) = (String::new(), false);
    for line in section.trim().lines() {
        match line {
            _ if line.starts_with("```") => is_example = !is_example,
            _ if is_example => text += &format!("    {line}\n"),
            _ => text += &format!("{}\n", without_links(line)),
        }
    }
    Some(text)
}

/// Keeps the text of each link into the book.
pub fn without_links(markdown: &str) -> String {
    let unlinked = |line: &str| {
        let (before, rest) = line.split_once("](")?;
        let ((before, text), (_, after)) = (before.rsplit_once('[')?, rest.split_once(')')?);
        Some(format!("{before}{text}{}", without_links(after)))
    };
    unlinked(markdown).unwrap_or_else(|| markdown.to_owned())
}
