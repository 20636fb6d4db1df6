#!/usr/bin/env python3
"""A stand-in for the agents' models, on the lab's internet. It has the agent run one command, and then ends the turn.

Usage: model.py FOLDER ADDRESS COMMAND, beside servers.py, whose certificate it finds in FOLDER.
It serves port 8444, and prints a line when it does. Only the key in $KEY gets an answer.
"""

import json
import os
import ssl
import sys
from pathlib import Path

from claude_session import Messages, Model

FOLDER, ADDRESS, COMMAND = Path(sys.argv[1]), sys.argv[2], sys.argv[3]


class Either(Messages):
    def do_POST(self) -> None:
        if os.environ["KEY"] not in (self.headers["X-Api-Key"], self.headers.get("Authorization", "").removeprefix("Bearer ")):
            self.send_error(401)
        elif self.path.endswith("/responses"):
            self.answer_codex()
        else:
            is_opencode = "opencode" in self.headers.get("User-Agent", "")
            call = {"command": COMMAND, "description": "The script"}
            self.server.calls = [{"name": "bash" if is_opencode else "Bash", "input": call}]
            super().do_POST()

    def answer_codex(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        call = {"type": "function_call", "call_id": "call", "name": "exec_command", "arguments": json.dumps({"cmd": COMMAND})}
        last = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Finished."}]}
        has_run = any(item.get("type") == "function_call_output" for item in request["input"])
        self.event("response.created", response={"id": "response"})
        self.event("response.output_item.done", item=last if has_run else call)
        self.event("response.completed", response={"id": "response"})


def main() -> None:
    model = Model([], (ADDRESS, 8444))
    model.RequestHandlerClass = Either
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(FOLDER / "server.pem", FOLDER / "server.key")
    model.socket = tls.wrap_socket(model.socket, server_side=True)
    print("ready", flush=True)
    model.serve_forever()


if __name__ == "__main__":
    main()
