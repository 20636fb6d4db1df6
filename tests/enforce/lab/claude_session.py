#!/usr/bin/env python3
"""Has the real Claude Code make scripted tool calls, with a stand-in for the model.

Usage: claude_session.py CALLS.json CLAUDE [ARGUMENT...], inside network.py.
CALLS.json is a list of {"name", "input"}. The output is a list of {"text", "failed", "asked"},
one for each call. Whatever the user would be asked is refused.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any

Json = dict[str, Any]
TASK = "Carry out the script."


def plain(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


class Model(ThreadingMixIn, HTTPServer):
    daemon_threads = True

    def __init__(self, calls: list[Json], address: tuple[str, int] = ("127.0.0.1", 0)) -> None:
        super().__init__(address, Messages)
        self.calls = calls

    def reply(self, messages: list[Json]) -> tuple[Json, Json, str]:
        """An empty content block, the delta that fills it, and the reason for stopping."""
        done = sum(message["role"] == "assistant" for message in messages)
        is_the_task = TASK in plain(messages[0]["content"])
        if is_the_task and done < len(self.calls):
            call = self.calls[done]
            block = {"type": "tool_use", "id": f"toolu_{done}", "name": call["name"], "input": {}}
            return block, {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}, "tool_use"
        # WebFetch asks the model to sum up the page, and gets the page back.
        text = "Finished." if is_the_task else plain(messages[-1]["content"])
        return {"type": "text", "text": ""}, {"type": "text_delta", "text": text}, "end_turn"


class Messages(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        if "count_tokens" in self.path:
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b'{"input_tokens": 10}')
            return
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        block, delta, reason = self.server.reply(request["messages"])
        usage = {"input_tokens": 10, "output_tokens": 10}
        message = {"id": f"msg_{len(request['messages'])}", "type": "message", "role": "assistant"}
        self.event("message_start", message=message | {"model": request["model"], "content": [], "usage": usage})
        self.event("content_block_start", index=0, content_block=block)
        self.event("content_block_delta", index=0, delta=delta)
        self.event("content_block_stop", index=0)
        self.event("message_delta", delta={"stop_reason": reason}, usage=usage)
        self.event("message_stop")

    def event(self, name: str, **fields: object) -> None:
        self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name} | fields)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def converse(claude: subprocess.Popen[str]) -> list[Json]:
    assert claude.stdin and claude.stdout
    print(json.dumps({"type": "user", "message": {"role": "user", "content": TASK}}), file=claude.stdin, flush=True)
    results: list[Json] = []
    asked = False
    for line in claude.stdout:
        match json.loads(line) if line.startswith("{") else None:
            case {"type": "control_request", "request_id": request}:
                asked = True
                refusal = {"subtype": "success", "request_id": request, "response": {"behavior": "deny", "message": "No."}}
                print(json.dumps({"type": "control_response", "response": refusal}), file=claude.stdin, flush=True)
            case {"type": "user", "message": {"content": [{"type": "tool_result"} as result, *_]}}:
                results.append({"text": plain(result["content"]), "failed": bool(result.get("is_error")), "asked": asked})
                asked = False
            case {"type": "result"}:
                break
    claude.stdin.close()
    return results


def main() -> int:
    calls_file, *command = sys.argv[1:]
    model = Model(json.loads(Path(calls_file).read_text()))
    threading.Thread(target=model.serve_forever, daemon=True).start()
    command += ["--print", "--verbose", "--permission-prompt-tool", "stdio"]
    command += ["--input-format", "stream-json", "--output-format", "stream-json"]
    with tempfile.TemporaryDirectory(prefix="claude-", dir="/tmp") as temp:
        environment = os.environ | {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{model.server_port}",
            "ANTHROPIC_API_KEY": "not-a-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Its sockets are named by process number, which is the same in every lab.
            "TMPDIR": temp,
            "CLAUDE_CODE_TMPDIR": temp,
        }
        with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as claude:
            print(json.dumps(converse(claude)))
        return claude.returncode


if __name__ == "__main__":
    sys.exit(main())
