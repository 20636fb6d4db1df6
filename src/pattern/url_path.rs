//! The path of a URL, as a server will understand it.

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::AbsPath;

pub struct UrlPath {
    /// Decoded, and without dot segments or empty ones.
    pub meaning: AbsPath,
    /// As the client encoded it, but without those segments. It leaves a server no choice.
    pub tidied: String,
    /// Why some servers may take it for another path than `meaning`.
    pub doubt: Option<&'static str>,
}

impl UrlPath {
    /// `path` has no query.
    pub fn read(path: &str) -> Self {
        let mut doubt = (!path.starts_with('/')).then_some("it does not start with `/`");
        let (mut encoded, mut decoded) = (Vec::new(), Vec::new());
        let mut ends_in_slash = false;
        for segment in path.split('/') {
            let name = percent_decode_str(segment).decode_utf8_lossy();
            ends_in_slash = matches!(&*name, "" | "." | "..");
            if name == ".." {
                encoded.pop();
                decoded.pop();
            } else if !ends_in_slash {
                doubt = doubt.or_else(|| doubt_about(&name));
                encoded.push(segment);
                decoded.push(name);
            }
        }
        if ends_in_slash {
            encoded.push("");
        }
        Self {
            meaning: AbsPath::root().join(&decoded.join("/")),
            tidied: format!("/{}", encoded.join("/")),
            doubt,
        }
    }
}

/// `name` is one decoded segment.
fn doubt_about(name: &str) -> Option<&'static str> {
    if name.contains(['/', '\\']) {
        Some("it holds a backslash or an encoded slash")
    } else if name.contains(['%', '?', '#']) {
        Some("decoding it twice would change it")
    } else if name.contains(';') {
        Some("some servers drop what follows a `;`")
    } else if name.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER) {
        Some("it holds a control character, or is not UTF-8")
    } else if name.ends_with(['.', ' ']) || name.starts_with(' ') {
        Some("some servers drop a dot or a space at the end of a name")
    } else if !name.is_ascii() && !name.nfkc().eq(name.chars()) {
        Some("it holds a character that some servers replace with another")
    } else {
        None
    }
}
