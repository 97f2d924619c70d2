"""What each reader shows of the functions that samples have found."""

import csv
import re
from collections import Counter

import pytest

import exports
import harness
import machine
import page_data
from call_paths import tree_paths
from counted import COUNTING, words
from test_top import terminal  # noqa: F401

ROUNDS, MID_CALLS = 40, 100_000
TOO_SHORT = "too short to divide by samples"


def program(instrument=False):
    return harness.build("sampling/profile.c", flags=["-O2", "-fno-ipa-cp"], instrument=instrument)


def record(dwell, *arguments, options=COUNTING, instrument=False):
    trace = dwell.record(program(instrument), *arguments, options=options)
    if any("gVisor" in notice and "CPU clock" in notice for notice in trace.report()["notices"]):
        machine.lacks("timers that can take samples")
    return trace


def told(trace, name):
    return sum(map(int, re.findall(rf"^{name} (\d+)$", trace.result.stdout, re.MULTILINE)))


def add_up(rows, key):
    sums = Counter()
    for row in rows:
        sums[row["name"]] += row[key] or 0
    return +sums


def assert_covers(row, kind, true_ns):
    """An error is 2.5 standard deviations, so twice that is as good as never passed."""
    error_ns = row["error_ns" if kind == "self" else "total_error_ns"]
    assert abs(row[f"cpu_{kind}_ns"] - true_ns) <= 2 * error_ns, row


@pytest.fixture(scope="module")
def trace(module_dwell):
    return record(module_dwell, "mixed", ROUNDS)


@pytest.fixture(scope="module")
def report(trace):
    return trace.report()


@pytest.mark.parametrize("options", [[], ["--raw"], ["--by", "module"], ["--by", "file"],
                                     ["--hide", "tiny", "--hide", "mem*", "--hide", "copy"],
                                     ["--from", "100ms", "--to", "400ms"]], ids=" ".join)
def test_self_times_add_up_exactly(trace, options):
    rows = trace.report(*options)["rows"]

    for clock in "wall", "cpu":
        assert sum(row[f"{clock}_self_ns"] for row in rows) == max(
            row[f"{clock}_total_ns"] for row in rows)


def test_libraries_have_rows_without_calls(trace, report):
    memcpy = report["memcpy"]

    assert_covers(memcpy, "self", told(trace, "memcpy"))
    assert memcpy["cpu_self_ns"] > 10 * report["copy"]["cpu_self_ns"]
    assert_covers(report["copy"], "self", 0)
    for row in memcpy, report["malloc"], report["free"]:
        assert (row["calls"], row["module"]) == (None, "libc.so.6")
        assert row["self_sampled"] and row["total_sampled"]
        assert min(row["error_ns"], row["total_error_ns"], row["cpu_total_ns"]) > 0
    assert report["copy"]["calls"] == ROUNDS and not report["copy"]["total_sampled"]


def test_counted_functions_have_their_time_and_exact_counts(trace, report):
    tiny = report["tiny"]

    assert [report[name]["calls"] for name in ("mid", "tiny", "compare")] == [
        ROUNDS * MID_CALLS, 2 * ROUNDS * MID_CALLS, told(trace, "comparisons")]
    assert tiny["self_sampled"] and tiny["cpu_self_ns"] > report["compute"]["cpu_total_ns"] / 2
    # Counting adds about 1 ns to each call.
    assert tiny["error_ns"] > tiny["estimated_calls"] > tiny["calls"] / 2


def test_sampled_times_are_marked_in_text(trace, dwell, terminal):  # noqa: F811
    table = dwell.run("report", trace).stdout
    [memcpy] = [row for row in csv.DictReader(
        dwell.run("report", "--format", "csv", trace).stdout.splitlines())
        if row["name"] == "memcpy"]

    assert (memcpy["calls"], memcpy["self_sampled"]) == ("", "true")
    assert re.search(r"Share +\+/- ", table) and "* From samples." in table and "^" not in table
    # A long name of a module takes the room of the column of means.
    assert re.search(r"s\* +[\d.]+% +[\d.]+% .*s[*~ ] +(- +){1,2}libc.so.6 +memcpy", table)
    for options in [], ["--graph"], ["--callers", "memcpy"]:
        assert re.search(r"s\* +- +memcpy", dwell.run("tree", *options, trace).stdout)
    terminal.top(trace)
    terminal.expect(r"s\* +- +memcpy")


