"""Every command from a thousand calls to a billion."""

from dataclasses import dataclass
from pathlib import Path

from ..lab import DWELL, Lab, dwell_json, remove
from ..measure import Command, cost_and_memory_of, file_bytes
from ..programs import DUKTAPE, STEADY
from ..readers import readers
from ..table import at_most, duration, judge, megabytes, print_table, times

# Peak memory wanders by about this much between two runs on the same trace.
MEMORY_NOISE = 1.1


@dataclass
class Reading:
    wall_s: float
    peak_bytes: int
    written_bytes: int


def small_traces(lab: Lab) -> None:
    programs = {"1,000 calls": [STEADY.instrumented(), 1000],
                "Duktape, one round": [DUKTAPE.instrumented(), 1]}
    columns = []
    for command in programs.values():
        trace = lab.trace([*lab.dwell("--call-sites"), *command])
        columns.append(lab.race(
            {"record": [*lab.dwell(), *command], "bare preload": [*lab.preload(), *command],
             **readers(lab, trace), "replay": [DWELL, "replay", trace],
             "annotate": [DWELL, "annotate", "main", trace]}))
    small, larger = columns
    print_table("Small traces", ["Command", "1,000 calls (at most 30 ms)", "Duktape, one round"],
                [[f"`{name}`", at_most(cost.wall_s * 1e3, 30, " ms"), duration(larger[name].wall_s)]
                 for name, cost in small.items()])


def seek_command(trace: Path) -> Command:
    middle_ns = dwell_json("report", "--raw", trace)["elapsed_ns"] // 2
    return [DWELL, "replay", "--from", f"{middle_ns}ns", "--to", f"{middle_ns + 100_000}ns", trace]


def measure(lab: Lab, rounds: int) -> dict[str, Reading]:
    def read(command: Command) -> Reading:
        remove(lab.output)
        cost, peak_bytes = cost_and_memory_of(command)
        return Reading(cost.wall_s, peak_bytes, file_bytes(lab.output))

    command = [DUKTAPE.instrumented(), rounds]
    readings = {"bare preload": read([*lab.preload(), *command]),
                "record": read([*lab.dwell(), *command])}
    trace = lab.keep("kept")
    commands = readers(lab, trace) | {"replay, 100 µs of the middle": seek_command(trace)}
    readings |= {name: read(reader) for name, reader in commands.items()}
    remove(lab.output)
    return readings


def large_traces(lab: Lab) -> None:
    calls = lab.size(100_000_000, 200_000)
    rounds = lab.rounds_for(DUKTAPE.instrumented(), calls)
    few, many = measure(lab, rounds), measure(lab, 10 * rounds)
    print_table(
        f"Duktape, about {calls:,} calls and ten times as many, one run each",
        ["Command", "Time", "Ten times", "Ratio (at most 11x)", "Memory", "Ten times",
         "Ratio (no more)", "Writes"],
        [[f"`{name}`", duration(few[name].wall_s), duration(reading.wall_s),
          at_most(reading.wall_s / few[name].wall_s, 11),
          megabytes(few[name].peak_bytes), megabytes(reading.peak_bytes),
          judge(times(reading.peak_bytes / few[name].peak_bytes),
                reading.peak_bytes <= MEMORY_NOISE * few[name].peak_bytes),
          megabytes(reading.written_bytes) if reading.written_bytes else ""]
         for name, reading in many.items()],
        f"Memory counts as no more up to {MEMORY_NOISE}x.")
    print_table(f"About {10 * calls:,} calls", ["Figure", "Measured", "Target"], [
        ["Memory of `report`", at_most(many["report"].peak_bytes / 1e6, 256, " MB"),
         "under 256 MB"],
        ["Page of `view`", at_most(many["view"].written_bytes / 1e6, 10, " MB"), "under 10 MB"],
        ["Time of `view`", at_most(many["view"].wall_s / many["report"].wall_s, 3),
         "at most 3x `report`'s"]])


def run(lab: Lab) -> None:
    small_traces(lab)
    large_traces(lab)
