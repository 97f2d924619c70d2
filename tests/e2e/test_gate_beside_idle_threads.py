"""The gate's sums leave out the waiting of idle threads, unless the program takes longer for it."""

import json

import pytest

import machine


@pytest.fixture
def gate(dwell, build):
    def compare(before, after, status):
        for _ in range(7):
            for side, arguments in (("before", before), ("after", after)):
                dwell.record(build("comparing/joining.c"), *arguments, options=["--append"],
                             output=dwell.directory / side)
        return json.loads(dwell.run("diff", "--fail-above", 10, "--format", "json", "before",
                                    "after", status=status).stdout)
    return compare


def test_a_new_sleep_in_an_idle_thread_delays_the_program(gate, dwell):
    result = gate((60000, 0), (60000, 150000), status=3)

    assert result["after"]["idle_threads"] > 0
    assert any("above all back_off" in text for text in result["regressions"])
    assert result["whole"]["verdict"] == "slower"
    dwell.run("diff", "--fail-above", 10, "--metric", "self-per-call", "before", "after", status=3)


@pytest.mark.timing
def test_a_thread_that_waits_too_little_to_stay_idle_is_no_regression(gate):
    result = gate((45000, 0), (25000, 0), status=0)

    if result["before"]["idle_threads"] == result["after"]["idle_threads"]:
        machine.lacks("a free core: preemption made the main thread idle on both sides")
    assert result["whole"]["effect"] < 0
