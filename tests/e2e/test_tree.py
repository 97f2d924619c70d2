"""dwell tree: by which paths?"""

from collections import Counter

import pytest

from call_paths import tree_calls, tree_paths

FIB_26_CALLS = 392835


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record(build("questions/paths.c"), 26)


def test_paths_are_merged_and_recursion_is_folded(trace):
    assert tree_calls(trace) == {
        "main": 1, "main/thrice": 10, "main/thrice/leaf": 30,
        "main/slow_path": 1, "main/slow_path/leaf": 1, "main/slow_path/nap": 1,
        "main/is_even": 6, "main/is_even/is_odd": 5, "main/fib": FIB_26_CALLS,
        "helper": 1, "helper/thrice": 1, "helper/thrice/leaf": 3}
    assert [path for path, row in sorted(tree_paths(trace).items()) if row["recursive"]] == [
        "main/fib", "main/is_even"]


def test_both_clocks_are_shown(trace):
    row = tree_paths(trace)["main/slow_path"]
    assert row["wall_total_ns"] - row["cpu_total_ns"] > 25_000_000 > row["cpu_total_ns"]


def test_small_branches_can_be_left_out(trace):
    paths = tree_calls(trace, "--min-share", "1")
    assert "main/slow_path/nap" in paths and "main/is_even" not in paths


def test_recursion_can_be_unfolded(trace):
    calls = tree_calls(trace, "--no-fold")
    assert calls["main/fib/fib/fib"] == 4
    assert calls["main" + "/is_even/is_odd" * 5 + "/is_even"] == 1


def sums_by_name(rows, key):
    sums = Counter()
    for row in rows:
        sums[row["name"]] += row[key]
    return dict(sums)


@pytest.mark.parametrize("filters", [
    [], ["--raw"], ["--hide", "thrice"], ["--function", "leaf", "--function", "main"],
    ["--from", "5ms", "--to", "35ms"]], ids=str)
@pytest.mark.parametrize("view", [[], ["--graph"]], ids=str)
def test_sums_equal_those_of_the_report(trace, view, filters):
    rows, report = trace.json("tree", *view, *filters)["rows"], trace.report(*filters)["rows"]
    for key in "calls", "wall_self_ns", "cpu_self_ns", "wall_total_ns", "cpu_total_ns":
        assert sums_by_name(rows, key) == sums_by_name(report, key), key


def test_an_interpreter_adds_up_folded_or_not(duktape, dwell):
    trace = dwell.record(duktape(), 1)
    report = trace.report()
    for options in [], ["--no-fold"]:
        rows = trace.json("tree", *options)["rows"]
        assert sums_by_name(rows, "calls") == report.calls()
        assert sums_by_name(rows, "wall_self_ns") == sums_by_name(report["rows"], "wall_self_ns")
        assert all(row["wall_total_ns"] <= rows[row["parent"] - 1]["wall_total_ns"]
                   for row in rows if row["parent"])

    bottom_up = tree_calls(trace, "--callers", "*", "--depth", "2")
    edges = Counter()
    for edge in trace.json("tree", "--graph")["rows"]:
        edges[f"{edge['name']}/{edge['caller']}"] += edge["calls"] if edge["caller"] else 0
    assert {path: calls for path, calls in bottom_up.items() if "/" in path} == +edges


def test_small_branches_are_pruned_by_default(trace, dwell):
    limit = sum(row["wall_total_ns"] for row in tree_paths(trace).values()
                if row["depth"] == 1) / 200
    small = [row for row in tree_paths(trace).values() if row["wall_total_ns"] < limit]
    assert f"{len(small)} paths below 0.5% not shown" in dwell.run("tree", trace).stdout
    everything = dwell.run("tree", "--all", trace).stdout
    assert "is_odd" in everything and "not shown" not in everything
    assert set(tree_calls(trace, "--depth", "1")) == {"main", "helper"}


def test_a_filter_keeps_the_real_callers(trace, dwell):
    edges = trace.json("tree", "--graph", "-f", "leaf", "-f", "main")["rows"]
    assert {(row["caller"], row["name"]): row["calls"] for row in edges} == {
        (None, "main"): 1, ("thrice", "leaf"): 33, ("slow_path", "leaf"): 1}
    assert "no traced caller" not in dwell.run("tree", "--graph", "-f", "leaf", trace).stdout
    assert tree_calls(trace, "--callers", "*", "-f", "leaf") == (
        tree_calls(trace, "--callers", "leaf"))


def test_callers_are_shown_from_the_bottom(trace):
    assert tree_calls(trace, "--callers", "leaf") == {
        "leaf": 34, "leaf/thrice": 33, "leaf/thrice/main": 30, "leaf/thrice/helper": 3,
        "leaf/slow_path": 1, "leaf/slow_path/main": 1}


@pytest.mark.parametrize("options", [[], ["--no-fold"]], ids=str)
def test_callers_count_a_recursion_once(trace, options):
    rows = tree_paths(trace, "--callers", "fib", *options)
    total = trace.report()["fib"]["wall_total_ns"]
    assert rows["fib"]["wall_total_ns"] == rows["fib/main"]["wall_total_ns"] == total


def test_callers_include_those_within_a_recursion(trace):
    assert tree_calls(trace, "--callers", "is_even", "--depth", "2") == {
        "is_even": 6, "is_even/main": 1, "is_even/is_odd": 5}
    assert tree_calls(trace, "--callers", "fib") == {
        "fib": FIB_26_CALLS, "fib/main": 1,
        "fib/fib": FIB_26_CALLS - 1, "fib/fib/main": FIB_26_CALLS - 1}


def test_the_graph_has_an_edge_for_each_caller(trace, dwell):
    edges = trace.json("tree", "--graph", "--callers", "is_even")["rows"]
    assert {(edge["caller"], edge["name"]): edge["calls"] for edge in edges} == {
        ("main", "is_even"): 1, ("is_odd", "is_even"): 5, ("is_even", "is_odd"): 5}
    text = dwell.run("tree", "--graph", "--callers", "thrice", trace).stdout
    assert all(line in text for line in ("from main [", "from helper [", "calls leaf ["))


def test_an_unknown_function_gets_suggestions(trace, dwell):
    result = dwell.run("tree", "--callers", "trice", trace, status=1)
    assert "did you mean 'thrice'" in result.stderr and result.stdout == ""


def test_a_trace_without_times_shows_calls(build, dwell):
    trace = dwell.record(build("questions/paths.c"), options=["--clock=none"])
    row = tree_paths(trace)["main/thrice/leaf"]
    assert (row["calls"], row["wall_total_ns"]) == (30, None)
    assert "Total" not in dwell.run("tree", trace).stdout


def test_a_million_frames(build, dwell):
    trace = dwell.record(build("questions/deep.c", flags=["-O0"]), 1_000_000)
    assert tree_calls(trace)["start/descend"] == 1_000_000
    assert tree_calls(trace, "--no-fold", "--depth", "3")["start/descend/descend"] == 1
    assert trace.json("calls", "descend", "--slowest", "0")["rows"][0]["calls"] == 1_000_000
