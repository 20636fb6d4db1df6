#!/usr/bin/env python3
"""Prints the keys of an installed tool's settings, by their dotted names.

Usage: keys.py claude|codex|codex-sizes|srt, with FENCEC_TEST_TOOLS as tests/run sets it.
"""

import json
import mmap
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

MODULES = Path(os.environ["FENCEC_TEST_TOOLS"]).parent
TOOLS = MODULES.parent


def claude() -> Iterator[str]:
    """The Agent SDK of the same version declares the settings, four spaces to a level."""
    text = (TOOLS / "claude-schema/package/sdk.d.ts").read_text()
    body = text.split("export declare interface Settings {\n")[1].split("\n}\n")[0]
    path: list[str] = []
    for indent, name in re.findall(r"^( +)([\w$]+|\[k: string\])\??:", body, re.MULTILINE):
        path[len(indent) // 4 - 1 :] = [name]
        if "[k: string]" not in path:
            yield ".".join(path)


def codex() -> Iterator[str]:
    """Its server answers with every key, set or not."""
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
        {"id": 2, "method": "config/read", "params": {}},
    ]
    with tempfile.TemporaryDirectory() as home:
        Path(home, "config.toml").write_text("[sandbox_workspace_write]\n")
        offline = ["unshare", "--map-current-user", "--net", "env", f"CODEX_HOME={home}", str(codex_program())]
        for line in subprocess.check_output([*offline, "features", "list"], text=True).splitlines():
            yield "features." + line.split()[0]
        with subprocess.Popen([*offline, "app-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdin and server.stdout
            for request in requests:
                print(json.dumps(request), file=server.stdin, flush=True)
                answer = next(message for message in map(json.loads, server.stdout) if message.get("id") == request["id"])
            server.kill()
    config = answer["result"]["config"]
    yield from config
    for table in ("sandbox_workspace_write", "shell_environment_policy"):
        yield from (f"{table}.{key}" for key in config[table])


def codex_sizes() -> Iterator[str]:
    """Each table's type and its number of keys, from the parser's error messages."""
    with codex_program().open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as program:
        sizes = re.findall(rb"struct (\w+) with (\d+) element", program)
    return (f"{name.decode()} {size.decode()}" for name, size in sizes)


def codex_program() -> Path:
    return next(MODULES.glob("@openai/codex-*/vendor/*/bin/codex"))


def srt() -> Iterator[str]:
    package = TOOLS / "srt/lib/node_modules/@anthropic-ai/sandbox-runtime"
    command = [TOOLS / "srt/bin/node", Path(__file__).with_name("srt.mjs"), package / "dist/index.js"]
    return iter(subprocess.check_output(command, text=True).splitlines())


if __name__ == "__main__":
    parts = {"claude": claude, "codex": codex, "codex-sizes": codex_sizes, "srt": srt}
    print(*parts[sys.argv[1]](), sep="\n")
