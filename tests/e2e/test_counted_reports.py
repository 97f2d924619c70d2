"""What each reader shows of a patched program whose hottest function was only counted."""

import re
import signal
from collections import Counter

import pytest

import counted
import exports
import harness
import page_data
from call_paths import tree_calls
from counted import COUNTING, ESTIMATING, LEAF_CALLS, ROUNDS, words
from test_top import terminal  # noqa: F401


@pytest.fixture(scope="module")
def trace(module_dwell):
    return module_dwell.record(counted.hot(), ROUNDS, options=[*COUNTING, "--call-sites"])


@pytest.fixture(scope="module")
def unsampled(module_dwell):
    return module_dwell.record(counted.hot(), ROUNDS, options=ESTIMATING)


def by_name(rows):
    counts = Counter()
    for row in rows:
        if row["calls"] is not None and not row.get("lacks_calls"):
            counts[row["name"]] += row["calls"]
    return counts


def test_counts_are_exact_and_self_times_add_up(trace):
    report = trace.report()

    assert report.calls() == counted.calls()
    assert report["leaf"]["calls"] > report["leaf"]["estimated_calls"] > ROUNDS * LEAF_CALLS / 2
    assert report["slow"]["estimated_calls"] == 0
    assert sum(row["wall_self_ns"] for row in report["rows"]) == report["main"]["wall_total_ns"]
    for kind in ("module", "file", "thread", "process"):
        rows = trace.report("--by", kind)["rows"]
        assert sum(row["calls"] or 0 for row in rows) == sum(counted.calls().values())
        assert max(row["wall_total_ns"] for row in rows) == report["main"]["wall_total_ns"]


def test_the_time_of_counted_calls_is_estimated_within_their_caller(unsampled):
    report = unsampled.report()
    leaf, loop = report["leaf"], report["loop"]

    assert loop["cpu_total_ns"] / 4 < leaf["cpu_total_ns"] <= loop["cpu_total_ns"]
    assert 0 < leaf["counted_self_ns"] == loop["counted_callees_ns"] <= loop["wall_self_ns"]
    assert leaf["error_ns"] >= leaf["counted_self_ns"]
    assert loop["error_ns"] >= loop["counted_callees_ns"]
    assert report["slow"]["counted_callees_ns"] == 0


def test_a_large_counted_function_is_marked_and_named(dwell):
    trace = dwell.record(counted.hot("-DLEAF_STEPS=200"), 100, options=ESTIMATING)
    table = dwell.run("report", trace).stdout
    lines = {line.split()[-1]: line for line in table.splitlines() if "%" in line}

    assert "*" in lines["leaf"] and "^" in lines["loop"]
    assert not re.search(r"[*^]", lines["slow"])
    assert "callers' self time" in words(table) and "record with --time leaf." in words(table)
    assert "so its time is not known" in table
    assert re.search(r"large Total: leaf \w+ [\d.]+ ms", words(dwell.run(
        "report", "--limit", 1, trace).stdout))
    assert re.search(r"([*~] .*){6} leaf", dwell.run("report", "--percentiles", trace).stdout)


def test_a_total_within_its_error_is_marked_and_not_named(dwell, terminal):  # noqa: F811
    trace = dwell.record(counted.hot("-DLEAF_STEPS=1", "-DSLOW_STEPS=1"), 300, options=ESTIMATING)
    leaf = trace.report()["leaf"]
    table = dwell.run("report", trace).stdout

    assert leaf["wall_total_ns"] < leaf["total_error_ns"]
    assert "large Total" not in table and "~ Within the error of spot checks" in table
    assert re.search(r"s\* +\S+% +[\d.]+ .?s~ .* leaf", table)
    assert re.search(r"s~ .* leaf", dwell.run("tree", "--all", trace).stdout)
    assert re.search(r"leaf\\ntotal [^*]*~",
                     exports.export(dwell, "graph.dot", trace)[0].read_text())
    terminal.top(trace)
    terminal.expect(r"s~ .* leaf")


