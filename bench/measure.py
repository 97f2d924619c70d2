"""Runs commands and measures them, from the outside and with all their descendants."""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

Command = Sequence[object]
TIMEOUT_S = 600.0


class CommandFailed(Exception):
    pass


class TimedOut(CommandFailed):
    pass


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    user_s: float
    page_faults: float
    written_bytes: float = 0

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(*(mine - theirs for mine, theirs in zip(astuple(self), astuple(other))))


def median_cost(costs: Sequence[Cost]) -> Cost:
    return Cost(*(median(values) for values in zip(*map(astuple, costs))))


def cost_of(command: Command, timeout_s: float = TIMEOUT_S,
            stdout: int = subprocess.DEVNULL) -> Cost:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+", errors="replace") as stderr:
        start_s = time.perf_counter()
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr,
                                   start_new_session=True)
        # Popen.wait(timeout) polls, which would round the time up, and it drops the rusage.
        watchdog = threading.Timer(timeout_s, os.killpg, (process.pid, signal.SIGKILL))
        watchdog.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        finally:
            watchdog.cancel()
        wall_s = time.perf_counter() - start_s
        process.returncode = os.waitstatus_to_exitcode(status)
        if wall_s >= timeout_s:
            raise TimedOut(f"{shlex.join(words)} took over {timeout_s:.0f} s")
        if process.returncode != 0:
            stderr.seek(0)
            raise CommandFailed(f"{shlex.join(words)[:500]} ended with {process.returncode}: "
                                f"{stderr.read()[-1000:]}")
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_utime, usage.ru_minflt)


def output_of(command: Command) -> str:
    with tempfile.TemporaryFile("w+", errors="replace") as stdout:
        cost_of(command, stdout=stdout.fileno())
        stdout.seek(0)
        return stdout.read()


def cost_and_memory_of(command: Command, timeout_s: float = TIMEOUT_S) -> tuple[Cost, int]:
    """Also gives the peak resident bytes. Our own rusage would count this interpreter's."""
    with tempfile.NamedTemporaryFile("r") as kilobytes:
        cost = cost_of(["time", "-f", "%M", "-o", kilobytes.name, *command], timeout_s)
        return cost, int(kilobytes.read()) * 1024


def file_bytes(path: Path) -> int:
    """The length of a file, or of all files in a directory."""
    return sum(entry.stat().st_size for entry in [path, *path.rglob("*")] if entry.is_file())


def disk_bytes(directory: Path) -> int:
    """The space that a directory takes, in whole blocks."""
    return int(output_of(["du", "--summarize", "--block-size=1", directory]).split()[0])
