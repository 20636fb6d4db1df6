//! Linux: the bubblewrap backend's plan, with an init inside and a keeper beside it.
//!
//! ```text
//! run ─┬─ bwrap ── init ── command
//!      └─ keeper
//! ```

mod bubblewrap;
mod channel;
mod covers;
mod descriptors;
mod init;
mod keeper;
mod landlock;
mod ledger;
mod network;
mod placeholders;
mod relay;
mod sys;
mod terminal;
mod worker;

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::thread::CapabilitySet;

use self::bubblewrap::Waiting;
use self::channel::Order;
pub use self::init::serve_as_init;

use self::placeholders::Placeholders;
pub use self::placeholders::sweep;
use self::terminal::Group;
use super::program::Program;
use super::{Context, Ending, Error, Job, Result, serve, signals};
use crate::backend::launch::{LaunchPlan, Mounter, Setup};
use crate::bind::Bound;
use crate::host::Real;
use crate::pattern::AbsPath;
use crate::proxy::Proxy;

const OPEN_ABSTRACT_SOCKETS: &str = "before Linux 6.12 with Landlock, an open network opens the machine's abstract sockets too, such as X11's";

/// What this kernel leaves open.
pub fn limits(bound: &Bound) -> Vec<&'static str> {
    let without_scopes = [
        OPEN_ABSTRACT_SOCKETS,
        "in a pipeline or a script on a terminal, a signal to the command's process group reaches its members outside",
    ];
    let late_sockets =
        "a Unix socket outside /tmp and /run is reachable if the machine binds it after the start";
    let limits = without_scopes
        .into_iter()
        .filter(|_| !landlock::has_scopes());
    limits
        .chain((!closes_sockets(bound)).then_some(late_sockets))
        .collect()
}

/// Landlock's rules on files forbid mounting, which a nested sandbox needs.
fn closes_sockets(bound: &Bound) -> bool {
    bound.nesting.is_none() && landlock::has_socket_paths()
}

pub fn run(job: &Job, mut program: Program) -> Result<Ending> {
    let (bwrap, layout) = (bubblewrap::find(job)?, job.machine.layout());
    let blueprint = LaunchPlan::new(job.bound, job.machine);
    if blueprint.shares_network && !landlock::has_scopes() {
        (job.warn)(OPEN_ABSTRACT_SOCKETS);
    }
    let proxy = (!blueprint.shares_network)
        .then(|| job.proxy())
        .transpose()?;
    let files = proxy.as_ref().map(Proxy::files).unwrap_or_default();
    let held_signals = signals::hold_back()?;
    give_up_override().context("give up root's access to other users' files")?;
    // Declared before the sandbox, so that it outlasts it.
    let mut placeholders = Placeholders::new(layout);
    let attempt = format!("start {}", bwrap.display());
    let load = || Waiting::start(&bwrap, &blueprint.seccomp, &files).context(&attempt);
    let waiting = load()?;
    for folder in blueprint
        .folders
        .iter()
        .filter(|folder| job.machine.kind(folder).is_none())
    {
        if let Err(Error(why)) =
            std::fs::create_dir_all(folder.as_str()).context(format_args!("make {folder}"))
        {
            (job.warn)(&format!("{why}; it stays missing"));
        }
    }
    blueprint
        .held
        .iter()
        .try_for_each(|(path, placeholder)| placeholders.hold(path, *placeholder))?;

    let here = std::env::current_dir()
        .ok()
        .and_then(|path| path.to_str().map(AbsPath::new));
    let mut start = |waiting: Waiting, mounter| -> Result<_> {
        let mut setup = blueprint.setup(
            &Real::with_git(layout.clone(), job.machine.git()),
            &placeholders.paths(),
            here.as_ref(),
            mounter,
        );
        let starting = waiting.instruct(&setup).context(&attempt)?;
        let proved = job.prover.proved();
        let worker = covers::prepare(&setup.inner)?;
        let keeper = keeper::prepare(job, &mut placeholders, std::mem::take(&mut setup.watched))?;
        let up = starting.wait_until_up();
        let (sandbox, channel) = proved.and(up)?;
        let covered = worker.iter().try_for_each(|worker| {
            worker
                .begin(&sandbox.handles)
                .and_then(|()| worker.outcome())
        });
        Ok(covered.map(|()| (keeper, worker, sandbox, channel, setup)))
    };
    // An older kernel or a security module may keep fencec from mounting, and leave that to bwrap.
    let (keeper, worker, sandbox, channel, setup) =
        start(waiting, Mounter::Launcher)?.or_else(|_| start(load()?, Mounter::Bwrap)?)?;
    for folder in &setup.frozen {
        (job.warn)(&format!(
            "{folder} is read-only inside, since no placeholder can be put at a denied path there"
        ));
    }
    let listen =
        |proxy: Proxy| proxy.listen_inside(network::inside(&sandbox.handles.network)?, job.warn);
    let proxy = proxy.map(listen).transpose().context("open the proxy")?;
    proxy
        .iter()
        .zip(setup.client_folder)
        .for_each(|(proxy, kit)| program.lead_to(proxy, kit, job.bound));
    let order = order(job, program, &setup, here);
    keeper.begin(&sandbox.handles)?;
    channel.send(&order).context("reach the sandbox")?;

    (job.started)(None);
    drop(worker);
    // Only now, since a process with threads cannot fork.
    let served = proxy.map_or(Ok(()), serve);
    let ending =
        served.and_then(|()| relay::relay(job, &channel, &keeper, order.group, &held_signals));
    drop(sandbox);
    terminal::reclaim();
    let kept = keeper.outcome();
    // While the keeper leaves.
    drop(placeholders);
    kept.and(ending)
}

