//! Measures a text before the parser sees it, since each token costs the parser far more time and memory.

pub const MOST_TOKENS: usize = 1_000_000;
pub const MOST_ENTRIES: usize = 100_000;

/// The lines with a rule or more, each of which has an entry. It may count too few, but never too many.
pub fn count_rules(text: &str) -> usize {
    let before_strings = text
        .lines()
        .filter_map(|line| Some(line.split_once('"')?.0));
    let ends_in_verdict =
        |start: &&str| matches!(start.split_whitespace().next_back(), Some("allow" | "deny"));
    before_strings
        .filter(ends_in_verdict)
        .filter(|start| !start.contains(['#', '/']))
        .count()
}

/// The words, strings, signs, comments and line ends. It may count too many, but never too few.
pub fn count_tokens(text: &str) -> usize {
    text.split_inclusive('\n')
        .map(|line| in_line(line.as_bytes()))
        .sum()
}

fn in_line(mut rest: &[u8]) -> usize {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    let (mut tokens, mut is_apart) = (0, true);
    while let [first, after @ ..] = rest {
        rest = match first {
            b'#' => return tokens + 2,
            b'"' if is_apart && let Some(after) = past_string(after) => after,
            b'a'..=b'z' | b'A'..=b'Z' => {
                &after[after.iter().take_while(|byte| is_letter(byte)).count()..]
            }
            // Only the grammar can tell where such a string ends, or whether it is one.
            b'"' | b'\'' | b'\\' | 0x80.. => return tokens + rest.len(),
            _ => after,
        };
        tokens += usize::from(!matches!(first, b' ' | b'\t'));
        is_apart = matches!(first, b' ' | b'\t' | b',' | b';' | b'{');
    }
    tokens
}

fn past_string(mut rest: &[u8]) -> Option<&[u8]> {
    loop {
        rest = match rest {
            [b'"', after @ ..] => return Some(after),
            [b'\\', _, after @ ..] | [_, after @ ..] => after,
            [] => return None,
        };
    }
}
