"""Times commands in turn, so that a machine whose speed drifts treats them all alike."""

import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

# The kernel clears up after a sandbox in the background, and the next command must not pay for that.
PAUSE = 0.02
SILENT = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_RDWR, 0) for descriptor in range(3)]


def once(command: str, pause: float) -> float:
    words = shlex.split(command)
    time.sleep(pause)
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(words[0], words, os.environ, file_actions=SILENT), 0)
    milliseconds = (time.perf_counter() - start) * 1000
    if status != 0:
        sys.exit(f"this failed: {command}")
    return milliseconds


def as_it_says(command: str, pause: float) -> float:
    """For a command that times itself, and prints the seconds."""
    time.sleep(pause)
    return float(subprocess.run(shlex.split(command), check=True, stdout=subprocess.PIPE).stdout) * 1000


def medians(commands: dict[str, str], rounds: int, pause: float = PAUSE, timer: Callable[[str, float], float] = once) -> dict[str, float]:
    """In milliseconds, by name. A first round warms the caches, and does not count."""
    times = [[timer(command, pause) for command in commands.values()] for _ in range(rounds + 1)]
    return dict(zip(commands, map(statistics.median, zip(*times[1:], strict=True)), strict=True))


def show(times: dict[str, float], against: str) -> None:
    for name, milliseconds in times.items():
        print(f"  {name:38} {milliseconds:8.1f} ms {milliseconds / times[against]:8.2f} of {against}")
