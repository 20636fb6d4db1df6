//! What the proxy has seen: the log, the summary of refusals, and the rules that would have avoided
//! them. It is told of hosts and ports only, never of a URL or a header.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::error::{ConnectError, Refusal};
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
pub struct Journal(Mutex<State>);

#[derive(Default)]
struct State {
    log: Option<File>,
    /// The first one.
    log_failure: Option<io::Error>,
    /// By host and port.
    refused: BTreeMap<String, Refused>,
}

struct Refused {
    refusal: Refusal,
    times: usize,
}

impl Journal {
    pub fn new(log: Option<File>) -> Self {
        Self(Mutex::new(State {
            log,
            ..State::default()
        }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn record(&self, to: &Endpoint, via: Via, rule: &str, error: Option<&ConnectError>) {
        let mut state = self.state();
        if let Some(ConnectError::Refused(refusal)) = error
            && state.refused.len() < MOST_KEPT
        {
            let first = Refused {
                refusal: refusal.clone(),
                times: 0,
            };
            state.refused.entry(to.to_string()).or_insert(first).times += 1;
        }
        if let Some(file) = &mut state.log
            && let Err(failure) = file.write_all(log_line(to, via, rule, error).as_bytes())
        {
            state.log_failure.get_or_insert(failure);
        }
    }

    /// Each refused host and port, with why and how often.
    pub fn refusals(&self) -> Vec<RefusedHost> {
        let state = self.state();
        let all = state.refused.iter().map(|(endpoint, refused)| RefusedHost {
            endpoint: endpoint.clone(),
            why: refused.refusal.why.clone(),
            times: refused.times,
        });
        all.collect()
    }

    /// A few lines for the person; none if all went well.
    pub fn summary(&self) -> Vec<String> {
        let state = self.state();
        let mut lines = Vec::new();
        for (to, Refused { refusal, times }) in state.refused.iter().take(MOST_SHOWN) {
            lines.push(match times {
                1 => format!("refused {to}: {}", refusal.why),
                _ => format!("refused {to}, {times} times: {}", refusal.why),
            });
        }
        if state.refused.len() > MOST_SHOWN {
            let others = count(state.refused.len() - MOST_SHOWN, "other host");
            lines.push(format!("and {others}; --learn or --log shows all"));
        }
        if let Some(error) = &state.log_failure {
            lines.push(format!("the log is incomplete: {}", cause(error)));
        }
        lines
    }

    /// The policy text that would have avoided the refusals. Under `mode none` no allow counts, so
    /// it changes the mode too.
    pub fn suggested_rules(&self, is_mode_none: bool) -> String {
        let mut allows = BTreeSet::new();
        let mut text = String::new();
        for (name, Refused { refusal, .. }) in &self.state().refused {
            if let Some(endpoint) = &refusal.missing_allow {
                allows.insert(as_pattern(endpoint));
            } else {
                text += &format!("# No allow opens {name}: {}\n", printable(&refusal.why));
            }
        }
        if !allows.is_empty() {
            text += "hosts {\n";
            if is_mode_none {
                text += "  mode allowlist\n";
            }
            for host in allows {
                text += &format!("  allow \"{host}\"\n");
            }
            text += "}\n";
        }
        if text.is_empty() {
            text += "# No host was refused.\n";
        }
        text
    }
}

fn as_pattern(endpoint: &Endpoint) -> String {
    match (&endpoint.host, endpoint.port) {
        (Host::Name(name), 80 | 443) => name.clone(),
        _ => endpoint.to_string(),
    }
}

fn log_line(to: &Endpoint, via: Via, rule: &str, error: Option<&ConnectError>) -> String {
    let (verdict, rule, error) = match error {
        Some(ConnectError::Refused(refusal)) => ("deny", refusal.why.as_str(), None),
        Some(ConnectError::Unreachable(why)) => ("allow", rule, Some(why)),
        None => ("allow", rule, None),
    };
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let line = json!({
        "time": since_epoch.as_millis() as f64 / 1e3,
        "host": to.host.to_string(),
        "port": to.port,
        "via": via,
        "verdict": verdict,
        "rule": rule,
        "error": error,
    });
    format!("{line}\n")
}
