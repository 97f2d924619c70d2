"""How often `diff` is right about functions that only samples can time."""

import json
import os
import subprocess
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from ..lab import DWELL, Lab, remove, report_rows
from ..measure import Command, cost_of
from ..programs import WITHOUT_PERF, Workload
from ..table import judge, percent, print_table
from .gate import FAILED, LIMIT_PERCENT, PASSED, RUNS, UNDECIDED, cell

PROGRAM = Workload("Tiny functions", "tiny_functions.c")
CALL_NS, ROUND_NS, MEMCPY_SHARE = 10, 100, 0.3
# Each version is recorded this many times in a group, and each copy is compared with each other.
COPIES = 2


@dataclass(frozen=True)
class Version:
    title: str
    part: str = ""
    percent_slower: int = 0


UNCHANGED = Version("Unchanged")
TARGET = Version("`tenth` takes 20% longer", "tenth", 20)
TENTH = Version("`tenth` takes 14% longer", "tenth", 14)
MEMCPY = Version("`memcpy` takes 14% longer", "memcpy", 14)
ALL = Version("All takes 14% longer", "all", 14)


@dataclass(frozen=True)
class Setting:
    title: str
    run_s: float
    slower: tuple[Version, ...]
    has_perf: bool = True


SETTINGS = [Setting("1 s", 1, (TARGET, TENTH)),
            Setting("1 s, ticks only", 1, (TARGET,), has_perf=False),
            Setting("0.2 s", 0.2, (TARGET, TENTH, MEMCPY, ALL)),
            Setting("10 ms", 0.01, (TARGET, TENTH, MEMCPY, ALL))]


@dataclass
class Outcome:
    version: Version
    status: int
    changed: dict[str, str]


def calibrate(lab: Lab) -> tuple[list[int], str]:
    """The arguments for the right length of a call and share of memcpy(), and what they give."""
    rounds, steps, copies = lab.size(20_000_000, 1_000_000), 10, 1000
    for attempt in range(3):
        rows = report_rows(lab.trace([*lab.dwell(), PROGRAM.plain(), rounds, steps, copies]))
        # compute() is seven times tenth(), and its time is measured.
        compute_ns, copy_ns = (rows[name]["cpu_total_ns"] for name in ("compute", "copy"))
        if attempt < 2:
            steps = max(1, round(steps * 7 * CALL_NS * rounds / compute_ns))
            copies = round(copies * MEMCPY_SHARE * ROUND_NS * rounds / copy_ns)
    tenth_ns, all_ns = rows["tenth"]["cpu_self_ns"], compute_ns + copy_ns
    return [steps, copies], (f"`tenth` takes {tenth_ns / rounds:.1f} ns a call and "
                             f"{percent(tenth_ns / all_ns)} of the program, and `memcpy` "
                             f"{percent(copy_ns / all_ns)}.")


def compare(version: Version, before: Path, after: Path) -> Outcome:
    result = subprocess.run([DWELL, "diff", "--fail-above", str(LIMIT_PERCENT), "--format", "json",
                             before, after], capture_output=True, text=True)
    if not result.stdout:
        raise ValueError(f"diff compared nothing: {result.stderr}")
    return Outcome(version, result.returncode,
                   {row["name"]: row["verdict"] for row in json.loads(result.stdout)["rows"]
                    if row["verdict"] not in ("same", "untested")})


def try_group(folder: Path, setting: Setting, program: Command, runs: int) -> list[Outcome]:
    """Records every copy of every version in turns."""
    copies = range(COPIES)
    traces = {(version, copy): folder / f"{index}-{copy}" for copy in copies
              for index, version in enumerate((UNCHANGED, *setting.slower))}
    launcher = [] if setting.has_perf else [WITHOUT_PERF.plain()]
    folder.mkdir()
    for _, ((version, _), trace) in product(range(runs), traces.items()):
        cost_of([*launcher, DWELL, "record", "--append", "-o", trace, "--", *program, version.part,
                 version.percent_slower])
    outcomes = [compare(version, traces[UNCHANGED, old], traces[version, new])
                for version, old, new in product(setting.slower, copies, copies)]
    outcomes += [compare(UNCHANGED, traces[version, old], traces[version, new])
                 for version, old, new in product((UNCHANGED, TARGET), copies, copies)
                 if old != new]
    remove(folder)
    return outcomes


def naming_cell(setting: Setting, outcomes: list[Outcome]) -> str:
    found = sum(outcome.changed.get("tenth") == "slower" for outcome in outcomes)
    if setting is not SETTINGS[0]:
        return str(found)
    return judge(str(found), found >= len(outcomes) * 18 / 20)


def status_cell(version: Version, outcomes: list[Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    if not outcomes:
        return ""
    if version is UNCHANGED:
        return cell(counts, is_slower=False)
    return judge(f"{counts[PASSED]} / {counts[UNDECIDED]} / {counts[FAILED]}", counts[PASSED] == 0)


def run(lab: Lab) -> None:
    groups = lab.size(5, 1)
    arguments, shares = calibrate(lab)
    results: dict[Setting, dict[Version, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    WITHOUT_PERF.plain()  # Built before the threads start.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [(setting, pool.submit(
            try_group, lab.scratch / f"group-{index}", setting,
            [PROGRAM.plain(), round(lab.size(setting.run_s, 0.005) * 1e9 / ROUND_NS), *arguments],
            lab.size(RUNS, 1)))
            for index, (setting, _) in enumerate(product(SETTINGS, range(groups)))]
    for setting, job in jobs:
        for outcome in job.result():
            results[setting][outcome.version].append(outcome)

    trials, columns = groups * COPIES**2, [setting.title for setting in SETTINGS]
    print_table(
        f"What `diff` names in {trials} comparisons", ["Length of a run", *columns],
        [[f"{TARGET.title}, and is `slower`",
          *(naming_cell(setting, results[setting][TARGET]) for setting in SETTINGS)],
         ["Unchanged, and some row has a verdict",
          *(sum(bool(outcome.changed) for outcome in results[setting][UNCHANGED])
            for setting in SETTINGS)]],
        f"{shares} {RUNS} runs a side take turns. Each trace is part of {COPIES} comparisons of a "
        "row, and each core records one program. With runs of 1 s, 18 of 20 must be named.")
    print_table(
        f"How often of {trials} the exit status was 0 / 1 / 3", ["Length of a run", *columns],
        [[version.title, *(status_cell(version, results[setting][version]) for setting in SETTINGS)]
         for version in (UNCHANGED, TARGET, TENTH, MEMCPY, ALL)],
        f"The limit is {LIMIT_PERCENT}%. A slowdown must never give 0. An unchanged program must "
        "give 0 in 18 of 20, and 3 in at most 1.")
