//! The least of an editor: it talks to the real `fencec lsp`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use crate::common::World;

/// Marks the cursor in a test's text.
const CURSOR: char = '‸';

pub struct Client<'a> {
    world: &'a World,
    pub server: Child,
    inbox: Receiver<Value>,
    /// The latest diagnostics of each URI.
    pub shown: BTreeMap<String, Vec<Value>>,
    /// Whatever else the server sent of its own accord.
    pub other: Vec<Value>,
}

fn read(from: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    from.read_line(&mut header)
        .and_then(|_| from.read_line(&mut header))
        .ok()?;
    let length = header.strip_prefix("Content-Length: ")?.trim();
    let mut body = vec![0; length.parse().ok()?];
    from.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

pub fn with_header(body: &[u8]) -> Vec<u8> {
    let header = format!("Content-Length: {}\r\n\r\n", body.len());
    [header.as_bytes(), body].concat()
}

impl<'a> Client<'a> {
    pub fn uninitialized(world: &'a World) -> Self {
        let mut command = world.command(env!("CARGO_BIN_EXE_fencec"));
        let mut server = command
            .args(["lsp", "--os=linux"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, inbox) = channel();
        std::thread::spawn(move || {
            while let Some(message) = read(&mut output) {
                if sender.send(message).is_err() {
                    break;
                }
            }
        });
        Self {
            world,
            server,
            inbox,
            shown: BTreeMap::new(),
            other: Vec::new(),
        }
    }

    pub fn new(world: &'a World) -> Self {
        let mut client = Self::uninitialized(world);
        client.request(
            "initialize",
            json!({"rootUri": client.uri("."), "capabilities": {}}),
        );
        client.notify("initialized", json!({}));
        client
    }

    /// A name with a scheme is a URI already.
    pub fn uri(&self, name: &str) -> String {
        if Url::parse(name).is_ok() {
            return name.to_owned();
        }
        Url::from_file_path(self.world.text(name)).unwrap().into()
    }

    pub fn send(&mut self, message: Value) {
        let bytes = with_header(message.to_string().as_bytes());
        let input = self.server.stdin.as_mut().unwrap();
        input.write_all(&bytes).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub fn receive(&mut self) -> Value {
        self.inbox
            .recv_timeout(Duration::from_secs(120))
            .expect("the server says nothing")
    }

    pub fn response(&mut self) -> Value {
        loop {
            let message = self.receive();
            let params = &message["params"];
            match message["method"].as_str() {
                None => return message,
                Some("textDocument/publishDiagnostics") => {
                    self.shown.insert(
                        text(&params["uri"]),
                        params["diagnostics"].as_array().unwrap().clone(),
                    );
                }
                Some(_) => self.other.push(message),
            }
        }
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        self.response()
    }

    /// The whole response to a request about one file.
    pub fn try_ask(&mut self, method: &str, name: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.uri(name)});
        self.request(&format!("textDocument/{method}"), params)
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, name: &str, params: Value) -> Value {
        let response = self.try_ask(method, name, params);
        response
            .get("result")
            .unwrap_or_else(|| panic!("{response}"))
            .clone()
    }

    /// Returns the position of the cursor's mark, which is no part of the text.
    pub fn open(&mut self, name: &str, marked: &str) -> Value {
        let item = json!({
            "uri": self.uri(name),
            "languageId": "fence",
            "version": 1,
            "text": marked.replace(CURSOR, ""),
        });
        self.notify("textDocument/didOpen", json!({"textDocument": item}));
        json!({"position": position(marked, marked.find(CURSOR).unwrap_or(0))})
    }

    pub fn change(&mut self, name: &str, text: &str) {
        let document = json!({"uri": self.uri(name), "version": 2});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": [{"text": text}]}),
        );
    }

    pub fn close(&mut self, name: &str) {
        self.notify(
            "textDocument/didClose",
            json!({"textDocument": {"uri": self.uri(name)}}),
        );
    }

    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        // The server publishes before it answers anything.
        self.request("nothing", Value::Null);
        self.shown.get(&self.uri(name)).cloned().unwrap_or_default()
    }

    pub fn codes(&mut self, name: &str) -> Vec<String> {
        each(&self.diagnostics(name).into(), "code")
    }

    pub fn actions(&mut self, name: &str, range: &Value) -> Value {
        self.ask(
            "codeAction",
            name,
            json!({"range": range, "context": {"diagnostics": []}}),
        )
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.server.wait().unwrap();
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no text"))
        .to_owned()
}

#[track_caller]
pub fn each(list: &Value, key: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| text(&item[key]))
        .collect()
}

pub fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let on_this_line = before.rsplit('\n').next().unwrap();
    json!({"line": before.matches('\n').count(), "character": on_this_line.encode_utf16().count()})
}

fn offset(text: &str, wanted: &Value) -> Option<usize> {
    (0..=text.len()).find(|at| text.is_char_boundary(*at) && position(text, *at) == *wanted)
}

fn bytes(text: &str, range: &Value) -> std::ops::Range<usize> {
    let start = offset(text, &range["start"]).unwrap();
    let end = offset(text, &range["end"]).unwrap_or(text.len());
    start..end
}

pub fn quote<'t>(text: &'t str, range: &Value) -> &'t str {
    &text[bytes(text, range)]
}

/// The edits come in the order of the text.
#[track_caller]
pub fn apply(original: &str, edits: &Value) -> String {
    let mut edited = original.replace(CURSOR, "");
    for edit in edits.as_array().unwrap().iter().rev() {
        edited.replace_range(bytes(&edited, &edit["range"]), &text(&edit["newText"]));
    }
    edited
}
