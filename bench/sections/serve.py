"""`dwell view --serve` on a billion calls: the first picture, and zooms."""

import json
import re
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..lab import DWELL, Lab, dwell_json
from ..measure import cost_of
from ..programs import DUKTAPE
from ..table import at_most, duration, print_table

ZOOMS = 20
ZOOM_NS = 1_000_000


@dataclass
class Session:
    first_s: float
    zooms_s: list[float]
    peak_bytes: int


def fetch(address: str) -> bytes:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as answer:
        return bytes(answer.read())


def zoom(address: str, start_ns: int) -> float:
    began = time.perf_counter()
    answer = fetch(f"{address}data?from={start_ns}&to={start_ns + ZOOM_NS}")
    taken = time.perf_counter() - began
    if json.loads(answer)["timeline"]["slice_ns_min"] > 0:
        raise ValueError(f"the zoom at {start_ns} ns lacks calls")
    return taken


@contextmanager
def served(trace: Path) -> Iterator[tuple[str, int]]:
    """The address and the process id of a server."""
    with subprocess.Popen([DWELL, "view", "--serve", trace], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip(), server.pid
        finally:
            server.terminate()


def peak_bytes_of(pid: int) -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024


def use_server(trace: Path, elapsed_ns: int) -> Session:
    began = time.perf_counter()
    with served(trace) as (address, pid):
        fetch(address)
        first_s = time.perf_counter() - began
        zooms_s = [zoom(address, elapsed_ns * i // (ZOOMS + 1)) for i in range(1, ZOOMS + 1)]
        return Session(first_s, zooms_s, peak_bytes_of(pid))


def run(lab: Lab) -> None:
    calls = lab.size(1_000_000_000, 200_000)
    program = DUKTAPE.instrumented()
    trace = lab.trace([*lab.dwell(), program, lab.rounds_for(program, calls)])
    elapsed_ns = dwell_json("report", "--raw", trace)["elapsed_ns"]
    reports_s, sessions = [], []
    for _ in range(lab.size(3, 1)):
        reports_s.append(cost_of([DWELL, "report", trace]).wall_s)
        sessions.append(use_server(trace, elapsed_ns))
    first_s = statistics.median(session.first_s for session in sessions)
    zooms_s = [taken for session in sessions for taken in session.zooms_s]
    print_table(f"Duktape, about {calls:,} calls", ["Figure", "Measured", "Target"], [
        ["The first page", duration(first_s), ""],
        ["The same, against `report`", at_most(first_s / statistics.median(reports_s), 1.5),
         "at most 1.5x"],
        ["A zoom to 1 ms, median", at_most(statistics.median(zooms_s) * 1e3, 100, " ms"),
         "at most 100 ms"],
        ["The slowest zoom", at_most(max(zooms_s) * 1e3, 100, " ms"), "at most 100 ms"],
        ["Peak memory", at_most(max(each.peak_bytes for each in sessions) / 1e6, 500, " MB"),
         "under 500 MB"]],
        "Times end when the answer has arrived, before a browser would draw it.")
