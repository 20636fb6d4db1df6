//! Hosts and ports. Every spelling of one host becomes one value.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::PatternError;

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
        if text.contains('*') {
            return Err(PatternError::HostWildcard);
        }
        match url::Host::parse(text) {
            Ok(url::Host::Ipv4(address)) => Ok(Self::of(address.into())),
            Ok(url::Host::Ipv6(address)) => Ok(Self::of(address.into())),
            Ok(url::Host::Domain(name)) if !text.contains('%') => Self::named(&name),
            _ => Err(PatternError::BadHost {
                why: "it is neither a name nor an address",
            }),
        }
    }

    fn named(name: &str) -> Result<Self, PatternError> {
        let name = name.strip_suffix('.').unwrap_or(name);
        let why = if !name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        {
            "a name holds letters, digits, `-` and dots"
        } else if name.split('.').any(str::is_empty) {
            "a part of the name is empty"
        } else if name.len() > 253 || name.split('.').any(|label| label.len() > 63) {
            "the name is too long"
        } else if name == "localhost" {
            return Ok(Self::Loopback);
        } else {
            return Ok(Self::Name(name.to_owned()));
        };
        Err(PatternError::BadHost { why })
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
        Ok(Self {
            host: Host::parse(host)?,
            port: port.unwrap_or(usual),
        })
    }
}

/// As `explain` takes it.
impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

pub(super) fn split_port(text: &str) -> Result<(&str, Option<u16>), PatternError> {
    if text.is_empty() {
        return Err(PatternError::Empty);
    }
    if let Some((address, _)) = text.split_once('/')
        && address.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    {
        return Err(PatternError::BadHost {
            why: "address ranges are not supported",
        });
    }
    if text.contains(['/', '@']) {
        let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
        let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
        return Err(PatternError::Url {
            fixed: authority.rsplit('@').next().unwrap_or(authority).to_owned(),
        });
    }
    if text.parse::<Ipv6Addr>().is_ok() {
        return Err(PatternError::OddAddress {
            fixed: format!("[{text}]"),
        });
    }
    if text.ends_with(']') {
        return Ok((text, None));
    }
    let Some((host, port)) = text.rsplit_once(':') else {
        return Ok((text, None));
    };
    match port.parse() {
        Ok(number @ 1..) if !port.starts_with('+') => Ok((host, Some(number))),
        _ => Err(PatternError::BadPort {
            port: port.to_owned(),
        }),
    }
}
