"""dwell replay: what happened, in order?"""

import os
import pty
import re
from collections import Counter

import pytest

import harness

CALL_COLUMN = 42


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record(build("questions/paths.c"))


@pytest.fixture(scope="module")
def long_trace(build, module_dwell):
    return module_dwell.record(build("questions/requests.c"))


def outline(dwell, *arguments):
    lines = dwell.run("replay", *arguments).stdout.splitlines()
    return [line[CALL_COLUMN:] for line in lines if re.match(r" +\d+\.\d{9}s", line)]


def test_calls_are_indented_and_runs_are_folded(trace, dwell):
    assert outline(dwell, "--hide", "is_*", trace) == [
        "main {",
        "  thrice x10 {",
        "    leaf x30",
        "  } thrice x10",
        "  slow_path {",
        "    leaf",
        "    nap",
        "  } slow_path",
        "  fib {",
        "    fib {",
        "      fib x2",
        "    } fib",
        "    fib",
        "  } fib",
        "} main",
        "helper {",
        "  thrice {",
        "    leaf x3",
        "  } thrice",
        "} helper"]


@pytest.mark.parametrize("options", [[], ["--no-fold"], ["--merge"]], ids=str)
def test_lines_add_up_to_the_report(trace, options):
    report, calls, wall = trace.report(), Counter(), Counter()
    for row in trace.json("replay", *options)["rows"]:
        if row["event"] != "entry":
            calls[row["name"]] += row["calls"]
            wall[row["name"]] += row["wall_ns"]
    assert calls == report.calls()
    for name in "main", "thrice", "leaf", "nap":
        assert wall[name] == report[name]["wall_total_ns"]


def test_folding_loses_nothing_across_blocks(long_trace):
    rows = long_trace.json("replay")["rows"]
    assert [row["calls"] for row in rows if row["name"] == "step"] == list(range(1, 1000))


def test_threads_can_be_merged_by_time(trace):
    rows = trace.json("replay", "--merge", "--no-fold")["rows"]
    names, times = [row["name"] for row in rows], [row["time_ns"] for row in rows]
    assert times == sorted(times)
    assert names.index("main") < names.index("helper") < names.index("slow_path")


def test_depth_and_duration_can_be_limited(long_trace, dwell):
    assert outline(dwell, "--depth", "3", long_trace) == [
        "main {", "  serve {", "    handle_request x1,000", "  } serve", "} main"]
    rows = long_trace.json("replay", "--min-duration", "199ms")["rows"]
    durations = [(row["name"], row["wall_ns"]) for row in rows if row["event"] != "entry"]
    assert {name for name, _ in durations} >= {"main", "serve", "handle_request", "fetch"}
    assert all(wall_ns >= 199_000_000 for _, wall_ns in durations)


def test_no_call_below_the_limit_is_shown_under_throttling(build, dwell):
    trace = dwell.record(build("questions/paths.c"), 30, options=["--throttle"])
    rows = trace.json("replay", "--min-duration", "1us")["rows"]
    events = Counter(row["event"] for row in rows)
    assert events["entry"] == events["exit"] > 0
    assert all(row["wall_ns"] >= 1000 for row in rows if row["event"] != "entry")


def test_a_range_begins_with_the_stack_that_was_open(long_trace, dwell):
    start = long_trace.json("calls", "fetch")["rows"][0]["slowest"][0]["start_ns"]
    lines = outline(dwell, "--from", f"{start + 1000}ns", "--to", f"{start + 2000}ns", long_trace)
    assert lines[:4] == [
        "main (already running) {", "  serve (already running) {",
        "    handle_request (already running) {", "      fetch (already running) (still running)"]


def test_a_reader_that_leaves_ends_it_quietly(long_trace):
    result = harness.run("sh", "-c", '"$0" replay --no-fold "$1" | head -n 3',
                         harness.DWELL, long_trace)
    assert result.stdout.endswith("main {\n") and result.stderr == ""


@pytest.mark.parametrize("options, is_paged", [([], True), (["--no-pager"], False)])
def test_a_terminal_gets_a_pager(trace, dwell, tmp_path, options, is_paged):
    controller, terminal = pty.openpty()
    dwell.run("replay", "--depth", "1", *options, trace, stdout=terminal,
              env={"PAGER": "cat | tee paged.txt"})
    assert b"main" in os.read(controller, 4096)
    assert (tmp_path / "paged.txt").exists() == is_paged
    os.close(controller)
    os.close(terminal)
