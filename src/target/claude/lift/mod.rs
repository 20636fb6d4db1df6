//! What the tool does with a file.

use crate::machine::Machine;
use crate::target::{Lifted, Scope};

pub fn lift(_text: &str, _scope: Scope, _machine: &dyn Machine) -> Result<Lifted, String> {
    Err("no lift".to_owned())
}
