//! Sets of paths, hosts or names: union, intersection, difference, and an example of any that is not
//! empty. Knows no rules and no targets.
//!
//! Nothing is sampled, and no operation computes anything until an example is asked for. `search`
//! then takes the few patterns that matter, and a [`Shape`] finds a subject inside some of them and
//! outside the others. So the cost follows the patterns that overlap, and not their product.

mod automaton;
mod budget;
mod list;
mod search;
mod set;
mod shape;
#[cfg(test)]
mod tests;

pub use budget::TooHard;
pub use search::Example;
pub use set::{Entry, Region};
pub use shape::Shape;
