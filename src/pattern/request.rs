//! HTTP requests, and patterns of them: a method, hosts and paths.

use std::fmt;

use super::{
    AbsPath, Case, Endpoint, Glob, HostPattern, PathPattern, Pattern, PatternError, Route, UrlPath,
};

/// What a command asks of a server. The query is no part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// In capitals.
    pub method: String,
    pub to: Endpoint,
    pub path: AbsPath,
}

impl Request {
    /// Such as `POST a.test/x`. Also says why servers may read the path in two ways, if they may.
    pub fn parse(text: &str) -> Result<(Self, Option<&'static str>), PatternError> {
        let (method, address) = split_method(text)?;
        let (usual_port, address) = match address.split_once("://") {
            Some(("http", rest)) => (80, rest),
            Some(("https", rest)) => (443, rest),
            _ => (443, address),
        };
        let address = address.split(['?', '#']).next().unwrap_or(address);
        let (host, path) = split_host(address);
        let path = UrlPath::read(path);
        let request = Self {
            method: checked_method(method)?,
            to: Endpoint::parse_with_port(host, usual_port)?,
            path: path.meaning,
        };
        Ok((request, path.doubt))
    }
}

/// As `explain` takes it.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { method, to, path } = self;
        match to.port {
            443 => write!(f, "{method} {}{path}", to.host),
            _ => write!(f, "{method} {to}{path}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RequestPattern {
    /// In capitals. None for every method.
    pub method: Option<String>,
    pub hosts: HostPattern,
    written_path: Glob,
    /// The written path, or that in any letter case.
    paths: Glob,
}

impl RequestPattern {
    pub fn new(method: Option<String>, hosts: HostPattern, path: Glob) -> Self {
        Self {
            method,
            hosts,
            paths: path.clone(),
            written_path: path,
        }
    }

    /// Every request to these hosts.
    pub fn to(hosts: HostPattern) -> Self {
        Self::new(None, hosts, Glob::plain(AbsPath::root(), Case::Sensitive))
    }

    /// Reads a string's text, escapes included, into one pattern for each choice of its braces.
    pub fn parse(raw: &str) -> Result<Vec<Self>, PatternError> {
        let (methods, address) = split_method(raw)?;
        if let Some((_, rest)) = address.split_once("://") {
            return Err(PatternError::BadRequest {
                why: "a rule holds whatever the scheme, so leave that out",
                fixed: format!("{methods} {rest}"),
            });
        }
        let (hosts, path) = split_host(address);
        let (hosts, paths) = (HostPattern::parse(hosts)?, parse_path(path)?);
        let mut patterns = Vec::new();
        for method in parse_methods(methods)? {
            for host in &hosts {
                let with_path = |path: &Glob| Self::new(method.clone(), host.clone(), path.clone());
                patterns.extend(paths.iter().map(with_path));
            }
        }
        Ok(patterns)
    }

    pub fn written_path(&self) -> &Glob {
        &self.written_path
    }

    pub fn paths(&self) -> &Glob {
        &self.paths
    }

    pub fn has_every_path(&self) -> bool {
        self.paths.matches(&AbsPath::root())
    }

    /// Whether it matches some request with this method to this host.
    pub fn concerns(&self, method: &str, to: &Endpoint) -> bool {
        self.method.as_ref().is_none_or(|own| own == method) && self.hosts.matches(to)
    }

    /// With its path in any letter case.
    pub fn in_any_case(&self) -> Self {
        let paths = self.written_path.in_any_case(&AbsPath::root());
        Self {
            paths: paths.unwrap_or_else(|| self.written_path.clone()),
            ..self.clone()
        }
    }
}

fn bad_request(why: &'static str) -> PatternError {
    let fixed = String::new();
    PatternError::BadRequest { why, fixed }
}

fn split_method(text: &str) -> Result<(&str, &str), PatternError> {
    let after_braces = text.find('}').filter(|_| text.starts_with('{'));
    let start = after_braces.unwrap_or(0);
    match text[start..].find(' ') {
        Some(space) => Ok((&text[..start + space], text[start + space..].trim_start())),
        None if text.is_empty() => Err(PatternError::Empty),
        None => Err(PatternError::BadRequest {
            why: "it starts with a method, or with `*` for any, and a space",
            fixed: format!("* {text}"),
        }),
    }
}

fn split_host(address: &str) -> (&str, &str) {
    let slash = address.find('/');
    slash.map_or((address, "/"), |slash| address.split_at(slash))
}

fn parse_methods(text: &str) -> Result<Vec<Option<String>>, PatternError> {
    const MOST: usize = 32;
    if text == "*" {
        return Ok(vec![None]);
    }
    let names = match text.strip_prefix('{').and_then(|own| own.strip_suffix('}')) {
        Some(list) => Vec::from_iter(list.split(',').map(str::trim)),
        None => vec![text],
    };
    if names.len() > MOST {
        return Err(bad_request("it names too many methods"));
    }
    let methods = names.into_iter().map(checked_method);
    methods.map(|method| method.map(Some)).collect()
}

fn checked_method(name: &str) -> Result<String, PatternError> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphabetic() || c == '-') {
        return Err(bad_request(
            "a method is a word such as `GET`, and several stand in braces",
        ));
    }
    Ok(name.to_ascii_uppercase())
}

/// A pattern that no judged path could match would deny nothing, in silence.
fn parse_path(raw: &str) -> Result<Vec<Glob>, PatternError> {
    if raw.contains(['?', '#']) {
        return Err(bad_request("the query is ignored, so leave it out"));
    }
    if raw.contains(['%', ';']) {
        return Err(bad_request(
            "a path is judged after decoding, so write it without `%` and `;`",
        ));
    }
    let paths = PathPattern::parse(raw, false)?.into_iter();
    let globs = paths.map(|path| Glob::new(&AbsPath::root(), &path.segments, Case::Sensitive));
    Ok(globs.collect())
}

impl Pattern for RequestPattern {
    type Subject = Request;

    fn matches(&self, request: &Request) -> bool {
        self.concerns(&request.method, &request.to) && self.paths.matches(&request.path)
    }

    fn contains(&self, other: &Self) -> bool {
        (self.method.is_none() || self.method == other.method)
            && self.hosts.contains(&other.hosts)
            && self.paths.contains(&other.paths)
    }

    fn overlaps(&self, other: &Self) -> bool {
        (self.method.is_none() || other.method.is_none() || self.method == other.method)
            && self.hosts.overlaps(&other.hosts)
            && self.paths.overlaps(&other.paths)
    }

    fn intersection(&self, other: &Self) -> Vec<Self> {
        if !self.overlaps(other) {
            return Vec::new();
        }
        let method = self.method.as_ref().or(other.method.as_ref());
        let mut shared = Vec::new();
        for hosts in self.hosts.intersection(&other.hosts) {
            for path in self.paths.intersection(&other.paths) {
                shared.push(Self::new(method.cloned(), hosts.clone(), path));
            }
        }
        shared
    }

    fn route(&self) -> Route {
        self.hosts.route()
    }

    fn route_of(request: &Request) -> Route {
        HostPattern::route_of(&request.to)
    }
}

/// As it is written in a policy.
impl fmt::Display for RequestPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.method.as_deref().unwrap_or("*");
        if self.has_every_path() {
            write!(f, "{method} {}/**", self.hosts)
        } else {
            write!(f, "{method} {}{}", self.hosts, self.written_path)
        }
    }
}
