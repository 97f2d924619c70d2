"""Which calls of a patched program are timed, and which are only counted."""

import pytest

from patched import build, record


def run(dwell, case, *options):
    return record(dwell, build("phases.c"), case, options=options)


def test_only_the_tiny_function_is_given_up(dwell):
    report = run(dwell, "beside_longer_calls", "--budget=0.1").report()
    assert report["tiny"]["estimated_calls"] > 0.9 * report["tiny"]["calls"]
    assert report["long_enough"]["estimated_calls"] == 0


def test_time_has_the_last_word(dwell):
    report = run(dwell, "beside_longer_calls", "--budget=0", "--time=tiny").report()
    assert report["tiny"]["estimated_calls"] == 0


def test_a_large_budget_pays_for_every_call(dwell):
    assert run(dwell, "beside_longer_calls", "--budget=1000").report()["tiny"][
        "estimated_calls"] == 0


@pytest.mark.timing
def test_a_program_that_is_mostly_idle_keeps_every_call(dwell):
    assert run(dwell, "mostly_idle").report()["tiny"]["estimated_calls"] == 0


@pytest.mark.timing
@pytest.mark.parametrize("case", ["hot_then_slow", "hot_then_rare"])
def test_a_function_is_timed_again_when_its_phase_is_over(dwell, case):
    trace = run(dwell, case)
    assert trace.report()["tiny"]["estimated_calls"] > 2_000_000
    lines = dwell.run("replay", "--no-fold", trace).stdout.partition(" later {")[2].splitlines()
    assert sum(line.endswith(" tiny") for line in lines) == 400


@pytest.mark.timing
def test_threads_learn_from_another_what_to_count(dwell):
    """None of them makes enough calls to find the function hot by itself."""
    tiny = run(dwell, "hot_before_threads").report("--thread", "brief")["tiny"]
    assert tiny["estimated_calls"] > tiny["calls"] / 2


@pytest.mark.timing
def test_each_of_many_threads_times_a_function_again(dwell):
    trace = run(dwell, "hot_then_rare_on_threads")
    assert trace.report()["tiny"]["estimated_calls"] > 2_000_000
    at_the_end = trace.report("--from", "3.3s")["tiny"]
    assert (at_the_end["estimated_calls"], at_the_end["calls"] > 0) == (0, True)


def test_a_recursion_keeps_its_total_with_its_inner_calls_only_counted(dwell):
    report = run(dwell, "recursion", "--budget=0").report()
    assert report["descend"]["estimated_calls"] > 0.99 * report["descend"]["calls"]
    assert report["descend_once"]["wall_self_ns"] < 0.1 * report["descend"]["wall_total_ns"]
    assert report["descend"]["wall_total_ns"] <= report["descend_once"]["wall_total_ns"]
