//! Sorts a profile's statements by what they govern. One that fits nowhere is an error.

use std::sync::Arc;

use super::filters;
use super::reader::{Form, Statement};
use super::renames::Pins;
use crate::pattern::{Case, Glob, Host, HostPattern, Hosts, Wildcard};
use crate::policy::Verdict::{Allow, Deny};
use crate::policy::{Listen, Origin, Rule};

const NO_TYPING: &str = "(deny file-ioctl (ioctl-command #x80017472))";

/// The statements that are about no path, host or service of a policy. Its rules are worth nothing
/// without the denies here, so a profile must hold just these, in this order.
const FIXED: [&str; 16] = [
    "(deny default)",
    "(allow process-exec* process-fork file-map-executable)",
    "(deny process-info*)",
    "(allow process-info* signal (target same-sandbox))",
    "(allow sysctl-read)",
    r#"(deny sysctl-read (sysctl-name-prefix "kern.procargs"))"#,
    r#"(allow sysctl-write (sysctl-name "kern.tcsm_enable") (sysctl-name "kern.grade_cputype"))"#,
    "(allow ipc-posix-sem*)",
    r#"(allow ipc-posix-shm* (ipc-posix-name "apple.shm.notification_center"))"#,
    "(allow system-socket (socket-domain AF_UNIX))",
    "(deny file-clone (vnode-type DIRECTORY))",
    "(deny system-fcntl (fcntl-command 80 110))",
    "(allow pseudo-tty)",
    r#"(allow file-ioctl (regex "^/dev/ttys[0-9]+$"))"#,
    NO_TYPING,
    r#"(deny mach-lookup (xpc-service-name-prefix ""))"#,
];

const LAUNCHERS_PROXY: &str = r#"(remote ip (string-append "localhost:" (param "PROXY_PORT")))"#;
const LAUNCHERS_CLIENT_FOLDER: &str = r#"(subpath (param "CLIENT_FOLDER"))"#;

/// What the profile is loaded with, and what listens outside it.
#[derive(Default)]
pub struct Surroundings {
    /// The folders that a launcher may give as `CLIENT_FOLDER`. It then gives `PROXY_PORT` too.
    pub client_folder: Option<Glob>,
    /// Where the user's own proxy listens.
    pub proxy_port: Option<u16>,
}

/// Each list is in the order of the text, in which the last match wins.
#[derive(Default)]
pub struct Sorted {
    pub reads: Vec<Rule<Glob>>,
    pub writes: Vec<Rule<Glob>>,
    pub sockets: Vec<Rule<Glob>>,
    /// Only allows, since a deny of an address is not reliable.
    pub hosts: Vec<Rule<HostPattern>>,
    pub services: Vec<Rule<Wildcard>>,
    pub listens: Vec<Listen>,
    pub pins: Pins,
    pub reaches_proxy: bool,
    /// The services for whose sake an operation of their own is allowed.
    pub served_by_operations: Vec<&'static str>,
}

struct Sorter<'a> {
    sorted: Sorted,
    fixed_to_come: &'static [&'static str],
    surroundings: &'a Surroundings,
    case: Case,
}

pub fn sort(
    statements: &[Statement],
    surroundings: &Surroundings,
    case: Case,
) -> Result<Sorted, String> {
    let mut sorter = Sorter {
        sorted: Sorted::default(),
        fixed_to_come: &FIXED,
        surroundings,
        case,
    };
    for statement in statements {
        if sorter.add(statement).is_none() {
            sorter.pass_fixed(statement)?;
        }
    }
    match sorter.fixed_to_come.first() {
        Some(missing) => Err(format!("it lacks `{missing}`")),
        None => Ok(sorter.sorted),
    }
}

