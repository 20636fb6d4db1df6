//! Sorts a profile's statements by what they govern. One that fits nowhere is an error.

use std::sync::Arc;

use super::filters;
use super::reader::{Form, Statement};
use super::renames::Pins;
use crate::backend::beneath;
use crate::pattern::{Case, Glob, Host, HostPattern, Hosts, Wildcard};
use crate::policy::Verdict::{Allow, Deny};
use crate::policy::{Listen, Origin, Rule};

const NO_TYPING: &str = "(deny file-ioctl (ioctl-command #x80017472))";

/// The statements that are about no path, host or service of a policy. Its rules are worth nothing
/// without the denies here, so a profile must hold just these, in this order.
const FIXED: [&str; 17] = [
    "(deny default)",
    "(allow process-exec* process-fork file-map-executable)",
    "(deny process-info*)",
    "(allow process-info* signal (target same-sandbox))",
    "(allow sysctl-read)",
    r#"(deny sysctl-read (sysctl-name-prefix "kern.procargs"))"#,
    r#"(allow sysctl-write (sysctl-name "kern.tcsm_enable") (sysctl-name "kern.grade_cputype"))"#,
    r#"(allow ipc-posix-sem* (ipc-posix-name-prefix "/mp-") (ipc-posix-name-prefix "/loky-"))"#,
    r#"(allow ipc-posix-shm* (ipc-posix-name-prefix "/psm_"))"#,
    r#"(allow ipc-posix-shm* (ipc-posix-name "apple.shm.notification_center"))"#,
    "(allow system-socket (socket-domain AF_UNIX))",
    "(deny file-clone (vnode-type DIRECTORY))",
    "(deny system-fcntl (fcntl-command 80 110))",
    "(allow pseudo-tty)",
    r#"(allow file-ioctl (regex "^/dev/ttys[0-9]+$"))"#,
    NO_TYPING,
    r#"(deny mach-lookup (xpc-service-name-prefix ""))"#,
];

/// The statements that a profile may hold only together with a service.
const WITH_A_SERVICE: [(&str, &str); 6] = [
    (
        "(allow appleevent-send)",
        "com.apple.coreservices.appleevents",
    ),
    ("(allow lsopen)", "com.apple.coreservices.launchservicesd"),
    (
        "(allow ipc-posix-shm-read-data ipc-posix-shm-write-create ipc-posix-shm-write-data \
         (ipc-posix-name \"com.apple.AppleDatabaseChanged\"))",
        "com.apple.SecurityServer",
    ),
    (
        r#"(allow ipc-posix-shm-read* (ipc-posix-name-prefix "apple.cfprefs."))"#,
        "com.apple.cfprefsd.agent",
    ),
    (
        r#"(allow user-preference-read (preference-domain "com.openai.codex"))"#,
        "com.apple.cfprefsd.agent",
    ),
    (
        r#"(allow iokit-open (iokit-user-client-class "RootDomainUserClient"))"#,
        "org.chromium.Chromium.MachPortRendezvousServer.1",
    ),
];

/// In the names of the services that a command may register.
const REGISTERED: [&str; 2] = ["MachPortRendezvousServer", "crashpad.child_port_handshake"];

const SHARED_MEMORY: &str = "(allow ipc-sysv-shm ipc-sysv-sem ipc-posix-shm* ipc-posix-sem*)";
const LAUNCHERS_LOG_TAG: &str = r#"(with message (param "LOG_TAG"))"#;
const LAUNCHERS_PROXY: &str = r#"(remote ip (string-append "localhost:" (param "PROXY_PORT")))"#;
const LAUNCHERS_CLIENT_FOLDER: &str = r#"(subpath (param "CLIENT_FOLDER"))"#;

/// What the profile is loaded with, and what listens outside it.
#[derive(Default)]
pub struct Surroundings {
    /// A launcher gives `LOG_TAG`.
    pub has_log_tag: bool,
    /// The folders that a launcher may give as `CLIENT_FOLDER`. It then gives `PROXY_PORT` too.
    pub client_folder: Option<Glob>,
    /// Where the user's own proxy listens.
    pub proxy_port: Option<u16>,
}

