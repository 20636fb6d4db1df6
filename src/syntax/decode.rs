//! Bytes to text.

use super::error::{SyntaxError, limit};
use crate::diagnostic::{Report, Span};

pub const LARGEST_FILE: usize = 8 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Why a text may be quoted in a report, but must not be parsed.
pub enum Unreadable {
    TooLarge,
    NotUtf8 { at: usize },
}

pub fn decode(bytes: &[u8]) -> (String, Option<Unreadable>) {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    if bytes.len() > LARGEST_FILE {
        return (String::new(), Some(Unreadable::TooLarge));
    }
    (
        String::from_utf8_lossy(bytes).into_owned(),
        first_invalid_byte(bytes),
    )
}

fn first_invalid_byte(bytes: &[u8]) -> Option<Unreadable> {
    let at = str::from_utf8(bytes).err()?.valid_up_to();
    Some(Unreadable::NotUtf8 { at })
}

impl Unreadable {
    /// `start` is the offset of the text's first byte.
    pub fn report(self, start: usize) -> Report {
        match self {
            Self::TooLarge => {
                let what = format!("this file is larger than {} MiB", LARGEST_FILE >> 20);
                limit(what, "is it a policy at all?", Span::new(start, start))
            }
            Self::NotUtf8 { at } => {
                let end = at + char::REPLACEMENT_CHARACTER.len_utf8();
                Report::new(SyntaxError::Encoding, Span::new(start + at, start + end))
            }
        }
    }
}
