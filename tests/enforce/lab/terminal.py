#!/usr/bin/env python3
"""Plays a person at a shell on a terminal: `terminal.py SCENE PREFIX...`.

Each program of the scene is started through PREFIX. The scene prints the statuses that the shell
reports, and fails if the screen does not show what it waits for.
"""

import errno
import fcntl
import os
import pty
import re
import select
import shlex
import signal
import sys
import termios
import tty
from pathlib import Path

CTRL_C, CTRL_Z = "\x03", "\x1a"
PATIENCE = 60


class Terminal:
    def __init__(self, prefix: list[str]) -> None:
        self.prefix, self.screen = shlex.join(prefix), ""
        pid, self.master = pty.fork()
        if pid == 0:
            os.execvpe("bash", ["bash", "--norc", "--noediting"], os.environ | {"PS1": "outer($?) "})
        self.status()

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def expect(self, pattern: str) -> re.Match[str]:
        while not (found := re.search(pattern, self.screen)):
            if not select.select([self.master], [], [], PATIENCE)[0]:
                sys.exit(f"no {pattern!r} in {self.screen!r}")
            self.screen += os.read(self.master, 4096).decode()
        self.screen = self.screen[found.end() :]
        return found

    def status(self, shell: str = "outer") -> str:
        return self.expect(shell + r"\((\d+)\) ")[1]

    def command(self, program: str) -> str:
        """The shell's words for one of the programs below."""
        return f"{self.prefix} {shlex.join([sys.executable, '-B', __file__, '--be', program])}"


# ---- Programs


def counter() -> None:
    """Exits 7 if it was interrupted just once."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    print("ready", flush=True)
    signal.sigwait([signal.SIGINT])
    sys.exit(8 if signal.sigtimedwait([signal.SIGINT], 0.2) else 7)


def sleeper() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    print("ready", flush=True)
    signal.pause()


def editor() -> None:
    """Takes Ctrl-Z as a key and suspends itself, as full-screen programs do."""
    signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"size %d\n" % termios.tcgetwinsize(0)[1]))
    cooked = termios.tcgetattr(0)
    while True:
        tty.setraw(0)
        os.write(1, b"drawn\n")
        key = os.read(0, 1).decode()
        termios.tcsetattr(0, termios.TCSANOW, cooked)
        if key != CTRL_Z:
            return
        os.kill(0, signal.SIGTSTP)


def reader() -> None:
    print("ready", flush=True)
    while not Path("go").exists():
        select.select([], [], [], 0.02)
    with open("/dev/tty") as keys:
        line = keys.readline()
    sys.exit(len(line.strip()))


def typist() -> None:
    try:
        fcntl.ioctl(0, termios.TIOCSTI, b" ")
        print("result typed")
    except OSError as error:
        print("result", errno.errorcode[error.errno or 0])


# ---- Scenes


def interrupt(terminal: Terminal) -> None:
    alone, in_a_pipeline = terminal.command("counter"), f"true | {terminal.command('counter')}"
    in_a_script = shlex.join(["bash", "-c", f"{terminal.command('sleeper')}; exit 9"])
    for line in alone, in_a_pipeline, in_a_script:
        terminal.type(line + "\n")
        terminal.expect("ready")
        terminal.type(CTRL_C)
        print(terminal.status())


def full_screen(terminal: Terminal) -> None:
    terminal.type(terminal.command("editor") + "\n")
    terminal.expect("drawn")
    termios.tcsetwinsize(terminal.master, (30, 99))
    terminal.expect("size 99")
    terminal.type(CTRL_Z)
    print(terminal.status())
    terminal.type("fg\n")
    terminal.expect("drawn")
    terminal.type("q")
    print(terminal.status())
    # A pipeline stops and goes on as a whole.
    terminal.type(terminal.command("reader") + " | cat\n")
    terminal.expect("ready")
    terminal.type(CTRL_Z)
    terminal.expect("Stopped")
    terminal.status()
    terminal.type("touch go; fg\nline\n")
    print(terminal.status())


def inner_shell(terminal: Terminal) -> None:
    for shell in "bash --norc --noediting", "dash":
        terminal.type(f"{terminal.prefix} env 'PS1=inner($?) ' {shell} -i\n")
        terminal.status("inner")
        terminal.type(shlex.join([sys.executable, "-B", __file__, "--be", "sleeper"]) + "\n")
        terminal.expect("ready")
        terminal.type(CTRL_Z)
        print(terminal.status("inner"))
        terminal.type("exit 5\nexit 5\n")
        print(terminal.status())
    # The shell inside a script gives the terminal back to the script.
    script = f"{terminal.prefix} bash --norc -ic true; echo ready$?; read -r line"
    terminal.type(shlex.join(["sh", "-c", script]) + "\n")
    terminal.expect("ready0")
    terminal.type("line\n")
    print(terminal.status())


def background(terminal: Terminal) -> None:
    terminal.type(terminal.command("reader") + " &\n")
    terminal.expect("ready")
    terminal.type("fg\n")
    terminal.expect("--be reader")
    Path("go").touch()
    terminal.type("abc\n")
    print(terminal.status())


def type_ahead(terminal: Terminal) -> None:
    terminal.type(terminal.command("typist") + "\n")
    print(terminal.expect(r"result (\w+)\r")[1])


def main() -> None:
    name, *rest = sys.argv[1:]
    if name == "--be":
        {program.__name__: program for program in (counter, sleeper, editor, reader, typist)}[rest[0]]()
    else:
        scenes = (interrupt, full_screen, inner_shell, background, type_ahead)
        {scene.__name__: scene for scene in scenes}[name](Terminal(rest))


if __name__ == "__main__":
    main()
