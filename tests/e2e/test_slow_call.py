"""dwell calls explains one slow call: where its time went, and how to find it again."""

import csv
import json
import re
from datetime import datetime

import pytest

import harness
from counted import COUNTING

SOURCE = "questions/slow_request.c"
TIMED = [word for name in ("handle", "query", "find_row", "scan") for word in ("--time", name)]


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record(build(SOURCE), "sleep")


def marked_call(trace, name="handle", *options):
    """On a busy machine, a request that was kept off the CPU can be slower."""
    row, = trace.json("calls", name, "-n", "50", *options)["rows"]
    return row, next(call for call in row["slowest"] if call["marks"])


def parts_of(call):
    return {part["name"]: part for part in call["parts"] if part["kind"] == "function"}


def test_the_dominant_callee_is_followed_down(trace):
    row, call = marked_call(trace)
    parts = parts_of(call)
    assert call["path"] == ["handle", "query", "find_row", "read_disk"]
    assert [parts[name]["depth"] for name in call["path"]] == [0, 1, 2, 3]
    assert parts["read_disk"]["wall_ns"] == trace.report()["read_disk"]["wall_total_ns"]
    assert (parts["find_row"]["calls"], parts["find_row"]["usual"]["calls"]) == (40, 3)
    assert (parts["read_disk"]["usual"]["calls"], parts["read_disk"]["usual"]["wall_ns"]) == (0, 0)
    assert parts["handle"]["usual"]["wall_ns"] == row["usual"]["wall_ns"]


def test_the_wait_is_split(trace, dwell):
    _, call = marked_call(trace)
    if call["blocked_ns"] is None:
        pytest.skip("the kernel gives no run delay")
    part, row = parts_of(call)["read_disk"], trace.report()["read_disk"]
    assert part["blocked_ns"] == row["blocked_total_ns"] > 150_000_000
    assert part["runnable_ns"] == row["runnable_total_ns"]
    assert call["cpu_ns"] + call["blocked_ns"] + call["runnable_ns"] == call["wall_ns"]
    assert re.search("Blocked +Runnable", dwell.run("calls", "read_disk", trace).stdout)


