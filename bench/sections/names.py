"""Names and debug data: of a large binary, of long C++ names, and at ten times the size."""

import re
import time
import urllib.parse
from pathlib import Path

from ..generated import huge_duktape
from ..lab import DWELL, Lab, dwell_json, report_rows
from ..measure import Command, cost_and_memory_of
from ..programs import Workload
from ..table import at_most, duration, megabytes, print_table, times
from .serve import fetch, peak_bytes_of, served

TEMPLATES = Workload("Inlined templates", "inlined_templates.cc")
# Sorting makes ten times the work take a little longer than that.
GROWTH_MAX = 13


def large_binary(lab: Lab) -> None:
    program = huge_duktape(lab.size(500_000_000, 1))
    costs = lab.race({"plain": [program, 1], "preload": [*lab.preload(), program, 1],
                      "record": [*lab.dwell(), program, 1]}, rounds=3)
    after = costs["record"] - costs["preload"]
    print_table(f"A binary of {megabytes(program.stat().st_size)}", ["Figure", "Measured"], [
        ["The trace of `record` (at most 100 MB)",
         at_most(costs["record"].written_bytes / 1e6, 100, " MB")],
        ["The trace of a bare preload", megabytes(costs["preload"].written_bytes)],
        ["Delay to the program", duration((costs["preload"] - costs["plain"]).wall_s)],
        ["`record` after the program's end", f"{duration(after.wall_s)}, "
                                             f"{duration(after.cpu_s)} of CPU time"]])


def long_names(lab: Lab) -> None:
    program = Workload("Names", "long_names.cc").instrumented()
    trace = lab.trace([*lab.dwell(), program, lab.size(500, 1)])
    row = report_rows(trace, "--full-names")["Handler::handle"]
    index = re.findall(r", (\d+)>::handle", row["full_name"])[0]
    patterns = {"Its symbol": row["symbol"], "Its full name": row["full_name"],
                "A pattern of full names": f"Handler<*, {index}>::handle*"}
    commands = {"calls": ["calls"], "tree --callers": ["tree", "--callers"]}
    costs = lab.race({"report": [DWELL, "report", trace]}
                     | {f"{name} {way}": [DWELL, *words, pattern, trace]
                        for name, words in commands.items() for way, pattern in patterns.items()})
    print_table("One of 2,000 functions with names of 10 KB, against `report` (at most 2x)",
                ["Chosen by", *(f"`{name}`" for name in commands)],
                [[way, *(at_most(costs[f"{name} {way}"].wall_s / costs["report"].wall_s, 2)
                         for name in commands)] for way in patterns])


def read_served_source(trace: Path) -> tuple[float, int]:
    row = report_rows(trace)["run_all"]
    query = {key: row[key] for key in ("name", "module", "symbol", "file")}
    query |= {"from": 0, "to": dwell_json("report", "--raw", trace)["elapsed_ns"]}
    with served(trace) as (address, pid):
        began = time.perf_counter()
        fetch(f"{address}source?{urllib.parse.urlencode(query)}")
        return time.perf_counter() - began, peak_bytes_of(pid)


def read_debug_data(lab: Lab, count: int) -> dict[str, tuple[float, int]]:
    """The wall time and the peak memory of each feature."""
    program = TEMPLATES.build(f"-DCOUNT={count}")
    trace = lab.trace([*lab.dwell(), program, 200])
    commands: dict[str, Command] = {
        f"`{words}`": [DWELL, *words.split(), trace]
        for words in ["report", "report --inlined", "report --by line", "tree --inlined",
                      "annotate run_all", "annotate handle"]}
    commands["The plan of `--args '*'`"] = [DWELL, "plan-values", program, "*"]
    costs = lab.race(commands, rounds=3)
    return ({name: (costs[name].wall_s, cost_and_memory_of(command)[1])
             for name, command in commands.items()}
            | {"Source, in the served page": read_served_source(trace)})


def ten_times(lab: Lab) -> None:
    count = lab.size(200, 4)
    few, many = read_debug_data(lab, count), read_debug_data(lab, 10 * count)
    print_table(f"{count:,} instances of inlined templates, and ten times as many",
                ["Feature", "Time", "Ten times", f"Ratio (at most {GROWTH_MAX}x)", "Memory",
                 "Ten times", "Ratio"],
                [[name, duration(few[name][0]), duration(wall_s),
                  at_most(wall_s / few[name][0], GROWTH_MAX), megabytes(few[name][1]),
                  megabytes(peak_bytes), times(peak_bytes / few[name][1])]
                 for name, (wall_s, peak_bytes) in many.items()])


PARTS = {"binary": large_binary, "long": long_names, "inlined": ten_times}


def run(lab: Lab) -> None:
    for part in PARTS.values():
        part(lab)
