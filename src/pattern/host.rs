//! Patterns of hosts and ports.

use std::fmt;

use super::endpoint::split_port;
use super::{Endpoint, Host, Pattern, PatternError, Route};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Hosts {
    Any,
    One(Host),
    /// Every name that ends in a dot and this one.
    Beneath(String),
}

impl Hosts {
    /// For a pattern without wildcards.
    fn one(text: &str) -> Result<Self, PatternError> {
        if let Ok(url::Host::Ipv4(address)) = url::Host::parse(text)
            && address.to_string() != text.trim_end_matches('.')
        {
            return Err(PatternError::BadHost {
                why: "an address is four decimal numbers, without leading zeros",
            });
        }
        Ok(Self::One(Host::parse(text)?))
    }

    fn beneath(name: &str) -> Result<Self, PatternError> {
        match Host::parse(name)? {
            Host::Address(_) => Err(PatternError::BadHost {
                why: "an address has no names beneath it",
            }),
            name => Ok(Self::Beneath(name.to_string())),
        }
    }

    fn contains(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any, _) => true,
            (Self::Beneath(top), Self::Beneath(name)) => name == top || is_beneath(name, top),
            (Self::Beneath(top), Self::One(Host::Name(name))) => is_beneath(name, top),
            _ => self == other,
        }
    }
}

fn is_beneath(name: &str, top: &str) -> bool {
    name.strip_suffix(top)
        .is_some_and(|rest| rest.ends_with('.'))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostPattern {
    pub hosts: Hosts,
    /// None for every port.
    pub port: Option<u16>,
}

impl HostPattern {
    pub const ANY: Self = Self {
        hosts: Hosts::Any,
        port: None,
    };

    /// `**.a.test` gives two patterns, the name and all beneath it; anything else gives one.
    pub fn parse(text: &str) -> Result<Vec<Self>, PatternError> {
        let (host, port) = split_port(text)?;
        let hosts = match host.split_once('.') {
            None if host == "**" => vec![Hosts::Any],
            None if host == "*" => {
                return Err(PatternError::LoneStar {
                    fixed: text.replacen(host, "**", 1),
                });
            }
            Some(("**", name)) => vec![Hosts::One(Host::parse(name)?), Hosts::beneath(name)?],
            Some(("*", name)) => vec![Hosts::beneath(name)?],
            Some(("", _)) => {
                return Err(PatternError::LeadingDot {
                    fixed: format!("*{text}"),
                });
            }
            _ => vec![Hosts::one(host)?],
        };
        Ok(hosts
            .into_iter()
            .map(|hosts| Self { hosts, port })
            .collect())
    }

    pub fn on_every_port(&self) -> Self {
        Self {
            hosts: self.hosts.clone(),
            port: None,
        }
    }
}

fn route_of_host(host: &Host) -> Route {
    match host {
        Host::Name(name) => Route::of_host_name(name),
        Host::Address(_) | Host::Loopback => Route::of([host.to_string().as_str()]),
    }
}

impl Pattern for HostPattern {
    type Subject = Endpoint;

    fn matches(&self, to: &Endpoint) -> bool {
        let has_host = match (&self.hosts, &to.host) {
            (Hosts::Any, _) => true,
            (Hosts::One(own), host) => own == host,
            (Hosts::Beneath(top), Host::Name(name)) => is_beneath(name, top),
            (Hosts::Beneath(_), Host::Address(_) | Host::Loopback) => false,
        };
        has_host && self.port.is_none_or(|port| port == to.port)
    }

    fn contains(&self, other: &Self) -> bool {
        (self.port.is_none() || self.port == other.port) && self.hosts.contains(&other.hosts)
    }

    fn route(&self) -> Route {
        match &self.hosts {
            Hosts::Any => Route::default(),
            Hosts::One(host) => route_of_host(host),
            Hosts::Beneath(name) => Route::of_host_name(name),
        }
    }

    fn route_of(to: &Endpoint) -> Route {
        route_of_host(&to.host)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.port.zip(other.port).is_none_or(|(a, b)| a == b)
            && (self.hosts.contains(&other.hosts) || other.hosts.contains(&self.hosts))
    }

    fn intersection(&self, other: &Self) -> Vec<Self> {
        if !self.overlaps(other) {
            return Vec::new();
        }
        let inner = if self.hosts.contains(&other.hosts) {
            other
        } else {
            self
        };
        vec![Self {
            hosts: inner.hosts.clone(),
            port: self.port.or(other.port),
        }]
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
