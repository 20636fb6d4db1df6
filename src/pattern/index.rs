//! Finds the few patterns near a subject among many, so that plain rules cost linear time.

use rustc_hash::FxHashMap;

use super::{Pattern, Route};

/// Ends a chain of nodes or of positions.
const NONE: u32 = u32::MAX;
const ROOT: u32 = 0;

/// The positions of patterns in a list, in a tree of their routes.
#[derive(Debug)]
pub struct Index {
    /// From a node and a name to its child, unless that is the first. Most nodes have no other.
    later_children: FxHashMap<(u32, u32), u32>,
    nodes: Vec<Node>,
    /// For each position, the next one of the same node.
    next_position: Vec<u32>,
    /// For each position, its node.
    node_of: Vec<u32>,
}

#[derive(Debug)]
struct Node {
    name: u32,
    parent: u32,
    first_child: u32,
    next_sibling: u32,
    first_position: u32,
}

impl Node {
    fn new(name: u32, parent: u32, next_sibling: u32) -> Self {
        Self {
            name,
            parent,
            first_child: NONE,
            next_sibling,
            first_position: NONE,
        }
    }
}

/// Where a route ends in the tree, or leaves it.
#[derive(Clone, Copy)]
struct Spot<'a> {
    index: &'a Index,
    node: u32,
    is_end_of_route: bool,
}

/// The positions that may concern something, and some others.
#[derive(Clone, Copy)]
pub struct Near<'a> {
    /// Without one, every position counts.
    spot: Option<Spot<'a>>,
    end: usize,
}

impl Index {
    pub fn of<'a, P: Pattern + 'a>(patterns: impl IntoIterator<Item = &'a P>) -> Self {
        Self::new(Vec::from_iter(patterns).into_iter().map(P::route))
    }

    pub fn new(routes: impl DoubleEndedIterator<Item = Route> + ExactSizeIterator) -> Self {
        let count = routes.len();
        let mut index = Self {
            later_children: FxHashMap::with_capacity_and_hasher(count, Default::default()),
            nodes: Vec::with_capacity(2 * count),
            next_position: vec![NONE; count],
            node_of: vec![ROOT; count],
        };
        index.nodes.push(Node::new(0, NONE, NONE));
        // Neighbours in a list mostly start alike, so the names and nodes of the last are kept.
        let mut trail: Vec<(u32, u32)> = Vec::new();
        // From the last, so that each node's chain is in rising order.
        for (position, route) in routes.enumerate().rev() {
            let pairs = route.names().iter().zip(&trail);
            let shared = pairs.take_while(|(name, (last, _))| *name == last).count();
            trail.truncate(shared);
            let mut node = trail.last().map_or(ROOT, |(_, node)| *node);
            for &name in &route.names()[shared..] {
                node = index.child(node, name);
                trail.push((name, node));
            }
            index.node_of[position] = node;
            let first = &mut index.nodes[node as usize].first_position;
            index.next_position[position] = std::mem::replace(first, position as u32);
        }
        index
    }

    /// Makes it if it is missing.
    fn child(&mut self, parent: u32, name: u32) -> u32 {
        self.find_child(parent, name).unwrap_or_else(|| {
            let new = self.nodes.len() as u32;
            let sibling = std::mem::replace(&mut self.nodes[parent as usize].first_child, new);
            if let Some(node) = self.nodes.get(sibling as usize) {
                self.later_children.insert((parent, node.name), sibling);
            }
            self.nodes.push(Node::new(name, parent, sibling));
            new
        })
    }

    fn find_child(&self, parent: u32, name: u32) -> Option<u32> {
        let first = self.nodes[parent as usize].first_child;
        match self.nodes.get(first as usize)? {
            node if node.name == name => Some(first),
            node if node.next_sibling == NONE => None,
            _ => self.later_children.get(&(parent, name)).copied(),
        }
    }

