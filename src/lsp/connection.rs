//! Messages to and from the editor, which `lsp-server` parses and prints.
//!
//! Its `Connection::stdio` is not used, because that reserves as much memory as a header claims,
//! and aborts the program if there is not so much.

use std::io::{self, BufRead, ErrorKind, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use gen_lsp_types as lsp;
use lsp_server::{Message, Notification, Request, RequestId, Response};
use serde_json::Value;

use super::error::Answer;
use crate::diagnostic::{Failure, Result, short};

const LONGEST_HEADER: u64 = 4096;
const LARGEST_BODY: usize = 256 << 20;

/// After an error, nothing more in it can be trusted.
pub type Inbox = Receiver<Result<Message>>;

/// Reads standard input on a thread of its own, until the input ends.
pub fn listen() -> Inbox {
    let (sender, inbox) = mpsc::channel();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        loop {
            let received = match read(&mut input) {
                Ok(Some(message)) => Ok(message),
                Ok(None) => break,
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
                Err(error) => Err(unreadable(&error)),
            };
            if sender.send(received).is_err() {
                break;
            }
        }
    });
    inbox
}

/// The error may quote all of the message.
fn unreadable(error: &io::Error) -> Failure {
    Failure(format!(
        "cannot read from the editor: {}",
        short(&error.to_string())
    ))
}

fn read(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let header = read_header(input)?;
    if header.len() as u64 == LONGEST_HEADER {
        return Err(io::Error::other("a message's header is too long"));
    }
    if header.lines().any(claims_too_much) {
        let why = format!("a message is larger than {} MiB", LARGEST_BODY >> 20);
        return Err(io::Error::other(why));
    }
    Message::read(&mut header.as_bytes().chain(input))
}

/// Up to the first line that is no field, which should be the blank one.
fn read_header(input: &mut impl BufRead) -> io::Result<String> {
    let mut input = input.take(LONGEST_HEADER);
    let mut header = String::new();
    loop {
        let line_start = header.len();
        input.read_line(&mut header)?;
        if !header[line_start..].contains(':') {
            return Ok(header);
        }
    }
}

fn claims_too_much(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(name, value)| {
        name.eq_ignore_ascii_case("content-length")
            && value
                .parse::<usize>()
                .is_ok_and(|length| length > LARGEST_BODY)
    })
}

pub fn respond(id: RequestId, answer: Answer<Value>) -> Result<()> {
    send(match answer {
        Ok(result) => Response {
            id,
            response_result: Ok(result),
        },
        Err(refusal) => Response::new_err(id, refusal.code as i32, refusal.message),
    })
}

pub fn notify<N: lsp::Notification>(params: N::Params) -> Result<()> {
    send(Notification::new(N::METHOD.to_string(), params))
}

/// Sends a request whose answer is of no interest, so that its method will do as its id.
pub fn request<R: lsp::Request>(params: R::Params) -> Result<()> {
    let method = R::METHOD.to_string();
    send(Request::new(method.clone().into(), method, params))
}

fn send(message: impl Into<Message>) -> Result<()> {
    match message.into().write(&mut io::stdout().lock()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::cannot("write to standard output", &error))
        }
        _ => Ok(()),
    }
}
