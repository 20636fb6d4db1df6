//! The mounts that the launcher makes itself, once bwrap has made the outer ones.

use crate::backend::Access;
use crate::backend::bwrap::mounts::{Mount, Mounts};
use crate::pattern::AbsPath;

/// A mount that takes access away.
#[derive(Clone, Debug)]
pub struct Protection {
    pub path: AbsPath,
    pub access: Access,
}

/// The folders in one writable mount that must not be renamed.
pub struct Pins {
    pub mount: AbsPath,
    /// The shallowest first.
    pub folders: Vec<AbsPath>,
}

#[derive(Default)]
pub struct InnerMounts {
    /// Mounts that bwrap has filled, and that are to turn read-only without the mounts beneath them.
    pub to_seal: Vec<AbsPath>,
    pub pins: Vec<Pins>,
    pub protections: Vec<Protection>,
}

impl InnerMounts {
    pub fn is_empty(&self) -> bool {
        self.to_seal.is_empty() && self.protections.is_empty()
    }
}

/// None unless the mount gives less access than the folder of the machine in which it lies.
pub fn as_protection(mounts: &Mounts, path: &AbsPath, mount: Mount) -> Option<Protection> {
    let (_, outer) = mounts.above(path)?;
    match (mount, outer) {
        (Mount::Bind(access), Mount::Bind(outer)) if access < outer => Some(Protection {
            path: path.clone(),
            access,
        }),
        _ => None,
    }
}

/// Takes out the protections that hold no other mount.
pub fn take_inner(mounts: &mut Mounts) -> InnerMounts {
    let mut outer = Mounts {
        holder: mounts.holder,
        listed: mounts.listed.clone(),
        allows_nesting: mounts.allows_nesting,
        ..Mounts::default()
    };
    let mut protections = Vec::new();
    for (path, mount) in &mounts.tree {
        match as_protection(mounts, path, *mount) {
            Some(protection) if can_be_made_later(mounts, path) => protections.push(protection),
            _ => outer.insert(path.clone(), *mount),
        }
    }
    let pins = pins_left_out(mounts, &outer);
    *mounts = outer;
    InnerMounts {
        to_seal: Vec::new(),
        pins,
        protections,
    }
}

fn can_be_made_later(mounts: &Mounts, path: &AbsPath) -> bool {
    let holds_other_mounts = mounts.between.contains_key(path);
    // Pins lie under a second mount of their folder, and nothing can be mounted over the root.
    !holds_other_mounts
        && mounts
            .above(path)
            .is_some_and(|(top, _)| !top.is_root() || !mounts.is_writable(&top))
}

/// The pins that `all` needs and `outer` does not make.
fn pins_left_out(all: &Mounts, outer: &Mounts) -> Vec<Pins> {
    let mut pins = Vec::new();
    for (top, needed) in &all.between {
        if !all.is_writable(top) {
            continue;
        }
        let folders: Vec<AbsPath> = match outer.between.get(top) {
            Some(pinned) => needed.difference(pinned).cloned().collect(),
            None => needed.iter().cloned().collect(),
        };
        if !folders.is_empty() {
            pins.push(Pins {
                mount: top.clone(),
                folders,
            });
        }
    }
    pins
}
