//! What bubblewrap does with a script or with arguments, read back as rules.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::json::Launch;
use super::plan::{Effect, IfMissing};
use super::script::{Script, Verdicts};
use crate::backend::Access;
use crate::bind::{Bound, Rules};
use crate::host::{Kind, Layout, Link, Machine};
use crate::pattern::{AbsPath, Case, Glob, HostPattern, Pattern, Wildcard};
use crate::policy::{Origin, Role, Rule, Verdict};

/// The mounts from the topmost, which is what a command meets, to the lowest.
struct Stack<'a> {
    layout: &'a Layout,
    reads: Vec<Rule<Glob>>,
    writes: Vec<Rule<Glob>>,
}

fn verdict(is_allowed: bool) -> Verdict {
    if is_allowed {
        Verdict::Allow
    } else {
        Verdict::Deny
    }
}

impl<'a> Stack<'a> {
    fn new(layout: &'a Layout) -> Self {
        Self {
            layout,
            reads: Vec::new(),
            writes: Vec::new(),
        }
    }

    fn put_under(&mut self, path: &AbsPath, access: Access, origin: &Arc<Origin>) {
        let glob = self.layout.plain(path.clone());
        self.reads.push(Rule::new(
            verdict(access >= Access::Read),
            glob.clone(),
            origin,
        ));
        self.writes
            .push(Rule::new(verdict(access == Access::Write), glob, origin));
    }

    fn finish(self, shares_network: bool) -> Bound {
        let nothing = Origin::built_in(Role::Default, "nothing is mounted there");
        let empty = Bound::uniform(Verdict::Deny, &nothing, Case::Sensitive);
        let network = Origin::built_in(
            Role::Default,
            if shares_network {
                "--share-net"
            } else {
                "--unshare-all leaves no network"
            },
        );
        Bound {
            reads: Rules::new(self.reads, empty.reads.fallback().clone(), Case::Sensitive),
            writes: Rules::new(
                self.writes,
                empty.writes.fallback().clone(),
                Case::Sensitive,
            ),
            hosts: Rules::new(
                Vec::new(),
                Rule::new(verdict(shares_network), HostPattern::ANY, &network),
                Case::Sensitive,
            ),
            ..empty
        }
    }
}

fn unconfined() -> Bound {
    Bound::uniform(
        Verdict::Allow,
        &Origin::built_in(Role::Default, "the command runs as it is"),
        Case::Sensitive,
    )
}

fn first_match<P: Pattern>(verdicts: &Verdicts<P>, otherwise: &Rules<P>) -> Rules<P> {
    match verdicts.split_last() {
        Some((last, rules)) => Rules::new(
            rules.iter().map(|rule| (*rule).clone()).collect(),
            (*last).clone(),
            Case::Sensitive,
        ),
        None => otherwise.clone(),
    }
}

pub fn script(script: &Script, machine: &dyn Machine) -> Bound {
    let Some(plan) = &script.plan else {
        return unconfined();
    };
    let mut stack = Stack::new(machine.layout());
    let fresh = Origin::built_in(Role::Baseline, "--dev /dev --proc /proc");
    ["/dev", "/proc"]
        .into_iter()
        .for_each(|path| stack.put_under(&AbsPath::new(path), Access::Read, &fresh));

    let mut steps: Vec<_> = plan.steps.iter().collect();
    steps.sort_by_cached_key(|step| std::cmp::Reverse(step.path.names().count()));
    let sockets = Origin::built_in(Role::Baseline, "/run is hidden");
    for step in steps {
        let exists = machine.layout().is_portable
            || machine.kind(&step.path).is_some()
            || step.if_missing != IfMissing::Skip;
        match step.effect {
            Effect::Close(_)
                if step.origin.role == Role::Default && step.path.as_str() == "/run" =>
            {
                stack.put_under(&step.path, Access::Hidden, &sockets)
            }
            Effect::Open(access) | Effect::Close(access) if exists => {
                stack.put_under(&step.path, access, &step.origin)
            }
            Effect::Private => stack.put_under(&step.path, Access::Write, &step.origin),
            Effect::Open(_) | Effect::Close(_) | Effect::Device => {}
        }
    }
    let mounted = stack.finish(plan.namespaces.contains(&"--share-net"));
    let searched: Vec<&Glob> = script.searches.iter().map(|search| search.glob).collect();
    let (reads, writes) = (
        with_searches(&mounted.reads, &script.may_read, &searched),
        with_searches(&mounted.writes, &script.may_write, &searched),
    );
    let bound = Bound {
        reads,
        writes,
        ..mounted
    };
    let replaced = script
        .sets
        .iter()
        .map(|set| Rule::new(Verdict::Deny, Wildcard::literal(&set.name), &set.origin));
    let env = first_match(&script.may_see, &bound.env);
    Bound {
        env: Rules::new(
            replaced.chain(env.list().iter().cloned()).collect(),
            env.fallback().clone(),
            Case::Sensitive,
        ),
        sockets: first_match(&script.may_connect, &bound.sockets),
        links: plan.links.clone(),
        ..bound
    }
}

