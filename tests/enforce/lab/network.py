#!/usr/bin/env python3
"""Runs a command on a machine of its own: private network, mount and process namespaces.

The only other host there is a web server, which answers to the given names on ports 80, 8080
and 443. Nothing in these namespaces can reach the real network.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# Codex refuses private and documentation addresses, and Claude Code the machine's own. So the
# server has a namespace and an ordinary-looking address, which exists nowhere but in this lab.
CLIENT, SERVER = "11.22.33.1", "11.22.33.2"
OWN = "11.22.55.1"
ORDINARY_USER = 54321
SCRATCH = Path("/var/tmp")
# Without site packages, since this starts hundreds of times.
PYTHON = [sys.executable, "-BS"]


def call(*words: str | Path) -> None:
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def connect(names: list[str], folder: Path) -> None:
    (folder / "hosts").write_text(f"127.0.0.1 localhost\n{SERVER} {' '.join(names)}\n")
    call("mount", "--bind", folder / "hosts", "/etc/hosts")
    request = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-subj", "/CN=lab"]
    request += ["-addext", "basicConstraints=CA:FALSE"]
    request += ["-addext", "subjectAltName=" + ",".join(f"DNS:{name}" for name in names)]
    request += ["-keyout", str(folder / "key.pem"), "-out", str(folder / "certificate.pem")]
    subprocess.run(request, check=True, capture_output=True)
    command = ["unshare", "--net", *PYTHON, str(Path(__file__).with_name("greeter.py")), str(folder), SERVER]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL)
    if server.stdout is None or server.stdout.readline() != b"ready\n":
        sys.exit("lab: the web server did not start")
    call("ip", "address", "add", f"{CLIENT}/30", "dev", "client")
    call("ip", "link", "set", "client", "up")
    os.environ["NODE_EXTRA_CA_CERTS"] = str(folder / "certificate.pem")


def cover_etc(extra: Path, folder: Path) -> None:
    """Shows the files of `extra` in /etc, as an administrator would have installed them."""
    real, staged = folder / "real-etc", folder / "etc"
    real.mkdir()
    staged.mkdir()
    call("mount", "--rbind", "/etc", real)
    call("mount", "-t", "tmpfs", "tmpfs", staged)
    for entry in real.iterdir():
        target = entry.readlink() if entry.is_symlink() else entry
        if not (extra / entry.name).exists():
            (staged / entry.name).symlink_to(target)
    call("cp", "-r", f"{extra}/.", staged)
    call("mount", "--bind", staged, "/etc")


def make_private(shared: Path, stage: Path, needed: list[Path]) -> None:
    """Leaves only what is needed in a folder where other tests' files come and go."""
    stage.mkdir()
    call("mount", "-t", "tmpfs", "tmpfs", stage)
    for own in {path.relative_to(shared).parts[0] for path in needed if shared in path.parents}:
        (stage / own).mkdir()
        call("mount", "--bind", shared / own, stage / own)
    call("mount", "--no-mtab", "--move", stage, shared)


def inside(options: argparse.Namespace) -> int:
    here, program = Path.cwd(), Path(options.command[0])
    needed = [here, Path(__file__), program, *(source for source, _ in options.show)]
    # Codex puts placeholders into /tmp, on which another Codex then trips.
    # srt names a socket there after its process id, which is the same in every lab.
    if program.name in ("codex", "srt"):
        make_private(Path("/tmp"), Path(options.inside, "tmp"), needed)
    make_private(SCRATCH, Path(options.inside, "scratch"), needed)
    for source, place in options.show:
        place.mkdir(parents=True, exist_ok=True)
        call("mount", "--bind", "--read-only", source, place)
    os.chdir(here)
    folder = SCRATCH / "lab"
    folder.mkdir()
    call("ip", "link", "set", "lo", "up")
    if options.host:
        connect(options.host, folder)
    if options.address:
        # srt refuses the addresses of the machine's interfaces, so that one is only routed here.
        call("ip", "address", "add", f"{OWN}/32", "dev", "lo")
        call("ip", "route", "add", "local", f"{options.address}/32", "dev", "lo")
        Path("/proc/sys/net/ipv4/ip_unprivileged_port_start").write_text("0")
    if options.etc:
        cover_etc(options.etc, folder)
    ids = [f"--map-user={options.user}", f"--map-group={options.user}"]
    command = [*(["unshare", *ids] if options.user else []), *options.command]
    # Apart from the terminal and the process group of whoever runs the tests.
    return subprocess.call(command, start_new_session=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", action="append", help="a name for the web server")
    parser.add_argument("--address", help="one more address of the lab's own, for servers that the command starts")
    parser.add_argument("--etc", type=Path, help="a folder of files to show in /etc")
    parser.add_argument("--show", type=Path, nargs=2, action="append", default=[], help="a folder, and where else it is to be")
    parser.add_argument("--user", type=int, default=os.getuid() or ORDINARY_USER, help="0 for root")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    parser.add_argument("command", nargs="*")
    options = parser.parse_args()
    if options.inside:
        return inside(options)
    with tempfile.TemporaryDirectory(prefix="lab-", dir=SCRATCH) as folder:
        unshare = ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--kill-child"]
        unshare += ["--map-root-user"] if os.getuid() else []
        again = [*PYTHON, __file__, "--inside", folder, "--user", str(options.user)]
        return subprocess.call([*unshare, *again, *sys.argv[1:]], timeout=240)


if __name__ == "__main__":
    sys.exit(main())
