#!/usr/bin/env python3
"""Has the real Codex make scripted tool calls, with a stand-in for the model.

Usage: codex_session.py CALLS.json CODEX [ARGUMENT...], inside network.py.
CALLS.json is a list of {"name", "arguments"}, with a "namespace" for an MCP tool. The output is a list of what each call gave.
"""

import json
import subprocess
import sys
import threading
from pathlib import Path

from claude_session import Messages, Model

outputs: list[str] = []


class Responses(Messages):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        outputs[:] = [str(item["output"]) for item in request["input"] if item.get("type") == "function_call_output"]
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Finished."}]}
        if len(outputs) < len(self.server.calls):
            call = self.server.calls[len(outputs)]
            item = call | {"type": "function_call", "call_id": f"call{len(outputs)}", "arguments": json.dumps(call["arguments"])}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.event("response.created", response={"id": "response"})
        self.event("response.output_item.done", item=item)
        self.event("response.completed", response={"id": "response"})


def main() -> int:
    calls_file, *command = sys.argv[1:]
    model = Model(json.loads(Path(calls_file).read_text()))
    model.RequestHandlerClass = Responses
    threading.Thread(target=model.serve_forever, daemon=True).start()
    settings = ["model=lab", "model_provider=lab", "analytics.enabled=false", "features.plugins=false", "features.apps=false"]
    settings += ["model_providers.lab.name=lab", f"model_providers.lab.base_url=http://127.0.0.1:{model.server_port}/v1"]
    command += ["exec", "--skip-git-repo-check", *(f"--config={setting}" for setting in settings), "Carry out the script."]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False)
    print(json.dumps(outputs))
    return ended.returncode


if __name__ == "__main__":
    sys.exit(main())
