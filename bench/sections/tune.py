"""The slowdown that is left after one round of `dwell tune`."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..lab import DWELL, Lab, dwell_json
from ..measure import cost_of, output_of
from ..programs import DUKTAPE, JSON, Workload
from ..table import at_most, duration, print_table, times

PLAIN_S = 0.3


def tuned_build(lab: Lab, workload: Workload, trace: Path, compiler: str) -> Path:
    flags = lab.scratch / f"{compiler}.flags"
    flags.write_text(output_of([DWELL, "tune", "--flags", compiler, trace]))
    instrument = ["-finstrument-functions"] if compiler == "gcc" else []
    program = lab.scratch / f"{compiler}-tuned"
    cost_of([*workload.command(*instrument, f"@{flags}", compiler=compiler), "-o", program])
    return program


def symbols_that_matter(trace: Path) -> set[str]:
    rows = dwell_json("report", trace)["rows"]
    whole_ns = max(row["wall_total_ns"] for row in rows)
    return {row["symbol"] for row in rows
            if row["wall_total_ns"] >= max(whole_ns / 100, 10_000 * row["calls"])}


def measure(lab: Lab, workload: Workload) -> list[list[object]]:
    rounds = lab.rounds_for(workload.instrumented(), lab.size(20_000_000, 500_000))
    untuned = [*lab.dwell(), workload.instrumented(), rounds]
    before = lab.race({"plain": [workload.plain(), 20 * rounds], "traced": untuned}, rounds=3)
    before["plain"].wall_s /= 20
    first = lab.trace(untuned, "first")
    exclusions = lab.scratch / "exclusions"
    cost_of([DWELL, "tune", "-o", exclusions, first])
    wanted = symbols_that_matter(first)
    options: dict[str, list[object]] = {"gcc": [], "clang": ["--exclude-from", exclusions]}
    with ThreadPoolExecutor() as pool:
        programs = list(pool.map(lambda name: tuned_build(lab, workload, first, name), options))

    rounds = round(rounds * lab.size(PLAIN_S, 0.01) / before["plain"].wall_s)
    rows: list[list[object]] = []
    for compiler, program in zip(options, programs):
        traced = [*lab.dwell(*options[compiler]), program, rounds]
        costs = lab.race({"plain": [workload.build(compiler=compiler), rounds], "traced": traced})
        kept = {row["symbol"] for row in dwell_json("report", lab.trace(traced))["rows"]}
        slowdown = costs["traced"].wall_s / costs["plain"].wall_s
        is_gcc = compiler == "gcc"
        rows.append([f"{workload.title}, {compiler}", duration(costs["plain"].wall_s),
                     times(before["traced"].wall_s / before["plain"].wall_s) if is_gcc else "",
                     at_most(slowdown, 1.3) if is_gcc else times(slowdown),
                     len(kept), f"{len(wanted & kept)} of {len(wanted)}"])
    return rows


def run(lab: Lab) -> None:
    print_table("Traced run time, as a multiple of the plain build's",
                ["Workload", "Plain", "Before", "After (GCC: at most 1.3x)",
                 "Functions still traced", "Of those that matter"],
                [row for workload in (DUKTAPE, JSON) for row in measure(lab, workload)],
                "A function matters if it takes 1% of the time and 10 µs a call, callees included. "
                "The clang build is instrumented after inlining, and uses the exclusion file.")
