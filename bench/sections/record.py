"""The cost of recording with default settings."""

import os
from dataclasses import dataclass

from ..lab import DWELL, Lab, calls_in, remove, steps_per_us
from ..measure import Command, Cost, cost_and_memory_of, file_bytes
from ..programs import DUKTAPE, FIBONACCI, JSON, STEADY, Workload
from ..table import (at_least, at_most, duration, megabytes, number, percent, print_table, ratio_of,
                     times)

# About half a million calls each. XRay sees only those that are left after inlining.
XRAY_ROUNDS = {FIBONACCI: 100, DUKTAPE: 20, JSON: 15}


@dataclass
class Result:
    title: str
    calls: int
    added: dict[str, Cost]
    bytes_per_call: float

    def wall(self, tracer: str) -> str:
        return duration(self.added[tracer].wall_s / self.calls)

    def cpu(self, tracer: str) -> str:
        return duration(self.added[tracer].cpu_s / self.calls)

    def wall_ratio(self, peer: str) -> float:
        return ratio_of(self.added["dwell"].wall_s, self.added[peer].wall_s)


def measure(lab: Lab, title: str, command: Command) -> Result:
    costs = lab.race({"empty": command,
                      "floor": [*lab.floor(), *command],
                      "dwell": [*lab.dwell(), *command],
                      "uftrace": [*lab.uftrace(), *command]}, rounds=7, slow=["uftrace"])
    calls = lab.count_calls(command)
    # A run with no rounds has the same names and debug data, so the rest is events.
    idle = lab.trace([*lab.dwell(), command[0], 0])
    return Result(title, calls, {name: cost - costs["empty"] for name, cost in costs.items()},
                  (costs["dwell"].written_bytes - file_bytes(idle)) / (calls - calls_in(idle)))


def print_one_thread(results: list[Result]) -> None:
    print_table(
        "Added wall time per call, one thread",
        ["Workload", "Calls", "Floor", "dwell", "uftrace", "Of the floor (at most 1.35x)",
         "(aim: 1.15x)", "Of uftrace (at most 0.25x)"],
        [[each.title, f"{each.calls:,}", *map(each.wall, ["floor", "dwell", "uftrace"]),
          at_most(each.wall_ratio("floor"), 1.35), at_most(each.wall_ratio("floor"), 1.15),
          at_most(each.wall_ratio("uftrace"), 1 / 4)] for each in results],
        "The whole command is timed, less the same binary with glibc's empty hooks. "
        "The floor is a hook that only reads the cycle counter.")
    rows = []
    for each in results:
        ratio = each.added["dwell"].cpu_s / each.added["uftrace"].cpu_s
        size = each.bytes_per_call
        rows.append([each.title, each.cpu("dwell"), each.cpu("uftrace"), at_most(ratio, 1 / 3),
                     at_most(ratio, 1 / 5), at_most(size, 1, ""),
                     "" if each.title == FIBONACCI.title else at_most(size, 0.5, ""),
                     number(each.added["uftrace"].written_bytes / each.calls)])
    print_table("Added CPU time, over all threads, and bytes per call",
                ["Workload", "dwell", "uftrace", "Of uftrace (at most 0.33x)", "(aim: 0.2x)",
                 "Bytes (at most 1)", "(aim: 0.5)", "uftrace's bytes"], rows)


def one_core_row(lab: Lab, result: Result, command: Command) -> list[object]:
    pinned = ["taskset", "--cpu-list", max(os.sched_getaffinity(0))]
    costs = lab.race({"empty": [*pinned, *command], "floor": [*pinned, *lab.floor(), *command],
                      "dwell": [*pinned, *lab.dwell(), *command]}, rounds=7)
    floor_s, dwell_s = ((costs[name] - costs["empty"]).wall_s for name in ("floor", "dwell"))
    return [result.title, duration(floor_s / result.calls), duration(dwell_s / result.calls),
            *(at_most(ratio_of(dwell_s, floor_s), limit) for limit in (1.6, 1.4))]


