//! `fencec lsp`: the Language Server Protocol on standard input and output, one message at a time.

mod buffers;
mod editor;
mod includes;
mod params;
mod rename;
mod requests;
mod wire;
mod workspace;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use serde_json::{Value, json};

use self::params::{Changed, Document, Opened};
use self::wire::{Answer, Code, Error, Message};
use self::workspace::Workspace;
use crate::diagnostic::{Failure, Result, cause};
use crate::session::Setup;

/// After so long without a message, the typist has stopped.
const PAUSE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    New,
    Running,
    ShutDown,
}

struct Server {
    stage: Stage,
    can_watch: bool,
    workspace: Workspace,
}

/// How the editor left.
#[derive(PartialEq)]
pub enum Farewell {
    /// After `shutdown`.
    Orderly,
    Abrupt,
}

pub fn serve(setup: Setup) -> Result<Farewell> {
    let (sender, inbox) = mpsc::channel();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| wire::read(&mut input).transpose())
            .all(|read| sender.send(read).is_ok())
    });
    let mut server = Server {
        stage: Stage::New,
        can_watch: false,
        workspace: Workspace::new(setup),
    };
    while let Some(read) = server.next(&inbox)? {
        match read
            .map_err(|error| Failure(format!("cannot read from the editor: {}", cause(&error))))?
        {
            Message::Notification { method, .. } if method == "exit" => break,
            Message::Notification { method, params } => server.take_note(&method, params)?,
            Message::Request { id, method, params } => {
                publish(server.workspace.refresh())?;
                wire::respond(id, server.answer(&method, params))?;
            }
            Message::Malformed { id, error } => wire::respond(id, Err(error))?,
            Message::Response => {}
        }
    }
    Ok(if server.stage == Stage::ShutDown {
        Farewell::Orderly
    } else {
        Farewell::Abrupt
    })
}

impl Server {
    /// Waits for a message, and publishes while there is none. So edits that pile up are judged together.
    fn next<T>(&mut self, inbox: &Receiver<T>) -> Result<Option<T>> {
        if let Ok(waiting) = inbox.try_recv() {
            return Ok(Some(waiting));
        }
        publish(self.workspace.refresh())?;
        if self.workspace.lacks_proofs() {
            match inbox.recv_timeout(PAUSE) {
                Err(RecvTimeoutError::Timeout) => publish(self.workspace.prove())?,
                received => return Ok(received.ok()),
            }
        }
        Ok(inbox.recv().ok())
    }

    fn answer(&mut self, method: &str, params: Value) -> Answer {
        let invalid = |why: &str| Err(Error(Code::InvalidRequest, why.to_owned()));
        match (self.stage, method) {
            (Stage::New, "initialize") => Ok(self.initialize(&params)),
            (Stage::New, _) => Err(Error(
                Code::NotInitialized,
                "`initialize` must come first".to_owned(),
            )),
            (Stage::ShutDown, _) => invalid("the server has been shut down"),
            (Stage::Running, "initialize") => invalid("the server is initialized already"),
            (Stage::Running, "shutdown") => {
                self.stage = Stage::ShutDown;
                Ok(Value::Null)
            }
            (Stage::Running, _) => requests::answer(&self.workspace, method, params),
        }
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.stage = Stage::Running;
        self.can_watch = params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"]
            == true;
        let folders = params["workspaceFolders"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|folder| &folder["uri"]);
        self.workspace.folders = folders
            .chain([&params["rootUri"]])
            .filter_map(|uri| buffers::path_of(uri.as_str()?))
            .collect();
        let about = json!({"name": "fencec", "version": env!("CARGO_PKG_VERSION")});
        json!({"capabilities": requests::capabilities(), "serverInfo": about})
    }

    fn take_note(&mut self, method: &str, params: Value) -> Result<()> {
        let workspace = &mut self.workspace;
        let taken = match method {
            _ if self.stage != Stage::Running => Ok(()),
            "initialized" if self.can_watch => return watch_policies(),
            "textDocument/didOpen" => wire::parse(params).map(
                |Opened {
                     text_document: opened,
                 }| {
                    workspace.open(opened.uri, opened.version, opened.text);
                },
            ),
            "textDocument/didChange" => wire::parse(params).and_then(|changed: Changed| {
                let (document, text) = changed.into_whole_text()?;
                workspace.change(&document.uri, document.version, text);
                Ok(())
            }),
            "textDocument/didClose" => wire::parse(params)
                .map(|closed: Document| workspace.close(&closed.text_document.uri)),
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                workspace.forget_the_disk();
                Ok(())
            }
            _ => Ok(()),
        };
        // A notification has no answer to carry its error.
        taken.or_else(|Error(_, why)| {
            wire::notify(
                "window/logMessage",
                json!({"type": 1, "message": format!("{method}: {why}")}),
            )
        })
    }
}

fn publish(files: Vec<Value>) -> Result<()> {
    files
        .into_iter()
        .try_for_each(|params| wire::notify("textDocument/publishDiagnostics", params))
}

fn watch_policies() -> Result<()> {
    let (method, options) = (
        "workspace/didChangeWatchedFiles",
        json!({"watchers": [{"globPattern": "**/*.fence"}]}),
    );
    let registration = json!({"id": method, "method": method, "registerOptions": options});
    wire::ask(
        "client/registerCapability",
        json!({"registrations": [registration]}),
    )
}
