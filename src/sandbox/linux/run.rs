//! One run, from loading bwrap to clearing up. The order of the steps matters throughout: for what
//! the command can reach, and for how soon it starts.

use std::io;
use std::path::{Path, PathBuf};

use rustix::thread::CapabilitySet;

use super::bubblewrap::{self, Sandbox, Waiting};
use super::channel::{Channel, Invocation};
use super::placeholders::Placeholders;
use super::terminal::{self, Group};
use super::worker::Worker;
use super::{landlock, mounts, network, relay, watcher};
use crate::backend::launch::{LaunchPlan, Mounter, Setup};
use crate::diagnostic::{Failure, Result};
use crate::host::Real;
use crate::pattern::AbsPath;
use crate::proxy::{ClientFile, Listening, Proxy};
use crate::sandbox::context::Context;
use crate::sandbox::ending::Ending;
use crate::sandbox::job::Job;
use crate::sandbox::launcher::start_proxy;
use crate::sandbox::program::Program;
use crate::sandbox::signals;

/// All that it takes to start bwrap, which may have to be done twice.
struct Starter<'a> {
    job: &'a Job<'a>,
    plan: &'a LaunchPlan,
    bwrap: PathBuf,
    client_files: Vec<ClientFile>,
}

/// A sandbox whose init waits for its command. The fields are dropped in this order.
struct Started {
    watcher: Worker,
    mount_worker: Option<Worker>,
    sandbox: Sandbox,
    channel: Channel,
    setup: Setup,
}

enum Attempt {
    Started(Box<Started>),
    /// The inner mounts could not be made, and the sandbox has been ended.
    CannotMount(Failure),
}

pub fn run(job: &Job) -> Result<Ending> {
    let bwrap = bubblewrap::find(job)?;
    let blocked = signals::block()?;
    // Declared before the sandbox, so that it outlasts it.
    let mut placeholders = Placeholders::new(job.machine.layout());
    // bwrap loads during the proof, and does nothing until it has its arguments.
    let waiting = load(&bwrap)?;
    let plan = LaunchPlan::of(job.prover.proved()?.lowered())
        .ok_or_else(|| Failure::new("what was proved is no plan for bubblewrap"))?;

    if plan.shares_network && !landlock::has_scopes() {
        (job.warn)(landlock::OPEN_ABSTRACT_SOCKETS);
    }
    let proxy = if plan.shares_network {
        None
    } else {
        Some(job.proxy(&plan.rules)?)
    };
    let starter = Starter {
        job,
        plan,
        bwrap,
        client_files: proxy.as_ref().map(Proxy::client_files).unwrap_or_default(),
    };
    give_up_override().context("give up root's access to other users' files")?;
    make_writable_folders(job, plan);
    for (path, placeholder) in &plan.held {
        placeholders.hold(path, *placeholder)?;
    }

    let here = current_folder();
    let Started {
        watcher,
        mount_worker,
        sandbox,
        channel,
        setup,
    } = starter.start(waiting, &mut placeholders, here.as_ref())?;
    for folder in &setup.frozen {
        (job.warn)(&format!(
            "{folder} is read-only inside, since no placeholder can be put at a denied path there"
        ));
    }
    let proxy = match proxy {
        Some(proxy) => Some(listen_inside(job, proxy, &sandbox).context("open the proxy")?),
        None => None,
    };
    let mut program = Program::new(job.words, &plan.rules);
    if let (Some(proxy), Some(client_folder)) = (&proxy, setup.client_folder) {
        program.use_proxy(proxy, client_folder, &plan.rules);
    }
    let invocation = invocation(job, plan, program, &setup, here);
    watcher.begin(&sandbox.handles)?;
    channel.send(&invocation).context("reach the sandbox")?;

    (job.started)(None);
    drop(mount_worker);
    // Only now, since a process with threads cannot fork.
    let served = proxy.map_or(Ok(()), start_proxy);
    let ending =
        served.and_then(|()| relay::relay(job, &channel, &watcher, invocation.group, &blocked));
    drop(sandbox);
    terminal::reclaim();
    let watched = watcher.outcome();
    // This overlaps with the watcher's exit.
    drop(placeholders);
    watched.and(ending)
}

fn load(bwrap: &Path) -> Result<Waiting> {
    Waiting::start(bwrap).context(format_args!("start {}", bwrap.display()))
}

