//! One allow or deny.

use std::ops::Deref;
use std::sync::Arc;

use super::{Origin, PathRule, Ruling, Section, Verdict};
use crate::pattern::{
    CommandPattern, HostPattern, PathPattern, Pattern, RequestPattern, ToolPattern, Wildcard,
};

#[derive(Clone, Debug)]
pub struct Rule<P> {
    pub verdict: Verdict,
    pub pattern: P,
    pub except: Exceptions<P>,
    pub origin: Arc<Origin>,
}

/// Cheap to clone, and free where there are none, as for most rules.
#[derive(Clone, Debug, PartialEq)]
pub struct Exceptions<P>(Option<Arc<[P]>>);

impl<P> FromIterator<P> for Exceptions<P> {
    fn from_iter<I: IntoIterator<Item = P>>(patterns: I) -> Self {
        let mut patterns = patterns.into_iter().peekable();
        Self(patterns.peek().is_some().then(|| patterns.collect()))
    }
}

impl<P> Deref for Exceptions<P> {
    type Target = [P];

    fn deref(&self) -> &[P] {
        self.0.as_deref().unwrap_or(&[])
    }
}

impl<P> Rule<P> {
    pub fn new(verdict: Verdict, pattern: P, origin: &Arc<Origin>) -> Self {
        Self {
            verdict,
            pattern,
            except: Exceptions(None),
            origin: Arc::clone(origin),
        }
    }

    pub fn allows(&self) -> bool {
        self.verdict == Verdict::Allow
    }

    pub fn is_written_allow(&self) -> bool {
        self.allows() && self.origin.is_written
    }

    pub fn denies(&self) -> bool {
        self.verdict == Verdict::Deny
    }
}

impl<P: Pattern> Rule<P> {
    pub fn matches(&self, subject: &P::Subject) -> bool {
        self.pattern.matches(subject) && !self.except.iter().any(|except| except.matches(subject))
    }

    /// Whether the rule applies to all of `pattern`.
    pub fn contains(&self, pattern: &P) -> bool {
        self.pattern.contains(pattern) && !self.except.iter().any(|except| except.overlaps(pattern))
    }

    /// Whether the rule may apply to some of `pattern`.
    pub fn touches(&self, pattern: &P) -> bool {
        self.pattern.overlaps(pattern) && !self.except.iter().any(|except| except.contains(pattern))
    }

    /// The rule with more exceptions, keeping those that make a difference.
    pub fn excepting<'a>(&self, more: impl IntoIterator<Item = &'a P>) -> Self
    where
        P: 'a,
    {
        let mut more = more
            .into_iter()
            .filter(|except| except.overlaps(&self.pattern))
            .cloned()
            .peekable();
        if more.peek().is_none() {
            return self.clone();
        }
        Self {
            except: self.except.iter().cloned().chain(more).collect(),
            ..self.clone()
        }
    }

    /// Whether one exception takes away all that the rule covers.
    pub fn is_void(&self) -> bool {
        self.except
            .iter()
            .any(|except| except.contains(&self.pattern))
    }
}

/// One entry of `commands` or `tools`. It stops a slip, and is no boundary.
#[derive(Clone, Debug)]
pub struct GuardRail<P> {
    pub ruling: Ruling,
    pub pattern: P,
    pub origin: Arc<Origin>,
}

impl<P> GuardRail<P> {
    pub fn new(ruling: Ruling, pattern: P, origin: &Arc<Origin>) -> Self {
        Self {
            ruling,
            pattern,
            origin: Arc::clone(origin),
        }
    }
}

#[derive(Debug, Default)]
pub struct Sections {
    pub hosts: Vec<Rule<HostPattern>>,
    pub reads: Vec<PathRule>,
    pub writes: Vec<PathRule>,
    pub env: Vec<Rule<Wildcard>>,
    pub sockets: Vec<PathRule>,
    pub services: Vec<Rule<Wildcard>>,
    pub requests: Vec<Rule<RequestPattern>>,
    pub commands: Vec<GuardRail<CommandPattern>>,
    pub tools: Vec<GuardRail<ToolPattern>>,
}

impl Sections {
    pub fn append(&mut self, other: Self) {
        self.hosts.extend(other.hosts);
        self.reads.extend(other.reads);
        self.writes.extend(other.writes);
        self.env.extend(other.env);
        self.sockets.extend(other.sockets);
        self.services.extend(other.services);
        self.requests.extend(other.requests);
        self.commands.extend(other.commands);
        self.tools.extend(other.tools);
    }

    pub fn paths(&self) -> impl Iterator<Item = (Section, &PathRule)> {
        let sections = [
            (Section::Reads, &self.reads),
            (Section::Writes, &self.writes),
            (Section::Sockets, &self.sockets),
        ];
        sections
            .into_iter()
            .flat_map(|(section, rules)| rules.iter().map(move |rule| (section, rule)))
    }
}

/// An entry of `only`, read in every way that its text permits.
#[derive(Debug)]
pub struct Entry {
    pub paths: Vec<PathPattern>,
    pub hosts: Vec<HostPattern>,
    pub names: Vec<Wildcard>,
    pub origin: Arc<Origin>,
}
