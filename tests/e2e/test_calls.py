"""dwell calls: how long did each call take?"""

import csv
import math

import pytest

PERCENTILES = {"median_ns": 500, "p90_ns": 900, "p99_ns": 990, "p999_ns": 999}


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record(build("questions/requests.c"))


def every_call(dwell, trace, name):
    return list(csv.DictReader(dwell.run("calls", name, "--format", "csv", trace).stdout.split()))


def test_csv_lists_every_call(trace, dwell):
    calls, row = every_call(dwell, trace, "handle_request"), trace.report()["handle_request"]
    starts = [int(call["start_ns"]) for call in calls]
    assert len(calls) == 1000 and starts == sorted(starts)
    assert len({call["thread"] for call in calls}) == 1
    assert sum(int(call["wall_ns"]) for call in calls) == row["wall_total_ns"]
    assert sum(int(call["cpu_ns"]) for call in calls) == row["cpu_total_ns"]


@pytest.mark.parametrize("clock", ["wall", "cpu"])
def test_percentiles_are_within_one_percent(trace, dwell, clock):
    times = sorted(int(call[f"{clock}_ns"]) for call in every_call(dwell, trace, "handle_request"))
    row, = trace.json("calls", "handle_request")["rows"]
    found = row[clock]
    assert (row["calls"], found["min_ns"], found["max_ns"]) == (1000, times[0], times[-1])
    for key, per_mille in PERCENTILES.items():
        exact = times[math.ceil(per_mille * len(times) / 1000) - 1]
        assert found[key] == pytest.approx(exact, rel=0.01), key
    for bucket in found["histogram"]:
        assert bucket["calls"] == sum(bucket["from_ns"] <= t < bucket["below_ns"] for t in times)


def test_the_slowest_call_is_explained(trace, dwell):
    slowest = trace.json("calls", "handle_request", "-n", "20")["rows"][0]["slowest"]
    calls = sorted(every_call(dwell, trace, "handle_request"), key=lambda c: -int(c["wall_ns"]))
    assert [call["start_ns"] for call in slowest] == [int(call["start_ns"]) for call in calls[:20]]

    # On a busy machine, a request that was kept off the CPU can be slower than the one that waits.
    call, = (call for call in slowest if len(call["callees"]) == 2)
    assert call["stack"] == ["main", "serve", "handle_request"]
    assert {part["name"]: part["calls"] for part in call["callees"]} == {"fetch": 1, "step": 700}
    in_callees = sum(part["wall_ns"] for part in call["callees"])
    assert call["wall_self_ns"] + in_callees == call["wall_ns"]

    text = dwell.run("calls", "handle_request", "-n", "20", trace).stdout
    for words in "1,000 calls", "p99.9", "####", "main > serve > handle_request", "fetch, 1 call":
        assert words in text


def test_a_call_that_spans_the_trace_is_one_call(trace):
    row, = trace.json("calls", "serve")["rows"]
    assert (row["calls"], row["wall"]["max_ns"]) == (1, trace.report()["serve"]["wall_total_ns"])
    assert [part["calls"] for part in row["slowest"][0]["callees"]] == [1000]


def test_calls_that_only_wait_for_a_callee_keep_their_time(build, dwell):
    trace = dwell.record(build("questions/tower.c"))
    row, = trace.json("calls", "even", "--slowest", "10")["rows"]
    calls = every_call(dwell, trace, "even")
    assert row["calls"] == len(calls) == len(row["slowest"]) == 10
    for clock in "wall", "cpu":
        assert row[clock]["sum_ns"] == sum(int(call[f"{clock}_ns"]) for call in calls)
    for call in row["slowest"]:
        callee, = call["callees"]
        assert (callee["name"], callee["calls"]) == ("odd", 1)
        assert call["wall_self_ns"] + callee["wall_ns"] == call["wall_ns"]


def test_a_suspended_call_is_one_call(build, dwell):
    trace = dwell.record(build("questions/turns.c"))
    row, = trace.json("calls", "job", "--slowest", "600")["rows"]
    assert row["calls"] == len(every_call(dwell, trace, "job")) == 600
    assert row["wall"]["sum_ns"] == trace.report()["job"]["wall_total_ns"]
    assert {call["callees"][0]["calls"] for call in row["slowest"]} == {600}


def test_each_function_of_a_pattern_gets_a_row(trace):
    assert {row["name"]: row["calls"] for row in trace.json("calls", "s*")["rows"]} == {
        "serve": 1, "step": 499500}


@pytest.mark.parametrize("typed", ["handle_reqeust", "request", "Handle_Request"])
@pytest.mark.parametrize("form", ["table", "csv"])
def test_an_unknown_name_gets_suggestions(trace, dwell, typed, form):
    result = dwell.run("calls", typed, "--format", form, trace, status=1)
    assert "did you mean 'handle_request'" in result.stderr and result.stdout == ""


def test_a_trace_without_times_is_refused(build, dwell):
    trace = dwell.record(build("questions/paths.c"), options=["--clock=none"])
    assert "--clock=none" in dwell.run("calls", "leaf", trace, status=1).stderr
