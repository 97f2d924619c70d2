"""What every section works with: a scratch directory, the tracers, and a fair way to time them."""

import json
import os
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from .measure import Command, Cost, cost_of, file_bytes, median_cost, output_of
from .programs import ROOT, STEADY, peer_library

BUILD = Path(os.environ.get("DWELL_BUILD", ROOT / "build")).resolve()
DWELL = BUILD / "tools" / "dwell"
RUNTIME = BUILD / "runtime" / "libdwell.so"

Row = dict[str, Any]
Size = TypeVar("Size")


def dwell_json(command: str, *arguments: object) -> Any:
    return json.loads(output_of([DWELL, command, "--format", "json", *arguments]))


def report_rows(trace: Path, *options: str) -> dict[str, Row]:
    """By name. Of rows that share one, the first in the report is kept."""
    return {row["name"]: row for row in reversed(dwell_json("report", *options, trace)["rows"])}


def calls_in(trace: Path) -> int:
    """Counts calls, and refuses a trace that lost any: its speed would mean nothing."""
    report = dwell_json("report", trace)
    if report["lost_events"] or not report["complete"] or not report["rows"]:
        raise ValueError(f"{trace} is empty or not complete")
    return sum(row["calls"] or 0 for row in report["rows"])


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@cache
def steps_per_us() -> float:
    """How many steps of work() in workload.h this machine does in a microsecond."""
    steps = 50_000_000
    return steps / min(cost_of([STEADY.plain(), 1, steps]).wall_s for _ in range(3)) / 1e6


@dataclass
class Lab:
    """The tracer methods give the words that go before a command to trace it into `output`."""

    scratch: Path
    quick: bool
    workloads: Collection[str] = ()

    @property
    def plans(self) -> Path:
        """The XDG_CACHE_HOME of every command."""
        return self.scratch / "plans"

    @property
    def output(self) -> Path:
        return self.scratch / "output"

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.quick else full

    def dwell(self, *options: object) -> Command:
        return [DWELL, "record", "-o", self.output, *options, "--"]

    def preload(self) -> Command:
        return ["env", f"LD_PRELOAD={RUNTIME}", f"DWELL_OUTPUT={self.output}"]

    def uftrace(self, libcalls: bool = False) -> Command:
        return ["uftrace", "record", "-d", self.output, "--no-event",
                "--force" if libcalls else "--no-libcall"]

    def uftrace_patching(self) -> Command:
        return [*self.uftrace(), "-P", "."]

    def floor(self) -> Command:
        return ["env", f"LD_PRELOAD={peer_library('floor')}"]

    def keep(self, name: str) -> Path:
        """Moves the last output aside, where it stays until the name is used again."""
        kept = self.scratch / name
        remove(kept)
        return self.output.rename(kept)

    def trace(self, command: Command, name: str = "kept") -> Path:
        cost_of(command)
        return self.keep(name)

    def count_calls(self, command: Command) -> int:
        return calls_in(self.trace([*self.dwell(), *command], "counted"))

    def rounds_for(self, program: Path, calls: float) -> int:
        """The argument with which an instrumented workload makes about so many calls."""
        per_round = (self.count_calls([program, 2]) - self.count_calls([program, 0])) / 2
        return max(1, round(calls / per_round))

    def race(self, commands: Mapping[str, Command], rounds: int = 5,
             slow: Collection[str] = ()) -> dict[str, Cost]:
        """Median costs. Commands take turns, so that a change in the machine's mood hits them all.

        The `slow` ones sit out two rounds in three. Output is deleted at once, before the kernel
        starts to write it to disk during the next command. So are kept plans: each run is a first.
        """
        costs: dict[str, list[Cost]] = {name: [] for name in commands}
        for turn in range(self.size(rounds, 1)):
            for name, command in commands.items():
                if name not in slow or turn % 3 == 0:
                    cost = cost_of(command)
                    cost.written_bytes = file_bytes(self.output)
                    remove(self.output)
                    remove(self.plans)
                    costs[name].append(cost)
        return {name: median_cost(samples) for name, samples in costs.items()}
