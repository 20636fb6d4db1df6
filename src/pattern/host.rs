//! Hosts and ports. Every spelling of one host becomes one value.

use std::borrow::Cow;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Case, Pattern, PatternError};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Host {
    /// `localhost`, `127.0.0.1` and `[::1]`.
    Loopback,
    /// Lower case, in punycode, without a trailing dot.
    Name(String),
    Address(IpAddr),
}

impl Host {
    pub fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            IpAddr::V4(Ipv4Addr::LOCALHOST) | IpAddr::V6(Ipv6Addr::LOCALHOST) => Self::Loopback,
            other => Self::Address(other),
        }
    }

    pub fn parse(text: &str) -> Result<Self, PatternError> {
        let bad = |why| PatternError::BadHost { why };
        let address: IpAddr = match url::Host::parse(text) {
            _ if text.contains('*') => return Err(PatternError::HostWildcard),
            Ok(url::Host::Ipv4(address)) => address.into(),
            Ok(url::Host::Ipv6(address)) => address.into(),
            Ok(url::Host::Domain(name)) if !text.contains('%') => {
                let name = name.strip_suffix('.').unwrap_or(&name);
                let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
                return match name {
                    "localhost" => Ok(Self::Loopback),
                    _ if !name.chars().all(is_plain) => Err(bad("a name holds letters, digits, `-` and dots")),
                    _ if name.split('.').any(str::is_empty) => Err(bad("a part of the name is empty")),
                    _ if name.len() > 253 || name.split('.').any(|label| label.len() > 63) => {
                        Err(bad("the name is too long"))
                    }
                    _ => Ok(Self::Name(name.to_owned())),
                };
            }
            _ => return Err(bad("it is neither a name nor an address")),
        };
        Ok(Self::of(address))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loopback => f.write_str("localhost"),
            Self::Name(name) => f.write_str(name),
            Self::Address(IpAddr::V4(address)) => address.fmt(f),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}

/// What a command connects to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub host: Host,
    pub port: u16,
}

impl Endpoint {
    /// Without a port, 443 is meant.
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        Self::parse_with_port(text, 443)
    }

    pub fn parse_with_port(text: &str, usual: u16) -> Result<Self, PatternError> {
        let (host, port) = split_port(text)?;
        Ok(Self { host: Host::parse(host)?, port: port.unwrap_or(usual) })
    }
}

/// As `explain` takes it.
impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Hosts {
    Any,
    One(Host),
    /// Every name that ends in a dot and this one.
    Beneath(String),
}

impl Hosts {
    fn contains(&self, other: &Self) -> bool {
        let is_beneath = |name: &str, top: &str| name.strip_suffix(top).is_some_and(|rest| rest.ends_with('.'));
        match (self, other) {
            (Self::Any, _) => true,
            (Self::Beneath(top), Self::Beneath(name) | Self::One(Host::Name(name))) if is_beneath(name, top) => true,
            _ => self == other,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostPattern {
    pub hosts: Hosts,
    /// None for every port.
    pub port: Option<u16>,
}

impl HostPattern {
    pub const ANY: Self = Self { hosts: Hosts::Any, port: None };

    /// `**.a.test` gives two patterns, the name and all beneath it; anything else gives one.
    pub fn parse(text: &str) -> Result<Vec<Self>, PatternError> {
        let (host, port) = split_port(text)?;
        let beneath = |name| match Host::parse(name)? {
            Host::Address(_) => Err(PatternError::BadHost { why: "an address has no names beneath it" }),
            name => Ok(Hosts::Beneath(name.to_string())),
        };
        let respelt = |fixed: String| text.replacen(host, &fixed, 1);
        let hosts = match host.split_once('.') {
            None if host == "**" => vec![Hosts::Any],
            None if host == "*" => return Err(PatternError::LoneStar { fixed: respelt("**".to_owned()) }),
            Some(("**", name)) => vec![Hosts::One(Host::parse(name)?), beneath(name)?],
            Some(("*", name)) => vec![beneath(name)?],
            Some(("", _)) => return Err(PatternError::LeadingDot { fixed: respelt(format!("*{host}")) }),
            _ => match url::Host::parse(host) {
                Ok(url::Host::Ipv4(address)) if address.to_string() != host.trim_end_matches('.') => {
                    return Err(PatternError::BadHost {
                        why: "an address is four decimal numbers, without leading zeros",
                    });
                }
                _ => vec![Hosts::One(Host::parse(host)?)],
            },
        };
        Ok(hosts.into_iter().map(|hosts| Self { hosts, port }).collect())
    }

    pub fn on_every_port(&self) -> Self {
        Self { hosts: self.hosts.clone(), port: None }
    }
}

fn split_port(text: &str) -> Result<(&str, Option<u16>), PatternError> {
    if text.is_empty() {
        return Err(PatternError::Empty);
    }
    if let Some((address, _)) = text.split_once('/')
        && address.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    {
        return Err(PatternError::BadHost { why: "address ranges are not supported" });
    }
    if text.contains(['/', '@']) {
        let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
        let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
        return Err(PatternError::Url { fixed: authority.rsplit('@').next().unwrap_or(authority).to_owned() });
    }
    if text.parse::<Ipv6Addr>().is_ok() {
        return Err(PatternError::OddAddress { fixed: format!("[{text}]") });
    }
    match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        None => Ok((text, None)),
        Some((host, port)) => match port.parse() {
            Ok(number @ 1..) if !port.starts_with('+') => Ok((host, Some(number))),
            _ => Err(PatternError::BadPort { port: port.to_owned() }),
        },
    }
}

/// A name as a path: `a.test` is `/test/a`.
fn from_the_top(name: &str) -> String {
    name.rsplit(['.']).fold(String::with_capacity(name.len() + 1), |path, label| path + "/" + label)
}

impl Host {
    fn as_path(&self) -> String {
        match self {
            Self::Name(name) => from_the_top(name),
            Self::Address(_) | Self::Loopback => from_the_top(&self.to_string()),
        }
    }
}

impl Pattern for HostPattern {
    type Subject = Endpoint;

    fn matches(&self, to: &Endpoint) -> bool {
        self.contains(&Self { hosts: Hosts::One(to.host.clone()), port: Some(to.port) })
    }

    fn contains(&self, other: &Self) -> bool {
        (self.port.is_none() || self.port == other.port) && self.hosts.contains(&other.hosts)
    }

    fn prefix(&self) -> Cow<'_, str> {
        match &self.hosts {
            Hosts::Any => "".into(),
            Hosts::One(host) => host.as_path().into(),
            Hosts::Beneath(name) => from_the_top(name).into(),
        }
    }

    fn key(to: &Endpoint, _: Case) -> Cow<'_, str> {
        to.host.as_path().into()
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.port.zip(other.port).is_none_or(|(a, b)| a == b)
            && (self.hosts.contains(&other.hosts) || other.hosts.contains(&self.hosts))
    }

    fn intersection(&self, other: &Self) -> Vec<Self> {
        let inner = if self.hosts.contains(&other.hosts) { other } else { self };
        let shared = || Self { hosts: inner.hosts.clone(), port: self.port.or(other.port) };
        self.overlaps(other).then(shared).into_iter().collect()
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hosts {
            Hosts::Any => f.write_str("**")?,
            Hosts::One(host) => host.fmt(f)?,
            Hosts::Beneath(name) => write!(f, "*.{name}")?,
        }
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}
