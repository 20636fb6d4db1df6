//! JSON-RPC messages with their headers. A body that is no message gets an error and ends nothing.

use std::io::{self, BufRead, Read};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::diagnostic::{Failure, Result};

const LONGEST_HEADER: u64 = 4096;

pub enum Message {
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    Response,
    Malformed {
        id: Value,
        error: Error,
    },
}

#[derive(Clone, Copy)]
pub enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    NotInitialized = -32002,
    RequestFailed = -32803,
}

pub struct Error(pub Code, pub String);

pub type Answer<T = Value> = std::result::Result<T, Error>;

pub fn parse<T: DeserializeOwned>(params: Value) -> Answer<T> {
    serde_json::from_value(params).map_err(|error| Error(Code::InvalidParams, error.to_string()))
}

/// None at the end of the input. After an error, nothing tells where the next message starts.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.take(LONGEST_HEADER).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match line.trim_end().split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok()
            }
            Some(_) => {}
            None => break,
        }
    }
    let length: u64 =
        length.ok_or_else(|| io::Error::other("a message has no Content-Length header"))?;
    // It grows with what arrives, and not by what the header claims.
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok((body.len() as u64 == length).then(|| decode(&body)))
}

fn decode(body: &[u8]) -> Message {
    let mut fields = match serde_json::from_slice(body) {
        Ok(Value::Object(fields)) => fields,
        Ok(_) => Default::default(),
        Err(error) => {
            return Message::Malformed {
                id: Value::Null,
                error: Error(Code::Parse, error.to_string()),
            };
        }
    };
    let params = fields.remove("params").unwrap_or_default();
    match (fields.remove("id"), fields.remove("method")) {
        (Some(id), Some(Value::String(method))) => Message::Request { id, method, params },
        (None, Some(Value::String(method))) => Message::Notification { method, params },
        (Some(_), None) if fields.contains_key("result") || fields.contains_key("error") => {
            Message::Response
        }
        (id, _) => Message::Malformed {
            id: id.unwrap_or_default(),
            error: Error(
                Code::InvalidRequest,
                "a message is an object that names its method".to_owned(),
            ),
        },
    }
}

pub fn respond(id: Value, answer: Answer) -> Result<()> {
    match answer {
        Ok(result) => send([("id", id), ("result", result)]),
        Err(Error(code, message)) => send([
            ("id", id),
            ("error", json!({"code": code as i32, "message": message})),
        ]),
    }
}

pub fn notify(method: &str, params: Value) -> Result<()> {
    send([("method", method.into()), ("params", params)])
}

/// A request whose answer is of no interest.
pub fn ask(method: &str, params: Value) -> Result<()> {
    send([
        ("id", method.into()),
        ("method", method.into()),
        ("params", params),
    ])
}

fn send<const N: usize>(fields: [(&str, Value); N]) -> Result<()> {
    let body =
        Value::from_iter([("jsonrpc", Value::from("2.0"))].into_iter().chain(fields)).to_string();
    use std::io::Write;
    let mut output = io::stdout().lock();
    match write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())
        .and_then(|()| output.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::cannot("write to standard output", &error))
        }
        _ => Ok(()),
    }
}
