"""Release builds, traced by patching."""

import mmap
import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

from ..generated import caller_of, library_objects, link_library
from ..lab import Lab, Row, calls_in, dwell_json, remove
from ..measure import Command, CommandFailed, cost_and_memory_of
from ..oracles import callgrind_calls, function_addresses, inclusive_shares, main_time_s
from ..programs import SPAWN, SQLITE
from ..redis import redis_server, requests_per_second
from ..release_builds import ReleaseBuild, release_builds
from ..table import (at_least, at_most, duration, judge, number, percent, print_table, ratio_of,
                     times)

# uftrace would write gigabytes in a full run.
SHORT_RUN = 1 / 20
SHORT_RUN_NOTE = f"uftrace runs {SHORT_RUN:.0%} as long."
TOTALS_TOLERANCE = 0.1
# What the compiler's start-up files add to a program. dwell neither patches nor lists these.
START_FILES = {"_start", "_init", "_fini", "frame_dummy", "register_tm_clones",
               "deregister_tm_clones", "__do_global_dtors_aux", "call_weak_fn"}


def run_s(lab: Lab) -> float:
    return lab.size(1.0, 0.02)


def unless_failing(lab: Lab, measure: Callable[[], float]) -> float | None:
    """For uftrace, whose patches crash some programs."""
    try:
        return measure()
    except CommandFailed:
        remove(lab.output)
        return None


def slowdowns(lab: Lab, command: Command, tracers: dict[str, Command],
              rounds: int) -> dict[str, float]:
    costs = lab.race({"plain": command} | {name: [*tracer, *command]
                                           for name, tracer in tracers.items()}, rounds)
    return {name: costs[name].wall_s / costs["plain"].wall_s for name in tracers}


def run_times(lab: Lab, title: str, launcher: Command) -> None:
    rows, ratios = [], []
    for build in release_builds(lab):
        command = [*launcher, *build.lasting(run_s(lab))]
        trace = lab.trace([*lab.dwell(), *command])
        calls = calls_in(trace)
        untimed = sum(row["estimated_calls"] or 0 for row in dwell_json("report", trace)["rows"])
        ours = slowdowns(lab, command, {"default": lab.dwell(), "paused": lab.dwell("--paused")}, 7)
        # uftrace patches only the program that it starts.
        theirs = None if launcher else unless_failing(lab, lambda: slowdowns(
            lab, build.lasting(run_s(lab) * SHORT_RUN), {"": lab.uftrace_patching()}, 3)[""])
        ratios.append(ours["default"])
        rows.append([build.title, f"{calls:,}", percent(1 - untimed / calls),
                     at_most(ours["default"], 1.15), at_most(ours["paused"], 1.03),
                     "failed" if theirs is None else times(theirs)])
    rows.append(["Mean (at most 1.07x)", "", "", at_most(mean(ratios), 1.07), "", ""])
    columns = ["Workload", "Calls", "Timed", "dwell (at most 1.15x)", "Paused (at most 1.03x)",
               "uftrace"]
    shown = len(columns) - bool(launcher)
    print_table(title, columns[:shown], [row[:shown] for row in rows],
                "Whole commands of about a second, with no plan kept. "
                + ("Each core runs a copy." if launcher else SHORT_RUN_NOTE))


def speed(lab: Lab) -> None:
    run_times(lab, "Run time against the untraced run", [])


def busy(lab: Lab) -> None:
    cores = len(os.sched_getaffinity(0))
    run_times(lab, "Run time with every core busy", [SPAWN.plain(), cores, cores])


def redis(lab: Lab) -> None:
    def throughput(tracer: Command, requests: int, pipeline: int) -> float:
        remove(lab.output)
        with redis_server(tracer) as socket:
            return requests_per_second(socket, requests, pipeline)

    rows = []
    for pipeline, full_requests in ((1, 400_000), (16, 3_000_000)):
        requests = lab.size(full_requests, 20_000)
        turns = [[throughput(tracer, requests, pipeline) for tracer in ([], lab.dwell())]
                 for _ in range(lab.size(5, 1))]
        calls_in(lab.output)
        plain, ours = median(turn[0] for turn in turns), median(turn[1] for turn in turns)
        theirs = throughput(lab.uftrace_patching(), round(requests * SHORT_RUN), pipeline)
        remove(lab.output)
        rows.append([pipeline, number(plain), at_least(100 * ours / plain, 90, "%"),
                     percent(theirs / plain)])
    print_table("Throughput of a saturated Redis",
                ["Requests in a pipeline", "Untraced, a second", "dwell (at least 90%)", "uftrace"],
                rows, f"redis-benchmark sends SET and GET from 50 clients. {SHORT_RUN_NOTE}")


