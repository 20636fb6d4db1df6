//! A stand-in for the model, on loopback, which has an agent make given tool calls.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};

use serde_json::{Value, json};

const LARGEST_REQUEST: u64 = 64 << 20;

pub struct ToolResult {
    pub text: String,
    pub failed: bool,
}

pub struct MockApi {
    pub url: String,
    calls: usize,
    results: Receiver<(usize, ToolResult)>,
}

impl MockApi {
    /// Each turn is a list of `{"name", "input"}`.
    pub fn start(turns: Vec<Vec<Value>>) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let (sender, results) = mpsc::channel();
        let model = Self {
            url: format!("http://{}", listener.local_addr()?),
            calls: turns.concat().len(),
            results,
        };
        std::thread::spawn(move || {
            std::thread::scope(|scope| {
                for client in listener.incoming().flatten() {
                    let (turns, sender) = (&turns, sender.clone());
                    scope.spawn(move || answer(&client, turns, &sender));
                }
            });
        });
        Ok(model)
    }

    /// In the order of the calls, unless one has none.
    pub fn results(self) -> Option<Vec<ToolResult>> {
        let by_call: BTreeMap<usize, ToolResult> = self.results.try_iter().collect();
        by_call
            .keys()
            .copied()
            .eq(0..self.calls)
            .then(|| by_call.into_values().collect())
    }
}

fn answer(
    mut client: &TcpStream,
    turns: &[Vec<Value>],
    results: &Sender<(usize, ToolResult)>,
) -> io::Result<()> {
    let request = body(client)?;
    let messages = request["messages"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    let mut done = 0;
    for block in messages
        .iter()
        .filter_map(|message| message["content"].as_array())
        .flatten()
    {
        if let Some(call) = block["tool_use_id"]
            .as_str()
            .and_then(|id| id.strip_prefix("toolu_")?.parse().ok())
        {
            let result = ToolResult {
                text: block["content"].to_string(),
                failed: block["is_error"] == true,
            };
            done = results
                .send((call, result))
                .map_or(done, |()| done.max(call.saturating_add(1)));
        }
    }
    let turn = (0..turns.len())
        .find(|turn| turns[..*turn].concat().len() == done)
        .map(|turn| &turns[turn]);
    write!(
        client,
        "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
    )?;
    events(&request["model"], turn.map_or(&[], Vec::as_slice), done)
        .iter()
        .try_for_each(|event| {
            write!(
                client,
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap_or("")
            )
        })
}

fn body(client: &TcpStream) -> io::Result<Value> {
    let mut reader = BufReader::new(client.take(LARGEST_REQUEST));
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head.iter().find_map(|line| {
        line.to_lowercase()
            .strip_prefix("content-length:")?
            .trim()
            .parse()
            .ok()
    });
    Ok(serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default())
}

/// One streamed message with `calls`, numbered from `first`; without any, the last word.
fn events(model: &Value, calls: &[Value], first: usize) -> Vec<Value> {
    let mut blocks = Vec::new();
    for (number, call) in (first..).zip(calls) {
        let id = format!("toolu_{number}");
        let block = json!({"type": "tool_use", "id": id, "name": call["name"], "input": {}});
        let input = call["input"].to_string();
        blocks.push((
            block,
            json!({"type": "input_json_delta", "partial_json": input}),
        ));
    }
    if calls.is_empty() {
        blocks.push((
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "Done."}),
        ));
    }
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({
        "id": format!("msg_{first}"), "type": "message", "role": "assistant",
        "model": model, "content": [], "usage": usage,
    });
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, (block, delta)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = if calls.is_empty() {
        "end_turn"
    } else {
        "tool_use"
    };
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}
