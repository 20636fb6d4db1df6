//! Other tools' files, through their models and the import.

use crate::backend::Scope;
use crate::host::{Layout, Portable};
use crate::workflow::import::{Format, import};

/// The input is a file, which is read in every format.
pub fn imports(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else {
        return;
    };
    let machine = Portable::new(Layout::portable(super::os(input), None, None));
    // Each scope meets each system.
    let scope = super::choice(&input[..input.len() / 2], Scope::ALL);
    for policy in Format::all()
        .iter()
        .filter_map(|format| import(*format, text, scope, &machine).ok())
    {
        let error = super::session(policy.as_bytes(), None, b"")
            .resolved
            .reports
            .into_iter()
            .find(|report| report.is_error());
        assert!(error.is_none(), "{error:?} in\n{policy}");
    }
}
