//! The keys that the installed tools have, by their own schemas.

use std::process::Command;

/// What `tests/schemas/keys.py` prints for `part`, a line each.
pub fn published(part: &str) -> Vec<String> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/schemas/keys.py");
    let output = Command::new("python3")
        .args(["-B", script, part])
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines().map(str::to_owned).collect()
}

/// Asserts that the tool has at least `fewest` keys, and that `knows` holds for each.
#[track_caller]
pub fn all_are_known(keys: &[String], fewest: usize, knows: impl Fn(&str) -> bool) {
    assert!(keys.len() >= fewest, "{keys:?}");
    let unknown = Vec::from_iter(keys.iter().filter(|key| !knows(key)));
    assert!(
        unknown.is_empty(),
        "model these, or list them as having no bearing on access: {unknown:?}"
    );
}
