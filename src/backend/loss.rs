//! Exactly where a target differs from the policy.
//!
//! A loss comes from a backend's own reasoning about the policy. It is never worked out from the
//! model, which would excuse anything. Of a loss that opens, only what the policy denies counts,
//! and of one that closes only what it allows; so a loss need not leave out what stronger rules
//! decide.

use crate::bind::{ENV, HOSTS, List, Provision, READS, REQUESTS, SERVICES, SOCKETS, Topic, WRITES};
use crate::pattern::{AbsPath, Glob, HostPattern, RequestPattern, Segment, Wildcard};
use crate::region::{Region, Shape};

/// Who tries something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    Commands,
    /// An agent's own file and web tools.
    Tools,
}

/// When a path or a variable came to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Moment {
    /// It is there when the command starts.
    Launch,
    /// It appears afterwards.
    Later,
}

/// For commands and at every moment, unless it is told otherwise.
#[derive(Clone, Debug, Default)]
pub struct Loss {
    pub paths: Vec<Part<Glob>>,
    pub hosts: Vec<Part<HostPattern>>,
    pub names: Vec<Part<Wildcard>>,
    /// They count only on the hosts that both sides allow.
    pub requests: Vec<Part<RequestPattern>>,
    pub provisions: Vec<Provision>,
    /// Links that a command can replace. A model follows links, and so does not see that.
    pub links: Vec<AbsPath>,
    /// The target denies there what the policy allows, and not the reverse.
    pub closes: bool,
    /// Other entries of the artifact may make up for all of it. The gap is then left out.
    pub is_at_worst: bool,
}

#[derive(Clone, Debug)]
pub struct Part<P: 'static> {
    pub list: &'static List<P>,
    pub region: Region<P>,
    actors: &'static [Actor],
    /// The first moment at which it is lost.
    pub since: Moment,
}

/// A sort of pattern of which a loss can have parts.
pub trait Losable: Shape {
    fn parts(loss: &Loss) -> &[Part<Self>];
}

impl Losable for Glob {
    fn parts(loss: &Loss) -> &[Part<Self>] {
        &loss.paths
    }
}

impl Losable for HostPattern {
    fn parts(loss: &Loss) -> &[Part<Self>] {
        &loss.hosts
    }
}

impl Losable for Wildcard {
    fn parts(loss: &Loss) -> &[Part<Self>] {
        &loss.names
    }
}

impl Losable for RequestPattern {
    fn parts(loss: &Loss) -> &[Part<Self>] {
        &loss.requests
    }
}

impl<P> Part<P> {
    fn one(list: &'static List<P>, region: impl Into<Region<P>>) -> Vec<Self> {
        vec![Self {
            list,
            region: region.into(),
            actors: &[Actor::Commands],
            since: Moment::Launch,
        }]
    }

    pub fn concerns(&self, actor: Actor) -> bool {
        self.actors.contains(&actor)
    }
}

impl Actor {
    /// An agent's own tools see no variables, and open no sockets.
    pub fn meets(self, topic: Topic) -> bool {
        self == Self::Commands
            || matches!(
                topic,
                Topic::Read | Topic::Write | Topic::Connect | Topic::Request
            )
    }
}

impl Loss {
    /// For a gap that changes no answer, such as a placeholder in the tree. It excuses nothing.
    pub fn side_effect() -> Self {
        Self::default()
    }

    pub fn read(paths: impl Into<Region<Glob>>) -> Self {
        Self {
            paths: Part::one(READS, paths),
            ..Self::default()
        }
    }

    pub fn write(paths: impl Into<Region<Glob>>) -> Self {
        Self {
            paths: Part::one(WRITES, paths),
            ..Self::default()
        }
    }

    /// Reading and writing.
    pub fn access(paths: impl Into<Region<Glob>>) -> Self {
        let paths = paths.into();
        Self::read(paths.clone()).and(Self::write(paths))
    }

    pub fn socket(paths: impl Into<Region<Glob>>) -> Self {
        Self {
            paths: Part::one(SOCKETS, paths),
            ..Self::default()
        }
    }

    pub fn connect(hosts: impl Into<Region<HostPattern>>) -> Self {
        Self {
            hosts: Part::one(HOSTS, hosts),
            ..Self::default()
        }
    }

    pub fn request(requests: impl Into<Region<RequestPattern>>) -> Self {
        Self {
            requests: Part::one(REQUESTS, requests),
            ..Self::default()
        }
    }

    pub fn see(names: impl Into<Region<Wildcard>>) -> Self {
        Self {
            names: Part::one(ENV, names),
            ..Self::default()
        }
    }

    pub fn service(names: impl Into<Region<Wildcard>>) -> Self {
        Self {
            names: Part::one(SERVICES, names),
            ..Self::default()
        }
    }

    pub fn provisions(provisions: impl IntoIterator<Item = Provision>) -> Self {
        Self {
            provisions: provisions.into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn links(links: Vec<AbsPath>) -> Self {
        Self {
            links,
            ..Self::default()
        }
    }

    pub fn and(mut self, other: Self) -> Self {
        self.paths.extend(other.paths);
        self.hosts.extend(other.hosts);
        self.names.extend(other.names);
        self.requests.extend(other.requests);
        self.provisions.extend(other.provisions);
        self.links.extend(other.links);
        self
    }

    pub fn for_tools(self) -> Self {
        self.for_actors(&[Actor::Tools])
    }

    pub fn for_commands_and_tools(self) -> Self {
        self.for_actors(&[Actor::Commands, Actor::Tools])
    }

    fn for_actors(mut self, actors: &'static [Actor]) -> Self {
        self.paths.iter_mut().for_each(|part| part.actors = actors);
        self.hosts.iter_mut().for_each(|part| part.actors = actors);
        self.names.iter_mut().for_each(|part| part.actors = actors);
        self.requests
            .iter_mut()
            .for_each(|part| part.actors = actors);
        self
    }

    /// Only for what appears after the command has started.
    pub fn later(mut self) -> Self {
        self.paths
            .iter_mut()
            .for_each(|part| part.since = Moment::Later);
        self.names
            .iter_mut()
            .for_each(|part| part.since = Moment::Later);
        self
    }

    /// For an at-launch gap of an allow or an exception. Wider and narrower gaps say this
    /// themselves.
    pub fn closing(self) -> Self {
        Self {
            closes: true,
            ..self
        }
    }

    /// For a gap that another entry may close. Without an example it is left out, and is no error.
    pub fn at_worst(self) -> Self {
        self.at_worst_if(true)
    }

    pub fn at_worst_if(self, is_at_worst: bool) -> Self {
        Self {
            is_at_worst,
            ..self
        }
    }

    /// Whether it says that some answer of the model differs from the policy's.
    pub fn changes_an_answer(&self) -> bool {
        !(self.paths.is_empty()
            && self.hosts.is_empty()
            && self.names.is_empty()
            && self.requests.is_empty()
            && self.provisions.is_empty())
    }
}

/// All that lies strictly inside what `glob` matches.
pub fn beneath(glob: &Glob) -> Glob {
    glob.with_tail(&[glob.tail(), &[Segment::Wild(Wildcard::any())]].concat())
}

/// What `glob` matches, without what lies inside that.
pub fn exactly(glob: &Glob) -> Region<Glob> {
    Region::of(glob).minus(&Region::of(&beneath(glob)))
}
