#!/usr/bin/env python3
"""The web server of network.py. Usage: greeter.py FOLDER ADDRESS, where FOLDER holds its certificate."""

import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Greeter(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        # For the benchmark, /large is a gibibyte.
        greeting = f"greetings from {self.headers['Host']}\n".encode()
        body, times = (bytes(1 << 20), 1024) if self.path == "/large" else (greeting, 1)
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(body) * times))
        self.end_headers()
        for _ in range(times):
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def call(*words: str) -> None:
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def serve(folder: Path, address: str) -> None:
    """The server's side of the wire. It says when it is ready, and ends with the lab."""
    call("ip", "link", "add", "server", "type", "veth", "peer", "client", "netns", "1")
    call("ip", "address", "add", f"{address}/30", "dev", "server")
    call("ip", "link", "set", "server", "up")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
    for port in (80, 8080, 443):
        server = ThreadingHTTPServer((address, port), Greeter)
        if port == 443:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
    print("ready", flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), sys.argv[2])
