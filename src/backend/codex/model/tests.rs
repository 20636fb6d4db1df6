//! The model's keys against those that Codex itself names.

use super::schema::{self, Keys};
use crate::backend::tests::schemas::{all_are_known, published};

#[test]
#[ignore = "needs Codex; use tests/run"]
fn every_key_that_it_lists_is_known_under_codex() {
    let knows = |key: &str| match key.split_once('.') {
        None => schema::CONFIG.knows(key),
        Some(("features", name)) => schema::FEATURES.knows(name),
        Some(("sandbox_workspace_write", name)) => schema::WORKSPACE_WRITE.knows(name),
        Some(("shell_environment_policy", name)) => schema::ENVIRONMENT.knows(name),
        Some(_) => false,
    };
    all_are_known(&published("codex"), 350, knows);
    assert!(!knows("new") && !knows("features.new"));
}

/// Of these tables, Codex's program gives away only how many keys they have.
#[test]
#[ignore = "needs Codex; use tests/run"]
fn the_other_tables_have_no_further_key_under_codex() {
    let tables: [(&str, Keys, usize); 5] = [
        ("ConfigRequirementsToml", schema::REQUIREMENTS, 1),
        ("PermissionProfileToml", schema::PROFILE, 0),
        ("NetworkToml", schema::NETWORK, 0),
        ("NetworkProxyConfigToml", schema::PROXY, 0),
        ("RawNetworkRequirementsToml", schema::MANAGED_NETWORK, 0),
    ];
    let sizes = published("codex-sizes");
    for (name, keys, aliases) in tables {
        let expected = format!("{name} {}", keys.count() - aliases);
        let real = sizes
            .iter()
            .find(|line| line.split(' ').next() == Some(name));
        assert_eq!(real, Some(&expected));
    }
}