def test_the_cost_of_counting_is_given_where_it_is_large(dwell):
    tiny = dwell.record(counted.hot("-DLEAF_STEPS=0", "-DSLOW_STEPS=0"), 2000,
                        options=[*COUNTING, "--no-sample"])
    report = tiny.report()
    counted_calls = sum(row["estimated_calls"] for row in report["rows"])
    said = re.search(r"counting added about ([\d.]+) ms, which is still in these times",
                     words(dwell.run("report", tiny).stdout))

    assert float(said[1]) * 1e6 == pytest.approx(counted_calls, rel=0.01)
    assert report["main"]["total_error_ns"] >= 0.99 * counted_calls
    large = dwell.record(counted.hot("-DLEAF_STEPS=200"), 100, options=COUNTING)
    assert "counting added" not in words(dwell.run("report", large).stdout)


def test_samples_take_the_cost_of_counting_out_of_every_sum(dwell):
    tiny = dwell.record(counted.hot("-DLEAF_STEPS=0", "-DSLOW_STEPS=0"), 10000, options=COUNTING)
    report = tiny.report()
    [measured] = tiny.json("calls", "main")["rows"]
    [thread] = tiny.json("report", "--by", "thread")["rows"]

    assert report["main"]["cpu_total_ns"] < 0.95 * measured["cpu"]["sum_ns"]
    assert report["main"]["cpu_total_ns"] == thread["cpu_self_ns"] == report["cpu_share_base_ns"]
    assert report["main"]["cpu_total_ns"] == sum(row["cpu_self_ns"] for row in report["rows"])


def test_nothing_is_marked_if_every_call_was_timed(dwell):
    trace = dwell.record(counted.hot(), 3, options=[*COUNTING, "--time", "leaf", "--exclude",
                                                    "knows_its_caller"])

    assert trace.report()["leaf"]["estimated_calls"] == 0
    assert "counted" not in trace.result.stderr + dwell.run("report", trace).stdout


def test_ranges_divide_the_calls(trace):
    middle = f"{trace.report()['elapsed_ns'] // 2}ns"
    early, late = (trace.report(edge, middle)["leaf"]["calls"] for edge in ("--to", "--from"))

    assert early > 0 and late > 0 and early + late == ROUNDS * LEAF_CALLS


def test_a_killed_program_keeps_its_counts(dwell):
    trace = dwell.record(counted.hot(), 37, "kill", options=COUNTING, status=-signal.SIGKILL)

    assert f"recorded {sum(counted.calls(37).values()):,} calls" in trace.result.stderr
    # The first reading may move the rings into the trace.
    assert trace.report().calls() == trace.report().calls() == counted.calls(37)


def test_a_running_program_has_its_counts(dwell, terminal):  # noqa: F811
    with dwell.running(counted.hot(), 37, "wait", options=ESTIMATING) as (process, trace):
        assert process.stdout.readline() == "ready\n"
        assert trace.report().calls() == counted.calls(37)
        terminal.top(trace)
        terminal.expect("running for")
        terminal.press("a")
        terminal.expect(rf"s\* .*[*~] +{37 * LEAF_CALLS:,} +leaf")


def test_live_counts_never_run_ahead(dwell):
    rounds = 1500
    with dwell.running(counted.hot("-DSLOW_STEPS=1"), rounds, options=COUNTING) as (process, trace):
        while process.poll() is None:
            if dwell.run("info", trace, status=None).returncode == 0:
                assert trace.report().calls().get("leaf", 0) <= rounds * LEAF_CALLS
    assert trace.report().calls() == counted.calls(rounds)


def test_trees_have_every_call(trace):
    rows = trace.json("tree", "--all")["rows"]
    [leaf] = [row for row in rows if row["name"] == "leaf"]

    assert by_name(rows) == by_name(trace.json("tree", "--all", "--graph")["rows"])
    assert by_name(rows) == counted.calls()
    assert rows[leaf["parent"] - 1]["name"] == "loop"
    assert leaf["counted_calls"] == trace.report()["leaf"]["estimated_calls"]


@pytest.mark.timing
def test_spot_checks_find_the_caller_of_a_leaf_that_is_called_slowly(dwell):
    program = harness.build("counted/requests.c", flags=["-O2"], instrument=False)
    calls = tree_calls(dwell.record(program, options=ESTIMATING), "--all")

    assert calls["main/start/leaf"] + calls["main/request/leaf"] == 2200
    assert calls["main/request/leaf"] > 1900


