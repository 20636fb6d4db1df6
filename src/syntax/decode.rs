//! Bytes to text.

use super::error::SyntaxError;
use crate::diagnostic::{Report, Span};

pub const LARGEST_FILE: usize = 8 << 20;

/// The text to show, and the fault that keeps it from being read, to be placed at the text's offset.
pub fn decode(bytes: &[u8]) -> (String, Option<impl FnOnce(usize) -> Report + use<>>) {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let encoding = |encoding| SyntaxError::Encoding { encoding };
    let (text, fault) = match (bytes, std::str::from_utf8(bytes)) {
        _ if bytes.len() > LARGEST_FILE => {
            let what = format!("this file is larger than {} MiB", LARGEST_FILE >> 20);
            (
                String::new(),
                Some((
                    SyntaxError::Limit {
                        what,
                        help: "is it a policy at all?",
                    },
                    0..0,
                )),
            )
        }
        (
            [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..=255, 0, 1..=255, 0, ..]
            | [0, 1..=255, 0, 1..=255, ..],
            _,
        ) => (String::new(), Some((encoding("UTF-16"), 0..0))),
        (_, Ok(text)) => (text.to_owned(), None),
        (_, Err(error)) => {
            let at = error.valid_up_to();
            let replaced = at..at + char::REPLACEMENT_CHARACTER.len_utf8();
            (
                String::from_utf8_lossy(bytes).into_owned(),
                Some((encoding("not valid UTF-8"), replaced)),
            )
        }
    };
    (
        text,
        fault.map(|(error, at)| {
            move |start| Report::new(error, Span::new(start + at.start, start + at.end))
        }),
    )
}
