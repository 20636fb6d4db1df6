#!/usr/bin/env python3
"""Treats the proxy in `http_proxy` badly, or holds a number of tunnels through it. Prints what it is answered."""

import os
import resource
import socket
import sys

PROXY = ("127.0.0.1", int(os.environ["http_proxy"].rsplit(":", 1)[1]))
GREETING = b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"


def send(request: bytes) -> socket.socket:
    connection = socket.create_connection(PROXY, timeout=100)
    connection.sendall(request)
    return connection


def status(connection: socket.socket) -> str:
    return connection.recv(4096)[9:12].decode() or "closed"


def misbehave() -> None:
    stalled = {"silent": send(b""), "half a head": send(b"GET http://a.test/ HT"), "half of SOCKS": send(b"\5\2\0")}
    requests = {
        "garbage": b"\0\1\2 nonsense\r\n\r\n",
        "no URL": GREETING,
        "bad port": b"CONNECT a.test:0 HTTP/1.1\r\n\r\n",
        "oversized": b"GET http://a.test/ HTTP/1.1\r\nX: ".ljust(65536, b"x"),
        "two lengths": b"POST http://a.test/ HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n",
        "trace": b"TRACE http://a.test/ HTTP/1.1\r\n\r\n",
        "a login like a host": b"GET http://a.test@b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n",
        "a mute server": b"GET http://a.test/mute HTTP/1.1\r\n\r\n",
        "meanwhile": b"GET http://a.test/ HTTP/1.1\r\n\r\n",
    }
    for name, request in requests.items():
        print(f"{name}: {status(send(request))}")
    for name, connection in stalled.items():
        print(f"{name}: {status(connection)}")


def hold(count: int) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (count + 100, count + 100))
    tunnels = [send(b"CONNECT a.test:80 HTTP/1.1\r\n\r\n") for _ in range(count)]
    failures = [answer for tunnel in tunnels if not (answer := tunnel.recv(4096)).startswith(b"HTTP/1.1 200")]
    for tunnel in tunnels:
        tunnel.sendall(GREETING)
    print("held", sum(status(tunnel) == "200" for tunnel in tunnels), *set(failures), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        hold(int(sys.argv[1]))
    else:
        misbehave()
