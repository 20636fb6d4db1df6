//! Unix sockets and, on macOS, services.

use super::file::{Entry, File};
use crate::bind::{Bound, Rules};
use crate::host::Os;
use crate::pattern::{AbsPath, Case, Wildcard};
use crate::policy::{Origin, Role, Rule, Verdict};

/// A tool's names for the three settings.
pub struct Keys {
    pub all_sockets: &'static str,
    pub sockets: &'static str,
    pub services: &'static str,
}

pub fn model(
    file: &File,
    keys: &Keys,
    path_of: impl Fn(&Entry) -> Option<AbsPath>,
    bound: &mut Bound,
) {
    let layout = file.layout;
    let closed = Origin::built_in(
        Role::Default,
        "the sandbox, which refuses what is not listed",
    );
    let everywhere = layout.plain(AbsPath::root());
    let fallback = if file.is_on(keys.all_sockets) {
        Rule::new(Verdict::Allow, everywhere, &file.origin(keys.all_sockets))
    } else {
        Rule::new(Verdict::Deny, everywhere, &closed)
    };
    let mut sockets = Vec::new();
    for entry in file.list(keys.sockets) {
        match layout.os {
            Os::Linux => file.remark(
                &entry.origin.field,
                "on Linux this is ignored: all sockets are open, or none",
            ),
            Os::Macos => sockets.extend(
                path_of(&entry)
                    .map(|path| Rule::new(Verdict::Allow, layout.plain(path), &entry.origin)),
            ),
        }
    }
    bound.sockets = Rules::new(sockets, fallback, layout.case());

    let mut services = Vec::new();
    if layout.os == Os::Macos {
        for entry in file.list(keys.services) {
            match Wildcard::service(entry.text) {
                Ok(name) => services.push(Rule::new(Verdict::Allow, name, &entry.origin)),
                Err(error) => file.remark(
                    &entry.origin.field,
                    format!("this matches nothing: {error}"),
                ),
            }
        }
    }
    bound.services = Rules::new(
        services,
        Rule::new(Verdict::Deny, Wildcard::any(), &closed),
        Case::Sensitive,
    );
}
