"""Every reading command, against `report` and against uftrace."""

from ..lab import DWELL, Lab
from ..programs import DUKTAPE
from ..readers import readers
from ..table import at_least, at_most, duration, print_table, times

LIMITS = {"tree": 2, "tree --callers": 2, "calls": 2, "order": 2, "tune": 1.5, "view": 1.5}


def against_report(lab: Lab) -> None:
    program = DUKTAPE.instrumented()
    calls = lab.size(50_000_000, 100_000)
    command = [program, lab.rounds_for(program, calls)]
    commands = readers(lab, lab.trace([*lab.dwell(), *command]))
    with_sites = lab.trace([*lab.dwell("--call-sites"), *command], "sites")
    commands["annotate"] = [DWELL, "annotate", "duk__js_execute_bytecode_inner", with_sites]
    costs = lab.race(commands, rounds=3)
    rows = []
    for name, cost in costs.items():
        ratio = cost.wall_s / costs["report"].wall_s
        rows.append([f"`{name}`", duration(cost.wall_s),
                     *([at_most(ratio, LIMITS[name]), f"at most {LIMITS[name]}x"] if name in LIMITS
                       else [times(ratio), ""])])
    print_table(f"Duktape, about {calls:,} calls",
                ["Command", "Time", "Of `report`", "Target"], rows)


def against_uftrace(lab: Lab) -> None:
    program = DUKTAPE.instrumented()
    calls = lab.size(2_000_000, 100_000)
    command = [program, lab.rounds_for(program, calls)]
    ours = lab.trace([*lab.dwell(), *command], "ours")
    theirs = lab.trace([*lab.uftrace(), *command], "theirs")
    pairs: dict[str, tuple[list[object], list[str]]] = {
        "replay": (["replay", "--no-fold"], ["replay"]),
        "export chrome": (["export", "--format", "chrome", "--min-duration", "0"],
                          ["dump", "--chrome"]),
    }
    rows = []
    for name, (our_words, their_words) in pairs.items():
        costs = lab.race({"dwell": [DWELL, *our_words, ours],
                          "uftrace": ["uftrace", *their_words, "-d", theirs]},
                         rounds=3, slow=["uftrace"])
        rows.append([f"`{name}`", *(duration(cost.wall_s) for cost in costs.values()),
                     at_least(costs["uftrace"].wall_s / costs["dwell"].wall_s, 5)])
    print_table(f"Printing every one of about {calls:,} calls",
                ["Command", "dwell", "uftrace", "Faster by (at least 5x)"], rows,
                "Both write to /dev/null.")


def run(lab: Lab) -> None:
    against_report(lab)
    against_uftrace(lab)
