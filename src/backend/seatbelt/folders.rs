//! The folders that are made before a command starts, since it could not make them itself.

use super::filter::Filter;
use crate::backend::Access;
use crate::backend::lowering::Lowering;
use crate::backend::places::is_fresh;
use crate::pattern::AbsPath;
use crate::policy::Role;

/// Each writable path that is known to be a folder, and the missing folder above any other.
pub fn to_make(cx: &Lowering) -> Vec<AbsPath> {
    let allows = cx.bound.writes.list().iter();
    let allows = allows.filter(|rule| rule.allows() && rule.origin.role == Role::Statement);
    let cache = cx.layout.cache();
    let mut folders = Vec::new();
    for path in allows.filter_map(|rule| rule.pattern.as_plain()) {
        let Some(parent) = path.parent() else {
            continue;
        };
        if cx.access(path) != Access::Write || cx.access(&parent) == Access::Write {
            continue;
        }
        if path.is_within(&cache) || cx.bound.folders.binary_search(path).is_ok() {
            folders.push(path.clone());
        } else if cx.machine.kind(&parent).is_none() {
            folders.push(parent);
        }
    }
    folders.retain(|folder| {
        Filter::can_spell(folder) && !is_fresh(folder) && cx.machine.is_real(folder)
    });
    folders.sort();
    folders.dedup();
    folders
}
