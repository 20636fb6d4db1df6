//! Holds a profile's text to what `fencec explain` says of the policy.

use std::collections::{BTreeMap, BTreeSet};

use crate::common::{Ran, World, gaps};
use crate::profile::Profile;
use crate::request::{file, folder};

pub const HOME: &str = "/Users/user";
pub const WORKSPACE: &str = "/Users/user/workspace";

/// A name that no rule spells out, so that a file of this name is above no denied path.
const LEAF: &str = "leaf";

pub fn emit(world: &World, flags: &[&str]) -> Ran {
    world.fencec(
        &[
            &[
                "emit",
                "--portable",
                "--target=seatbelt",
                "--diagnostics=json",
            ],
            flags,
        ]
        .concat(),
    )
}

pub struct Judge {
    /// Whether the policy lets each path be read, and written.
    answers: BTreeMap<String, (bool, bool)>,
}

impl Judge {
    /// Asks about each of the absolute `paths`, the folders above it, and a file in each of those.
    pub fn new(world: &World, flags: &[&str], paths: &[String]) -> Self {
        let places: BTreeSet<&str> = paths
            .iter()
            .flat_map(|path| above(path).chain([path.as_str()]))
            .collect();
        let paths: Vec<String> = places
            .iter()
            .flat_map(|path| [(*path).to_owned(), format!("{path}/{LEAF}")])
            .collect();
        let questions: Vec<_> = paths
            .iter()
            .flat_map(|path| [format!("read {path}"), format!("write {path}")])
            .collect();
        let answers = world.explain(&[&["--portable", "--os=macos"], flags].concat(), &questions);
        assert_eq!(answers.len(), questions.len());
        Self {
            answers: paths
                .into_iter()
                .zip(answers.chunks(2).map(|pair| (pair[0], pair[1])))
                .collect(),
        }
    }

    /// Every fault of what `emit` printed, but for those that its gaps own up to.
    pub fn faults(&self, emitted: &Ran) -> Vec<String> {
        let profile = match Profile::sound(&emitted.out) {
            Ok(profile) => profile,
            Err(why) => return vec![why],
        };
        let may_move = gaps(&emitted.err).contains(&"at-launch glob".to_owned())
            && emitted.err.contains("can be moved out");
        [
            self.differences(&profile),
            if may_move {
                Vec::new()
            } else {
                self.movable_folders(&profile)
            },
        ]
        .concat()
    }

    pub fn differences(&self, profile: &Profile) -> Vec<String> {
        let mut found = Vec::new();
        for (path, &(reads, writes)) in &self.answers {
            let is_leaf = path.ends_with(LEAF);
            let object = if is_leaf { file(path) } else { folder(path) };
            // A folder may be kept in place for the sake of a deny, or show its metadata for that
            // of an allow.
            let checks = [
                ("file-read-data", reads, true),
                ("file-read-metadata", reads, is_leaf || reads),
                ("file-write-data", writes, true),
                ("file-write-create", writes, is_leaf || !writes),
                ("file-write-unlink", writes, is_leaf || !writes),
            ];
            for (operation, allowed, is_binding) in checks {
                if is_binding && profile.allows(operation, &object) != allowed {
                    found.push(format!(
                        "{} {operation} {path}",
                        if allowed { "lost" } else { "WIDER" }
                    ));
                }
            }
        }
        found
    }

    /// The folders whose renaming would carry a denied path out of its rule.
    pub fn movable_folders(&self, profile: &Profile) -> Vec<String> {
        let denied = self.answers.iter().filter(|(_, (_, writes))| !writes);
        let folders: BTreeSet<&str> = denied.flat_map(|(path, _)| above(path)).collect();
        let movable = folders
            .into_iter()
            .filter(|path| profile.allows("file-write-unlink", &folder(path)));
        movable.map(|path| format!("MOVABLE {path}")).collect()
    }
}

/// Without the root.
fn above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').skip(1).map(|(at, _)| &path[..at])
}
