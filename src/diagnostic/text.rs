//! Wording helpers, and the means to keep users' text from steering a terminal.

use std::fmt::Write;

/// Control characters, line separators and direction marks, which change how other text looks.
pub fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether each byte is visible ASCII, a space, or one that `is_harmless`.
fn is_plain(text: &str, is_harmless: impl Fn(u8) -> bool) -> bool {
    // Unlike `all`, a fold never stops early, so the compiler can test many bytes at once.
    text.bytes().fold(true, |so_far, byte| {
        so_far & (matches!(byte, b' '..=b'~') | is_harmless(byte))
    })
}

/// The text on one line, with hidden characters spelt out.
pub fn printable(text: &str) -> String {
    if is_plain(text, |_| false) {
        return text.to_owned();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    }
    shown
}

/// The text in double quotes, with escapes where it needs them.
pub fn quoted(text: &str) -> String {
    let is_plain = text
        .bytes()
        .all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\'));
    if is_plain {
        ["\"", text, "\""].concat()
    } else {
        format!("{text:?}")
    }
}

/// The field of a list's entry, such as `deny[2]`.
pub fn indexed(list: &str, index: usize) -> String {
    // Every rule gets one, and `format!` would grow the text twice.
    let mut field = String::with_capacity(list.len() + 8) + list;
    let _ = write!(field, "[{index}]");
    field
}

/// The printable text, cut to a length that a message can hold.
pub fn short(text: &str) -> String {
    const LONGEST_MESSAGE: usize = 1000;
    let kept = text
        .get(..text.floor_char_boundary(LONGEST_MESSAGE))
        .unwrap_or(text);
    printable(kept) + if kept.len() < text.len() { "…" } else { "" }
}

/// The text with each hidden character replaced by a visible one of the same length.
pub(super) fn masked(text: &str) -> String {
    if is_plain(text, |byte| byte == b'\n') {
        return text.to_owned();
    }
    let mut chars = text.chars().peekable();
    let mut shown = String::with_capacity(text.len());
    while let Some(c) = chars.next() {
        let is_layout = c == '\n' || c == '\t' || (c == '\r' && chars.peek() == Some(&'\n'));
        shown.push(match c.len_utf8() {
            _ if is_layout || !is_hidden(c) => c,
            1 => '?',
            2 => '¿',
            _ => '\u{fffd}',
        });
    }
    shown
}

/// How many known names are compared or listed. With more, thousands of unknown names would take
/// minutes, and nobody would read the list.
const MOST_CHOICES: usize = 100;

/// The known word that `word` most likely stands for.
pub fn closest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    const LONGEST_WORD: usize = 64;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = word.to_lowercase();
    let limit = word.len().div_ceil(3);
    known
        .iter()
        .take(MOST_CHOICES)
        .map(|name| (*name, distance(&word, name, limit)))
        .filter(|(_, distance)| *distance <= limit)
        .min_by_key(|(_, distance)| *distance)
        .map(|(name, _)| name)
}

/// The number of edits between them. The start of a name is never further from it than `limit`.
fn distance(word: &str, name: &str, limit: usize) -> usize {
    let edits = strsim::osa_distance(word, &name.to_lowercase());
    if word.len() > 2 && name.starts_with(word) {
        edits.min(limit)
    } else {
        edits
    }
}

pub fn did_you_mean(word: &str, known: &[&str]) -> String {
    match closest(word, known) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "there is none to choose from".to_owned(),
        None if known.len() > MOST_CHOICES => format!("expected one of {} names", known.len()),
        None => format!(
            "expected {}",
            one_of(known.iter().map(|name| format!("`{name}`")))
        ),
    }
}

/// `a, b or c`.
pub fn one_of(choices: impl IntoIterator<Item = String>) -> String {
    match choices.into_iter().collect::<Vec<_>>().as_slice() {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} or {last}", others.join(", ")),
    }
}

/// `1 error`, `2 errors`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// SHA-256, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes.as_ref());
    digest
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// The system's words for an error, without its number.
pub fn cause(error: &std::io::Error) -> String {
    error
        .to_string()
        .split(" (os error")
        .next()
        .unwrap_or_default()
        .to_lowercase()
}