def test_the_usual_call_is_a_real_one_near_the_median(trace, dwell):
    row, _ = marked_call(trace)
    listed = csv.DictReader(dwell.run("calls", "handle", "--format", "csv", trace).stdout.split())
    times = {int(call["start_ns"]): int(call["wall_ns"]) for call in listed}
    ranked = sorted(times.values())
    assert times[row["usual"]["start_ns"]] == row["usual"]["wall_ns"]
    assert ranked[len(ranked) // 10] <= row["usual"]["wall_ns"] <= ranked[-len(ranked) // 10]


def test_marks_and_times_are_those_of_the_call(trace):
    _, call = marked_call(trace)
    mark, = call["marks"]
    before_us, after_us = map(int, trace.result.stdout.split())
    began_us = datetime.fromisoformat(call["time_of_day"]).timestamp() * 1e6
    assert (mark["text"], call["mark_count"]) == ("cache miss \033[31m", 1)
    assert call["start_ns"] <= mark["time_ns"] <= call["end_ns"] - 199_000_000
    assert before_us - 20_000 < began_us < after_us - 180_000


def test_the_text_tells_the_same(trace, dwell):
    text = dwell.run("calls", "handle", "-n", "50", trace, env={"TZ": "XYZ-5"}).stdout
    for words in ("find_row, 40 calls (usually 3)", "read_disk, 1 call (usually none)", " XYZ, ",
                  r"cache miss \x1b[31m", "where a usual call takes"):
        assert words in text
    assert "\033" not in text and "between requests" not in text


def test_bars_tell_one_call_from_many(trace, dwell):
    text = dwell.run("calls", "handle", trace).stdout
    bars = {int(calls.replace(",", "")): len(bar)
            for calls, bar in re.findall(r"s +([\d,]+)  (#+)$", text, re.MULTILINE)}
    assert max(bars.values()) == 40
    assert all(bars[few] < bars[many] for few in bars for many in bars if many > 3 * few)


@pytest.mark.parametrize("name", ["-plain.trace", "it's $(a) `b` *.trace", "new\nline\033.trace"])
def test_the_replay_command_shows_just_that_call(build, dwell, name):
    dwell.record(build(SOURCE), "sleep", output=name)
    found = json.loads(dwell.run("calls", "handle", "-n", "50", "--format", "json").stdout)
    command = next(call for call in found["rows"][0]["slowest"] if call["marks"])["replay"]
    assert f"  Replay  {command}\n" in dwell.run("calls", "handle", "-n", "50").stdout
    text = harness.run("bash", "-c", f"{command} --no-fold", cwd="/").stdout
    counts = [len(re.findall(rf"  {function}( {{)?$", text, re.MULTILINE))
              for function in ("handle", "find_row", "read_disk")]
    assert counts == [1, 40, 1]
    assert not re.search(r"handle.*running", text)


def test_filters_apply_within_the_call(trace):
    _, call = marked_call(trace, "handle", "--hide", "query")
    assert call["path"] == ["handle", "find_row", "read_disk"]
    _, call = marked_call(trace, "find_row", "--under", "query")
    assert call["path"] == ["find_row", "read_disk"]
    _, call = marked_call(trace, "handle", "-f", "handle", "-f", "find_row")
    assert call["path"] == ["handle", "find_row"]
    assert call["parts"][2]["kind"] == "others" and call["parts"][2]["wall_ns"] > 199_000_000


def test_calls_within_one_another_are_each_explained(trace):
    rows = {row["name"]: row for row in trace.json("calls", "*", "-n", "50")["rows"]}
    for name in "main", "handle", "query", "find_row":
        assert rows[name]["slowest"] == marked_call(trace, name)[0]["slowest"]
        for call in rows[name]["slowest"]:
            in_callees = sum(callee["wall_ns"] for callee in call["callees"])
            assert call["wall_self_ns"] + in_callees == call["wall_ns"]


def test_recursion_is_folded_and_a_deep_stack_wraps(build, dwell):
    trace = dwell.record(build(SOURCE), "recurse")
    assert marked_call(trace)[1]["path"][3:] == ["descend", "read_disk"]
    text = dwell.run("calls", "read_disk", trace).stdout
    assert "(65 more)" in " ".join(text.split()) and text.count("descend") == 36
    assert max(len(line) for line in text.splitlines() if "Replay" not in line) <= 100


def test_samples_follow_the_time_into_a_counted_function(build, dwell):
    trace = dwell.record(build(SOURCE, instrument=False), "compute", options=COUNTING + TIMED)
    _, call = marked_call(trace, "handle", "--sort", "cpu")
    parts = parts_of(call)
    assert call["path"][-2:] == ["scan", "mix"]
    assert (parts["mix"]["sampled"], parts["mix"]["calls"]) == (True, None)
    assert (parts["scan"]["sampled"], parts["scan"]["calls"]) == (False, 1)
    assert parts["scan"]["cpu_ns"] / 2 < parts["mix"]["cpu_ns"] <= parts["scan"]["cpu_ns"]
    assert "* From samples." in dwell.run("calls", "handle", "--sort", "cpu", trace).stdout


@pytest.mark.timing
def test_a_wait_in_a_counted_function_is_found(build, dwell):
    trace = dwell.record(build(SOURCE, instrument=False), "nap", options=COUNTING + TIMED)
    _, call = marked_call(trace)
    assert call["path"][:4] == ["handle", "query", "find_row", "mix"]


def test_a_fiber_is_followed_to_another_thread(build, dwell):
    trace = dwell.record(build("questions/moving_job.c"), 3, env={"MOVE": 1})
    call, = trace.json("calls", "job")["rows"][0]["slowest"]
    assert {part["name"]: part["calls"] for part in call["callees"]} == {"fetch": 1, "take_turn": 3}
    assert "  fetch\n" in harness.run("sh", "-c", call["replay"]).stdout


def test_the_longest_of_countless_turns_are_read(build, dwell):
    trace = dwell.record(build("questions/moving_job.c"), 20000)
    call, = trace.json("calls", "job")["rows"][0]["slowest"]
    unread = call["parts"][-1]
    assert parts_of(call)["fetch"]["wall_ns"] == trace.report()["fetch"]["wall_total_ns"]
    assert unread["kind"] == "unread" and 0 < unread["wall_ns"] < call["wall_ns"] - 49_000_000