def rows_by_symbol(trace: Path) -> dict[str, Row]:
    """Of rows that share a symbol, the first in the report is kept."""
    return {row["symbol"]: row for row in reversed(dwell_json("report", trace)["rows"])}


def total_times_s(lab: Lab, build: ReleaseBuild) -> dict[str, tuple[float, float]]:
    """Untraced and by dwell, for `main` and the functions that have a tenth of its time."""
    command = build.lasting(run_s(lab))
    turns = [(main_time_s(command), rows_by_symbol(lab.trace([*lab.dwell(), *command])))
             for _ in range(lab.size(5, 1))]
    main_s = median(time_s for time_s, _ in turns)
    shares = {} if build.has_threads else inclusive_shares(lab, command, lab.size(3, 1))
    return {symbol: (share * main_s,
                     median(rows[symbol]["wall_total_ns"] for _, rows in turns) / 1e9)
            for symbol, share in (shares | {"main": 1}).items()
            if share >= 0.1 and all(symbol in rows for _, rows in turns)}


def totals(lab: Lab) -> None:
    rows, misses = [], []
    for build in release_builds(lab):
        found = total_times_s(lab, build)
        off = {symbol: ours / truth - 1 for symbol, (truth, ours) in found.items()}
        far = [symbol for symbol in off if abs(off[symbol]) > TOTALS_TOLERANCE]
        rows.append([build.title, *map(duration, found["main"]),
                     judge(f"{off['main']:+.1%}", "main" not in far),
                     judge(f"{len(off) - len(far)} of {len(off)}", not far),
                     f"{max(off.values(), key=abs):+.1%}"])
        misses += [[f"{build.title}: `{symbol[:60]}`", *map(duration, found[symbol]),
                    f"{off[symbol]:+.1%}"] for symbol in far]
    print_table("Total time against the untraced run's",
                ["Workload", "`main`, untraced", "By dwell", "Off by (at most 10%)",
                 "Functions within 10% (all)", "Farthest"], rows,
                "The functions are those with a tenth of `main`'s time; of the server, only "
                "`main`. Untraced, a clock times `main`, and perf's stacks give the others' "
                "shares. A function that has made a tail call is on dwell's stack but not perf's.")
    if misses:
        print_table("Totals that are further off", ["Function", "Untraced", "By dwell", "Off by"],
                    misses)


def counts_row(lab: Lab, build: ReleaseBuild) -> list[object]:
    rounds = lab.size(20, 1)
    trace = lab.trace([*lab.dwell(), build.program, rounds])
    [module] = [each for each in dwell_json("info", trace)["modules"]
                if each["path"] == str(build.program)]
    patching = module["patch"]
    symbols = function_addresses(build.program)
    # Of several names for one address the report shows one, and files may use the same name.
    ours: Counter[str] = Counter()
    for row in dwell_json("report", trace)["rows"]:
        ours[row["symbol"]] += row["calls"] or 0
    left_alone = START_FILES | {each["symbol"] for each in patching["exceptions"]
                                if not each["counted"]}
    skipped = {address for address, symbol in symbols if symbol in left_alone or ".cold" in symbol}
    names = {address: symbol for address, symbol in sorted(symbols, key=lambda s: s[1] in ours)}
    theirs: Counter[str] = Counter()
    for address, calls in callgrind_calls(lab, build.program, rounds).items():
        if address in names and address not in skipped:
            theirs[names[address]] += calls
    differing = [f"`{symbol[:40]}` {ours[symbol]:,}, not {theirs[symbol]:,}"
                 for symbol in ours | theirs if ours[symbol] != theirs[symbol]]
    return [build.title, f"{patching['functions']:,}",
            at_least(100 * patching["patched"] / patching["functions"], 97, "%"),
            f"{len(theirs):,}", f"{theirs.total():,}", f"{ours.total():,}",
            judge("; ".join([str(len(differing)), *differing[:3]]), not differing)]


def counts(lab: Lab) -> None:
    print_table("Functions patched, and their counts",
                ["Workload", "Functions", "Patched (at least 97%)", "Of these, called",
                 "Calls, by callgrind", "By dwell", "Counts that differ (none)"],
                [counts_row(lab, build) for build in release_builds(lab)])


