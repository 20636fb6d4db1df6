//! The loop over the editor's messages, from `initialize` to `exit`.

use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use gen_lsp_types::{
    DidChangeTextDocumentParams, DidChangeWatchedFilesRegistrationOptions,
    DidCloseTextDocumentParams, DidOpenTextDocumentParams, FileSystemWatcher, GlobPattern,
    InitializeResult, LogMessageNotification, LogMessageParams, LspNotificationMethod,
    LspRequestMethod, MessageType, PublishDiagnosticsNotification, PublishDiagnosticsParams,
    Registration, RegistrationParams, RegistrationRequest, ServerInfo,
    TextDocumentContentChangeEvent,
};
use lsp_server::{ErrorCode, Message, Notification};
use serde_json::{Value, from_value, json};

use super::buffers::path_of;
use super::capabilities::capabilities;
use super::connection::{self, Inbox};
use super::error::{Answer, Refusal};
use super::requests;
use super::workspace::Workspace;
use crate::diagnostic::Result;
use crate::session::Setup;

/// After so long without a message, the user has stopped typing.
const PAUSE: Duration = Duration::from_millis(300);

/// How the editor left.
#[derive(PartialEq)]
pub enum Exit {
    AfterShutdown,
    Abrupt,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    New,
    Running,
    ShutDown,
}

struct Server {
    stage: Stage,
    editor_can_watch_files: bool,
    workspace: Workspace,
}

pub fn serve(setup: Setup) -> Result<Exit> {
    let inbox = connection::listen();
    let mut server = Server {
        stage: Stage::New,
        editor_can_watch_files: false,
        workspace: Workspace::new(setup),
    };
    while let Some(message) = server.next_message(&inbox)? {
        match message {
            Message::Notification(notification) if notification.method == "exit" => break,
            Message::Notification(notification) => server.on_notification(notification)?,
            Message::Request(request) => {
                publish(server.workspace.refresh())?;
                let answer = server.answer(request.method.as_str().into(), request.params);
                connection::respond(request.id, answer)?;
            }
            Message::Response(_) => {}
        }
    }
    Ok(match server.stage {
        Stage::ShutDown => Exit::AfterShutdown,
        Stage::New | Stage::Running => Exit::Abrupt,
    })
}

impl Server {
    /// Publishes diagnostics only while no message waits, so that edits that pile up are checked
    /// together. None at the end of the input.
    fn next_message(&mut self, inbox: &Inbox) -> Result<Option<Message>> {
        if let Ok(waiting) = inbox.try_recv() {
            return waiting.map(Some);
        }
        publish(self.workspace.refresh())?;
        if self.workspace.lacks_proofs() {
            match inbox.recv_timeout(PAUSE) {
                Err(RecvTimeoutError::Timeout) => publish(self.workspace.prove())?,
                received => return received.ok().transpose(),
            }
        }
        inbox.recv().ok().transpose()
    }

    fn answer(&mut self, method: LspRequestMethod, params: Value) -> Answer<Value> {
        use LspRequestMethod::{Initialize, Shutdown};
        match (self.stage, method) {
            (Stage::New, Initialize) => Ok(json!(self.initialize(&params))),
            (Stage::New, _) => Err(Refusal::new(
                ErrorCode::ServerNotInitialized,
                "`initialize` must come first",
            )),
            (Stage::Running, Initialize) => Err(Refusal::new(
                ErrorCode::InvalidRequest,
                "the server is initialized already",
            )),
            (Stage::Running, Shutdown) => {
                self.stage = Stage::ShutDown;
                Ok(Value::Null)
            }
            (Stage::Running, _) => requests::answer(&self.workspace, method, params),
            (Stage::ShutDown, _) => Err(Refusal::new(
                ErrorCode::InvalidRequest,
                "the server has been shut down",
            )),
        }
    }

    /// Picks out the three values that matter. Parsing all of `InitializeParams` would turn an
    /// editor away over one capability that it words in a newer or looser way.
    fn initialize(&mut self, params: &Value) -> InitializeResult {
        self.stage = Stage::Running;
        let watching = &params["capabilities"]["workspace"]["didChangeWatchedFiles"];
        self.editor_can_watch_files = watching["dynamicRegistration"] == true;
        let folders = params["workspaceFolders"].as_array().into_iter().flatten();
        self.workspace.editor_folders = folders
            .map(|folder| &folder["uri"])
            .chain([&params["rootUri"]])
            .filter_map(|uri| path_of(uri.as_str()?))
            .collect();
        InitializeResult {
            capabilities: capabilities(),
            server_info: Some(ServerInfo {
                name: "fencec".to_owned(),
                version: Some(env!("CARGO_PKG_VERSION").to_owned()),
            }),
        }
    }

    fn on_notification(&mut self, notification: Notification) -> Result<()> {
        if self.stage != Stage::Running {
            return Ok(());
        }
        let method = LspNotificationMethod::from(notification.method.as_str());
        if method == LspNotificationMethod::Initialized && self.editor_can_watch_files {
            return watch_policies();
        }
        if let Err(refusal) = self.update_workspace(method, notification.params) {
            // A notification has no answer to carry its error.
            connection::notify::<LogMessageNotification>(LogMessageParams {
                kind: MessageType::Error,
                message: format!("{method}: {}", refusal.message),
            })?;
        }
        Ok(())
    }

    fn update_workspace(&mut self, method: LspNotificationMethod, params: Value) -> Answer<()> {
        use LspNotificationMethod as Method;
        match method {
            Method::TextDocumentDidOpen => {
                let params: DidOpenTextDocumentParams = from_value(params)?;
                let document = params.text_document;
                self.workspace
                    .open(document.uri.0, document.version, &document.text);
            }
            Method::TextDocumentDidChange => {
                let params: DidChangeTextDocumentParams = from_value(params)?;
                let text = whole_text(&params.content_changes)?;
                let document = &params.text_document;
                let uri = &document.text_document_identifier.uri.0;
                self.workspace.change(uri, document.version, text);
            }
            Method::TextDocumentDidClose => {
                let params: DidCloseTextDocumentParams = from_value(params)?;
                self.workspace.close(&params.text_document.uri.0);
            }
            Method::TextDocumentDidSave | Method::WorkspaceDidChangeWatchedFiles => {
                self.workspace.forget_the_disk();
            }
            _ => {}
        }
        Ok(())
    }
}

fn whole_text(changes: &[TextDocumentContentChangeEvent]) -> Answer<&str> {
    use TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument as Whole;
    match changes.last() {
        Some(Whole(change)) => Ok(&change.text),
        _ => Err(Refusal::new(
            ErrorCode::InvalidParams,
            "the server asked for the whole text with each change",
        )),
    }
}

fn publish(files: Vec<PublishDiagnosticsParams>) -> Result<()> {
    for file in files {
        connection::notify::<PublishDiagnosticsNotification>(file)?;
    }
    Ok(())
}

fn watch_policies() -> Result<()> {
    let method = LspNotificationMethod::WorkspaceDidChangeWatchedFiles;
    let options = DidChangeWatchedFilesRegistrationOptions {
        watchers: vec![FileSystemWatcher {
            glob_pattern: GlobPattern::Pattern("**/*.fence".to_owned()),
            kind: None,
        }],
    };
    connection::request::<RegistrationRequest>(RegistrationParams {
        registrations: vec![Registration {
            id: method.to_string(),
            method: method.to_string(),
            register_options: Some(json!(options)),
        }],
    })
}
