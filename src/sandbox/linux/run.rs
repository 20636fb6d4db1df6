//! One run, from loading bwrap to clearing up. The order of the steps matters throughout: for what
//! the command can reach, and for how soon it starts.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::thread::Scope;

use nix::sys::signal::SigSet;
use nix::sys::signalfd::{SfdFlags, SignalFd};
use rustix::thread::CapabilitySet;

use super::bubblewrap::{self, Sandbox, Waiting};
use super::channel::{Channel, Invocation, Restrictions};
use super::placeholders::{self, Placeholders};
use super::questions::Questions;
use super::relay::Relay;
use super::supervisor::{self, Supervisor};
use super::terminal::{self, Group};
use super::worker::Worker;
use super::{landlock, mounts, network, watcher};
use crate::backend::launch::{LaunchPlan, Mounter, Setup};
use crate::diagnostic::{Failure, Result};
use crate::host::Real;
use crate::pattern::AbsPath;
use crate::prove::Proved;
use crate::proxy::{ClientFile, Listening, Proxy};
use crate::sandbox::context::Context;
use crate::sandbox::ending::Ending;
use crate::sandbox::job::Job;
use crate::sandbox::launcher::start_proxy;
use crate::sandbox::program::Program;
use crate::sandbox::{enclosing, signals};

/// All that it takes to start bwrap, which may have to be done twice.
struct Starter<'a> {
    job: &'a Job<'a>,
    plan: &'a LaunchPlan,
    bwrap: &'a Path,
    client_files: Vec<ClientFile>,
}

/// A sandbox whose init waits for its command. The fields are dropped in this order.
struct Started<'a> {
    supervisor: Option<Supervisor<'a>>,
    watcher: Worker,
    mount_worker: Option<Worker>,
    sandbox: Sandbox,
    channel: Channel,
    setup: Setup,
}

/// After a failure of either kind, the sandbox has been ended.
enum Attempt<'a> {
    Started(Box<Started<'a>>),
    CannotMount(Failure),
    CannotSupervise(Failure),
}

enum Outcome {
    Ended(Ending),
    /// The command has not been started.
    CannotSupervise(Failure),
}

pub fn run(job: &Job) -> Result<Ending> {
    let bwrap = bubblewrap::find(job)?;
    let blocked = signals::block()?;
    let nests = job
        .bound
        .nesting
        .as_ref()
        .map(|_| "nested-sandbox is granted");
    let obstacle = match nests.or_else(supervisor::obstacle) {
        Some(obstacle) => obstacle.to_owned(),
        None => {
            // bwrap loads during the proof, and does nothing until it has its arguments.
            let waiting = load(&bwrap)?;
            match carry_out(job, job.prover.proved()?, &bwrap, waiting, &blocked)? {
                Outcome::Ended(ending) => return Ok(ending),
                Outcome::CannotSupervise(Failure(why)) => why,
            }
        }
    };
    let _janitor = placeholders::janitor(job.machine.layout())?;
    let waiting = load(&bwrap)?;
    let proved = job.prover.proved_without_supervisor()?;
    if job.is_verbose {
        (job.warn)(&format!(
            "no supervisor ({obstacle}): placeholders stand at missing denied paths, and only \
             refused hosts are named"
        ));
    }
    match carry_out(job, proved, &bwrap, waiting, &blocked)? {
        Outcome::Ended(ending) => Ok(ending),
        Outcome::CannotSupervise(failure) => Err(failure),
    }
}