/// Each list is in the order of the text, in which the last match wins.
#[derive(Default)]
pub struct Sorted {
    pub reads: Vec<Rule<Glob>>,
    /// The allows of single folders on `file-read-data`.
    pub listings: Vec<Rule<Glob>>,
    /// The trees in which a folder can be cloned.
    pub clonable: Vec<Glob>,
    pub writes: Vec<Rule<Glob>>,
    pub sockets: Vec<Rule<Glob>>,
    /// Only allows, since a deny of an address is not reliable.
    pub hosts: Vec<Rule<HostPattern>>,
    pub services: Vec<Rule<Wildcard>>,
    pub listens: Vec<Listen>,
    pub pins: Pins,
    pub shared_memory: Option<Arc<Origin>>,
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
    statements: Vec<Statement>,
    surroundings: &Surroundings,
    case: Case,
) -> Result<Sorted, String> {
    let mut sorter = Sorter {
        sorted: Sorted::default(),
        fixed_to_come: &FIXED,
        surroundings,
        case,
    };
    for mut statement in statements {
        if surroundings.has_log_tag && statement.verdict == Deny {
            statement.filters.pop_if(|last| {
                matches!(last.as_call(), Some(("with", _))) && last.spelling() == LAUNCHERS_LOG_TAG
            });
        }
        if sorter.add(&statement).is_none() {
            sorter.pass_fixed(&statement)?;
        }
    }
    match sorter.fixed_to_come.first() {
        Some(missing) => Err(format!("it lacks `{missing}`")),
        None => Ok(sorter.sorted),
    }
}

impl Sorter<'_> {
    /// Takes a statement that is known only word for word.
    fn pass_fixed(&mut self, statement: &Statement) -> Result<(), String> {
        let spelling = statement.spelling();
        if let Some((_, service)) = WITH_A_SERVICE.iter().find(|(known, _)| *known == spelling) {
            self.sorted.served_by_operations.push(service);
            return Ok(());
        }
        match self.fixed_to_come {
            _ if ["(deny appleevent-send)", "(deny lsopen)"].contains(&spelling.as_str()) => {}
            _ if spelling == SHARED_MEMORY => {
                self.sorted.shared_memory = Some(Arc::clone(&statement.origin))
            }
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
            return None;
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
            (Allow, ["file-read-data"]) => {
                let folder =
                    filters::only_of_kind(filter, "DIRECTORY", case).filter(Glob::is_plain)?;
                let inside = beneath(&folder);
                sorted
                    .listings
                    .push(Rule::new(Allow, folder, origin).excepting([&inside]));
            }
            (Allow, ["file-clone"]) => sorted
                .clonable
                .push(path_rule(statement, filter, case)?.pattern),
            // A policy does not speak of what kind of file a name is given to.
            (Deny, ["file-write-create"]) => _ = filters::only_of_kind(filter, "SYMLINK", case)?,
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
            // So a socket can be made only where it can be reached.
            (_, ["network-bind", "network-inbound", "network-outbound"]) => {
                sorted.sockets.push(path_rule(statement, filter, case)?);
            }
            (Allow, ["network-outbound"]) => match path_rule(statement, filter, case) {
                Some(rule) => sorted.sockets.push(rule),
                None => self.add_address(filter, origin)?,
            },
            (Allow, ["network-bind", "network-inbound"]) => sorted.listens.push(Listen {
                port: filters::local_port(filter, "local")?,
                origin: Arc::clone(origin),
            }),
            (_, ["mach-lookup"]) => sorted
                .services
                .push(filters::service_rule(filter, verdict, origin)?),
            (_, ["mach-lookup", "mach-register"]) => {
                let rule = filters::service_rule(filter, verdict, origin)?;
                let name = rule.pattern.to_string();
                REGISTERED.iter().find(|part| name.contains(*part))?;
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
            ..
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
