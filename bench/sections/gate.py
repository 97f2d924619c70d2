"""How often `diff --fail-above` is right."""

import os
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..lab import DWELL, Lab, remove, steps_per_us
from ..measure import cost_of
from ..programs import STEADY, Workload
from ..table import judge, print_table

RUNS, RUN_US, LIMIT_PERCENT, SLOWER_PERCENT = 10, 15_000, 10, 14
METRICS = ["self", "self-cpu"]
PASSED, UNDECIDED, FAILED = 0, 1, 3

# How many functions the program has, and how many of them are slower.
CASES = {(1, 0): "One hot function, unchanged", (1, 1): "One hot function, slower",
         (10, 0): "Ten functions, unchanged", (10, 1): "One of the ten slower",
         (10, 10): "All ten slower", (200, 0): "200 small functions, unchanged",
         (200, 200): "All 200 slower"}

Statuses = dict[tuple[int, int, str], Counter[int]]


@contextmanager
def load(programs: int) -> Iterator[None]:
    """Other programs that each want a core all the time."""
    others = [subprocess.Popen([STEADY.plain(), "1", str(10**12)]) for _ in range(programs)]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


def gate_status(before: Path, after: Path, metric: str) -> int:
    result = subprocess.run([DWELL, "diff", "--fail-above", str(LIMIT_PERCENT), "--metric", metric,
                             before, after], capture_output=True, text=True)
    if not result.stdout:
        raise ValueError(f"diff compared nothing: {result.stderr}")
    return result.returncode


def try_program(lab: Lab, functions: int, statuses: Statuses) -> None:
    """Records every version of the program in turns, and compares each with the first."""
    program = [Workload("Equal functions", "equal_functions.c").instrumented(),
               round(RUN_US * steps_per_us()), functions]
    before = lab.scratch / "before"
    afters = {slower: lab.scratch / f"after-{slower}" for count, slower in CASES
              if count == functions}
    for _ in range(RUNS):
        for slower, trace in [(0, before), *afters.items()]:
            cost_of([DWELL, "record", "--append", "-o", trace, "--", *program, slower,
                     SLOWER_PERCENT])
    for slower, after in afters.items():
        for metric in METRICS:
            statuses[functions, slower, metric][gate_status(before, after, metric)] += 1
        remove(after)
    remove(before)


def cell(counts: Counter[int], is_slower: bool) -> str:
    trials = counts.total()
    if is_slower:
        met = counts[PASSED] == 0 and counts[FAILED] >= trials * 19 / 20
    else:
        met = counts[PASSED] >= trials * 18 / 20 and counts[FAILED] <= trials / 20
    return judge(f"{counts[PASSED]} / {counts[UNDECIDED]} / {counts[FAILED]}", met)


def run(lab: Lab) -> None:
    trials = lab.size(20, 1)
    steps_per_us()  # Measured once, while the machine is idle.
    machines: dict[str, Statuses] = {}
    for machine, others in [("Idle", 0), ("Loaded", len(os.sched_getaffinity(0)))]:
        machines[machine] = defaultdict(Counter)
        with load(others):
            for _ in range(trials):
                for functions in sorted({count for count, _ in CASES}):
                    try_program(lab, functions, machines[machine])
    print_table(
        f"How often of {trials} the exit status was 0 / 1 / 3",
        ["Program", *(f"{machine}, `{metric}`" for machine in machines for metric in METRICS)],
        [[title, *(cell(statuses[functions, slower, metric], slower > 0)
                   for statuses in machines.values() for metric in METRICS)]
         for (functions, slower), title in CASES.items()],
        f"The limit is {LIMIT_PERCENT}%, a slower function takes {SLOWER_PERCENT}% longer, and "
        f"{RUNS} runs a side take turns. The loaded machine has one busy program for each core. "
        "A slowdown must never give 0, and must give 3 in 19 of 20. An unchanged program must give "
        "0 in 18 of 20, and 3 in at most 1.")
