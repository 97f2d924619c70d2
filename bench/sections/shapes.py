"""Every command on programs of unusual shape."""

import sys
from statistics import median

from ..generated import caller_of, huge_duktape, library_objects, link_library
from ..lab import DWELL, Lab, calls_in, remove
from ..measure import Command, CommandFailed, TimedOut, cost_and_memory_of, file_bytes
from ..programs import FIBONACCI, IMAGES, INSTRUMENT, NEIGHBOURS, Workload
from ..readers import EXPORTS, readers
from ..table import duration, judge, megabytes, print_table

PATIENCE_S = 10
OUTPUT_BYTES_MAX = 2_000_000_000
# Seconds and bytes, by the last word of a shape and by command.
TARGETS: dict[str, dict[str, tuple[float, float]]] = {
    "functions": {"view": (1, 150e6)},
    "paths": {"view": (1, 150e6), "tree": (0.4, 120e6),
              **{f"export {name}": (0.4, 120e6) for name in EXPORTS}},
}


def shapes(lab: Lab) -> dict[str, Command]:
    functions = lab.size(200_000, 2000)
    threads = lab.size(1000, 20)
    frames = lab.size(1_000_000, 1000)
    levels = lab.size(21, 10)
    huge = huge_duktape(lab.size(500_000_000, 1))
    many = caller_of(link_library(library_objects(functions, INSTRUMENT)))
    commands: dict[str, Command] = {
        f"{functions:,} functions": [many, functions, 5],
        f"{threads:,} threads": [FIBONACCI.instrumented(), threads, threads],
        f"{frames:,} frames deep": [Workload("Deep", "deep.c").instrumented(), frames],
        f"{2 ** levels:,} paths": [Workload("Paths", "paths.cc").instrumented(), levels],
        "Long C++ names": [Workload("Names", "long_names.cc").instrumented(), lab.size(500, 1)],
        f"A binary of {megabytes(huge.stat().st_size)}": [huge, 1],
    }
    for workload in (IMAGES, NEIGHBOURS):
        program = workload.instrumented()
        commands[workload.title] = [program, lab.rounds_for(program, lab.size(10_000_000, 1))]
    return commands


def time_and_memory(lab: Lab, command: Command) -> str:
    try:
        cost, peak_bytes = cost_and_memory_of(["prlimit", f"--fsize={OUTPUT_BYTES_MAX}", *command],
                                              PATIENCE_S)
    except CommandFailed as error:
        print(error, file=sys.stderr)
        return judge(f"over {PATIENCE_S} s" if isinstance(error, TimedOut) else "failed", False)
    finally:
        remove(lab.output)
    return f"{duration(cost.wall_s)}, {megabytes(peak_bytes)}"


def measure(lab: Lab, command: Command) -> dict[str, str]:
    trace = lab.trace([*lab.dwell(), *command])
    commands = {"Untraced": command, "`record`": [*lab.dwell(), *command],
                "Bare preload": [*lab.preload(), *command]}
    commands |= {f"`{name}`": reader for name, reader in readers(lab, trace).items()}
    commands["`replay`"] = [DWELL, "replay", trace]
    return ({"Calls": f"{calls_in(trace):,}", "Trace": megabytes(file_bytes(trace))}
            | {name: time_and_memory(lab, each) for name, each in commands.items()})


def against_targets(lab: Lab, shape: str, command: Command) -> list[list[str]]:
    commands = readers(lab, lab.trace([*lab.dwell(), *command]))
    rows = []
    for name, (limit_s, limit_bytes) in TARGETS[shape.split()[-1]].items():
        runs = []
        for _ in range(lab.size(3, 1)):
            runs.append(cost_and_memory_of(commands[name]))
            remove(lab.output)
        wall_s = median(cost.wall_s for cost, _ in runs)
        peak_bytes = max(peak_bytes for _, peak_bytes in runs)
        rows.append([f"`{name}` on {shape}", judge(duration(wall_s), wall_s <= limit_s),
                     judge(megabytes(peak_bytes), peak_bytes <= limit_bytes),
                     f"{duration(limit_s)}, {megabytes(limit_bytes)}"])
    return rows


def run(lab: Lab) -> None:
    commands = list(shapes(lab).items())
    print_table("Readers against their targets", ["Command", "Time", "Peak memory", "Target"],
                [row for shape, command in commands if shape.split()[-1] in TARGETS
                 for row in against_targets(lab, shape, command)])
    for title, half in [("Many functions, threads, frames and paths", commands[:4]),
                        ("Large names, a large binary, and two more real programs", commands[4:])]:
        results = {name: measure(lab, command) for name, command in half}
        print_table(title, ["Time and peak memory, one run", *results],
                    [[name, *(result[name] for result in results.values())]
                     for name in next(iter(results.values()))])
