#!/usr/bin/env python3
"""`calls.py COUNT` makes random calls on files in the current folder, and prints what comes of each.

The calls are the same every time, so the output in a sandbox can be held against that outside.
"""

import ctypes
import errno
import fcntl
import os
import random
import resource
import socket
import stat
import struct
import sys
from collections.abc import Callable
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
OPENAT2, NOT_DUMPABLE, FOLLOW = 437, (4, 0), 0x400
CHANCE = random.Random(1)
NAMES = ["a", "a", "b", "b", "c", "d", "\udcff"]
FLAGS = [os.O_EXCL, os.O_TRUNC, os.O_APPEND, os.O_NOFOLLOW, os.O_SYNC]
ROOT = os.open(".", os.O_RDONLY)
TOP = Path.cwd()


def checked(answer: int) -> int:
    if answer < 0:
        raise OSError(ctypes.get_errno(), "")
    return answer


def relative() -> str:
    names = CHANCE.choices(NAMES, k=CHANCE.choice([1, 1, 1, 2, 2, 3]))
    return "/".join(names) + CHANCE.choice([""] * 16 + ["/", "/.", "/..", "x" * 300])


def path() -> str:
    return CHANCE.choice([""] * 6 + ["./", f"{TOP}/", "/proc/self/cwd/", f"/dev/fd/{ROOT}/"]) + relative()


def mode() -> int:
    return CHANCE.choice([0o777, 0o777, 0o750, 0o4711, 0o500])


def flags() -> int:
    """None waits for a FIFO's other end."""
    access = CHANCE.choice([os.O_RDONLY, os.O_WRONLY, os.O_RDWR])
    return os.O_CREAT | os.O_NONBLOCK | access | sum(flag for flag in FLAGS if CHANCE.random() < 0.2)


def described(descriptor: int) -> object:
    found = descriptor, fcntl.fcntl(descriptor, fcntl.F_GETFL), os.get_inheritable(descriptor), os.fstat(descriptor).st_mode
    os.close(descriptor)
    return found


def open_how() -> object:
    how = struct.pack("QQQ", flags(), mode(), CHANCE.choice([0, 4, 8, 16]))
    # A later kernel's fields must be zero, and fit in a page.
    how += CHANCE.choice([b""] * 8 + [bytes(9), bytes(8) + b"\1", bytes(5000)])
    return described(checked(LIBC.syscall(OPENAT2, ROOT, os.fsencode(relative()), how, len(how))))


def bind() -> object:
    with socket.socket(socket.AF_UNIX) as own:
        own.bind(relative())
        return own.getsockname()


def name_a_temporary_file() -> None:
    descriptor = os.open(".", os.O_TMPFILE | os.O_WRONLY)
    try:
        checked(LIBC.linkat(ROOT, f"/proc/self/fd/{descriptor}".encode(), ROOT, os.fsencode(path()), FOLLOW))
    finally:
        os.close(descriptor)


def create_with_no_descriptor_left() -> object:
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (ROOT + 1, limits[1]))
    try:
        return os.open("never", os.O_CREAT | os.O_WRONLY)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


CALLS: list[Callable[[], object]] = [
    lambda: described(checked(LIBC.open(os.fsencode(path()), flags(), mode()))),
    lambda: described(os.open(path(), flags(), mode(), dir_fd=ROOT)),
    open_how,
    lambda: os.mkdir(path(), mode()),
    lambda: os.mkdir(path(), dir_fd=CHANCE.choice([ROOT, ROOT, 99])),
    lambda: checked(LIBC.mkdir(None, 0)),
    lambda: os.mknod(path(), mode() | CHANCE.choice([0, stat.S_IFIFO, stat.S_IFDIR])),
    lambda: os.symlink(CHANCE.choice(["", "", f"{TOP}/"]) + CHANCE.choice(NAMES), path()),
    lambda: checked(LIBC.linkat(ROOT, os.fsencode(path()), ROOT, os.fsencode(path()), CHANCE.choice([0, FOLLOW]))),
    lambda: checked(LIBC.renameat2(ROOT, os.fsencode(path()), ROOT, os.fsencode(path()), CHANCE.choice([0, 0, 1, 2]))),
    bind,
    name_a_temporary_file,
    create_with_no_descriptor_left,
    lambda: os.umask(CHANCE.choice([0, 0o22, 0o77])),
    *[lambda: os.unlink(path())] * 5,
    *[lambda: os.rmdir(path())] * 2,
]


def main() -> None:
    os.umask(0o22)
    count = int(sys.argv[1])
    for number in range(count):
        if number == count // 2:
            LIBC.prctl(*NOT_DUMPABLE)
        call = CHANCE.randrange(len(CALLS))
        try:
            print(number, call, ascii(CALLS[call]()))
        except OSError as error:
            print(number, call, errno.errorcode.get(error.errno or 0))
    for found in sorted(Path().rglob("*")):
        print(ascii(str(found)), oct(found.lstat().st_mode))


if __name__ == "__main__":
    main()
