#!/usr/bin/env python3
"""Runs a command as on a kernel that lacks a feature: `without.py FEATURE COMMAND...`."""

import ctypes
import errno
import os
import struct
import sys

# Only the newer calls have one number on every architecture. `listeners` is `seccomp`, which bwrap does without.
CALLS = {"mount_setattr": 442, "landlock": 444}
CALLS |= {"listeners": 317, "process_vm_readv": 310} if os.uname().machine == "x86_64" else {"listeners": 277, "process_vm_readv": 270}
LOAD, JUMP_EQUAL, RETURN = 0x20, 0x15, 0x06
FAIL, ALLOW = 0x0005_0000, 0x7FFF_0000
NO_NEW_PRIVILEGES, SET_SECCOMP, FILTER = 38, 22, 2


def main() -> None:
    feature, *command = sys.argv[1:]
    steps = [(LOAD, 0, 0, 0), (JUMP_EQUAL, 0, 1, CALLS[feature]), (RETURN, 0, 0, FAIL | errno.ENOSYS), (RETURN, 0, 0, ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl = ctypes.CDLL(None).prctl
    if prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) or prctl(SET_SECCOMP, FILTER, program):
        sys.exit("cannot install the filter")
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
