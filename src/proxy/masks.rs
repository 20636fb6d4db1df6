//! Stand-ins for credentials, and the swap in a request's headers.

use std::ffi::OsString;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::{HeaderMap, HeaderValue};

use crate::pattern::{Endpoint, HostPattern, Pattern};
use crate::policy::Mask;

struct Secret {
    name: String,
    value: Vec<u8>,
    stand_in: String,
    hosts: Vec<HostPattern>,
}

pub struct Masks(Vec<Secret>);

/// 128 random bits as hexadecimal digits.
pub fn random_word() -> io::Result<String> {
    let bytes = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new());
    Ok(format!(
        "{:032x}",
        u128::from_ne_bytes(
            bytes
                .map_err(|_| io::Error::other("no random numbers"))?
                .expose()
        )
    ))
}

impl Masks {
    /// A variable that is unset or empty outside stays unset.
    pub fn new(masks: &[Mask], variable: impl Fn(&str) -> Option<OsString>) -> io::Result<Self> {
        let mut secrets: Vec<Secret> = Vec::new();
        for Mask { name, hosts, .. } in masks {
            if let Some(known) = secrets.iter_mut().find(|known| known.name == *name) {
                known.hosts.extend_from_slice(hosts);
            } else if let Some(value) = variable(name).filter(|value| !value.is_empty()) {
                let (value, stand_in) = (
                    value.into_encoded_bytes(),
                    format!("fencec_{}", random_word()?),
                );
                secrets.push(Secret {
                    name: name.clone(),
                    value,
                    stand_in,
                    hosts: hosts.clone(),
                });
            }
        }
        Ok(Self(secrets))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each variable with what the command sees.
    pub fn stand_ins(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|secret| (secret.name.as_str(), secret.stand_in.as_str()))
    }

    fn of(&self, to: &Endpoint) -> impl Iterator<Item = &Secret> {
        self.0
            .iter()
            .filter(|secret| secret.hosts.iter().any(|host| host.matches(to)))
    }

    pub fn cover(&self, to: &Endpoint) -> bool {
        self.of(to).next().is_some()
    }

    /// Only for a request that goes to `to` over verified TLS.
    pub fn reveal(&self, headers: &mut HeaderMap, to: &Endpoint) -> Result<(), String> {
        self.of(to).try_for_each(
            |Secret {
                 name,
                 value,
                 stand_in,
                 ..
             }| {
                swap(headers, stand_in.as_bytes(), value)
                    .ok_or_else(|| format!("the value of {name} fits in no header"))
            },
        )
    }

    /// Servers repeat request headers in their own, as in a redirect.
    pub fn conceal(&self, headers: &mut HeaderMap, to: &Endpoint) {
        /// A shorter value could be part of any header by chance.
        const SHORTEST: usize = 8;
        for Secret {
            value, stand_in, ..
        } in self.of(to).filter(|secret| secret.value.len() >= SHORTEST)
        {
            // A stand-in fits in any header.
            let _ = swap(headers, value, stand_in.as_bytes());
        }
    }
}

fn swap(headers: &mut HeaderMap, old: &[u8], new: &[u8]) -> Option<()> {
    for value in headers.values_mut() {
        let in_login = || {
            let (scheme, login) = value.as_bytes().split_at_checked(b"Basic ".len())?;
            let login = BASE64_STANDARD
                .decode(login)
                .ok()
                .filter(|_| scheme.eq_ignore_ascii_case(b"Basic "))?;
            Some(
                [
                    scheme,
                    BASE64_STANDARD
                        .encode(replaced(&login, old, new)?)
                        .as_bytes(),
                ]
                .concat(),
            )
        };
        if let Some(bytes) = replaced(value.as_bytes(), old, new).or_else(in_login) {
            *value = HeaderValue::from_bytes(&bytes).ok()?;
        }
    }
    Some(())
}

/// None if `old` is not there.
fn replaced(mut text: &[u8], old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let mut done = None::<Vec<u8>>;
    while let Some(at) = text.windows(old.len()).position(|window| window == old) {
        done.get_or_insert_default()
            .extend(text[..at].iter().chain(new));
        text = &text[at + old.len()..];
    }
    done.map(|done| [&done, text].concat())
}