def busy_threads(lab: Lab, calls: int) -> None:
    program = FIBONACCI.instrumented()
    rounds = lab.rounds_for(program, calls)
    rows = []
    for threads in (2, 16):
        result = measure(lab, str(threads), [program, rounds, threads])
        rows.append([threads, *map(result.wall, ["floor", "dwell", "uftrace"]),
                     at_most(result.wall_ratio("uftrace"), 1 / 3)])
    print_table("Added wall time per call, busy threads",
                ["Threads", "Floor", "dwell", "uftrace", "Of uftrace (at most 0.33x)"], rows,
                "dwell's traces are checked to be complete, with no event lost.")

    rows = []
    for threads in (1, 2, 16):
        command = [program, rounds * 4, threads]
        _, untraced = cost_and_memory_of(command)
        _, traced = cost_and_memory_of([*lab.preload(), *command])
        remove(lab.output)
        rows.append([threads, megabytes(traced - untraced),
                     at_most((traced - untraced) / threads / 1e6, 8, " MB")])
    print_table("Added resident memory", ["Busy threads", "In all", "Per thread (at most 8 MB)"],
                rows)


def long_functions(lab: Lab) -> None:
    command = [STEADY.instrumented(), lab.size(100_000, 1000), round(5 * steps_per_us())]
    costs = lab.race({"empty": command, "dwell": [*lab.dwell(), *command],
                      "uftrace": [*lab.uftrace(), *command]})
    slowdown = {name: cost.wall_s / costs["empty"].wall_s - 1 for name, cost in costs.items()}
    print_table("A program of 5 µs functions", ["Tracer", "Slower by (at most 3%)"],
                [["dwell", at_most(100 * slowdown["dwell"], 3, "%")],
                 ["uftrace", percent(slowdown["uftrace"])]])


def xray_row(lab: Lab, workload: Workload, result: Result) -> list[object]:
    program = workload.build("-fxray-instrument", "-fxray-instruction-threshold=1",
                             compiler="clang")
    command = [program, lab.size(XRAY_ROUNDS[workload], 1)]
    lab.output.mkdir()
    options = [f"XRAY_OPTIONS=patch_premain=true xray_mode=xray-basic "
               f"xray_logfile_base='{lab.output}/'",
               "XRAY_BASIC_OPTIONS=func_duration_threshold_us=0 max_stack_depth=1024"]
    traced = lab.race({"xray": ["env", *options, *command]}, rounds=1)["xray"]
    added = traced - lab.race({"off": command})["off"]
    call_s = added.wall_s / (added.written_bytes / 64)
    return [workload.title, result.wall("dwell"), duration(call_s),
            times(result.added["dwell"].wall_s / result.calls / call_s)]


def report_row(lab: Lab, title: str, command: Command) -> list[object]:
    ours = lab.trace([*lab.dwell(), *command], "ours")
    theirs = lab.trace([*lab.uftrace(), *command], "theirs")
    costs = lab.race({"dwell": [DWELL, "report", ours],
                      "uftrace": ["uftrace", "report", "-d", theirs]}, rounds=3, slow=["uftrace"])
    remove(theirs)
    calls = calls_in(ours)
    speedup = costs["uftrace"].wall_s / costs["dwell"].wall_s
    return [title, *(duration(cost.wall_s / calls) for cost in costs.values()),
            at_least(speedup, 20), at_least(speedup, 40),
            at_most(costs["dwell"].wall_s / calls * 1e9, 2.5, " ns")]


def run(lab: Lab) -> None:
    calls = lab.size(12_000_000, 100_000)
    commands = {workload: [workload.instrumented(), lab.rounds_for(workload.instrumented(), calls)]
                for workload in (FIBONACCI, DUKTAPE, JSON)}
    results = {workload: measure(lab, workload.title, command)
               for workload, command in commands.items()}
    print_one_thread(list(results.values()))
    print_table("Added wall time per call, on one core with the drain",
                ["Workload", "Floor", "dwell", "Of the floor (at most 1.6x)", "(aim: 1.4x)"],
                [one_core_row(lab, each, commands[workload]) for workload, each in results.items()])
    busy_threads(lab, calls)
    long_functions(lab)
    print_table("Beside XRay", ["Workload", "dwell, added per call", "XRay", "Of XRay"],
                [xray_row(lab, workload, result) for workload, result in results.items()],
                "XRay's basic mode, on a shorter run of a clang build, less the same binary "
                "unpatched. Its calls are counted from its log, at 64 bytes each.")
    print_table("`report`, per call",
                ["Workload", "dwell", "uftrace", "Faster by (at least 20x)", "(aim: 40x)",
                 "dwell (at most 2.5 ns)"],
                [report_row(lab, each.title, command) for each, command in commands.items()])
