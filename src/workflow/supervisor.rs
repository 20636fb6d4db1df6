//! Runs a command for a program that uses the library, and tells that program how it goes.

use std::cell::RefCell;
use std::io::BufReader;
use std::os::unix::net::UnixStream;

use super::User;
use super::run::{Finished, Run};
use crate::diagnostic::{Failure, Report, Result};
use crate::journal::{Journal, Subject};
use crate::sandbox::{self, NOT_STARTED};
use crate::session::Session;
use crate::session::library::protocol::{self, Event, Order, RefusedHost, Summary};

/// Keeps for the program what a person would have been told.
#[derive(Default)]
struct Transcript(RefCell<Vec<String>>);

/// The exit status, if this process was started as a supervisor.
pub fn serve_if_asked() -> Option<u8> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|flag| flag == protocol::FLAG)?;
    let is_our_version = arguments
        .next()
        .is_some_and(|version| version == protocol::VERSION);
    let descriptor = arguments
        .next()
        .and_then(|number| sandbox::take_over(number.to_str()?.parse().ok()?).ok());
    Some(match descriptor {
        Some(descriptor) if is_our_version => serve(&UnixStream::from(descriptor)),
        _ => NOT_STARTED,
    })
}

fn serve(channel: &UnixStream) -> u8 {
    let transcript = Transcript::default();
    match run(channel, &transcript) {
        Ok(Finished {
            ending, journal, ..
        }) => {
            announce(
                channel,
                &Event::Ended(Summary {
                    refusals: refused_hosts(&journal),
                    warnings: transcript.0.take(),
                }),
            );
            ending.conclude()
        }
        Err(Failure(why)) => {
            transcript.tell(&why);
            announce(channel, &Event::Failed(transcript.0.take().join("\n")));
            NOT_STARTED
        }
    }
}

fn run(channel: &UnixStream, user: &dyn User) -> Result<Finished> {
    let order: Order = protocol::receive(&mut BufReader::new(channel))
        .map_err(|error| Failure::cannot("read the order", &error))?;
    let run = Run {
        session: &order.session(),
        user,
        words: &order.words,
        log: None,
        is_verbose: false,
        learns: false,
        started: &|command| announce(channel, &Event::Started(command)),
    };
    run.to_its_end()
}

fn refused_hosts(journal: &Journal) -> Vec<RefusedHost> {
    let mut hosts = Vec::new();
    for entry in journal.entries() {
        if let Subject::Host(endpoint) = entry.refusal.subject {
            hosts.push(RefusedHost {
                endpoint,
                why: entry.refusal.why,
                times: entry.times,
            });
        }
    }
    hosts
}

fn announce(channel: &UnixStream, event: &Event) {
    // The program may have dropped its child, which goes on all the same.
    let _ = protocol::send(channel, event);
}

impl User for Transcript {
    fn tell(&self, text: &str) {
        if !text.is_empty() {
            self.0.borrow_mut().push(text.trim_end().to_owned());
        }
    }

    fn warn(&self, line: &str) {
        self.tell(line);
    }

    fn report(&self, session: &Session, reports: &[Report]) {
        self.tell(&session.render(reports, false));
    }

    fn confirm(&self, _question: &str) -> Result<Option<bool>> {
        Ok(None)
    }
}
