"""The cost of recording two integer arguments."""

from pathlib import Path

from ..lab import Lab
from ..measure import Command
from ..programs import Workload
from ..table import at_most, duration, print_table, ratio_of

TWO_INTEGERS = Workload("Two integers", "two_integers.c")


def run(lab: Lab) -> None:
    calls = lab.size(20_000_000, 100_000)
    rows = []
    builds: list[tuple[str, Path, list[str], Command]] = [
        ("Release", TWO_INTEGERS.plain(), ["--time", "add"], lab.uftrace_patching()),
        ("With hooks", TWO_INTEGERS.instrumented(), [], lab.uftrace())]
    for title, program, timing, uftrace in builds:
        tracers = {"plain": [], "timed": lab.dwell(*timing), "args": lab.dwell("--args", "add"),
                   "uftrace": [*uftrace, "-A", "add@arg1/i32,arg2"]}
        costs = lab.race({f"{name} {count}": [*tracer, program, count]
                          for name, tracer in tracers.items() for count in (0, calls)})
        per_call = {name: (costs[f"{name} {calls}"] - costs[f"{name} 0"]).wall_s / calls
                    for name in tracers}
        ours, theirs = (per_call[name] - per_call["plain"] for name in ("args", "uftrace"))
        rows.append([title, at_most((per_call["args"] - per_call["timed"]) * 1e9, 15, " ns"),
                     duration(ours), duration(theirs), at_most(ratio_of(ours, theirs), 1 / 3),
                     duration((costs["args 0"] - costs["timed 0"]).wall_s)])
    print_table("Added wall time per call, with two integer arguments",
                ["Build", "By the values (at most 15 ns)", "In all", "uftrace",
                 "Of uftrace (at most 0.33x)", "`--args` adds to the start"], rows)
