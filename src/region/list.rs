//! The entries of a region without their answers, and how to find the few that matter.

use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

use crate::pattern::{Index, Near, Route};

/// Up to this length a list is read whole.
pub const SHORT: usize = 8;

#[derive(Debug)]
pub struct List<E> {
    pub entries: Vec<E>,
    /// How many entries it holds, those of its conditions included.
    pub size: usize,
    pub index: OnceLock<Arc<Index>>,
}

pub trait Routed {
    fn route(&self) -> Route;
}

/// A subject or a pattern, with a route that is worked out once, if a long list needs it.
pub struct Sought<'a, T: ?Sized> {
    pub item: &'a T,
    route: OnceCell<Route>,
    route_of: fn(&T) -> Route,
}

impl<'a, T: ?Sized> Sought<'a, T> {
    pub fn new(item: &'a T, route_of: fn(&T) -> Route) -> Self {
        Self {
            item,
            route: OnceCell::new(),
            route_of,
        }
    }

    pub fn route(&self) -> &Route {
        self.route.get_or_init(|| (self.route_of)(self.item))
    }
}

impl<E: Routed> List<E> {
    pub fn new(entries: Vec<E>, size: usize) -> Self {
        Self {
            entries,
            size,
            index: OnceLock::new(),
        }
    }

    pub fn near<T: ?Sized>(&self, sought: &Sought<T>) -> Near<'_> {
        if self.entries.len() <= SHORT {
            return Near::whole(self.entries.len());
        }
        let index = self
            .index
            .get_or_init(|| Arc::new(Index::new(self.entries.iter().map(E::route))));
        index.near(sought.route())
    }

    /// For the pattern of the entry at `position`.
    pub fn seek<'a, T>(
        &self,
        position: usize,
        pattern: &'a T,
        route_of: fn(&T) -> Route,
    ) -> Sought<'a, T> {
        let route = self.index.get().map(|index| index.route_at(position));
        Sought {
            route: route.map(OnceCell::from).unwrap_or_default(),
            ..Sought::new(pattern, route_of)
        }
    }
}
