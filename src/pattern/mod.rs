//! Validated patterns of paths, hosts, names, requests, commands and tools: matching, containment
//! and intersection. Knows no rules.

mod absolute;
mod command;
mod endpoint;
mod error;
mod glob;
pub mod habits;
mod host;
mod index;
mod matching;
mod path;
mod request;
mod route;
mod token;
mod tool;
mod url_path;
mod wildcard;

pub use absolute::{AbsPath, Case};
pub use command::CommandPattern;
pub use endpoint::{Endpoint, Host};
pub use error::PatternError;
pub use glob::{Glob, Segment};
pub use host::{HostPattern, Hosts};
pub use index::{Index, Near};
pub use path::{Anchor, PathPattern};
pub use request::{Request, RequestPattern};
pub use route::Route;
pub use token::{CharSet, Token};
pub use tool::ToolPattern;
pub use url_path::UrlPath;
pub use wildcard::Wildcard;

/// A set of paths, endpoints or names.
pub trait Pattern: Clone + std::fmt::Display {
    type Subject: ?Sized + ToOwned<Owned: std::fmt::Debug>;

    fn matches(&self, subject: &Self::Subject) -> bool;

    /// Whether all of `other` lies inside. Between two odd wildcards it may say no where the answer
    /// is yes, never the reverse.
    fn contains(&self, other: &Self) -> bool;

    fn overlaps(&self, other: &Self) -> bool;

    /// Patterns for what both cover. Where that has no short spelling, they cover less.
    fn intersection(&self, other: &Self) -> Vec<Self>;

    /// The start of the route of each of its subjects, by which an [`Index`] finds it.
    fn route(&self) -> Route;

    fn route_of(subject: &Self::Subject) -> Route;
}

#[cfg(test)]
mod tests;
