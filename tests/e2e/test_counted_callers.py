"""Who called a function, where some calls were only counted."""

import re

import pytest

import harness
import machine
from call_paths import tree_paths
from counted import COUNTING, words
from scenarios import facts

TRUE_CALLERS = {"shared": {"often", "seldom"}, "always_timed": {"seldom"}, "often": {"split"},
                "seldom": {"split"}}


def record(dwell, case, *options):
    program = harness.build("sampling/callers.c", flags=["-O2"], instrument=False)
    trace = dwell.record(program, case, options=[*COUNTING, *options])
    if any("gVisor" in notice and "CPU clock" in notice for notice in trace.report()["notices"]):
        machine.lacks("timers that can take samples")
    return trace


@pytest.fixture(scope="module")
def trace(module_dwell):
    return record(module_dwell, "split", "--time", "always_timed")


def rounds(trace):
    [(_, count)] = facts(trace.result.stderr, "rounds")
    return count


def edges(trace):
    return {(row["caller"], row["name"]): row for row in trace.json("tree", "--graph")["rows"]}


def test_calls_are_divided_among_callers_by_number_and_not_by_time(trace):
    paths = tree_paths(trace, "--callers", "shared")

    assert (paths["shared"]["calls"], paths["shared"]["calls_exact"]) == (4 * rounds(trace), True)
    assert paths["shared/often"]["calls"] / paths["shared"]["calls"] == pytest.approx(0.75, abs=0.2)
    assert not paths["shared/often"]["calls_exact"]


def test_the_graph_has_only_true_edges(trace):
    found = edges(trace)

    for callee, callers in TRUE_CALLERS.items():
        assert {caller for caller, name in found if name == callee} == callers
    assert found["seldom", "always_timed"]["calls"] == rounds(trace) // 1000
    assert found["seldom", "always_timed"]["calls_exact"]


def test_no_caller_of_a_counted_function_is_exact(dwell):
    trace = record(dwell, "early_and_often")

    assert not edges(trace)["early", "shared"]["calls_exact"]
    assert not tree_paths(trace, "--all", "--callers", "shared")["shared/early"]["calls_exact"]


def test_estimated_calls_are_marked_in_text(trace, dwell):
    tree = dwell.run("tree", "--callers", "shared", "--all", trace).stdout

    assert re.search(r"\d\* +often$", tree, re.MULTILINE)
    assert re.search(r"\d +shared$", tree, re.MULTILINE)
    assert "an estimate of how many came that way" in words(tree)


def test_diff_takes_no_estimate_for_a_change_of_calls(trace, dwell):
    other = record(dwell, "split", "--time", "always_timed")
    table = dwell.run("diff", "--tree", trace, other).stdout
    counts = dwell.run("diff", "--tree", "--metric", "calls", trace, other).stdout

    assert re.search(r" - .*untested +always_timed$", table, re.MULTILINE)
    assert re.search(r"\d\* .* shared$", counts, re.MULTILINE)


def test_without_samples_the_caller_of_a_timed_call_is_in_doubt(dwell):
    found = edges(record(dwell, "split", "--time", "always_timed", "--no-sample"))

    assert not found["split", "always_timed"]["calls_exact"]


def test_a_counted_function_keeps_the_time_of_its_tail_call(dwell):
    trace = record(dwell, "tail_calls")
    report = trace.report()

    for caller, callee in ("to_library", "memchr"), ("to_shared", "shared"):
        assert report[caller]["estimated_calls"] > report[caller]["calls"] / 2
        assert {name for name, called in edges(trace) if called == callee} == {caller}
        assert report[caller]["cpu_total_ns"] >= report[callee]["cpu_total_ns"] > 0
