//! A host, as the sandbox's lists and the WebFetch rules spell it.

use crate::backend::lists::model::file::File;
use crate::pattern::HostPattern;
use crate::policy::Origin;

pub fn parse(file: &File, text: &str, origin: &Origin) -> Option<HostPattern> {
    // A policy spells every host with two stars, and Claude Code with one.
    let is_any = text == "*" || text.starts_with("*:");
    let parsed = if is_any {
        HostPattern::parse(&format!("*{text}"))
    } else {
        HostPattern::parse(text)
    };
    let why = match parsed {
        Ok(mut hosts) if !text.starts_with("**") => return hosts.pop(),
        Ok(_) => "a wildcard is one star".to_owned(),
        Err(error) => error.fix().map_or_else(
            || error.to_string(),
            |fixed| format!("{error}; write `{fixed}`"),
        ),
    };
    file.passes_over(&origin.field, format!("`{text}` matches nothing: {why}"));
    None
}