fn order(job: &Job, mut program: Program, setup: &Setup, here: Option<AbsPath>) -> Order {
    let mut set = |name: &str, value: &str| {
        if !job.bound.sets.iter().any(|set| set.name == name) {
            program.variables.push((name.into(), value.into()));
        }
    };
    setup
        .variables
        .iter()
        .for_each(|(name, value)| set(name, value));
    let folder = here
        .filter(|_| setup.shows_current_folder)
        .unwrap_or_else(|| {
            (job.warn)(
                "the current folder does not show in the sandbox, so the command starts in /",
            );
            set("PWD", "/");
            AbsPath::root()
        });
    let sockets = closes_sockets(job.bound).then(|| {
        setup
            .sockets
            .iter()
            .map(|path| path.as_str().into())
            .collect()
    });
    Order {
        program,
        folder: folder.as_str().into(),
        group: Group::choose(),
        sockets,
        pipes_input: is_input_denied(job),
    }
}

/// Root inside has no way past permissions, so root outside must see the same paths, and can protect no others.
fn give_up_override() -> io::Result<()> {
    let mut own = rustix::thread::capabilities(None)?;
    own.effective -= CapabilitySet::DAC_OVERRIDE | CapabilitySet::DAC_READ_SEARCH;
    Ok(rustix::thread::set_capabilities(None, own)?)
}

/// Through /proc a descriptor can be opened anew, on the machine's own writable mount.
fn is_input_denied(job: &Job) -> bool {
    let input = std::path::Path::new("/proc/self/fd/0");
    let is_writable = |path: &str| job.bound.writes.decide(&AbsPath::new(path)).allows();
    input.is_file()
        && !input
            .read_link()
            .is_ok_and(|path| path.to_str().is_some_and(is_writable))
}

/// Says of each descriptor whether its event has come, once one has or the time is up.
fn wait_for<const N: usize>(
    events: [(BorrowedFd, PollFlags); N],
    patience: Option<Duration>,
) -> io::Result<[bool; N]> {
    let mut polled = events.map(|(descriptor, event)| PollFd::from_borrowed_fd(descriptor, event));
    let patience = patience.and_then(|time| Timespec::try_from(time).ok());
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, patience.as_ref()))?;
    Ok(polled.map(|each| !each.revents().is_empty()))
}
