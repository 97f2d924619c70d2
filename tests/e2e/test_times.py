"""Times are those that the program itself reads from the clocks."""

import pytest

import harness
from scenarios import Scenario, check, facts, with_bind_mount

CLOCK_SOURCE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
# Each case, with the function whose total it measures.
CASES = {"sleeping": "sleeping", "spinning": "spinning", "recursing": "recurse",
         "recursing_mutually": "even", "preempted": "slice", "migrating": "migrating"}


@pytest.fixture
def program(build):
    return build("timing/known_times.c")


def assert_as_measured(row, stderr, measurer):
    """Both clocks within 2%, or half a millisecond for the CPU time of a function that sleeps."""
    ((wall_ns, cpu_ns),) = [times for name, *times in facts(stderr, "measured") if name == measurer]
    assert row["wall_total_ns"] == pytest.approx(wall_ns, rel=0.02)
    assert row["cpu_total_ns"] == pytest.approx(cpu_ns, rel=0.02, abs=0.5e6)


@pytest.mark.timing
@pytest.mark.parametrize("clock", ["auto", "exact"])
@pytest.mark.parametrize("case", CASES)
def test_times_are_as_the_program_measured(program, dwell, case, clock):
    trace = dwell.record(program, case, options=[f"--clock={clock}"])
    # The program's own clocks include the tracer's cost, which matters after 200 short waits, or
    # if a hook is preempted.
    report = trace.report("--raw") if case in ("migrating", "preempted") else trace.report()
    assert_as_measured(report[CASES[case]], trace.result.stderr, case)


@pytest.mark.scenarios(
    Scenario("timing/known_times.c", "waiting_after_longer_work", {"spinning": 1}))
def test_wait_is_not_given_to_the_work_before_it(scenario, variant, dwell):
    check(scenario, variant, dwell)


def test_sleep_of_more_nanoseconds_than_32_bits_hold(program, dwell):
    trace = dwell.record(program, "sleeping_five_seconds")
    case = "sleeping_five_seconds"
    assert_as_measured(trace.report()[case], trace.result.stderr, case)


@pytest.mark.timing
def test_child_does_not_inherit_cpu_time(program, dwell):
    trace = dwell.record(program, "forking")
    report = trace.report()
    assert_as_measured(report["in_child"], trace.result.stderr, "in_child")
    both_ns = report["in_child"]["cpu_total_ns"] + report["spinning"]["cpu_total_ns"]
    assert report["main"]["cpu_total_ns"] == pytest.approx(both_ns, rel=0.05)


@pytest.mark.timing
@pytest.mark.parametrize("case", ["recursing", "preempted"])
def test_kernel_that_distrusts_the_cycle_counter(program, dwell, case):
    (dwell.directory / "source").write_text("hpet\n")
    other_source = with_bind_mount(dwell.directory / "source", CLOCK_SOURCE)
    trace = harness.Trace(dwell.directory / "trace")
    result = harness.run(*other_source, *harness.launcher(trace), program, case)
    assert_as_measured(trace.report()[CASES[case]], result.stderr, case)


@pytest.mark.timing
@pytest.mark.parametrize("clock", ["auto", "exact"])
def test_short_waits_go_to_the_function_that_waited(program, dwell, clock):
    report = dwell.record(program, "short_waits", options=[f"--clock={clock}"]).report()
    waited_ns = {row["name"]: row["wall_self_ns"] - row["cpu_self_ns"] for row in report["rows"]}
    assert waited_ns["wait_briefly"] > 0.9 * sum(waited_ns.values())
    assert waited_ns["wait_briefly"] > 0.3 * report["wait_briefly"]["wall_self_ns"]


def test_wall_clock_alone(program, dwell):
    row = dwell.record(program, "sleeping", options=["--clock=wall"]).report()["sleeping"]
    assert row["wall_self_ns"] >= 100e6
    assert not row["cpu_self_ns"]


def test_no_clock_still_counts(program, dwell):
    report = dwell.record(program, "recursing_mutually", options=["--clock=none"]).report()
    assert report.calls() == {"main": 1, "recursing_mutually": 1, "even": 6, "odd": 5}
    assert not report["even"]["wall_self_ns"]


@pytest.mark.parametrize("options", [[], ["--raw"]], ids=["corrected", "raw"])
def test_self_times_add_up_to_the_total(duktape, dwell, options):
    report = dwell.record(duktape(), 1).report(*options)
    for clock in ("wall", "cpu"):
        self_ns = sum(row[f"{clock}_self_ns"] for row in report["rows"])
        total_ns = report["main"][f"{clock}_total_ns"]
        assert self_ns == pytest.approx(total_ns, abs=len(report["rows"]))
        assert all(0 <= row[f"{clock}_self_ns"] <= row[f"{clock}_total_ns"] <= total_ns
                   for row in report["rows"])
    assert report["main"]["wall_total_ns"] <= report["elapsed_ns"]