def test_a_function_that_only_samples_show_is_not_said_never_to_block(trace, dwell):
    said = "any time that it blocked is in a caller's self time"

    for command in ["report", "--sort", "blocked", "-f"], ["tree", "--callers"]:
        assert said in words(dwell.run(*command, "memcpy", trace).stdout)
        assert said not in words(dwell.run(*command, "copy", trace).stdout)
    if trace.report()["memcpy"]["blocked_self_ns"] is not None:
        table = dwell.run("report", "--wide", "-f", "memcpy", trace).stdout
        assert re.search(r"s[*~ ] +- +[\d.]+ .?s[*~ ] +- +- +memcpy", table)


def test_counts_lie_where_samples_show_the_function(trace, report):
    paths = tree_paths(trace)
    compared = sum(row["calls"] or 0 for path, row in paths.items()
                   if re.fullmatch("main/sort/qsort.*/compare", path))

    assert paths["main/compute/mid/tiny"]["calls"] > 0.95 * report["tiny"]["calls"]
    assert compared > 0.95 * report["compare"]["calls"]
    assert paths["main/copy/memcpy"]["calls"] is None


@pytest.mark.parametrize("options", [[], ["--no-fold"], ["--graph"]], ids=" ".join)
def test_trees_agree_with_the_report(trace, report, options):
    rows = trace.json("tree", *options)["rows"]

    for key in "calls", "wall_self_ns", "cpu_self_ns":
        assert add_up(rows, key) == add_up(report["rows"], key)


def test_callers_of_a_sampled_function(trace, report):
    paths = tree_paths(trace, "--callers", "memcpy")

    assert paths["memcpy"]["wall_total_ns"] == report["memcpy"]["wall_total_ns"]
    assert paths["memcpy/copy/main"]["total_sampled"]


def test_filters_keep_the_times(trace, report):
    libc = [row for row in report["rows"] if row["module"] == "libc.so.6"]
    module = trace.report("--by", "module")["libc.so.6"]
    hidden = trace.report("--hide", "tiny")

    assert trace.report("--function", "memcpy")["rows"] == [report["memcpy"]]
    assert trace.report("--module", "libc*")["rows"] == libc
    assert module["cpu_self_ns"] == sum(row["cpu_self_ns"] for row in libc)
    assert module["calls"] is None and module["self_sampled"]
    assert not hidden.named("tiny") and hidden["mid"]["cpu_self_ns"] > (
        0.9 * report["tiny"]["cpu_self_ns"])


def test_a_thread_has_no_error_from_samples(trace):
    [thread] = trace.report("--by", "thread")["rows"]

    assert not thread["self_sampled"] and not thread["total_sampled"]


def test_the_share_of_the_whole_has_no_error_from_counting(trace, report, dwell):
    table = dwell.run("report", "--sort", "total-cpu", "--function", "main", trace).stdout

    assert report["main"]["total_error_ns"] > 0
    assert re.search(r" 100\.0% +0\.0% .* main", table)


def test_libc_has_no_internal_aliases(trace):
    assert not [row for row in trace.report("--inlined")["rows"] if "__GI_" in row["name"]]


def test_a_list_of_counts_gives_no_run_time_that_holds_counting(trace, dwell):
    assert "A run takes" in words(dwell.run("diff", trace, trace).stdout)
    assert "A run takes" not in words(dwell.run("diff", "--metric", "calls", trace, trace).stdout)


def test_exports_agree_with_the_report(trace, report, dwell):
    def export(name, *options):
        return exports.export(dwell, name, *options, trace)[0]

    def by_last_frame(stacks):
        return add_up(({"name": stack[-1], "value": value} for stack, value in (+stacks).items()),
                      "value")

    pprof = exports.read_pprof(export("a.pb.gz"))
    speedscope = exports.read_speedscope(export("a.speedscope.json"))
    for metric, title, key in ("cpu", "CPU time", "cpu_self_ns"), ("calls", "Calls", "calls"):
        folded = exports.read_folded(export("a.folded", "--metric", metric))
        for stacks in folded, pprof[metric], speedscope[title]:
            assert by_last_frame(stacks) == add_up(report["rows"], key)

    callgrind = export("callgrind.out").read_text()
    assert f"totals: {report['main']['wall_total_ns']} " in callgrind
    assert re.search(rf"^\d+ {report['memcpy']['wall_self_ns']} ", callgrind, re.MULTILINE)
    assert re.search(r"memcpy\\ntotal [\d.]+ .?s\* \+/- .*\\nsampled", export("a.dot").read_text())
    assert re.search(r"memcpy\ntotal [\d.]+ .?s\* \+/- ", export("a.svg").read_text())
    assert "memcpy" not in export("a.json", "--min-duration", "1ms").read_text()


