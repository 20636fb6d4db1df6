//! What bwrap does with its arguments.

use super::stack::{Stack, unconfined};
use crate::backend::Access;
use crate::backend::bwrap::json::Launch;
use crate::bind::{Bound, Rules};
use crate::host::{Kind, Link, Machine};
use crate::pattern::{AbsPath, Case, Wildcard};
use crate::policy::{Origin, Role, Rule, Verdict};

struct Mount<'a> {
    option: &'a str,
    path: AbsPath,
    access: Access,
}

#[derive(Default)]
struct Arguments<'a> {
    /// The lowest first.
    mounts: Vec<Mount<'a>>,
    links: Vec<Link>,
    set_variables: Vec<&'a str>,
    shares_network: bool,
    /// From a `--perms`, which holds for the next option only.
    mode: Option<&'a str>,
}

pub fn of_arguments(launch: &Launch, machine: &dyn Machine) -> Bound {
    let words: Vec<&str> = launch.argv.iter().map(String::as_str).collect();
    let [_program, words @ ..] = words.as_slice() else {
        return unconfined();
    };
    let arguments = Arguments::parse(words);
    let mut stack = Stack::new(machine.layout());
    for mount in arguments.mounts.iter().rev() {
        let text = format!("{} {}", mount.option, mount.path);
        let origin = Origin::built_in(mount.role(machine), &text);
        stack.put_under(&mount.path, mount.access, &origin);
    }
    let env = variables(launch, &arguments.set_variables);
    let no_socket = Rule::new(
        Verdict::Deny,
        machine.layout().plain(AbsPath::root()),
        &Origin::built_in(Role::Baseline, "only sockets that exist are mounted"),
    );
    Bound {
        env,
        sockets: Rules::new(Vec::new(), no_socket, Case::Sensitive),
        links: arguments.links,
        ..stack.finish(arguments.shares_network)
    }
}

fn variables(launch: &Launch, replaced: &[&str]) -> Rules<Wildcard> {
    let listed = Origin::built_in(Role::Statement, "env");
    let passed = launch
        .env
        .keys()
        .filter(|name| !replaced.contains(name))
        .map(|name| Rule::new(Verdict::Allow, Wildcard::literal(name), &listed));
    let unlisted = Origin::built_in(
        Role::Baseline,
        "`env` holds only the variables that were present",
    );
    let others = Rule::new(Verdict::Deny, Wildcard::any(), &unlisted);
    Rules::new(passed.collect(), others, Case::Sensitive)
}

impl<'a> Arguments<'a> {
    fn parse(mut words: &[&'a str]) -> Self {
        let mut arguments = Self::default();
        while let [option, rest @ ..] = words {
            let operands = arguments.take(option, rest);
            words = rest.get(operands..).unwrap_or_default();
        }
        arguments
    }

    /// Notes one option, and returns how many of the words after it are its operands.
    fn take(&mut self, option: &'a str, rest: &[&'a str]) -> usize {
        let mode = self.mode.take();
        match (option, rest) {
            ("--ro-bind" | "--bind" | "--dev-bind-try", [source, path, ..]) => {
                let access = match (option, *source) {
                    ("--ro-bind", "/dev/null") => Access::Hidden,
                    ("--ro-bind", _) => Access::Read,
                    _ => Access::Write,
                };
                self.mount(option, path, access);
                2
            }
            ("--dev" | "--proc", [path, ..]) => {
                self.mount(option, path, Access::Read);
                1
            }
            ("--tmpfs", [path, ..]) => {
                let access = match mode {
                    Some("1777") => Access::Write,
                    Some("0555") => Access::Read,
                    _ => Access::Hidden,
                };
                self.mount(option, path, access);
                1
            }
            ("--symlink", [target, path, ..]) => {
                self.links.push(Link {
                    path: AbsPath::new(path),
                    target: AbsPath::new(target),
                });
                2
            }
            ("--setenv", [name, ..]) => {
                self.set_variables.push(name);
                2
            }
            ("--perms", [mode, ..]) => {
                self.mode = Some(mode);
                1
            }
            ("--share-net", _) => {
                self.shares_network = true;
                0
            }
            ("--dir" | "--remount-ro" | "--chdir" | "--seccomp" | "--cap-drop", _) => 1,
            _ => 0,
        }
    }

    fn mount(&mut self, option: &'a str, path: &str, access: Access) {
        self.mounts.push(Mount {
            option,
            path: AbsPath::new(path),
            access,
        });
    }
}

impl Mount<'_> {
    fn role(&self, machine: &dyn Machine) -> Role {
        let path = &self.path;
        let is_in_every_sandbox = matches!(path.names().next(), Some("dev" | "proc"))
            || (self.option == "--tmpfs" && path.as_str() == "/run");
        let is_socket = machine.kind(path) == Some(Kind::File) && machine.is_socket(path);
        if is_in_every_sandbox || is_socket {
            Role::Baseline
        } else {
            Role::Statement
        }
    }
}
