//! What every connection needs.

use super::egress::Egress;
use super::masks::Masks;
use crate::diagnostic::digest;

pub struct Shared {
    pub egress: Egress,
    pub masks: Masks,
    pub password: Option<String>,
}

impl Shared {
    /// Digests are compared, so that the time taken tells nothing of the password.
    pub fn accepts(&self, given: impl FnOnce() -> Option<Vec<u8>>) -> bool {
        match &self.password {
            Some(own) => given().is_some_and(|given| digest(given) == digest(own)),
            None => true,
        }
    }
}
