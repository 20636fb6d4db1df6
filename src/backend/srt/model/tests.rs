//! The model's keys against srt's own schema.

use super::schema::SCHEMA;
use crate::backend::tests::schemas::{all_are_known, published};

#[test]
#[ignore = "needs srt; use tests/run"]
fn every_key_of_the_schema_is_known_under_srt() {
    all_are_known(&published("srt"), 120, |key| SCHEMA.knows(key));
    for key in ["new", "filesystem.new", "credentials.files.new"] {
        assert!(!SCHEMA.knows(key), "{key}");
    }
}
