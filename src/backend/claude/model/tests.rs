//! The model's keys against Claude Code's own schema.

use super::schema::SCHEMA;
use crate::backend::tests::schemas::{all_are_known, published};

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn every_key_of_the_schema_is_known_under_claude() {
    all_are_known(&published("claude"), 300, |key| SCHEMA.knows(key));
    for key in [
        "new",
        "sandbox.new",
        "sandbox.network.deny.new",
        "sandbox.enabled.new",
    ] {
        assert!(!SCHEMA.knows(key), "{key}");
    }
}
