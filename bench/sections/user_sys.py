"""The split of CPU time into user and system time."""

from ..lab import Lab, report_rows, steps_per_us
from ..measure import Command, cost_of
from ..programs import SPAWN, Workload
from ..table import at_most, percent, print_table

USER_SYS = Workload("User and system", "user_sys.c")


def cases(lab: Lab, total_us: int, reads_per_us: float) -> dict[str, Command]:
    def command(turns: int, turn_us: int) -> Command:
        return [USER_SYS.instrumented(), turns, round(turn_us * steps_per_us()),
                max(1, round(turn_us * reads_per_us))]

    return {"One call each": command(1, total_us),
            "Taking turns every 100 µs": command(total_us // 100, 100),
            "Processes with 2 ms of each": [SPAWN.plain(), total_us // 2000, 1, *command(1, 2000)]}


def run(lab: Lab) -> None:
    total_us = lab.size(1_000_000, 20_000)
    reads = total_us // 5
    alone = {"user_heavy": cost_of([USER_SYS.plain(), 1, round(total_us * steps_per_us()), 0]),
             "system_heavy": cost_of([USER_SYS.plain(), 1, 0, reads])}
    truth = {name: cost.user_s / cost.cpu_s for name, cost in alone.items()}

    rows = []
    for title, command in cases(lab, total_us, reads / alone["system_heavy"].cpu_s / 1e6).items():
        traced = [*lab.dwell("--user-sys", "--no-patch"), *command]
        costs = lab.race({"untraced": command, "without": [*lab.dwell("--no-patch"), *command],
                          "with": traced}, rounds=3, slow=["untraced"])
        report = report_rows(lab.trace(traced))
        errors = [abs(report[name]["user_self_ns"] / report[name]["cpu_self_ns"] - user_share)
                  for name, user_share in truth.items()]
        rows.append([title, *(at_most(100 * error, 10, "") for error in errors),
                     at_most(100 * (costs["with"].wall_s / costs["without"].wall_s - 1), 10, "%"),
                     percent(costs["with"].wall_s / costs["untraced"].wall_s - 1)])
    print_table("Error in the user share, in points (at most 10)",
                ["One second of each function", "User-heavy", "System-heavy",
                 "Run time that `--user-sys` adds (at most 10%)", "Over the untraced run"], rows,
                "The truth is each function's share when it runs alone and untraced: "
                f"{' and '.join(map(percent, truth.values()))}.")
