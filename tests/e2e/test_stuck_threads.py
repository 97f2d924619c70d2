"""A blocked thread shows with its stack and its wait, however long ago it made its last call."""

import os
import signal
import time

import pytest

from call_paths import tree_calls, tree_paths
from test_pausing import obey
from test_top import terminal  # noqa: F401

STUCK = "worker/descend/stuck_on_lock"
SLEEP_NS = 300e6
# The letters that leave a worker stuck, and the options to record them with.
HISTORIES = {
    "before_the_first_resume": ("ws+", ["--paused"]),
    "within_a_pause": ("-ws+", []),
    "before_a_pause": ("w-s+", []),
    "through_many_pauses": ("ws" + "+-" * 1500 + "+", ["--paused"]),
    "before_a_failed_exec": ("we", []),
    "before_what_is_kept": ("Wbbbb", ["--keep-last", "1M"]),
}


@pytest.fixture(scope="module")
def program(build):
    return build("threads/stuck.c")


def waited_ns(trace):
    row = tree_paths(trace, "--idle", "--no-fold").get(STUCK)
    return row["wall_self_ns"] - row["cpu_self_ns"] if row else 0


def assert_stuck(trace):
    """For the last sleep at least, and for no time that was not recorded."""
    assert 0.95 * SLEEP_NS <= waited_ns(trace) <= trace.report()["elapsed_ns"]


@pytest.mark.parametrize("history", HISTORIES)
def test_at_exit(program, dwell, history):
    letters, options = HISTORIES[history]
    trace = dwell.record(program, options=options, input=letters + "s")
    assert_stuck(trace)
    assert trace.report()["complete"]
    assert "no calls were recorded" not in trace.result.stderr


@pytest.mark.parametrize("history", HISTORIES)
def test_while_running_and_after_a_kill(program, dwell, terminal, history):  # noqa: F811
    letters, options = HISTORIES[history]
    with dwell.running(program, options=options) as (process, trace):
        obey(process, letters)
        deadline = time.monotonic() + 10
        while waited_ns(trace) < SLEEP_NS and time.monotonic() < deadline:
            time.sleep(0.1)
        assert_stuck(trace)
        assert "stuck_on_lock" in dwell.run("info", trace).stdout
        terminal.top(trace)
        terminal.expect("stuck_on_lock")
        os.kill(trace.info()["processes"][0]["pid"], signal.SIGKILL)
    assert_stuck(trace)
    assert "stuck_on_lock" in dwell.run("info", trace).stdout


def test_resumed_from_outside(program, dwell):
    with dwell.running(program, options=["--paused"]) as (process, trace):
        obey(process, "w")
        dwell.run("resume", trace)
        obey(process, "s")
    assert_stuck(trace)


@pytest.mark.parametrize("letters, calls", [("w+su", 1), ("w+s-u+", 0)],
                         ids=["while_recording", "in_the_next_pause"])
def test_waking_goes_on_from_the_same_frames(program, dwell, letters, calls):
    trace = dwell.record(program, options=["--paused"], input=letters)
    assert_stuck(trace)
    paths = {path: count for path, count in tree_calls(trace, "--idle", "--no-fold").items()
             if not path.startswith("main")}
    assert paths == {"worker": 0, "worker/descend": 0, STUCK: 0} | (
        {"worker/after_waking": 1} if calls else {})
    assert trace.report()["warnings"] == []


def test_stack_deeper_than_a_chunk(program, dwell):
    report = dwell.record(program, options=["--paused"], input="D+s").report()
    assert report["stuck_on_lock"]["wall_self_ns"] >= 0.95 * SLEEP_NS
    assert report["worker"]["wall_total_ns"] >= report["stuck_on_lock"]["wall_self_ns"]


def test_excluded_frames_stay_out(program, dwell):
    trace = dwell.record(program, options=["--paused", "--exclude", "descend"], input="w+su")
    assert {path for path in tree_paths(trace, "--idle") if path != "main"} == {
        "worker", "worker/stuck_on_lock", "worker/after_waking"}
