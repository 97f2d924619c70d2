"""The split of waiting into blocked and runnable time."""

from ..lab import Lab, report_rows
from ..measure import output_of
from ..programs import Workload
from ..table import at_most, duration, print_table, times

KNOWN_WAITS = Workload("Known waits", "known_waits.c")
CASES = {"sleep": "A sleep", "lock": "A lock", "crowd": "Four spinning threads on one core",
         "wake": "Sleeps on a busy and a free core in turn", "mixed": "Sleep and work in one call",
         "yield": "`sched_yield` on a busy core", "brief": "Threads that sleep once and end",
         "server": "Two threads that wake each other"}


def accuracy(lab: Lab) -> None:
    builds = {"hooks": KNOWN_WAITS.instrumented(), "patched": KNOWN_WAITS.plain()}
    rows = []
    for case, title in CASES.items():
        for build, program in builds.items():
            truths = output_of([*lab.dwell(), program, case, lab.size(200, 8)])
            report = report_rows(lab.keep("kept"))
            for name, *told in map(str.split, truths.splitlines()):
                truth = dict(zip(("blocked", "runnable"), map(int, told)))
                # A part that is next to nothing is judged against a twentieth of the wait.
                least = sum(truth.values()) / 20
                errors = [abs(report[name][f"{part}_total_ns"] - ns) / max(ns, least)
                          for part, ns in truth.items()]
                rows.append([f"{title}: `{name}`, {build}",
                             *(duration(max(ns, 0) / 1e9) for ns in truth.values()),
                             *(at_most(100 * error, 10, "%") for error in errors)])
    print_table("Error in the split of a wait (at most 10%)",
                ["Case", "Blocked", "Runnable", "Error in blocked", "Error in runnable"], rows,
                "The truth is what each call reads from its thread's clocks and `schedstat`.")


def cost(lab: Lab) -> None:
    rounds = lab.size(1000, 10)
    command = [KNOWN_WAITS.instrumented(), "server", rounds]
    costs = lab.race({"untraced": command, "wall": [*lab.dwell("--clock=wall"), *command],
                      "auto": [*lab.dwell(), *command]})
    base_s = costs["untraced"].wall_s
    print_table("Run time of two threads that wake each other on one core",
                ["Waits a second, untraced", "`--clock=wall`", "Default"],
                [[f"{rounds * 400 / base_s:,.0f}",
                  *(times(costs[clock].wall_s / base_s) for clock in ("wall", "auto"))]])


def run(lab: Lab) -> None:
    accuracy(lab)
    cost(lab)
