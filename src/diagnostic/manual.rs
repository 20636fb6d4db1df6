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
    let mut text = String::new();
    let mut is_example = false;
    for line in section.trim().lines() {
        if line.starts_with("```") {
            is_example = !is_example;
        } else if is_example {
            text += &format!("    {line}\n");
        } else {
            text += &format!("{}\n", without_links(line));
        }
    }
    Some(text)
}

/// Keeps the text of each link into the book.
pub fn without_links(markdown: &str) -> String {
    if let Some((up_to_target, from_target)) = markdown.split_once("](")
        && let Some((before, text)) = up_to_target.rsplit_once('[')
        && let Some((_, after)) = from_target.split_once(')')
    {
        return format!("{before}{text}{}", without_links(after));
    }
    markdown.to_owned()
}
