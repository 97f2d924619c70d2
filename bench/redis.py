"""A Redis server of our own, on a socket in a private folder."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from . import debian
from .measure import TIMEOUT_S, Command, CommandFailed, output_of


def _tool(name: str) -> Path:
    return debian.redis() / "src" / f"redis-{name}"


@contextlib.contextmanager
def redis_server(tracer: Command) -> Iterator[Path]:
    """Gives the socket. The trace is finished once the block ends."""
    # A socket's path must be short, which that of the cache may not be.
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder) / "socket"
        command = [*tracer, _tool("server"), "--port", 0, "--unixsocket", socket, "--save", "",
                   "--dir", folder]
        with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL, start_new_session=True) as server:
            try:
                deadline_s = time.monotonic() + TIMEOUT_S
                while not socket.exists():
                    if server.poll() is not None or time.monotonic() > deadline_s:
                        raise CommandFailed("Redis did not start")
                    time.sleep(0.05)
                yield socket
                send(socket, "shutdown")
                if server.wait(TIMEOUT_S) != 0:
                    raise CommandFailed(f"Redis ended with {server.returncode}")
            finally:
                if server.poll() is None:
                    os.killpg(server.pid, signal.SIGKILL)


def send(socket: Path, *words: str) -> str:
    """Runs one command, and returns the answer."""
    return output_of([_tool("cli"), "-s", socket, *words])


def requests_per_second(socket: Path, requests: int, pipeline: int) -> float:
    """Over as many SETs as GETs, from 50 clients."""
    rows = output_of([_tool("benchmark"), "-s", socket, "-t", "set,get", "-r", 100_000, "--csv",
                      "-n", requests // 2, "-P", pipeline]).splitlines()[1:]
    return len(rows) / sum(1 / float(row.split(",")[1].strip('"')) for row in rows)