impl Starter<'_> {
    /// An older kernel or a security module may keep fencec from mounting. Then bwrap is started
    /// again, to make every mount itself.
    fn start(
        &self,
        waiting: Waiting,
        placeholders: &mut Placeholders,
        here: Option<&AbsPath>,
    ) -> Result<Started> {
        let mut attempt = self.attempt(waiting, placeholders, here, Mounter::Launcher)?;
        if let Attempt::CannotMount(_) = attempt {
            attempt = self.attempt(load(&self.bwrap)?, placeholders, here, Mounter::Bwrap)?;
        }
        match attempt {
            Attempt::Started(started) => Ok(*started),
            Attempt::CannotMount(failure) => Err(failure),
        }
    }

    fn attempt(
        &self,
        waiting: Waiting,
        placeholders: &mut Placeholders,
        here: Option<&AbsPath>,
        mounter: Mounter,
    ) -> Result<Attempt> {
        let job = self.job;
        // The job's machine remembers the files as they were before the placeholders.
        let machine = Real::with_git(job.machine.layout().clone(), job.machine.git());
        let mut setup = self
            .plan
            .setup(&machine, &placeholders.paths(), here, mounter);
        drop(machine);
        let starting = waiting
            .instruct(&setup, &self.plan.seccomp, &self.client_files)
            .context(format_args!("start {}", self.bwrap.display()))?;

        // The forks happen while bwrap works.
        let mount_worker = mounts::prepare(&setup.inner)?;
        let watched = std::mem::take(&mut setup.watched);
        let watcher = watcher::prepare(job, self.plan, placeholders, watched)?;
        let (sandbox, channel) = starting.wait_until_up()?;

        let started = Started {
            watcher,
            mount_worker,
            sandbox,
            channel,
            setup,
        };
        if let Some(worker) = &started.mount_worker
            && let Err(failure) = worker.run(&started.sandbox.handles)
        {
            return Ok(Attempt::CannotMount(failure));
        }
        Ok(Attempt::Started(Box::new(started)))
    }
}

/// Root inside has no way past permissions, so root outside must see the same paths, and can
/// protect no others.
fn give_up_override() -> io::Result<()> {
    let mut own = rustix::thread::capabilities(None)?;
    own.effective -= CapabilitySet::DAC_OVERRIDE | CapabilitySet::DAC_READ_SEARCH;
    Ok(rustix::thread::set_capabilities(None, own)?)
}

fn make_writable_folders(job: &Job, plan: &LaunchPlan) {
    for folder in &plan.folders {
        if job.machine.kind(folder).is_some() {
            continue;
        }
        let made = std::fs::create_dir_all(folder.as_str());
        if let Err(failure) = made.context(format_args!("make {folder}")) {
            (job.warn)(&format!("{failure}; it stays missing"));
        }
    }
}

fn current_folder() -> Option<AbsPath> {
    std::env::current_dir().ok()?.to_str().map(AbsPath::new)
}

fn listen_inside(job: &Job, proxy: Proxy, sandbox: &Sandbox) -> io::Result<Listening> {
    proxy.listen_inside(network::opener(&sandbox.handles.network)?, job.warn)
}

fn invocation(
    job: &Job,
    plan: &LaunchPlan,
    mut program: Program,
    setup: &Setup,
    here: Option<AbsPath>,
) -> Invocation {
    let mut variables = setup.variables.clone();
    let folder = match here {
        Some(folder) if setup.shows_current_folder => folder,
        _ => {
            (job.warn)(
                "the current folder does not show in the sandbox, so the command starts in /",
            );
            variables.push(("PWD", "/"));
            AbsPath::root()
        }
    };
    for (name, value) in variables {
        let is_set_by_policy = plan.rules.sets.iter().any(|set| set.name == name);
        if !is_set_by_policy {
            program.variables.push((name.into(), value.into()));
        }
    }
    let allowed_sockets = setup.sockets.iter().map(|path| path.as_str().into());
    let sockets = landlock::closes_sockets(&plan.rules).then(|| allowed_sockets.collect());
    Invocation {
        program,
        folder: folder.as_str().into(),
        group: Group::choose(),
        sockets,
        pipes_input: is_input_denied(job),
    }
}

/// Whether standard input is a file that the policy does not let the command write. Through /proc
/// it could be opened anew, on the machine's own writable mount.
fn is_input_denied(job: &Job) -> bool {
    let input = Path::new("/proc/self/fd/0");
    if !input.is_file() {
        return false;
    }
    let target = input.read_link().ok();
    match target.as_deref().and_then(Path::to_str) {
        Some(path) => !job.bound.writes.decide(&AbsPath::new(path)).allows(),
        None => true,
    }
}
