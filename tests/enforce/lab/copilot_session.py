#!/usr/bin/env python3
"""Has the real Copilot CLI make scripted tool calls, with a stand-in for the model.

Usage: copilot_session.py CALLS.json COPILOT [ARGUMENT...], inside network.py.
CALLS.json is a list of {"name", "input"}. The output is a list of {"text", "failed", "asked"},
one for each call. Nobody is there to be asked, so a question is a refusal.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import groupby
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def turns_of(calls: list[Json]) -> list[list[Json]]:
    """A turn is costly, so a run of calls of one tool shares one. Commands may need each other's locks, and do not."""
    turns = []
    for _, alike in groupby(enumerate(calls), lambda pair: pair[0] if pair[1]["name"] == "bash" else pair[1]["name"]):
        functions = [(number, {"name": call["name"], "arguments": json.dumps(call["input"])}) for number, call in alike]
        turns.append([{"id": str(number), "type": "function", "function": function} for number, function in functions])
    return turns


class Model(HTTPServer):
    def __init__(self, calls: list[Json]) -> None:
        super().__init__(("127.0.0.1", 0), Completions)
        self.turns = turns_of(calls)


class Completions(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.turns:
            choice = {"message": {"role": "assistant", "tool_calls": self.server.turns.pop(0)}, "finish_reason": "tool_calls"}
        else:
            choice = {"message": {"role": "assistant", "content": "Finished."}, "finish_reason": "stop"}
        reply = {"id": "reply", "object": "chat.completion", "created": 0, "model": "lab", "choices": [choice | {"index": 0}]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def results_of(printed: str) -> list[Json]:
    by_call = {}
    for line in printed.split("\n"):
        match json.loads(line) if line.startswith("{") else None:
            case {"type": "tool.execution_complete", "data": data}:
                text = data["result"]["content"] if data["success"] else data["error"]["message"]
                by_call[int(data["toolCallId"])] = {"text": text, "failed": not data["success"], "asked": "no interactive user" in text}
    return [result for _, result in sorted(by_call.items())]


def main() -> int:
    calls_file, *command = sys.argv[1:]
    model = Model(json.loads(Path(calls_file).read_text()))
    threading.Thread(target=model.serve_forever, daemon=True).start()
    command += ["--prompt", "Carry out the script.", "--no-auto-update", "--stream=off", "--output-format=json"]
    lab = {"COPILOT_OFFLINE": "true", "COPILOT_MODEL": "lab", "COPILOT_PROVIDER_BASE_URL": f"http://127.0.0.1:{model.server_port}"}
    copilot = subprocess.run(command, env=lab | dict(os.environ), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False)
    print(json.dumps(results_of(copilot.stdout)))
    return copilot.returncode


if __name__ == "__main__":
    sys.exit(main())
