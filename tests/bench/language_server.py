"""Times `fencec lsp` from an edit to its diagnostics, and watches its memory."""

import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import IO, Any


def frame(**message: object) -> bytes:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def receive(output: IO[bytes]) -> Any:
    length = int(output.readline().split(b":")[1])
    output.readline()
    return json.loads(output.read(length))


def resident_kib(pid: int) -> int:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)]))


def measure(program: str, policy: Path, edits: int) -> None:
    text, uri = policy.read_text(), policy.absolute().as_uri()
    command = [program, "lsp", "--no-owner"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        requests, answers = server.stdin, server.stdout
        assert requests and answers

        def exchange(message: bytes) -> Any:
            requests.write(message)
            requests.flush()
            return receive(answers)

        exchange(frame(id=1, method="initialize", params={"capabilities": {}}))
        opened = {"uri": uri, "languageId": "fence", "version": 0, "text": text}
        exchange(frame(method="textDocument/didOpen", params={"textDocument": opened}))
        milliseconds: list[float] = []
        memory: list[str] = []
        for version in range(1, edits + 1):
            # Every text is new and valid, so all of the analysis runs; the bare name earns a warning.
            changes = [{"text": f'{text}reads {{ deny "edit{version}" }}\n'}]
            params = {"textDocument": {"uri": uri, "version": version}, "contentChanges": changes}
            edit = frame(method="textDocument/didChange", params=params)
            start = time.perf_counter()
            found = exchange(edit)["params"]["diagnostics"]
            milliseconds.append((time.perf_counter() - start) * 1000)
            assert any(f"`edit{version}`" in each["message"] for each in found)
            assert all(each["severity"] > 1 for each in found)
            if version in (edits // 100, edits // 10, edits // 2, edits):
                memory.append(f"{resident_kib(server.pid)} KiB after {version}")
    cuts = statistics.quantiles(milliseconds, n=100)
    print(f"  {policy.name}: median {cuts[49]:.1f} ms, 99th percentile {cuts[98]:.1f} ms; {', '.join(memory)} edits")
