"""Samples of release builds, against perf's."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import mean
from typing import TypeVar

from ..lab import Lab, dwell_json
from ..oracles import function_addresses, sampled_places, source_lines
from ..programs import WITHOUT_PERF
from ..release_builds import ReleaseBuild, release_builds
from ..table import at_least, at_most, percent, print_table, times

# Error bars are checked for the functions that have this share, by either tool.
CHECKED_SHARE = 0.005

Key = TypeVar("Key")
Places = Counter[tuple[str, int]]


def common_name(symbol: str) -> str:
    """perf gives glibc's inner names, such as __memmove_avx_unaligned_erms for memcpy."""
    name = re.sub(r"(\.cold|@+GLIBC).*", "", symbol)
    name = re.sub(r"^__(GI_+)?(libc_|ieee754_)?|_(avx|evex|sse|ssse|fma|erms|finite).*", "", name)
    return {"memmove": "memcpy", "cfree": "free"}.get(name, name)


def shares(amounts: Mapping[Key, int]) -> dict[Key, float]:
    whole = max(sum(amounts.values()), 1)
    return {key: amount / whole for key, amount in amounts.items()}


def overlap(ours: Mapping[Key, int], theirs: Mapping[Key, int]) -> float:
    """The sum of the smaller shares."""
    other = shares(theirs)
    return sum(min(share, other.get(key, 0)) for key, share in shares(ours).items())


def by_function(places: Places) -> Counter[str]:
    functions: Counter[str] = Counter()
    for (symbol, _), count in places.items():
        functions[common_name(symbol)] += count
    return functions


def line_overlap(build: ReleaseBuild, trace: Path, places: Places) -> float | None:
    """Within the function of the program that perf finds hottest, if that has lines."""
    starts = {symbol: address for address, symbol in function_addresses(build.program)}
    hottest = next(symbol for symbol, _ in by_function(places).most_common() if symbol in starts)
    counts = {starts[symbol] + offset: count for (symbol, offset), count in places.items()
              if symbol == hottest}
    theirs: Counter[tuple[str, int]] = Counter()
    for line, count in zip(source_lines(build.program, list(counts)), counts.values()):
        theirs[line] += count
    ours: Counter[tuple[str, int]] = Counter()
    for row in dwell_json("report", "--by", "line", "--function", hottest, trace)["rows"]:
        ours[Path(row["file"] or "??").name, row["line"] or 0] += row["cpu_self_ns"]
    return overlap(ours, theirs) if any(line for _, line in theirs) else None


def compare(build: ReleaseBuild, trace: Path,
            places: Places) -> tuple[float, float | None, list[bool]]:
    """The overlap by function and by line, and whether each error bar covers perf's share."""
    self_ns: Counter[str] = Counter()
    error_ns: Counter[str] = Counter()
    counts = by_function(places)
    for row in dwell_json("report", trace)["rows"]:
        # Of several symbols for one function, the two tools may choose different ones.
        name = max(map(common_name, [row["symbol"], *row["aliases"]]), key=counts.__getitem__)
        self_ns[name] += row["cpu_self_ns"]
        error_ns[name] += row["error_ns"]
    ours, theirs = shares(self_ns), shares(counts)
    covers = [abs(ours.get(name, 0) - theirs.get(name, 0)) <= error_ns[name] / self_ns.total()
              for name in ours | theirs
              if max(ours.get(name, 0), theirs.get(name, 0)) >= CHECKED_SHARE]
    return overlap(self_ns, counts), line_overlap(build, trace, places), covers


def agreement(lab: Lab) -> None:
    rows, all_covers = [], []
    for build in release_builds(lab):
        short = build.lasting(lab.size(5.0, 0.2))
        places = sampled_places(lab, short)
        again = overlap(by_function(sampled_places(lab, short)), by_function(places))
        row: list[object] = [build.title, percent(again)]
        for command in ([*lab.dwell(), *short],
                        [WITHOUT_PERF.plain(), *lab.dwell(), *build.lasting(lab.size(20.0, 0.2))]):
            functions, lines, covers = compare(build, lab.trace(command), places)
            all_covers += covers
            row += [at_least(100 * functions, 90, "%"),
                    "" if lines is None else at_least(100 * lines, 85, "%"),
                    f"{sum(covers)} of {len(covers)}"]
        rows.append(row)
    columns = ["functions (at least 90%)", "lines (at least 85%)", "covered"]
    print_table("Self time that lies where perf finds it in an untraced run",
                ["Workload", "perf, again", *(f"5 s: {column}" for column in columns),
                 *(f"20 s without perf_event_open: {column}" for column in columns)], rows,
                "Each figure is the sum of the smaller shares. Lines are those of the hottest "
                f"function. Of the functions with {CHECKED_SHARE:.1%} of the time, the error bars "
                f"cover perf's share for {at_least(100 * mean(all_covers), 95, '%')}.")


def cost(lab: Lab) -> None:
    rows, ratios = [], []
    for build in release_builds(lab):
        command = build.lasting(lab.size(1.0, 0.02))
        filtered = [WITHOUT_PERF.plain()]
        costs = lab.race({"none": [*lab.dwell("--no-sample"), *command],
                          "default": [*lab.dwell(), *command],
                          "ticks": [*filtered, *lab.dwell(), *command]}, rounds=9)
        ratios.append([costs[name].wall_s / costs["none"].wall_s for name in ("default", "ticks")])
        rows.append([build.title, *map(times, ratios[-1])])
    rows.append(["Mean (at most 1.03x)", *(at_most(mean(each), 1.03) for each in zip(*ratios))])
    print_table("Run time against `--no-sample`",
                ["Workload", "Default", "Without perf_event_open"], rows)


PARTS: dict[str, Callable[[Lab], None]] = {part.__name__: part for part in (agreement, cost)}


def run(lab: Lab) -> None:
    for part in PARTS.values():
        part(lab)
