//! Stand-ins for credentials, and the swap in a request's headers.

use std::ffi::OsString;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::{HeaderMap, HeaderValue, InvalidHeaderValue};

use crate::pattern::{Endpoint, HostPattern, Pattern};
use crate::policy::Mask;

/// A shorter value could be part of any header by chance, so it is not concealed.
const SHORTEST_CONCEALED: usize = 8;

struct Secret {
    name: String,
    value: Vec<u8>,
    stand_in: String,
    hosts: Vec<HostPattern>,
}

pub struct Masks(Vec<Secret>);

/// 128 random bits as hexadecimal digits.
pub fn random_word() -> io::Result<String> {
    let random = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new())
        .map_err(|_| io::Error::other("no random numbers"))?;
    Ok(format!("{:032x}", u128::from_ne_bytes(random.expose())))
}

impl Masks {
    /// A variable that is unset or empty outside stays unset.
    pub fn new(masks: &[Mask], variable: impl Fn(&str) -> Option<OsString>) -> io::Result<Self> {
        let mut secrets: Vec<Secret> = Vec::new();
        for Mask { name, hosts, .. } in masks {
            if let Some(known) = secrets.iter_mut().find(|known| known.name == *name) {
                known.hosts.extend_from_slice(hosts);
            } else if let Some(value) = variable(name).filter(|value| !value.is_empty()) {
                secrets.push(Secret {
                    name: name.clone(),
                    value: value.into_encoded_bytes(),
                    stand_in: format!("fencec_{}", random_word()?),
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

    fn secrets_for(&self, to: &Endpoint) -> impl Iterator<Item = &Secret> {
        self.0
            .iter()
            .filter(|secret| secret.hosts.iter().any(|host| host.matches(to)))
    }

    pub fn apply_to(&self, to: &Endpoint) -> bool {
        self.secrets_for(to).next().is_some()
    }

    /// Only for a request that goes to `to` over verified TLS.
    pub fn reveal(&self, headers: &mut HeaderMap, to: &Endpoint) -> Result<(), String> {
        for secret in self.secrets_for(to) {
            swap(headers, secret.stand_in.as_bytes(), &secret.value)
                .map_err(|_| format!("the value of {} fits in no header", secret.name))?;
        }
        Ok(())
    }

    /// Servers repeat request headers in their own, as in a redirect.
    pub fn conceal(&self, headers: &mut HeaderMap, to: &Endpoint) {
        for secret in self.secrets_for(to) {
            if secret.value.len() >= SHORTEST_CONCEALED {
                // A stand-in fits in any header.
                let _ = swap(headers, &secret.value, secret.stand_in.as_bytes());
            }
        }
    }
}

fn swap(headers: &mut HeaderMap, old: &[u8], new: &[u8]) -> Result<(), InvalidHeaderValue> {
    for value in headers.values_mut() {
        let text = value.as_bytes();
        let swapped = replaced(text, old, new).or_else(|| replaced_in_login(text, old, new));
        if let Some(bytes) = swapped {
            *value = HeaderValue::from_bytes(&bytes)?;
        }
    }
    Ok(())
}

/// None unless `text` is a Basic login that holds `old` once it is decoded.
fn replaced_in_login(text: &[u8], old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let (scheme, encoded) = text.split_at_checked(b"Basic ".len())?;
    if !scheme.eq_ignore_ascii_case(b"Basic ") {
        return None;
    }
    let login = BASE64_STANDARD.decode(encoded).ok()?;
    let encoded = BASE64_STANDARD.encode(replaced(&login, old, new)?);
    Some([scheme, encoded.as_bytes()].concat())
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
