"""Waiting for a core is the program's only as far as the program, and not a hook, was running."""

import pytest

from scenarios import facts

NOTICE = "The machine was busy"


@pytest.fixture(scope="module")
def program(build):
    return build("timing/crowded.c")


def wait_ns(row):
    return row["wall_self_ns"] - row["cpu_self_ns"]


@pytest.fixture(scope="module")
def crowded(program, module_dwell):
    return module_dwell.record(program, "tiny_and_large")


@pytest.mark.timing
def test_tiny_function_does_not_collect_the_waits_of_its_hooks(program, dwell):
    trace = dwell.record(program, "only_tiny")
    tiny_ns, raw_tiny_ns = (wait_ns(report["step"]) + wait_ns(report["only_tiny"])
                            for report in (trace.report(), trace.report("--raw")))
    assert raw_tiny_ns > 20e6 and tiny_ns < 0.5 * raw_tiny_ns


@pytest.mark.timing
def test_large_function_keeps_its_share_of_the_waits(crowded):
    corrected, raw = crowded.report(), crowded.report("--raw")
    # It has over a quarter of the CPU time, so it keeps that much of what fell in a clock reading.
    assert wait_ns(corrected["work"]) > 0.25 * wait_ns(raw["work"]) > 5e6


def test_views_say_that_the_machine_was_busy(crowded, dwell):
    for view in "report", "tree":
        assert NOTICE in dwell.run(view, crowded).stdout
    assert any(notice.startswith(NOTICE) for notice in crowded.report()["notices"])


@pytest.mark.timing
def test_sleeping_is_not_taken_for_a_busy_machine(program, dwell):
    assert NOTICE not in dwell.run("report", dwell.record(program, "sleeping")).stdout


@pytest.mark.parametrize("case", ["blocking", "yielding"])
def test_tiny_function_keeps_its_wait_for_a_lock(program, dwell, case):
    trace = dwell.record(program, case)
    ((name, waited_ns),) = facts(trace.result.stderr, "waited")
    assert wait_ns(trace.report()[name]) >= 0.9 * waited_ns > 50e6