def test_the_page_has_sampled_functions_but_no_calls_of_them(trace, report, dwell):
    data = page_data.unpack(page_data.write_page(dwell, trace))
    rows = page_data.rows(data["functions"])
    slices = page_data.rows(data["timeline"]["slices"])

    for row in rows:
        own = report[row["name"]]
        assert row["lacks_calls"] == (own["calls"] is None)
        for key in "wall_self_ns", "wall_total_ns", "self_sampled", "total_sampled":
            assert row[key] == own[key]
    assert {row["name"] for row in rows} == {row["name"] for row in report["rows"]}
    assert "memcpy" in {rows[node["row"]]["name"] for node in page_data.rows(data["top_down"])[1:]}
    for call in slices + page_data.rows(data["durations"]) + page_data.rows(data["slowest"]):
        assert not rows[call["row"]]["lacks_calls"]
    assert len({call["depth"] for call in slices if rows[call["row"]]["name"] == "compare"}) <= 1


def test_calls_says_why_it_has_none(trace, dwell):
    assert "only seen in samples" in dwell.run("calls", "memcpy", trace, status=1).stderr
    assert "memcpy" not in dwell.run("order", trace).stdout


def test_samples_are_counted_alike_everywhere(trace, report, dwell):
    samples = report["samples"]

    assert trace.info()["samples"] == samples > 0
    assert f"{samples:,} samples" in trace.result.stderr
    assert re.search(rf"^Samples +{samples:,}$", dwell.run("info", trace).stdout, re.MULTILINE)
    assert (TOO_SHORT in words(dwell.run("report", trace).stdout)) == (samples < 100)


def test_a_short_run_says_so_and_repeating_pools_samples(dwell):
    none = record(dwell, "libraries", 0)
    assert re.search(f"{TOO_SHORT}.*--repeat", words(dwell.run("report", none).stdout))

    pooled = record(dwell, "libraries", 4, options=["--repeat", 8])
    assert pooled.report()["samples"] == pooled.info()["samples"]
    assert_covers(pooled.report()["memcpy"], "self", told(pooled, "memcpy"))
    # Each of the 8 runs alone has an eighth of the samples.
    assert pooled.report()["samples"] > 2 * record(dwell, "libraries", 4).report()["samples"]


def test_no_sample_is_not_too_short(dwell):
    trace = record(dwell, "libraries", 1, options=["--no-sample"])

    assert not re.search(r"\bsamples?\b", dwell.run("report", trace).stdout + trace.result.stderr)
    assert re.search("Samples +none were taken", dwell.run("info", trace).stdout)


def test_a_build_with_hooks_is_sampled_on_request(dwell):
    trace = record(dwell, "libraries", 25, options=["--sample"], instrument=True)
    report = trace.report()

    assert_covers(report["memcpy"], "self", told(trace, "memcpy"))
    assert sum(row["wall_self_ns"] for row in report["rows"]) == report["main"]["wall_total_ns"]
    advice = trace.json("tune", "-o", dwell.directory / "advice")
    assert {row["name"] for row in advice["rows"]} <= report.calls().keys()
    assert record(dwell, "libraries", 2, options=[], instrument=True).report()["samples"] == 0


@pytest.fixture(scope="module")
def rare(module_dwell):
    return record(module_dwell, "rare", 20)


def test_a_rare_long_call_keeps_its_cpu_time(rare):
    report = rare.report()
    insert = report["insert"]

    assert insert["estimated_calls"] > 0.9 * insert["calls"]
    assert_covers(insert, "total", told(rare, "insert"))
    assert insert["cpu_self_ns"] > told(rare, "insert") / 2


@pytest.mark.timing
def test_a_rare_blocked_call_keeps_its_wait(rare):
    acquire = rare.report()["acquire"]

    assert acquire["estimated_calls"] > 0.9 * acquire["calls"]
    assert acquire["wait_total_ns"] == pytest.approx(told(rare, "acquire"), rel=0.2)