def timed(lab: Lab) -> None:
    rows = []
    for build in release_builds(lab):
        def added_per_call_s(tracer: Command, command: Command) -> float:
            start = [command[0], 0]
            costs = lab.race({"plain": command, "traced": [*tracer, *command],
                              "plain start": start, "start": [*tracer, *start]}, rounds=3)
            added = (costs["traced"] - costs["plain"]) - (costs["start"] - costs["plain start"])
            return added.wall_s / (lab.count_calls(command) - lab.count_calls(start))

        ours = added_per_call_s(lab.dwell("--time", "*"), build.lasting(run_s(lab) / 2))
        short = build.lasting(run_s(lab) * SHORT_RUN)
        theirs = unless_failing(lab, lambda: added_per_call_s(lab.uftrace_patching(), short))
        beside = (["failed", ""] if theirs is None else
                  [duration(theirs), at_most(ratio_of(ours, theirs), 1 / 3)])
        rows.append([build.title, at_most(ours * 1e9, 25, " ns"), *beside])
    print_table("Added wall time per call, with `--time '*'`",
                ["Workload", "dwell (at most 25 ns)", "uftrace", "Of uftrace (at most 0.33x)"],
                rows, "Start-up is left out. Both are divided by dwell's count of calls, though "
                "uftrace may patch fewer functions.")


def generated_program(functions: int) -> Path:
    return caller_of(link_library(library_objects(functions)))


def startup_row(lab: Lab, title: str, program: Path, first_ms: float, kept_ms: float) -> Command:
    def command(tracer: Command, plans: Path = lab.plans) -> Command:
        return ["env", f"XDG_CACHE_HOME={plans}", *tracer, program, 0]

    with_plan = command(lab.dwell(), lab.scratch / "kept-plans")
    lab.trace(with_plan)
    costs = lab.race({"plain": command([]), "unpatched": command(lab.dwell("--no-patch")),
                      "first": command(lab.dwell()), "kept": with_plan,
                      "uftrace": command([*lab.uftrace_patching(), "-P", ".@libmany"])},
                     rounds=15, slow=["uftrace"])
    added_s = {name: (cost - costs["plain"]).wall_s for name, cost in costs.items()}
    return [title, duration(added_s["unpatched"]), at_most(added_s["first"] * 1e3, first_ms, " ms"),
            at_most(added_s["kept"] * 1e3, kept_ms, " ms"), duration(added_s["uftrace"])]


def startup(lab: Lab) -> None:
    many = lab.size(200_000, 4000)
    print_table("Time added to a run that does nothing",
                ["Functions", "`--no-patch`", "First run", "With the plan kept", "uftrace"],
                [startup_row(lab, "2,000 (at most 5 ms)", generated_program(2000), 5, 5),
                 startup_row(lab, "SQLite's (at most 5 ms)", SQLITE.plain(), 5, 5),
                 startup_row(lab, f"{many:,} (at most 1 s, then 0.3 s)", generated_program(many),
                             1000, 300)],
                "All of `dwell record` is timed, with its own start and end.")


def memory(lab: Lab) -> None:
    called, threads = 100, lab.size(500, 20)

    def per_thread_bytes(program: Path) -> float:
        def peak_bytes(count: int) -> int:
            remove(lab.output)
            return cost_and_memory_of([*lab.preload(), "DWELL_BUDGET=0", program, called, 1000,
                                       count])[1]

        # The first run makes the plan, which takes more memory than the threads do.
        peak_bytes(1)
        return median((peak_bytes(2 * threads) - peak_bytes(threads)) / threads for _ in range(3))

    many = lab.size(200_000, 4000)
    small, large = (per_thread_bytes(generated_program(count)) for count in (2000, many))
    print_table(f"Resident memory of one more thread that calls {called} hot functions",
                ["Among 2,000 functions", f"Among {many:,}", "Pages more (at most 1)"],
                [[f"{number(small / 1e3)} KB", f"{number(large / 1e3)} KB",
                  at_most((large - small) / mmap.PAGESIZE, 1, "")]],
                "The functions lie scattered. The thread's stack and ring are included; a budget "
                "of 0 keeps the ring small.")


PARTS: dict[str, Callable[[Lab], None]] = {
    part.__name__: part for part in (speed, busy, redis, totals, counts, timed, startup, memory)}


def run(lab: Lab) -> None:
    for part in PARTS.values():
        part(lab)