fn carry_out(
    job: &Job,
    proved: &Proved,
    bwrap: &Path,
    waiting: Waiting,
    blocked: &SigSet,
) -> Result<Outcome> {
    let plan = LaunchPlan::of(proved.lowered())
        .ok_or_else(|| Failure::new("what was proved is no plan for bubblewrap"))?;
    // Declared before the sandbox, so that it outlasts it.
    let mut placeholders = Placeholders::new(job.machine.layout());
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
    if plan.supervision.is_some() {
        supervisor::make_lock_file(job.machine.layout());
    }
    for (path, placeholder) in &plan.held {
        placeholders.hold(path, *placeholder)?;
    }

    let here = current_folder();
    let Started {
        supervisor,
        watcher,
        mount_worker,
        sandbox,
        channel,
        setup,
    } = match starter.start(waiting, &mut placeholders, here.as_ref())? {
        Attempt::Started(started) => *started,
        Attempt::CannotMount(failure) => return Err(failure),
        Attempt::CannotSupervise(failure) => return Ok(Outcome::CannotSupervise(failure)),
    };
    tell_of_the_sandbox(job, plan, &setup);
    let proxy = match proxy {
        Some(proxy) => Some(listen_inside(job, proxy, &sandbox).context("open the proxy")?),
        None => None,
    };
    let mut program = Program::new(job.words, &plan.rules);
    if let (Some(proxy), Some(client_folder)) = (&proxy, setup.client_folder) {
        program.use_proxy(proxy, client_folder, &plan.rules);
    }
    let invocation = invocation(job, plan, program, &setup, here);
    let questions = Questions::new(&sandbox.handles.questions).context("take questions")?;
    let signals =
        SignalFd::with_flags(blocked, SfdFlags::SFD_CLOEXEC).context("listen for signals")?;
    watcher.begin(&sandbox.handles)?;
    channel.send(&invocation).context("reach the sandbox")?;

    (job.started)(None);
    drop(mount_worker);
    let relay = Relay {
        job,
        init: &channel,
        watcher: &watcher,
        supervisor: supervisor.as_ref(),
        group: invocation.group,
        signals,
    };
    let ending = std::thread::scope(|scope| {
        let ending = serve(scope, &relay, &questions, proxy);
        questions.close();
        drop(sandbox);
        ending
    });
    terminal::reclaim();
    if let Some(supervisor) = supervisor {
        supervisor.finish(job);
    }
    let watched = watcher.outcome();
    // This overlaps with the watcher's exit.
    drop(placeholders);
    watched.and(ending).map(Outcome::Ended)
}

/// Attends to the command until it ends. The threads come last, since a process that has any cannot
/// fork, and only with the first client, since they would hold up the command's start.
fn serve<'s>(
    scope: &'s Scope<'s, '_>,
    relay: &Relay<'s>,
    questions: &'s Questions,
    proxy: Option<Listening>,
) -> Result<Ending> {
    let proxy_listener = match &proxy {
        // None if it passes ports on, and so must start at once.
        Some(proxy) => proxy.sole_listener(),
        // Without a proxy, the listener for questions fills its place.
        None => Some(questions.as_fd()),
    };
    if let Some(proxy_listener) = proxy_listener
        && let Some(ending) = relay.until_a_client_comes([proxy_listener, questions.as_fd()])?
    {
        return Ok(ending);
    }
    let oracle = relay.job.oracle;
    std::thread::Builder::new()
        .spawn_scoped(scope, move || questions.serve(oracle))
        .context("take questions")?;
    proxy.map_or(Ok(()), start_proxy)?;
    relay.to_the_end()
}

fn tell_of_the_sandbox(job: &Job, plan: &LaunchPlan, setup: &Setup) {
    if job.is_verbose && plan.supervision.is_some() {
        (job.warn)("a supervisor keeps denied names from being made, and names what is refused");
    }
    if plan.shares_network && !landlock::has_scopes() {
        (job.warn)(landlock::OPEN_ABSTRACT_SOCKETS);
    }
    for folder in &setup.frozen {
        (job.warn)(&format!(
            "{folder} is read-only inside, since no placeholder can be put at a denied path there"
        ));
    }
}

fn load(bwrap: &Path) -> Result<Waiting> {
    Waiting::start(bwrap).context(format_args!("start {}", bwrap.display()))
}

