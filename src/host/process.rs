//! What this process knows of its own surroundings.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;

use crate::diagnostic::{Failure, Result};
use crate::pattern::AbsPath;

/// From the current folder, without following links.
pub fn absolute(path: &Path) -> Result<AbsPath> {
    let whole = std::path::absolute(path)
        .map_err(|error| Failure::cannot(format_args!("locate `{}`", path.display()), &error))?;
    match whole.to_str() {
        Some(text) => Ok(AbsPath::new(text)),
        None => Err(Failure(format!(
            "the path {} is not UTF-8",
            whole.display()
        ))),
    }
}

pub fn current_folder() -> Result<AbsPath> {
    absolute(Path::new("."))
}

pub fn own_home() -> Option<AbsPath> {
    env::var("HOME")
        .ok()
        .filter(|home| home.starts_with('/'))
        .map(|home| AbsPath::new(&home))
}

pub fn own_program() -> Option<AbsPath> {
    env::current_exe().ok()?.to_str().map(AbsPath::new)
}

pub fn own_variables() -> BTreeMap<String, String> {
    env::vars_os()
        .map(|(name, value)| {
            (
                name.to_string_lossy().into_owned(),
                value.to_string_lossy().into_owned(),
            )
        })
        .collect()
}
