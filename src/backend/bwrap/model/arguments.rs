//! What bwrap does with its arguments.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::backend::bwrap::seccomp;
use crate::bind::{Bound, Rules};
use crate::host::Link;
use crate::pattern::{AbsPath, Case, HostPattern, Wildcard};
use crate::policy::{Listen, Origin, Role, Rule, Set, Verdict};

/// Without any one of these, a command can undo its mounts or outlive its sandbox.
const REQUIRED: [&str; 4] = [
    "--unshare-all",
    "--unshare-user",
    "--die-with-parent",
    "--cap-drop",
];

pub struct Mount<'a> {
    pub option: &'a str,
    /// What a bind shows.
    pub source: Option<&'a str>,
    pub path: &'a str,
}

#[derive(Default)]
pub struct Arguments<'a> {
    /// The lowest first.
    pub mounts: Vec<Mount<'a>>,
    /// The mounts that are made read-only afterwards.
    pub remounted: Vec<&'a str>,
    pub links: Vec<Link>,
    pub seccomp_fd: Option<&'a str>,
    sets: BTreeMap<&'a str, &'a str>,
    flags: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    pub fn parse(mut words: &[&'a str]) -> Result<Self, String> {
        let mut arguments = Self::default();
        while let [option, rest @ ..] = words {
            let operands = arguments.take(option, rest)?;
            words = rest.get(operands..).unwrap_or_default();
        }
        match REQUIRED.iter().find(|flag| !arguments.flags.contains(flag)) {
            Some(flag) => Err(format!("`{flag}` is missing")),
            None => Ok(arguments),
        }
    }

    /// For the forms whose mounts come from elsewhere.
    pub fn parse_without_mounts(words: &[&'a str]) -> Result<Self, String> {
        let arguments = Self::parse(words)?;
        let has_mounts = !(arguments.mounts.is_empty()
            && arguments.remounted.is_empty()
            && arguments.links.is_empty());
        if has_mounts || arguments.seccomp_fd.is_some() {
            return Err("a mount or a filter stands among the options".to_owned());
        }
        Ok(arguments)
    }

    /// Notes one option, and returns how many of the words after it are its operands.
    fn take(&mut self, option: &'a str, rest: &[&'a str]) -> Result<usize, String> {
        Ok(match (option, rest) {
            ("--ro-bind" | "--bind" | "--dev-bind-try", [source, path, ..]) => {
                self.mount(option, Some(*source), path);
                2
            }
            ("--dev", [path @ "/dev", ..])
            | ("--proc", [path @ "/proc", ..])
            | ("--tmpfs", [path, ..]) => {
                self.mount(option, None, path);
                1
            }
            ("--remount-ro", [path, ..]) => {
                self.remounted.push(path);
                1
            }
            ("--symlink", [target, path, ..]) => {
                self.links.push(Link {
                    path: AbsPath::new(path),
                    target: AbsPath::new(target),
                });
                2
            }
            ("--setenv", [name, value, ..]) => {
                self.sets.insert(name, value);
                2
            }
            ("--seccomp", [descriptor, ..]) => {
                self.seccomp_fd = Some(descriptor);
                1
            }
            ("--cap-drop", ["ALL", ..]) => {
                self.flags.push(option);
                1
            }
            ("--unshare-all" | "--unshare-user" | "--die-with-parent" | "--share-net", _) => {
                self.flags.push(option);
                0
            }
            // None of these shows anything of the machine.
            ("--perms" | "--dir" | "--chdir", [_, ..]) => 1,
            _ => return Err(format!("the argument `{option}` is not known")),
        })
    }

    fn mount(&mut self, option: &'a str, source: Option<&'a str>, path: &'a str) {
        self.mounts.push(Mount {
            option,
            source,
            path,
        });
    }

    pub fn shares_network(&self) -> bool {
        self.flags.contains(&"--share-net")
    }

    /// Adds the network and `--setenv` to a sandbox that starts with the variables in `bound.env`.
    pub fn apply_to(&self, bound: &mut Bound) {
        let (verdict, reason) = if self.shares_network() {
            (Verdict::Allow, "--share-net")
        } else {
            (Verdict::Deny, "--unshare-all leaves no network")
        };
        let origin = Origin::built_in(Role::Default, reason);
        let any_host = Rule::new(verdict, HostPattern::ANY, &origin);
        bound.hosts = Rules::new(Vec::new(), any_host, Case::Sensitive);
        if self.shares_network() {
            bound.listens = vec![Listen { port: None, origin }];
        }
        for (name, value) in &self.sets {
            bound.sets.push(Set {
                name: (*name).to_owned(),
                value: (*value).to_owned(),
                origin: Origin::built_in(Role::Statement, &format!("--setenv {name}")),
            });
        }
    }
}

/// A variable that is set no longer shows the caller's value.
pub fn hide_replaced_variables(bound: &mut Bound, replaces_tmpdir: bool) {
    let mut list = Vec::from_iter(bound.sets.iter().map(|set| hiding(&set.name, &set.origin)));
    if replaces_tmpdir {
        let origin = Origin::built_in(Role::Baseline, "TMPDIR becomes /tmp");
        list.push(hiding("TMPDIR", &origin));
    }
    list.extend_from_slice(bound.env.list());
    bound.env = Rules::new(list, bound.env.fallback().clone(), Case::Sensitive);
}

fn hiding(name: &str, origin: &Arc<Origin>) -> Rule<Wildcard> {
    Rule::new(Verdict::Deny, Wildcard::literal(name), origin)
}

/// Whether a seccomp program lets a sandbox nest. Only the two known programs are understood.
pub fn lets_nest(program: &[u8]) -> Result<bool, String> {
    [false, true]
        .into_iter()
        .find(|allows| seccomp::program(*allows) == program)
        .ok_or_else(|| "the seccomp program is not known".to_owned())
}

pub fn set_nesting(bound: &mut Bound, is_allowed: bool) {
    let text = "the seccomp program allows user namespaces";
    bound.nesting = is_allowed.then(|| Origin::built_in(Role::Statement, text));
}
