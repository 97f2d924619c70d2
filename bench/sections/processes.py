"""Thousands of short processes."""

from ..lab import DWELL, Lab, dwell_json
from ..measure import Command, disk_bytes
from ..programs import SPAWN, STEADY
from ..table import at_most, duration, print_table


def cost_row(lab: Lab, title: str, child: Command, *options: str) -> list[object]:
    count = lab.size(500, 20)
    command = [SPAWN.plain(), count, 1, *child]
    tracer = lab.dwell("--no-patch", *options)
    costs = lab.race({"plain": command, "dwell": [*tracer, *command]}, rounds=3)
    all_bytes, one_bytes = (
        disk_bytes(lab.trace([*tracer, SPAWN.plain(), each, 1, *child]))
        for each in (count + 1, 1))
    return [title, duration(costs["plain"].wall_s / count),
            at_most((costs["dwell"] - costs["plain"]).wall_s / count * 1e3, 2, " ms"),
            at_most((all_bytes - one_bytes) / count / 1e3, 20, " KB")]


def report_time_s(lab: Lab, count: int, child: Command) -> float:
    trace = lab.trace([*lab.dwell("--no-patch"), SPAWN.plain(), count, 2, *child])
    if dwell_json("report", trace)["processes"] < count:
        raise ValueError("the trace does not hold every process")
    return lab.race({"report": [DWELL, "report", trace]})["report"].wall_s


def run(lab: Lab) -> None:
    child = [STEADY.instrumented(), 100]
    print_table("What one more process costs",
                ["Process", "Untraced", "Added time (at most 2 ms)", "Disk (at most 20 KB)"],
                [cost_row(lab, "100 instrumented calls", child),
                 cost_row(lab, "`ls /` with `--libcalls --user-sys`", ["/bin/ls", "/"],
                          "--libcalls", "--user-sys")])
    count = lab.size(2000, 20)
    few_s, many_s = (report_time_s(lab, each, child) for each in (count, 10 * count))
    print_table("`report`", [f"{count:,} processes (at most 1 s)", f"{10 * count:,} processes",
                             "Ratio (at most 10x)"],
                [[at_most(few_s, 1, " s"), duration(many_s), at_most(many_s / few_s, 10)]])