/// Each match of a search is mounted with the access that `verdicts` give it. So near a search they
/// decide, as far as each one has a search or a mount that puts it into effect.
fn with_searches(
    mounts: &Rules<Glob>,
    verdicts: &Verdicts<Glob>,
    searched: &[&Glob],
) -> Rules<Glob> {
    let asked = first_match(verdicts, mounts);
    let is_in_effect = |glob: &Glob| match glob.as_plain() {
        None => searched.contains(&glob),
        Some(path) => {
            let verdict = asked.decide(path).verdict;
            mounts.decide(path).verdict == verdict
                || path
                    .parent()
                    .is_some_and(|above| asked.decide(&above).verdict == verdict)
        }
    };
    let near: FxHashSet<_> = searched
        .iter()
        .flat_map(|glob| mounts.touching(glob))
        .map(std::ptr::from_ref)
        .collect();
    let (near, apart): (Vec<_>, Vec<_>) = mounts
        .list()
        .iter()
        .partition(|mount| near.contains(&std::ptr::from_ref(*mount)));
    let in_effect = asked
        .list()
        .iter()
        .filter(|rule| is_in_effect(&rule.pattern));
    let in_effect = in_effect.map(|rule| Rule {
        except: rule
            .except
            .iter()
            .filter(|except| is_in_effect(except))
            .cloned()
            .collect(),
        ..rule.clone()
    });
    Rules::new(
        apart
            .into_iter()
            .cloned()
            .chain(in_effect)
            .chain(near.into_iter().cloned())
            .collect(),
        mounts.fallback().clone(),
        Case::Sensitive,
    )
}

pub fn arguments(launch: &Launch, machine: &dyn Machine) -> Bound {
    let words: Vec<&str> = launch.argv.iter().map(String::as_str).collect();
    let [_, rest @ ..] = words.as_slice() else {
        return unconfined();
    };
    let (mut rest, mut mounts, mut links, mut replaced, mut mode) =
        (rest, Vec::new(), Vec::new(), Vec::new(), "0755");
    let mut shares_network = false;
    while let [option, operands @ ..] = rest {
        let (mount, used) = match (*option, operands) {
            ("--ro-bind", ["/dev/null", path, ..]) => (Some((path, Access::Hidden)), 2),
            ("--ro-bind", [_, path, ..]) => (Some((path, Access::Read)), 2),
            ("--bind" | "--dev-bind-try", [_, path, ..]) => (Some((path, Access::Write)), 2),
            ("--dev" | "--proc", [path, ..]) => (Some((path, Access::Read)), 1),
            ("--tmpfs", [path, ..]) if mode == "1777" => (Some((path, Access::Write)), 1),
            ("--tmpfs", [path, ..]) => (
                Some((
                    path,
                    if mode == "0555" {
                        Access::Read
                    } else {
                        Access::Hidden
                    },
                )),
                1,
            ),
            ("--symlink", [target, path, ..]) => {
                links.push(Link {
                    path: AbsPath::new(path),
                    target: AbsPath::new(target),
                });
                (None, 2)
            }
            ("--setenv", [name, ..]) => {
                replaced.push(*name);
                (None, 2)
            }
            ("--perms" | "--dir" | "--remount-ro" | "--chdir" | "--seccomp" | "--cap-drop", _) => {
                (None, 1)
            }
            _ => (None, 0),
        };
        shares_network |= *option == "--share-net";
        mode = if let ("--perms", [next, ..]) = (*option, operands) {
            next
        } else {
            "0755"
        };
        mounts.extend(mount.map(|(path, access)| (*option, AbsPath::new(path), access)));
        rest = operands.get(used..).unwrap_or(&[]);
    }
    let mut stack = Stack::new(machine.layout());
    for (option, path, access) in mounts.into_iter().rev() {
        let is_fixed = matches!(path.names().next(), Some("dev" | "proc"))
            || (option == "--tmpfs" && path.as_str() == "/run");
        let is_socket = machine.kind(&path) == Some(Kind::File) && machine.is_socket(&path);
        let role = if is_fixed || is_socket {
            Role::Baseline
        } else {
            Role::Statement
        };
        stack.put_under(
            &path,
            access,
            &Origin::built_in(role, &format!("{option} {path}")),
        );
    }
    let passed = Origin::built_in(Role::Statement, "env");
    let passed = launch
        .env
        .keys()
        .filter(|name| !replaced.contains(name))
        .map(|name| Rule::new(Verdict::Allow, Wildcard::literal(name), &passed));
    let others = Rule::new(
        Verdict::Deny,
        Wildcard::any(),
        &Origin::built_in(
            Role::Baseline,
            "`env` holds only the variables that were present",
        ),
    );
    let sockets = Rule::new(
        Verdict::Deny,
        machine.layout().plain(AbsPath::root()),
        &Origin::built_in(Role::Baseline, "only sockets that exist are mounted"),
    );
    Bound {
        env: Rules::new(passed.collect(), others, Case::Sensitive),
        sockets: Rules::new(Vec::new(), sockets, Case::Sensitive),
        links,
        ..stack.finish(shares_network)
    }
}
