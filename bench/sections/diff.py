"""How often `diff` is right."""

from pathlib import Path

from ..lab import Lab, dwell_json, steps_per_us
from ..programs import DUKTAPE, Workload
from ..table import judge, print_table

RUNS = 10


def changes(before: Path, after: Path) -> dict[str, str]:
    return {row["name"]: row["verdict"] for row in dwell_json("diff", before, after)["rows"]
            if row["verdict"] in ("slower", "faster")}


def alarm_row(title: str, alarms: int, trials: int) -> list[str]:
    return [title, judge(f"{alarms} false alarms", alarms <= trials / 20), "at most 1 in 20"]


def run(lab: Lab) -> None:
    def record(name: str, *command: object) -> Path:
        return lab.trace([*lab.dwell("--repeat", RUNS), *command], name)

    stages = [Workload("Stages", "stages.c").instrumented(), round(25 * steps_per_us())]
    duktape = [DUKTAPE.instrumented(), lab.size(4, 1)]
    trials = lab.size(20, 1)
    stages_alarms = duktape_alarms = found = 0
    for _ in range(trials):
        before = record("before", *stages)
        stages_alarms += bool(changes(before, record("after", *stages)))
        found += changes(before, record("after", *stages, 10)) == {"stage_3": "slower"}
        duktape_alarms += bool(changes(record("before", *duktape), record("after", *duktape)))
    print_table(
        f"{trials} comparisons, with {RUNS} runs a side", ["Comparison", "Outcome", "Target"],
        [alarm_row("Ten equal functions, unchanged", stages_alarms, trials),
         alarm_row("Duktape, unchanged", duktape_alarms, trials),
         ["One of the ten is 10% slower",
          judge(f"found alone {found} times", found >= trials * 19 / 20), "at least 19 in 20"]],
        "Each side is one `dwell record --repeat`, so the machine may drift between the two.")
