//! For each sort of pattern: a subject inside some patterns and outside others.

use super::automaton::{Automaton, Wanted};
use super::budget::{Budget, Exhausted};
use crate::pattern::{
    AbsPath, Case, Endpoint, Glob, Host, HostPattern, Hosts, Pattern, Request, RequestPattern,
    Segment, Token, Wildcard,
};

pub trait Shape: Pattern + PartialEq + 'static {
    /// None only if there is no such subject. A short and ordinary one is preferred.
    fn example_between(
        inside: &[&Self],
        outside: &[&Self],
        budget: &mut Budget,
    ) -> Result<Option<<Self::Subject as ToOwned>::Owned>, Exhausted>;

    fn is_plain(&self) -> bool {
        self.wildcards() == 0
    }

    /// How many `*` and `?` it holds, as a measure of how hard it is.
    fn wildcards(&self) -> usize {
        0
    }
}

fn lies_between<P: Pattern>(subject: &P::Subject, inside: &[&P], outside: &[&P]) -> bool {
    inside.iter().all(|pattern| pattern.matches(subject))
        && !outside.iter().any(|pattern| pattern.matches(subject))
}

impl Shape for Glob {
    fn example_between(
        inside: &[&Self],
        outside: &[&Self],
        budget: &mut Budget,
    ) -> Result<Option<AbsPath>, Exhausted> {
        budget.spend(1 + inside.len() + outside.len())?;
        let start = inside
            .iter()
            .max_by_key(|glob| glob.base().as_str().len())
            .map_or_else(AbsPath::root, |glob| glob.base().clone());
        if lies_between(&start, inside, outside) {
            return Ok(Some(start));
        }
        if outside.iter().any(|glob| glob.matches(&start)) {
            return Ok(None);
        }
        for glob in inside.iter().rev().filter(|glob| !glob.is_plain()) {
            let plainest = plainest_match(glob, &start);
            if lies_between(&plainest, inside, outside) {
                return Ok(Some(plainest));
            }
            let mut spellings = two_spellings(glob, &start).into_iter().flatten();
            if let Some(found) = spellings.find(|path| lies_between(path, inside, outside)) {
                return Ok(Some(found));
            }
        }
        let case = inside
            .iter()
            .chain(outside)
            .next()
            .map_or(Case::Sensitive, |glob| glob.case());
        let mut automaton = Automaton::for_paths(case);
        for glob in inside.iter().filter(|glob| !glob.matches(&start)) {
            automaton.add(&glob.segments(), Wanted::Inside);
        }
        for glob in outside
            .iter()
            .filter(|glob| inside.iter().all(|own| own.overlaps(glob)))
        {
            automaton.add(&glob.segments(), Wanted::Outside);
        }
        let names = automaton.shortest_after(start.names(), budget)?;
        match names.map(|names| start.join(&names.join("/"))) {
            // Where case is ignored, a letter and the accent after it become one character. The
            // search would be offered this path again and again.
            Some(path) if !lies_between(&path, inside, outside) => Err(Exhausted),
            found => Ok(found),
        }
    }

    fn is_plain(&self) -> bool {
        Glob::is_plain(self)
    }

    fn wildcards(&self) -> usize {
        self.tail()
            .iter()
            .map(|segment| segment.wildcard().map_or(1, |name| name.wildcards()))
            .sum()
    }
}

/// For a pattern with sets, such as one in any letter case: a likely match beneath `start`, and the
/// same with its last name in capitals.
fn two_spellings(glob: &Glob, start: &AbsPath) -> Option<[AbsPath; 2]> {
    let mut names = glob.tail().iter().filter_map(Segment::wildcard);
    let is_set = |token: &Token| matches!(token, Token::Among(_));
    if !names.any(|name| name.tokens().iter().any(is_set)) {
        return None;
    }
    let segments = glob.segments();
    let fixed = segments.iter().take_while(|own| **own != Segment::AnyDepth);
    let within_start = fixed.count().min(start.names().count());
    let rest = segments.iter().skip(within_start);
    let names: Vec<String> = rest
        .filter_map(|segment| Some(segment.wildcard()?.example()))
        .collect();
    let (last, above) = names.split_last()?;
    let folder = start.join(&above.join("/"));
    Some([folder.join(last), folder.join(&last.to_ascii_uppercase())])
}

/// With an `x` for each wildcard. A leading `**` leads to `start`.
fn plainest_match(glob: &Glob, start: &AbsPath) -> AbsPath {
    let base = if glob.tail().first() == Some(&Segment::AnyDepth) {
        start
    } else {
        glob.base()
    };
    let names = glob.tail().iter().filter_map(Segment::wildcard);
    let names: Vec<String> = names.map(|name| name.example()).collect();
    base.join(&names.join("/"))
}

