"""The cost of each recording mode."""

from ..lab import Lab
from ..programs import DUKTAPE, FIBONACCI, INSTRUMENT, JSON, ROOT, STEADY, Workload
from ..table import at_most, duration, print_table, ratio_of, times

MODES: dict[str, list[str]] = {
    "default": [],
    "--clock=wall": ["--clock=wall"],
    "--clock=none": ["--clock=none"],
    "--throttle": ["--throttle"],
    "--exclude '*'": ["--exclude", "*"],
    "--paused": ["--paused"],
    "--call-sites": ["--call-sites"],
    "--unwind": ["--unwind"],
    "--user-sys": ["--user-sys"],
    "--keep-last 4M": ["--keep-last", "4M"],
}

# The most that a mode may add to a call, as a multiple of what something else adds.
TARGETS = {
    "--clock=none": (0.5, "floor"),
    "--throttle": (0.5, "floor"),
    "--exclude '*'": (0.25, "floor"),
    "--paused": (0.25, "floor"),
    "--call-sites": (1.25, "default"),
}


def added_per_call_s(lab: Lab, workload: Workload) -> dict[str, float]:
    program = workload.instrumented()
    rounds = lab.rounds_for(program, lab.size(16_000_000, 100_000))
    command = [program, rounds]
    tracers = {"floor": lab.floor(), "bare preload": lab.preload()}
    tracers |= {name: lab.dwell(*options) for name, options in MODES.items()}
    costs = lab.race({"empty": command} | {name: [*tracer, *command]
                                           for name, tracer in tracers.items()},
                     slow=["--clock=wall", "--unwind", "--user-sys", "--keep-last 4M"])
    calls = lab.count_calls(command)
    added = {name: (costs[name] - costs["empty"]).wall_s / calls for name in tracers}

    short = [program, max(1, rounds // 100)]
    costs = lab.race({"empty": short, "exact": [*lab.dwell("--clock=exact"), *short]}, rounds=1)
    added["--clock=exact"] = (costs["exact"] - costs["empty"]).wall_s / lab.count_calls(short)
    return added


def cell(mode: str, added: dict[str, float]) -> str:
    if mode not in TARGETS:
        return f"{duration(added[mode])}, {times(ratio_of(added[mode], added['floor']))}"
    limit, base = TARGETS[mode]
    return f"{duration(added[mode])}, {at_most(ratio_of(added[mode], added[base]), limit)}"


def regions(lab: Lab) -> None:
    count = lab.size(16_000_000, 100_000)
    header = ROOT / "include" / "dwell.h"
    programs = {"call": STEADY.instrumented(),
                "region": Workload("Regions", "regions.c").build(INSTRUMENT, f"-I{header.parent}",
                                                                 inputs=[header])}
    added = {}
    for name, program in programs.items():
        costs = lab.race({"empty": [program, count], "dwell": [*lab.dwell(), program, count]})
        added[name] = (costs["dwell"] - costs["empty"]).wall_s / count
    print_table("Regions", ["A call adds", "A region adds", "Of a call (about 1x: at most 1.5x)"],
                [[*map(duration, added.values()),
                  at_most(ratio_of(added["region"], added["call"]), 1.5)]])


def run(lab: Lab) -> None:
    workloads = (FIBONACCI, DUKTAPE, JSON)
    results = [added_per_call_s(lab, workload) for workload in workloads]
    targets = {mode: f"at most {limit}x the {base}" for mode, (limit, base) in TARGETS.items()}
    print_table("Added wall time per call, and its ratio",
                ["Mode", *(workload.title for workload in workloads), "Ratio"],
                [[f"`{mode}`" if mode.startswith("-") else mode,
                  *(cell(mode, added) for added in results), targets.get(mode, "of the floor")]
                 for mode in results[0]])
    regions(lab)
