//! The formatter's round trip.

use crate::syntax::{self, Unformatted};

/// The input is a policy. `format` itself compares the tree and the comments of its result.
pub fn formatter(input: &[u8]) {
    let (text, _) = syntax::decode(input);
    match syntax::format(&text, 0) {
        Ok(once) => assert_eq!(
            syntax::format(&once, 0).ok().as_ref(),
            Some(&once),
            "a second run differs"
        ),
        Err(why) => assert!(
            matches!(why, Unformatted::Faults(_)),
            "the result would say something else"
        ),
    }
}