def test_estimates_are_marked_in_trees_and_graphs(unsampled, dwell):
    assert re.search(r"\* .* leaf", dwell.run("tree", unsampled).stdout)
    assert re.search(rf"leaf\\ntotal [^*]*\* .*{ROUNDS * LEAF_CALLS:,} calls",
                     exports.export(dwell, "graph.dot", unsampled)[0].read_text())


@pytest.mark.parametrize("command", [
    ["replay", "--depth", "1"], ["calls", "leaf"], ["calls", "slow", "--format", "csv"], ["tree"],
    ["annotate", "loop"], ["export", "-o", "t.json"], ["export", "-o", "t.pftrace"]], ids=" ".join)
def test_a_view_says_which_calls_it_lacks(trace, dwell, command):
    result = dwell.run(*command, trace)
    said = words(result.stdout + result.stderr)

    assert "calls of leaf and knows_its_caller were only counted" in said
    # Samples give a profile the time of those calls.
    assert ("--time leaf" in said) == (command[0] not in ("tree", "annotate"))
    assert "--time knows_its_caller" not in said


def test_a_function_that_cannot_be_timed_says_that_no_option_helps(trace, dwell):
    said = words(dwell.run("calls", "knows_its_caller", trace).stdout)

    assert "could only be counted, even with --time" in said


def test_calls_speaks_of_counting_only_where_it_matters(trace, dwell):
    assert "only counted" in words(dwell.run("calls", "loop", trace).stdout)
    assert "only counted" not in words(dwell.run("calls", "slow", trace).stdout)


def test_calls_counts_what_it_cannot_list(trace):
    [row] = trace.json("calls", "leaf")["rows"]
    [annotated] = trace.json("annotate", "leaf")["functions"]

    assert row["calls"] == annotated["calls"] == ROUNDS * LEAF_CALLS
    assert row["untimed_calls"] == trace.report()["leaf"]["estimated_calls"]


def test_exports_have_exact_counts(trace, dwell):
    folded = Counter()
    for line in dwell.run("export", "--format", "folded", "--metric", "calls",
                          trace).stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        folded[stack.split(";")[-1]] += int(count)
    callgrind = exports.export(dwell, "callgrind.out", trace)[0].read_text()

    assert folded == counted.calls()
    assert f"calls={ROUNDS * LEAF_CALLS} " in callgrind
    assert re.search(rf"leaf\\ntotal .*{ROUNDS * LEAF_CALLS:,} calls",
                     exports.export(dwell, "graph.dot", trace)[0].read_text())


def test_the_page_has_the_figures_of_the_report(unsampled, dwell):
    trace = unsampled
    data = page_data.unpack(page_data.write_page(dwell, trace))
    rows = {row["name"]: row for row in page_data.rows(data["functions"])}
    leaf = trace.report()["leaf"]

    assert by_name(rows.values()) == counted.calls()
    assert rows["leaf"]["counted_calls"] == leaf["estimated_calls"]
    assert rows["leaf"]["wall_total_ns"] == leaf["wall_total_ns"]
    assert rows["loop"]["holds_counted"] and not rows["slow"]["holds_counted"]


def test_order_has_every_first_call(trace, dwell):
    assert dwell.run("order", trace).stdout.split() == [
        "main", "loop", "leaf", "slow", "knows_its_caller"]
    heaviest = dwell.run("order", "--call-graph", trace).stdout.splitlines()[0].split()
    assert heaviest[:2] == ["loop", "leaf"]
    assert int(heaviest[2]) == pytest.approx(ROUNDS * LEAF_CALLS, rel=0.05)


def test_tune_has_nothing_to_do(trace, dwell):
    assert "needs no tuning" in dwell.run("tune", trace, status=1).stderr
    assert not list(dwell.directory.iterdir())


def test_a_part_of_a_function_is_not_another_call_of_it(build, dwell):
    trace = dwell.record(build("counted/split.c", instrument=False))
    diff = trace.json("diff", trace)

    assert trace.report().calls() == {"main": 1, "check": 100, "check.part.0": 10, "scale": 3}
    assert {row["name"]: row["after"]["calls"] for row in diff["rows"]
            if row["after"]["calls"]} == trace.report().calls()
    assert set(trace.report("--function", "check").calls()) == {"check", "check.part.0"}
    assert "scale.constprop.1" in dwell.run("report", trace).stdout