impl<'a> Starter<'a> {
    /// An older kernel or a security module may keep fencec from mounting. Then bwrap is started
    /// again, to make every mount itself.
    fn start(
        &self,
        waiting: Waiting,
        placeholders: &mut Placeholders,
        here: Option<&AbsPath>,
    ) -> Result<Attempt<'a>> {
        match self.attempt(waiting, placeholders, here, Mounter::Launcher)? {
            Attempt::CannotMount(_) => {
                self.attempt(load(self.bwrap)?, placeholders, here, Mounter::Bwrap)
            }
            attempt => Ok(attempt),
        }
    }

    fn attempt(
        &self,
        waiting: Waiting,
        placeholders: &mut Placeholders,
        here: Option<&AbsPath>,
        mounter: Mounter,
    ) -> Result<Attempt<'a>> {
        let Self { job, plan, .. } = *self;
        // The job's machine remembers the files as they were before the placeholders.
        let machine = Real::with_git(job.machine.layout().clone(), job.machine.git());
        let mut setup = plan.setup(&machine, &placeholders.paths(), here, mounter);
        drop(machine);
        setup.arguments.extend(super::stand_ins::arguments(job));
        let starting = waiting
            .instruct(&setup, &plan.seccomp, &self.client_files)
            .context(format_args!("start {}", self.bwrap.display()))?;

        // The forks happen while bwrap works.
        let supervision = plan.supervision.as_ref();
        let mount_worker = match supervision {
            Some(_) => None,
            None => mounts::prepare(&setup.inner)?,
        };
        let watcher = watcher::prepare(job, plan, placeholders, &mut setup)?;
        let supervisor = supervision
            .map(|own| Supervisor::prepare(job, plan, own, &setup.inner))
            .transpose()?;
        let (sandbox, channel) = starting.wait_until_up()?;

        let started = Started {
            supervisor,
            watcher,
            mount_worker,
            sandbox,
            channel,
            setup,
        };
        let handles = &started.sandbox.handles;
        let mounted = match (&started.supervisor, &started.mount_worker) {
            (Some(supervisor), _) => supervisor.enter_and_mount(handles),
            (None, Some(worker)) => worker.run(handles),
            (None, None) => Ok(()),
        };
        match mounted {
            Ok(()) => {}
            // Only a supervisor enters where there is nothing to mount.
            Err(failure) if started.setup.inner.is_empty() => {
                return Ok(Attempt::CannotSupervise(failure));
            }
            Err(failure) => return Ok(Attempt::CannotMount(failure)),
        }
        match self.restrict(&started) {
            Ok(()) => Ok(Attempt::Started(Box::new(started))),
            Err(failure) if started.supervisor.is_some() => Ok(Attempt::CannotSupervise(failure)),
            Err(failure) => Err(failure),
        }
    }

    fn restrict(&self, started: &Started) -> Result<()> {
        let allowed = started.setup.sockets.iter().map(AbsPath::as_str);
        let allowed = allowed.chain([enclosing::SOCKET]).map(Into::into);
        let supervision = self.plan.supervision.as_ref();
        let restrictions = Restrictions {
            sockets: landlock::closes_sockets(&self.plan.rules).then(|| allowed.collect()),
            is_supervised: started.supervisor.is_some(),
            records_reads: self.job.records_reads,
            denies_commands: supervision.is_some_and(|plan| plan.commands.is_some()),
        };
        let init = &started.channel;
        init.send(&restrictions).context("reach the sandbox")?;
        if let Some(supervisor) = &started.supervisor {
            supervisor.listen(init);
        }
        let outcome: std::result::Result<(), String> =
            init.receive().context("hear from the sandbox")?;
        outcome.map_err(Failure)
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
    for (name, path) in &job.private.variables {
        program.variables.push((name.into(), path.as_str().into()));
    }
    Invocation {
        program,
        folder: folder.as_str().into(),
        group: Group::choose(),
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
