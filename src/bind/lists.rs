//! All that a bound policy decides on, in a form that can be gone through.

use std::fmt;

use super::bound::Bound;
use super::decide::Rules;
use super::topic::Topic;
use crate::pattern::{Glob, HostPattern, Pattern, RequestPattern, Wildcard};

/// One of the lists of rules that every [`Bound`] has.
#[derive(Debug)]
pub struct List<P: 'static> {
    pub topic: Topic,
    pub of: fn(&Bound) -> &Rules<P>,
}

pub const READS: &List<Glob> = &List {
    topic: Topic::Read,
    of: |bound| &bound.reads,
};
pub const WRITES: &List<Glob> = &List {
    topic: Topic::Write,
    of: |bound| &bound.writes,
};
pub const SOCKETS: &List<Glob> = &List {
    topic: Topic::Socket,
    of: |bound| &bound.sockets,
};
pub const HOSTS: &List<HostPattern> = &List {
    topic: Topic::Connect,
    of: |bound| &bound.hosts,
};
pub const REQUESTS: &List<RequestPattern> = &List {
    topic: Topic::Request,
    of: |bound| &bound.requests,
};
pub const ENV: &List<Wildcard> = &List {
    topic: Topic::See,
    of: |bound| &bound.env,
};
pub const SERVICES: &List<Wildcard> = &List {
    topic: Topic::Service,
    of: |bound| &bound.services,
};

/// Something that a command is given outright, and not by a list of rules.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Provision {
    /// None for every port.
    Listen(Option<u16>),
    Set {
        name: String,
        value: String,
    },
    Mask {
        name: String,
        host: HostPattern,
    },
    NestedSandbox,
    SharedMemory,
}

impl Provision {
    pub fn topic(&self) -> Topic {
        match self {
            Self::Listen(_) => Topic::Listen,
            Self::Set { .. } => Topic::Set,
            Self::Mask { .. } => Topic::Mask,
            Self::NestedSandbox | Self::SharedMemory => Topic::Grant,
        }
    }

    pub fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Listen(None), Self::Listen(_)) => true,
            (
                Self::Mask { name, host },
                Self::Mask {
                    name: other_name,
                    host: other_host,
                },
            ) => name == other_name && host.contains(other_host),
            _ => self == other,
        }
    }
}

/// As it follows its topic's word.
impl fmt::Display for Provision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listen(Some(port)) => write!(f, "{port}"),
            Self::Listen(None) => f.write_str("any"),
            Self::Set { name, value } => write!(f, "{name}={value}"),
            Self::Mask { name, host } => write!(f, "{name} for {host}"),
            Self::NestedSandbox => f.write_str("nested-sandbox"),
            Self::SharedMemory => f.write_str("shared-memory"),
        }
    }
}

impl Bound {
    /// It takes `Bound` apart, so that the proof and `diff` cannot overlook a new kind of rule.
    pub fn provisions(&self) -> Vec<Provision> {
        let Self {
            listens,
            sets,
            masks,
            nesting,
            shared_memory,
            // The lists above.
            reads: _,
            writes: _,
            sockets: _,
            hosts: _,
            env: _,
            services: _,
            requests: _,
            // They have a comparison of their own.
            guard_rails: _,
            // These show in the lists.
            unconfined: _,
            prompts: _,
            // These give a command nothing.
            expected: _,
            tolerances: _,
            matches: _,
            unsearched: _,
            links: _,
            crossed: _,
            folders: _,
        } = self;
        let mut all: Vec<_> = listens
            .iter()
            .map(|listen| Provision::Listen(listen.port))
            .collect();
        all.extend(sets.iter().map(|set| Provision::Set {
            name: set.name.clone(),
            value: set.value.clone(),
        }));
        for mask in masks {
            all.extend(mask.hosts.iter().map(|host| Provision::Mask {
                name: mask.name.clone(),
                host: host.clone(),
            }));
        }
        all.extend(nesting.iter().map(|_| Provision::NestedSandbox));
        all.extend(shared_memory.iter().map(|_| Provision::SharedMemory));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_provision_includes_the_narrower_ones_of_its_kind() {
        let mask = |name: &str, host: &str| Provision::Mask {
            name: name.to_owned(),
            host: HostPattern::parse(host).unwrap().remove(0),
        };
        for (wide, narrow) in [
            (Provision::Listen(None), Provision::Listen(Some(80))),
            (mask("A", "*.a.test"), mask("A", "b.a.test")),
        ] {
            assert!(wide.includes(&narrow) && !narrow.includes(&wide));
        }
        assert!(!mask("A", "a.test").includes(&mask("B", "a.test")));
    }
}
