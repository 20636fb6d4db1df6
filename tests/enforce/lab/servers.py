#!/usr/bin/env python3
"""A small internet for the proxy's tests. Runs inside network.py, and then runs a command beside it.

Usage: servers.py FOLDER ADDRESS COMMAND...
FOLDER holds the certificates, and gets `seen`: a line for each request and each name looked up.
The web server has the files of FOLDER/packages at /packages.

53 names | 80, 443 web | 8443 web with an unknown certificate | 22 SSH | 3128 a company's proxy
On loopback only: 5432 a stand-in for PostgreSQL | 9000, 9001 web
"""

import base64
import hashlib
import os
import select
import socket
import ssl
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import (
    BaseRequestHandler,
    BaseServer,
    StreamRequestHandler,
    ThreadingTCPServer,
    UDPServer,
)

FOLDER, ADDRESS = Path(sys.argv[1]), sys.argv[2]
released = threading.Event()
# Each answer is given once, and the last for ever.
answers = {"loop.test": ["127.0.0.1"], "flip.test": [ADDRESS, "127.0.0.1"]}


def note(line: str) -> None:
    with (FOLDER / "seen").open("a") as seen:
        seen.write(line + "\n")


class Names(BaseRequestHandler):
    def handle(self) -> None:
        query, server = self.request
        at, labels = 12, []
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode())
            at += query[at] + 1
        name, record = ".".join(labels), b""
        if query[at + 1 : at + 3] == b"\0\1":
            note(f"lookup {name}")
            left = answers.get(name, [ADDRESS])
            address = left.pop(0) if len(left) > 1 else left[0]
            record = struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(address)
        head = query[:2] + struct.pack("!5H", 0x8180, 1, bool(record), 0, 0)
        server.sendto(head + query[12 : at + 5] + record, self.client_address)


class Web(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def login(self, header: str) -> str:
        value = self.headers.get(header, "-")
        return base64.b64decode(value[6:]).decode() if value.startswith("Basic ") else value

    def answer(self, status: int, body: bytes, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def do_GET(self) -> None:
        scheme = "https" if isinstance(self.connection, ssl.SSLSocket) else "http"
        note(f"{scheme}://{self.headers['Host']}{self.path} {self.login('Authorization')}")
        match self.path.split("/", 2)[1:]:
            case ["redirect", url]:
                self.answer(302, b"", Location=url, X_Was=self.headers.get("Authorization", ""))
            case ["stream"]:
                released.clear()
                self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n6\r\nfirst\n\r\n")
                released.wait()
                self.wfile.write(b"5\r\nlast\n\r\n0\r\n\r\n")
            case ["release"]:
                released.set()
                self.answer(200, b"")
            case ["die"]:
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nhalf")
                self.close_connection = True
            case ["mute"]:
                self.close_connection = True
            case ["socket"]:
                self.echo_a_frame()
            case ["git", rest]:
                self.git(*rest.partition("?")[::2])
            case ["packages", rest]:
                self.send_file(FOLDER / "packages" / rest)
            case _:
                self.answer(200, f"greetings from {self.headers['Host']}\n".encode())

    do_HEAD = do_POST = do_GET

    def send_file(self, path: Path) -> None:
        file = path / "index.html" if path.is_dir() else path
        if not file.is_file():
            return self.answer(404, b"")
        self.answer(200, file.read_bytes(), Content_Type="text/html" if file.suffix == ".html" else "application/octet-stream")

    def echo_a_frame(self) -> None:
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        proof = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        self.answer(101, b"", Upgrade="websocket", Connection="Upgrade", Sec_WebSocket_Accept=proof)
        length, mask = self.rfile.read(2)[1] & 127, self.rfile.read(4)
        self.wfile.write(bytes([0x81, length, *(byte ^ mask[at % 4] for at, byte in enumerate(self.rfile.read(length)))]))
        self.close_connection = True

    def git(self, path: str, query: str) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.login("Authorization").endswith(":" + os.environ["TOKEN"]):
            return self.answer(401, b"", WWW_Authenticate='Basic realm="git"')
        request = {"PATH_INFO": f"/{path}", "QUERY_STRING": query, "REQUEST_METHOD": self.command, "REMOTE_USER": "x"}
        request |= {"CONTENT_TYPE": self.headers.get("Content-Type", ""), "GIT_PROJECT_ROOT": str(FOLDER)}
        environment = os.environ | request | {"GIT_HTTP_EXPORT_ALL": "1"}
        output = subprocess.run(["git", "http-backend"], input=body, env=environment, capture_output=True, check=True)
        head, _, body = output.stdout.partition(b"\r\n\r\n")
        self.answer(200, body, **dict(line.split(": ", 1) for line in head.decode().splitlines()))

    def log_message(self, format: str, *args: object) -> None:
        pass


class Company(Web):
    def do_GET(self) -> None:
        note(f"company {self.path} {self.login('Proxy-Authorization')}")
        self.answer(200, b"greetings from the company\n")

    def do_CONNECT(self) -> None:
        note(f"company {self.path} {self.login('Proxy-Authorization')}")
        self.close_connection = True
        with socket.create_connection((ADDRESS, int(self.path.split(":")[1]))) as server:
            self.answer(200, b"")
            peers = {self.connection: server, server: self.connection}
            while data := (source := select.select(list(peers), [], [])[0][0]).recv(65536):
                peers[source].sendall(data)


class Shell(BaseRequestHandler):
    def handle(self) -> None:
        command = ["/usr/sbin/dropbear", "-i", "-r", str(FOLDER / "host-key")]
        subprocess.run(command, stdin=self.request, stdout=self.request, stderr=subprocess.DEVNULL, check=False)


class Database(StreamRequestHandler):
    def send(self, kind: bytes, body: bytes) -> None:
        self.wfile.write(kind + struct.pack("!I", len(body) + 4) + body)

    def receive(self) -> bytes:
        return self.rfile.read(int.from_bytes(self.rfile.read(4), "big") - 4)

    def handle(self) -> None:
        # Requests for encryption are four bytes long.
        while len(self.receive()) == 4:
            self.wfile.write(b"N")
        self.send(b"R", bytes(4))
        self.send(b"Z", b"I")
        while self.rfile.read(1) == b"Q":
            self.send(b"C", b"ran " + self.receive())
            self.send(b"Z", b"I")


class Server(ThreadingHTTPServer):
    request_queue_size = 2048

    def server_bind(self) -> None:
        """Without looking its own name up."""
        ThreadingTCPServer.server_bind(self)

    def handle_error(self, request: object, client_address: object) -> None:
        """Clients hang up on purpose here."""


def secure(port: int, name: str) -> Server:
    server, tls = Server((ADDRESS, port), Web), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(FOLDER / f"{name}.pem", FOLDER / "server.key")
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    return server


def main() -> int:
    servers: list[BaseServer] = [UDPServer(("127.0.0.1", 53), Names), secure(443, "server"), secure(8443, "unknown")]
    servers += [Server((ADDRESS, 80), Web), Server((ADDRESS, 22), Shell), Server((ADDRESS, 3128), Company)]
    servers += [Server(("127.0.0.1", 5432), Database), *(Server(("127.0.0.1", port), Web) for port in (80, 9000, 9001))]
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.call(sys.argv[3:])


if __name__ == "__main__":
    sys.exit(main())
