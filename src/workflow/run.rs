//! Runs a command confined, once its policy is valid, approved and proved.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

use nix::fcntl::OFlag;

use super::inside::Informant;
use super::refusals::{self, Narrator};
use super::{User, approve, around_run, audit, status};
use crate::backend::{Options, Scope, Target};
use crate::diagnostic::{Failure, Report, Result, Severity, cause};
use crate::host::{Os, PRIVATE_FILE};
use crate::journal::Journal;
use crate::lint;
use crate::prove::Proved;
use crate::sandbox::{self, Ending, Job, Prover};
use crate::session::{BoundAgent, Session, has_error, source};

pub struct Run<'a> {
    pub session: &'a Session,
    pub user: &'a dyn User,
    /// The command and its arguments.
    pub words: &'a [OsString],
    /// Gets a line for each connection and each refusal.
    pub log: Option<&'a Path>,
    /// The refusals are to become statements.
    pub learns: bool,
    /// Tell the posture and every gap before the command starts.
    pub is_verbose: bool,
    /// As [`Job::started`].
    pub started: &'a dyn Fn(Option<u32>),
}

pub struct Finished {
    pub ending: Ending,
    pub journal: Arc<Journal>,
    pub was_confined: bool,
    pub narrator: Narrator,
}

struct LateProof<'a> {
    run: &'a Run<'a>,
    agent: &'a BoundAgent<'a>,
    usual: OnceCell<Result<Proved<'a>>>,
    without_supervisor: OnceCell<Result<Proved<'a>>>,
}

impl Prover for LateProof<'_> {
    fn proved(&self) -> Result<&Proved<'_>> {
        let prove = || self.run.prove(self.agent, Options::for_launcher(), false);
        self.usual
            .get_or_init(prove)
            .as_ref()
            .map_err(Failure::clone)
    }

    fn proved_without_supervisor(&self) -> Result<&Proved<'_>> {
        let options = Options {
            lacks_supervisor: true,
            ..Options::for_launcher()
        };
        let prove = || {
            self.run
                .prove(self.agent, options, self.usual.get().is_some())
        };
        let result = self.without_supervisor.get_or_init(prove);
        result.as_ref().map_err(Failure::clone)
    }
}

impl Run<'_> {
    pub fn to_its_end(&self) -> Result<Finished> {
        let Self { session, user, .. } = *self;
        let selected = session.selected()?;
        let log = self
            .log
            .map(source::protected_output)
            .transpose()?
            .flatten();
        let machine = session.machine(Os::CURRENT, Scope::Flag, log)?;
        let machine = machine.as_ref();
        // The one profile of a sound policy is examined below.
        if session.policy().profiles.len() > 1 || !session.is_resolved() {
            self.report(session.errors(machine.layout()))?;
        }
        sandbox::sweep(machine.layout());
        if self.learns {
            refusals::make_shared_folders(machine.layout());
        }
        let agent = BoundAgent::new(session.policy(), selected.profile, None, machine);
        let mut reports = agent.examine();
        let conflicts = lint::conflicts_with_classes(session.policy(), machine.layout());
        reports.extend(conflicts.into_iter().filter(Report::is_error));
        reports.extend(selected.note);
        self.report(reports)?;
        approve::require(session, machine, user)?;
        let prepared = around_run::prepare(&agent, self.words, user)?;

        let journal = Arc::new(Journal::new(self.log.map(open_log).transpose()?));
        audit::start(session, &agent, self.words, &journal)?;
        let prover = LateProof {
            run: self,
            agent: &agent,
            usual: OnceCell::new(),
            without_supervisor: OnceCell::new(),
        };
        let narrator = Narrator::new(machine.layout(), &agent.profile);
        let informant = Informant {
            bound: agent.bound(),
            layout: machine.layout(),
            sources: &session.resolved.sources,
            journal: &journal,
            narrator: &narrator,
        };
        let job = Job {
            words: &prepared.words,
            private: &prepared.private,
            bound: agent.bound(),
            machine,
            prover: &prover,
            warn: &|line| user.warn(line),
            started: self.started,
            is_verbose: self.is_verbose,
            oracle: &|question| informant.answer(question),
            journal: &journal,
            records_reads: self.learns || self.log.is_some(),
        };
        let ending = sandbox::run(&job);
        audit::end(&journal, ending.as_ref().ok().copied());
        prepared.conclude(&agent, &journal, user);
        let was_confined = agent.bound().unconfined.is_none();
        // The process is about to end, which frees them sooner.
        std::mem::forget(prover);
        std::mem::forget(agent);
        Ok(Finished {
            ending: ending?,
            journal: Arc::clone(&journal),
            was_confined,
            narrator,
        })
    }

    /// A second proof does not repeat the first one's warnings.
    fn prove<'p>(
        &self,
        agent: &'p BoundAgent,
        options: Options,
        is_second: bool,
    ) -> Result<Proved<'p>> {
        let target = Target::native_to(Os::CURRENT)
            .ok_or_else(|| Failure::new("this system has no sandbox"))?;
        let mut compiled = agent.compile(target, options);
        compiled.reports.retain(|report| {
            !is_second || self.is_verbose || report.is_error() || report.code == "guard-rail"
        });
        self.report(compiled.reports)?;
        let proved = compiled.value.ok_or_else(not_started)?;
        if self.is_verbose {
            let limits = sandbox::limits(agent.bound());
            self.user.tell(
                &status::before_a_run(self.session, agent, target, proved.lowered(), &limits)
                    .screen(),
            );
        }
        Ok(proved)
    }

    /// Gaps that are mere notes are for the verbose. An error stops the run.
    fn report(&self, mut reports: Vec<Report>) -> Result<()> {
        reports.retain(|report| {
            self.is_verbose || report.severity != Severity::Note || report.gap.is_none()
        });
        self.user.report(self.session, &reports);
        if has_error(&reports) {
            Err(not_started())
        } else {
            Ok(())
        }
    }
}

fn not_started() -> Failure {
    Failure::new("the policy has errors, so the command was not started")
}

/// An earlier command may have left a link or a FIFO at this name.
pub(super) fn open_log(path: &Path) -> Result<File> {
    let flags = if path.starts_with("/dev") {
        OFlag::empty()
    } else {
        OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK
    };
    let opened = File::options()
        .append(true)
        .create(true)
        .mode(PRIVATE_FILE)
        .custom_flags(flags.bits())
        .open(path);
    opened.map_err(|error| {
        let why = if path.is_symlink() {
            "it is a link".to_owned()
        } else {
            cause(&error)
        };
        Failure(format!("cannot open the log {}: {why}", path.display()))
    })
}
