//! One function for each target of `tests/fuzz`. Each takes any bytes, does no IO, and panics on a
//! broken promise.

mod formatter;
mod imports;
mod patterns;
mod policy;
mod proxy;
mod requests;
#[cfg(test)]
mod tests;

pub use formatter::formatter;
pub use imports::imports;
pub use patterns::patterns;
pub use policy::policy;
pub use proxy::proxy;
pub use requests::requests;

use crate::host::Os;
use crate::policy::resolve::{Document, Loader};
use crate::session::{Session, Setup};

/// Every `include` finds these bytes.
struct Included<'a>(&'a [u8]);

impl Loader for Included<'_> {
    fn include(&self, _: &Document, path: &str) -> Result<Document, String> {
        Ok(document(path, self.0))
    }
}

fn document(name: &str, bytes: &[u8]) -> Document {
    Document {
        bytes: bytes.to_vec(),
        ..Document::in_memory(name, "")
    }
}

fn session(policy: &[u8], owner: Option<&[u8]>, included: &[u8]) -> Session {
    let owner = owner.map(|bytes| document("owner", bytes));
    Session::new(
        &Setup::default(),
        document("policy", policy),
        owner,
        &Included(included),
    )
}

/// The length chooses, so that an ordinary file is an input as it stands.
fn choice<T: Copy>(input: &[u8], choices: &[T]) -> T {
    choices[input.len() % choices.len()]
}

fn os(input: &[u8]) -> Os {
    choice(input, &[Os::Linux, Os::Macos])
}