impl Sorter<'_> {
    fn pass_fixed(&mut self, statement: &Statement) -> Result<(), String> {
        let spelling = statement.spelling();
        match self.fixed_to_come {
            [next, later @ ..] if *next == spelling => self.fixed_to_come = later,
            [next, later @ ..] if later.contains(&spelling.as_str()) => {
                return Err(format!("it lacks `{next}`"));
            }
            _ => return Err(statement.unknown()),
        }
        Ok(())
    }

    /// None if it is no statement on paths, hosts or services.
    fn add(&mut self, statement: &Statement) -> Option<()> {
        if statement.filters.is_empty() {
            let service = match statement.operations[..] {
                ["appleevent-send"] => "com.apple.coreservices.appleevents",
                ["lsopen"] => "com.apple.coreservices.launchservicesd",
                _ => return None,
            };
            if statement.verdict == Allow {
                self.sorted.served_by_operations.push(service);
            }
        }
        let mut filters = statement.filters.iter();
        filters.try_for_each(|filter| self.add_filter(statement, filter))
    }

    fn add_filter(&mut self, statement: &Statement, filter: &Form) -> Option<()> {
        let (verdict, origin, case) = (statement.verdict, &statement.origin, self.case);
        let sorted = &mut self.sorted;
        match (verdict, statement.operations.as_slice()) {
            (_, ["file-read*"]) => {
                let rule = path_rule(statement, filter, case)
                    .or_else(|| self.surroundings.client_folder_rule(statement, filter));
                sorted.reads.push(rule?);
            }
            (_, ["file-write*"]) => sorted.writes.push(path_rule(statement, filter, case)?),
            (_, ["file-read*", "file-write*"]) => {
                sorted.add_to_both(path_rule(statement, filter, case)?)
            }
            (Allow, ["file-read*", "file-write*", "file-ioctl"])
                if self.fixed_to_come.contains(&NO_TYPING) =>
            {
                sorted.add_to_both(path_rule(statement, filter, case)?);
            }
            // Metadata is neither a listing nor content, and a policy does not speak of it.
            (Allow, ["file-read-metadata"]) => _ = filters::folders(filter, case)?,
            (Deny, ["file-write-unlink"]) => {
                let folder = filters::folders(filter, case)?;
                sorted.pins.cannot_leave.insert(folder);
            }
            (Deny, ["file-write-unlink", "file-write-create"]) => {
                let (folder, pins) = (filters::folders(filter, case)?, &mut sorted.pins);
                pins.cannot_leave.insert(folder.clone());
                pins.cannot_arrive.insert(folder.clone());
                pins.unmade.push(Rule::new(Deny, folder, origin));
            }
            (_, ["network-outbound"]) => match path_rule(statement, filter, case) {
                Some(rule) => sorted.sockets.push(rule),
                None if verdict == Allow => self.add_address(filter, origin)?,
                None => return None,
            },
            (Allow, ["network-bind", "network-inbound"]) => sorted.listens.push(Listen {
                port: filters::local_port(filter, "local")?,
                origin: Arc::clone(origin),
            }),
            (_, ["mach-lookup"] | ["mach-lookup", "mach-register"]) => {
                let rule = filters::service_rule(filter, verdict, origin)?;
                sorted.services.push(rule);
            }
            _ => return None,
        }
        Some(())
    }

    fn add_address(&mut self, filter: &Form, origin: &Arc<Origin>) -> Option<()> {
        let Surroundings {
            client_folder,
            proxy_port,
        } = self.surroundings;
        let pattern = match filter.spelling().as_str() {
            "(remote ip)" => HostPattern::ANY,
            LAUNCHERS_PROXY if client_folder.is_some() => {
                self.sorted.reaches_proxy = true;
                return Some(());
            }
            _ => HostPattern {
                hosts: Hosts::One(Host::Loopback),
                port: filters::local_port(filter, "remote")?,
            },
        };
        if proxy_port.is_some() && pattern.port == *proxy_port {
            self.sorted.reaches_proxy = true;
        } else {
            self.sorted.hosts.push(Rule::new(Allow, pattern, origin));
        }
        Some(())
    }
}

fn path_rule(statement: &Statement, filter: &Form, case: Case) -> Option<Rule<Glob>> {
    filters::path_rule(filter, statement.verdict, &statement.origin, case)
}

impl Surroundings {
    fn client_folder_rule(&self, statement: &Statement, filter: &Form) -> Option<Rule<Glob>> {
        let client_folder = self.client_folder.clone()?;
        (statement.verdict == Allow && filter.spelling() == LAUNCHERS_CLIENT_FOLDER)
            .then(|| Rule::new(Allow, client_folder, &statement.origin))
    }
}

impl Sorted {
    fn add_to_both(&mut self, rule: Rule<Glob>) {
        self.reads.push(rule.clone());
        self.writes.push(rule);
    }
}
