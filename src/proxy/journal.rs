//! What the proxy has seen: the log, the summary of refusals, and the rules that would have avoided them.
//! It is told of hosts and ports only, never of a URL or a header.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::gate::{Failure, Refusal};
use crate::diagnostic::{cause, count, printable};
use crate::pattern::{Endpoint, Host};

const MOST_KEPT: usize = 1000;
const MOST_SHOWN: usize = 5;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    Http,
    /// HTTP over TLS that the proxy itself speaks.
    Tls,
    Connect,
    Socks,
    Forward,
}

#[derive(Serialize, Deserialize)]
pub struct RefusedHost {
    pub endpoint: String,
    pub why: String,
    pub times: usize,
}

#[derive(Default)]
pub struct Journal(Mutex<Pages>);

#[derive(Default)]
struct Pages {
    log: Option<File>,
    log_failure: Option<io::Error>,
    /// By host and port, with how often.
    refused: BTreeMap<String, (Refusal, usize)>,
}

impl Journal {
    pub fn new(log: Option<File>) -> Self {
        Self(Mutex::new(Pages {
            log,
            ..Pages::default()
        }))
    }

    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn record(&self, to: &Endpoint, via: Via, rule: &str, failure: Option<&Failure>) {
        let Pages {
            log,
            log_failure,
            refused,
        } = &mut *self.pages();
        let (verdict, rule, error) = match failure {
            Some(Failure::Refused(refusal)) => {
                if refused.len() < MOST_KEPT {
                    refused
                        .entry(to.to_string())
                        .or_insert((refusal.clone(), 0))
                        .1 += 1;
                }
                ("deny", refusal.why.as_str(), None)
            }
            Some(Failure::Unreachable(why)) => ("allow", rule, Some(why)),
            None => ("allow", rule, None),
        };
        if let Some(file) = log {
            let time = SystemTime::UNIX_EPOCH
                .elapsed()
                .map_or(0.0, |since| since.as_millis() as f64 / 1e3);
            let (host, port) = (to.host.to_string(), to.port);
            let line = json!({
                "time": time, "host": host, "port": port, "via": via, "verdict": verdict, "rule": rule, "error": error,
            });
            *log_failure = log_failure
                .take()
                .or(file.write_all(format!("{line}\n").as_bytes()).err());
        }
    }

    /// Each refused host and port, with why and how often.
    pub fn refusals(&self) -> Vec<RefusedHost> {
        let pages = self.pages();
        let all = pages
            .refused
            .iter()
            .map(|(endpoint, (refusal, times))| RefusedHost {
                endpoint: endpoint.clone(),
                why: refusal.why.clone(),
                times: *times,
            });
        all.collect()
    }

    /// A few lines for the person; none if all went well.
    pub fn summary(&self) -> Vec<String> {
        let Pages {
            refused,
            log_failure,
            ..
        } = &*self.pages();
        let line = |(to, (refusal, times)): (&String, &(Refusal, usize))| match times {
            1 => format!("refused {to}: {}", refusal.why),
            _ => format!("refused {to}, {times} times: {}", refusal.why),
        };
        let more = refused
            .len()
            .checked_sub(MOST_SHOWN)
            .filter(|more| *more > 0);
        let more = more.map(|more| {
            format!(
                "and {}; --learn or --log shows all",
                count(more, "other host")
            )
        });
        let lost = log_failure
            .iter()
            .map(|error| format!("the log is incomplete: {}", cause(error)));
        refused
            .iter()
            .take(MOST_SHOWN)
            .map(line)
            .chain(more)
            .chain(lost)
            .collect()
    }

    /// As policy text. `is_closed` is for `mode none`, under which no allow counts.
    pub fn lessons(&self, is_closed: bool) -> String {
        let (mut allows, mut denied) = (BTreeSet::new(), String::new());
        for (name, (refusal, _)) in &self.pages().refused {
            match &refusal.lacking {
                Some(Endpoint {
                    host: Host::Name(name),
                    port: 80 | 443,
                }) => _ = allows.insert(name.clone()),
                Some(to) => _ = allows.insert(to.to_string()),
                None => {
                    denied += &format!("# No allow opens {name}: {}\n", printable(&refusal.why))
                }
            }
        }
        let rules: String = allows
            .iter()
            .map(|host| format!("  allow \"{host}\"\n"))
            .collect();
        match (rules.is_empty(), is_closed) {
            (true, _) if denied.is_empty() => "# No host was refused.\n".to_owned(),
            (true, _) => denied,
            (false, true) => format!("{denied}hosts {{\n  mode allowlist\n{rules}}}\n"),
            (false, false) => format!("{denied}hosts {{\n{rules}}}\n"),
        }
    }
}