impl Shape for Wildcard {
    fn example_between(
        inside: &[&Self],
        outside: &[&Self],
        budget: &mut Budget,
    ) -> Result<Option<String>, Exhausted> {
        budget.spend(1 + inside.len() + outside.len())?;
        for pattern in inside.iter().rev().copied().chain([&Self::any()]) {
            let plainest = pattern.example();
            if !plainest.is_empty() && lies_between(plainest.as_str(), inside, outside) {
                return Ok(Some(plainest));
            }
            if pattern.is_literal() {
                return Ok(None);
            }
        }
        let mut automaton = Automaton::for_one_name();
        for (patterns, wanted) in [(inside, Wanted::Inside), (outside, Wanted::Outside)] {
            for pattern in patterns {
                automaton.add(&[Segment::Wild((*pattern).clone())], wanted);
            }
        }
        Ok(automaton
            .shortest_after(std::iter::empty(), budget)?
            .map(|names| names.concat()))
    }

    fn wildcards(&self) -> usize {
        self.tokens()
            .iter()
            .filter(|token| token.as_char().is_none())
            .count()
    }
}

impl Shape for HostPattern {
    /// Patterns of hosts nest or lie apart. So if a host and a port that none names will not do, none will.
    fn example_between(
        inside: &[&Self],
        outside: &[&Self],
        budget: &mut Budget,
    ) -> Result<Option<Endpoint>, Exhausted> {
        budget.spend(1 + inside.len() + outside.len())?;
        let Some(shared) = shared_by(inside) else {
            return Ok(None);
        };
        let host = match shared.hosts {
            Hosts::One(host) => Some(host),
            Hosts::Beneath(top) => unnamed_host_beneath(&top, outside),
            Hosts::Any => unnamed_host_beneath(&unnamed_top(outside), outside),
        };
        let mut ports = [443, 80].into_iter().chain(1..=u16::MAX);
        let port = shared
            .port
            .or_else(|| ports.find(|port| outside.iter().all(|own| own.port != Some(*port))));
        let endpoint = host.zip(port).map(|(host, port)| Endpoint { host, port });
        Ok(endpoint.filter(|endpoint| lies_between(endpoint, inside, outside)))
    }
}

impl Shape for RequestPattern {
    /// A method and a host that no pattern singles out miss all that any could. The path must miss the rest.
    fn example_between(
        inside: &[&Self],
        outside: &[&Self],
        budget: &mut Budget,
    ) -> Result<Option<Request>, Exhausted> {
        let mut methods = inside.iter().filter_map(|own| own.method.clone());
        let method = methods.next().unwrap_or_else(|| unnamed_method(outside));
        let hosts = Vec::from_iter(inside.iter().map(|own| &own.hosts));
        let Some(shared) = shared_by(&hosts).filter(|_| methods.all(|other| other == method))
        else {
            return Ok(None);
        };
        let others = outside.iter().map(|own| &own.hosts);
        let avoidable = Vec::from_iter(others.filter(|hosts| !hosts.contains(&shared)));
        let Some(to) = HostPattern::example_between(&hosts, &avoidable, budget)? else {
            return Ok(None);
        };
        let paths = Vec::from_iter(inside.iter().map(|own| own.paths()));
        let rest = outside.iter().filter(|own| own.concerns(&method, &to));
        let rest = Vec::from_iter(rest.map(|own| own.paths()));
        let path = Glob::example_between(&paths, &rest, budget)?;
        Ok(path.map(|path| Request { method, to, path }))
    }

    fn wildcards(&self) -> usize {
        self.paths().wildcards()
    }
}

fn unnamed_method(named: &[&RequestPattern]) -> String {
    let usual = ["GET", "POST", "PUT", "DELETE", "PATCH"].map(str::to_owned);
    let mut methods = usual
        .into_iter()
        .chain((1..).map(|length| "X".repeat(length)));
    let is_named = |method: &String| named.iter().any(|own| own.method.as_ref() == Some(method));
    methods.find(|method| !is_named(method)).unwrap_or_default()
}

fn shared_by(patterns: &[&HostPattern]) -> Option<HostPattern> {
    let mut patterns = patterns.iter();
    patterns.try_fold(HostPattern::ANY, |shared, own| {
        shared.intersection(own).pop()
    })
}

fn unnamed_top(named: &[&HostPattern]) -> String {
    let mut top = "example".to_owned();
    while named
        .iter()
        .any(|pattern| pattern.hosts == Hosts::Beneath(top.clone()))
    {
        top.insert(0, 'x');
    }
    top
}

fn unnamed_host_beneath(top: &str, named: &[&HostPattern]) -> Option<Host> {
    let numbered = (1..).map(|number| format!("x{number}.{top}"));
    let mut hosts = [format!("x.{top}")]
        .into_iter()
        .chain(numbered)
        .map(Host::Name);
    hosts.find(|host| {
        named
            .iter()
            .all(|pattern| pattern.hosts != Hosts::One(host.clone()))
    })
}
