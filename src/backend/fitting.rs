//! An artifact on its way into a file that has settings of its own.

use serde_json::Value;

use super::keys::{at, pointer};

/// Keys are dotted names. Left alone, lists are joined and the artifact's other values win.
pub struct Fitting<'a> {
    file: &'a Value,
    pub artifact: Value,
    /// The file's keys that give way to the artifact's value, or go if it has none.
    /// `apply --remove` brings them back.
    pub set_aside: Vec<String>,
    /// The file's keys that allow less than the policy, and stay.
    pub stricter: Vec<String>,
}

impl<'a> Fitting<'a> {
    pub fn new(file: &'a Value, artifact: Value) -> Self {
        Self {
            file,
            artifact,
            set_aside: Vec::new(),
            stricter: Vec::new(),
        }
    }

    /// What the file says.
    pub fn own(&self, key: &str) -> Option<&'a Value> {
        at(self.file, key)
    }

    /// What the artifact says.
    pub fn wanted(&mut self, key: &str) -> Option<&mut Value> {
        self.artifact.pointer_mut(&pointer(key))
    }

    /// Leaves the file's value in place if that is `strict`. Returns whether the artifact had another.
    pub fn keep_if(&mut self, key: &str, strict: impl Into<Value>) -> bool {
        self.own(key) == Some(&strict.into()) && self.keep(key)
    }

    /// Leaves the file's value in place. Returns whether the artifact had another.
    pub fn keep(&mut self, key: &str) -> bool {
        match (self.own(key), self.wanted(key)) {
            (Some(own), Some(wanted)) if own != wanted => {
                *wanted = own.clone();
                self.stricter.push(key.to_owned());
                true
            }
            _ => false,
        }
    }

    /// Has the artifact's value take the place of the file's, even if they are lists.
    pub fn replace(&mut self, key: &str) {
        if let (Some(own), Some(wanted)) = (self.own(key), self.wanted(key))
            && own != wanted
        {
            self.set_aside.push(key.to_owned());
        }
    }
}