    /// Quicker than to work it out from the pattern again.
    pub fn route_at(&self, position: usize) -> Route {
        let mut route = Route::default();
        let mut at = self.node_of[position];
        while at != ROOT {
            let node = &self.nodes[at as usize];
            route.push(node.name);
            at = node.parent;
        }
        route.reverse();
        route
    }

    pub fn near(&self, route: &Route) -> Near<'_> {
        let mut spot = Spot {
            index: self,
            node: ROOT,
            is_end_of_route: true,
        };
        for name in route.names() {
            let Some(child) = self.find_child(spot.node, *name) else {
                spot.is_end_of_route = false;
                break;
            };
            spot.node = child;
        }
        Near {
            spot: Some(spot),
            end: self.node_of.len(),
        }
    }

    /// The node's first position before `end` that passes `test`.
    fn first_at(
        &self,
        node: &Node,
        end: usize,
        test: &mut impl FnMut(usize) -> bool,
    ) -> Option<usize> {
        let mut position = node.first_position as usize;
        while position < end {
            if test(position) {
                return Some(position);
            }
            position = self.next_position[position] as usize;
        }
        None
    }
}

impl Spot<'_> {
    /// Among the positions before `end` whose routes lead here, the first that passes `test`.
    fn first_above(self, end: usize, mut test: impl FnMut(usize) -> bool) -> Option<usize> {
        let mut first = None;
        let mut at = self.node;
        while let Some(node) = self.index.nodes.get(at as usize) {
            first = self
                .index
                .first_at(node, first.unwrap_or(end), &mut test)
                .or(first);
            at = node.parent;
        }
        first
    }

    /// Whether a position before `end` passes `test`, among those whose routes go on from here.
    fn any_beneath(self, end: usize, mut test: impl FnMut(usize) -> bool) -> bool {
        if !self.is_end_of_route {
            return false;
        }
        let nodes = &self.index.nodes;
        let mut at = nodes[self.node as usize].first_child;
        while let Some(mut node) = nodes.get(at as usize) {
            if self.index.first_at(node, end, &mut test).is_some() {
                return true;
            }
            at = node.first_child;
            if at == NONE {
                while node.next_sibling == NONE && node.parent != self.node {
                    node = &nodes[node.parent as usize];
                }
                at = node.next_sibling;
            }
        }
        false
    }
}

impl Near<'_> {
    /// For a list without an index.
    pub fn whole(length: usize) -> Self {
        Self {
            spot: None,
            end: length,
        }
    }

    pub fn before(self, end: usize) -> Self {
        Self {
            end: end.min(self.end),
            ..self
        }
    }

    /// The first that passes `test`, among those that may hold all of what is sought.
    pub fn first_around(self, mut test: impl FnMut(usize) -> bool) -> Option<usize> {
        match self.spot {
            Some(spot) => spot.first_above(self.end, test),
            None => (0..self.end).find(|position| test(*position)),
        }
    }

    /// Whether one passes `test`, among those that may overlap what is sought.
    pub fn any(self, mut test: impl FnMut(usize) -> bool) -> bool {
        self.first_around(&mut test).is_some()
            || self
                .spot
                .is_some_and(|spot| spot.any_beneath(self.end, test))
    }

    /// In order, all that pass `test`, among those that may hold all of what is sought.
    pub fn all_around(self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut positions = Vec::new();
        self.first_around(gathering(&mut positions, test));
        positions.sort_unstable();
        positions
    }

    /// In order, all that pass `test`, among those that may overlap what is sought.
    pub fn all(self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut positions = Vec::new();
        self.any(gathering(&mut positions, test));
        positions.sort_unstable();
        positions
    }
}

/// Keeps each position that passes `test`, and never ends the walk.
fn gathering(
    positions: &mut Vec<usize>,
    test: impl Fn(usize) -> bool,
) -> impl FnMut(usize) -> bool {
    move |position| {
        if test(position) {
            positions.push(position);
        }
        false
    }
}
