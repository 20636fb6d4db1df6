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
                    _ if !name.chars().all(is_plain) => {
                        Err(bad("a name holds letters, digits, `-` and dots"))
                    }
                    _ if name.split('.').any(str::is_empty) => {
                        Err(bad("a part of the name is empty"))
                    }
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
    match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        None => Ok((text, None)),
        Some((host, port)) => match port.parse() {
            Ok(number @ 1..) if !port.starts_with('+') => Ok((host, Some(number))),
            _ => Err(PatternError::BadPort {
                port: port.to_owned(),
            }),
        },
    }
}
