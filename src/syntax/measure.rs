//! Measures a text before the parser sees it, since each token costs the parser far more time and
//! memory.

pub const MOST_TOKENS: usize = 1_000_000;
pub const MOST_ENTRIES: usize = 100_000;

/// The lines with a rule, each of which has an entry. It may count too few, but never too many.
pub fn count_rules(text: &str) -> usize {
    text.lines().filter(|line| has_rule(line)).count()
}

fn has_rule(line: &str) -> bool {
    let Some((before_string, _)) = line.split_once('"') else {
        return false;
    };
    let last_word = before_string.split_whitespace().next_back();
    matches!(last_word, Some("allow" | "deny")) && !before_string.contains(['#', '/'])
}

/// The words, strings, signs, comments and line ends. It may count too many, but never too few.
pub fn count_tokens(text: &str) -> usize {
    text.split_inclusive('\n')
        .map(|line| tokens_in_line(line.as_bytes()))
        .sum()
}

fn tokens_in_line(mut rest: &[u8]) -> usize {
    let mut tokens = 0;
    let mut may_start_string = true;
    while let [first, after @ ..] = rest {
        rest = match first {
            // The comment and the line end.
            b'#' => return tokens + 2,
            b'"' if may_start_string && let Some(after) = past_string(after) => after,
            b'a'..=b'z' | b'A'..=b'Z' => {
                &after[after.iter().take_while(|byte| is_in_word(**byte)).count()..]
            }
            // Only the grammar can tell where such a string ends, or whether it is one.
            b'"' | b'\'' | b'\\' | 0x80.. => return tokens + rest.len(),
            _ => after,
        };
        tokens += usize::from(!matches!(first, b' ' | b'\t'));
        may_start_string = matches!(first, b' ' | b'\t' | b',' | b';' | b'{');
    }
    tokens
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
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
