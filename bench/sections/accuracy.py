"""Reported times against those of the plain build."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from ..lab import Lab, report_rows, steps_per_us
from ..measure import Command, cost_of, output_of
from ..programs import DUKTAPE, IMAGES, INSTRUMENT, JSON, Workload
from ..table import at_least, at_most, duration, percent, print_table, ratio_of, times

KNOWN_ANSWER = Workload("Known answers", "known_answer.c")
REPORTS: dict[str, list[str]] = {"corrected": [], "raw": ["--raw"]}
# With libstdc++, clang links a C++ program only if it adds the hooks after inlining.
HOOK_BUILDS = [("gcc", INSTRUMENT, (".c", ".cc")), ("clang", INSTRUMENT, (".c",)),
               ("clang", f"{INSTRUMENT}-after-inlining", (".c", ".cc"))]
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}

Totals = dict[str, float]


def uftrace_totals_s(lab: Lab, command: Command) -> Totals:
    trace = lab.trace([*lab.uftrace(), *command])
    text = output_of(["uftrace", "report", "-f", "total", "-d", trace])
    return {name: float(value) * SECONDS[unit]
            for value, unit, name in re.findall(r"([\d.]+) +([num]?s) +(\S+)", text)}


def plain_totals_s(workload: Workload, arguments: Command, compiler: str = "gcc") -> Totals:
    program = workload.build(compiler=compiler)
    if workload is KNOWN_ANSWER:
        lines = output_of([program, *arguments]).splitlines()
        return {name: int(time_ns) / 1e9 for name, time_ns in map(str.split, lines)}
    return {"main": (cost_of([program, *arguments]) - cost_of([program, 0])).wall_s}


def median_totals_s(lab: Lab, workload: Workload, *arguments: object) -> dict[str, Totals]:
    """Total times by function: "plain" as the plain build has them, "raw" and "corrected"."""
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(lab.size(7 if workload is KNOWN_ANSWER else 3, 1)):
        for name, time_s in plain_totals_s(workload, arguments).items():
            samples["plain"][name].append(time_s)
        trace = lab.trace([*lab.dwell(), workload.instrumented(), *arguments])
        for kind, options in REPORTS.items():
            for name, row in report_rows(trace, *options).items():
                samples[kind][name].append(row["wall_total_ns"] / 1e9)
    return {kind: {name: median(values) for name, values in by_name.items()}
            for kind, by_name in samples.items()}


def removed_percent(totals: dict[str, Totals], name: str) -> float:
    """Taking off too much counts against it as much as taking off too little."""
    plain = totals["plain"][name]
    return 100 * (1 - abs(totals["corrected"][name] - plain) / abs(totals["raw"][name] - plain))


def ratios(totals: dict[str, Totals], name: str, uftrace_s: float) -> list[str]:
    plain = totals["plain"][name]
    return [duration(plain), *(times(time_s / plain) for time_s in
                               (uftrace_s, totals["raw"][name], totals["corrected"][name]))]


def known_answers(lab: Lab) -> None:
    arguments = [round(steps_per_us()), lab.size(20_000, 200)]
    totals = median_totals_s(lab, KNOWN_ANSWER, *arguments)
    theirs = uftrace_totals_s(lab, [KNOWN_ANSWER.instrumented(), *arguments])
    rows = []
    for name, plain in totals["plain"].items():
        error = abs(totals["corrected"][name] / plain - 1)
        verdicts = ([at_least(removed_percent(totals, name), 90, "%"), ""] if name.endswith("ns")
                    else ["", at_most(100 * error, 2, "%")])
        rows.append([f"`{name}`", *ratios(totals, name, theirs[name]), *verdicts])
    print_table("Known answers: total time, as a multiple of the plain build's",
                ["Function", "Plain", "uftrace", "dwell `--raw`", "dwell",
                 "Distortion removed (at least 90%)", "Error (at most 2%)"], rows)


def real_programs(lab: Lab) -> None:
    rows = []
    for workload in (DUKTAPE, JSON, IMAGES):
        program = workload.instrumented()
        rounds = lab.rounds_for(program, lab.size(50_000_000, 500_000))
        totals = median_totals_s(lab, workload, rounds)
        few = max(1, rounds // 16)
        theirs = uftrace_totals_s(lab, [program, few])["main"] * rounds / few
        rows.append([workload.title, *ratios(totals, "main", theirs),
                     at_least(removed_percent(totals, "main"), 85, "%")])
    print_table("Real programs: total time of `main`, as a multiple of the plain build's",
                ["Workload", "Plain", "uftrace", "dwell `--raw`", "dwell",
                 "Distortion removed (at least 85%)"], rows,
                "uftrace's time is scaled up from a run a sixteenth as long.")


def errors_of(lab: Lab, workload: Workload, compiler: str, flag: str) -> list[list[str]]:
    """A row for each function whose plain time is known."""
    program = workload.build(flag, compiler=compiler)
    is_known = workload is KNOWN_ANSWER
    arguments = ([round(steps_per_us()), lab.size(20_000, 200)] if is_known
                 else [lab.rounds_for(program, lab.size(50_000_000, 500_000))])
    plain: dict[str, list[float]] = defaultdict(list)
    reports = []
    for _ in range(lab.size(7, 1)):
        for name, time_s in plain_totals_s(workload, arguments, compiler).items():
            plain[name].append(time_s)
        reports.append(report_rows(lab.trace([*lab.dwell(), program, *arguments])))
    rows = []
    for name, times_s in plain.items():
        totals_s = [report[name]["wall_total_ns"] / 1e9 for report in reports]
        error_s = median(report[name]["total_error_ns"] / 1e9 for report in reports)
        distance_s = max(min(times_s) - max(totals_s), min(totals_s) - max(times_s), 0)
        rows.append([f"`{name}`" if is_known else workload.title, f"`{compiler} {flag}`",
                     *map(duration, (median(times_s), median(totals_s), error_s)),
                     at_most(ratio_of(distance_s, error_s), 1)])
    return rows


def errors(lab: Lab) -> None:
    print_table("The error of a total covers the plain build's time",
                ["Total of", "Build", "Plain", "dwell", "`total_error_ns`",
                 "Distance, as a multiple of the error (at most 1x)"],
                [row for workload in (KNOWN_ANSWER, DUKTAPE, JSON, IMAGES)
                 for compiler, flag, suffixes in HOOK_BUILDS if workload.source.endswith(suffixes)
                 for row in errors_of(lab, workload, compiler, flag)],
                "Times are medians. The error is not meant to cover the noise between runs, so the "
                "distance is that between the range of the plain runs and the range of dwell's.")


def perf_samples(lab: Lab, program: Path, rounds: int) -> Counter[str]:
    """Samples inside the program, by innermost function: dwell too sees inlined ones apart."""
    data = lab.trace(["perf", "record", "-F", 10_000, "-o", lab.output, program, rounds])
    symbols = {name: int(address, 16) for address, name in
               re.findall(r"^(\w+) [tT] (\S+)$", output_of(["nm", program]), re.MULTILINE)}
    script = output_of(["perf", "script", "-F", "ip,sym,symoff", "-i", data])
    hits = Counter(hex(symbols[name] + int(offset, 16))
                   for name, offset in re.findall(r"(\S+)\+0x(\w+)", script) if name in symbols)
    names = output_of(["addr2line", "--functions", "-e", program, *hits]).splitlines()[::2]
    samples: Counter[str] = Counter()
    for name, count in zip(names, hits.values()):
        samples[name.split(".")[0]] += count
    return samples


def hottest_functions(lab: Lab) -> None:
    samples = perf_samples(lab, DUKTAPE.plain(), lab.size(4000, 100))
    trace = lab.trace([*lab.dwell(), DUKTAPE.instrumented(), lab.size(400, 2)])
    self_ns = {f"dwell, {kind}": Counter({name: row["wall_self_ns"]
                                          for name, row in report_rows(trace, *options).items()})
               for kind, options in REPORTS.items()}
    profiles = {"perf": samples} | self_ns
    ranks = {title: [name for name, _ in profile.most_common()]
             for title, profile in profiles.items()}
    hottest = ranks["perf"][:10]

    def cell(title: str, name: str) -> str:
        share = profiles[title][name] / profiles[title].total()
        return f"{percent(share)} (#{ranks[title].index(name) + 1})" if name in ranks[title] else ""

    rows = [[f"`{name}`", *(cell(title, name) for title in profiles)] for name in hottest]
    rows.append(["Of these, in its own ten",
                 *(str(len(set(hottest) & set(ranks[title][:10]))) for title in profiles)])
    print_table("Duktape's ten hottest functions: share of self time, and rank",
                ["Function", *profiles], rows,
                "perf samples the plain build. Its samples in libc and the kernel are left out; "
                "dwell gives that time to the caller.")


def run(lab: Lab) -> None:
    known_answers(lab)
    real_programs(lab)
    errors(lab)
    hottest_functions(lab)
