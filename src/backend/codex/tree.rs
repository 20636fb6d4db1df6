//! The policy as far as named paths can say it: each place gives its access to all beneath it. What
//! a wildcard says beyond that is what Codex can lose.

use crate::backend::places::Place;
use crate::backend::{Access, Loss};
use crate::host::Layout;
use crate::pattern::Glob;
use crate::region::{Entry, Region};

pub struct Tree<'p, 'a> {
    /// Each folder directly before what it holds.
    pub places: &'p [Place<'a>],
    pub readable: Region<Glob>,
    pub writable: Region<Glob>,
}

impl<'p, 'a> Tree<'p, 'a> {
    pub fn new(places: &'p [Place<'a>], layout: &Layout) -> Self {
        Self {
            places,
            readable: with_at_least(places, layout, Access::Read),
            writable: with_at_least(places, layout, Access::Write),
        }
    }

    /// Reading and writing of `paths`, where no place forbids it.
    pub fn left_open(&self, paths: &Region<Glob>) -> Loss {
        Loss::read(paths.and(&self.readable)).and(Loss::write(paths.and(&self.writable)))
    }

    /// All that has its access from `place`, and not from a deeper one.
    pub fn share_of(&self, place: &Place, layout: &Layout) -> Region<Glob> {
        let next = self.places.partition_point(|own| own.path <= place.path);
        let deeper: Vec<Glob> = (self.places.iter().skip(next))
            .take_while(|inner| inner.path.is_within(&place.path))
            .map(|inner| layout.plain(inner.path.clone()))
            .collect();
        Region::of(&layout.plain(place.path.clone())).minus(&Region::any_of(&deeper))
    }
}

fn with_at_least(places: &[Place], layout: &Layout, least: Access) -> Region<Glob> {
    let deepest_first = places.iter().rev().map(|place| {
        let path = layout.plain(place.path.clone());
        Entry::new(&path, &[], place.access >= least)
    });
    Region::first_match(deepest_first.collect(), false)
}

/// What `access` takes away from writable `paths`.
pub fn taken_by(access: Access, paths: impl Into<Region<Glob>>) -> Loss {
    if access == Access::Hidden {
        Loss::access(paths)
    } else {
        Loss::write(paths)
    }
}
