//! Follows symbolic links, as the kernel would.

use super::{Kind, Layout, Machine};
use crate::pattern::AbsPath;

/// A symbolic link.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub path: AbsPath,
    /// Where it finally leads.
    pub target: AbsPath,
}

/// As many as the kernel follows.
pub const MOST_LINKS: usize = 40;

/// Whether there is no link on the way, as with most paths. Unlike `resolve`, it copies no text.
pub fn is_plainly_real(machine: &(impl Machine + ?Sized), path: &AbsPath) -> bool {
    let mut way = Vec::from_iter([path.clone()].into_iter().chain(path.ancestors()));
    way.pop();
    way.into_iter().rev().all(|step| {
        !matches!(machine.kind(&step), Some(Kind::Link(_)))
            && Layout::spelling(machine.layout().os, step.clone()) == step
    })
}

pub fn resolve(machine: &(impl Machine + ?Sized), path: &str) -> (AbsPath, Vec<Link>) {
    let mut links = Vec::new();
    let real = follow(machine, AbsPath::root(), path, &mut links, &mut 0);
    (real, links)
}

fn follow(
    machine: &(impl Machine + ?Sized),
    mut at: AbsPath,
    path: &str,
    links: &mut Vec<Link>,
    followed: &mut usize,
) -> AbsPath {
    for name in path.split('/').filter(|name| !name.is_empty()) {
        let next = Layout::spelling(machine.layout().os, at.join(name));
        at = match machine.kind(&next) {
            // A link in /proc means something else to each process.
            Some(Kind::Link(text))
                if *followed < MOST_LINKS && !next.is_within(&AbsPath::new("/proc")) =>
            {
                *followed += 1;
                let start = if text.starts_with('/') {
                    AbsPath::root()
                } else {
                    at
                };
                let target = follow(machine, start, &text, links, followed);
                links.push(Link {
                    path: next,
                    target: target.clone(),
                });
                target
            }
            _ => next,
        };
    }
    at
}
