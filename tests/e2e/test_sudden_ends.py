"""However a process ends, and while it has not, its trace holds every call so far."""

import signal
import subprocess

import pytest

import harness
from scenarios import MANY, Scenario, check

SOURCE = "processes/endings.c"
CALLS = {"bystander": 1, "park": 1, "last_call": 1, "step": MANY + 1000}


def final_stacks(trace):
    (process,) = trace.info()["processes"]
    return sorted(thread["final_stack"] for thread in process["threads"])


def stacks_of(case):
    return [["bystander", "park"], ["main", case, "last_call"]]


def ending(case, status):
    return Scenario(SOURCE, case, CALLS, status=status, complete=status >= 0, threads=2)


@pytest.mark.scenarios(
    ending("killed", -signal.SIGKILL),
    ending("terminated", -signal.SIGTERM),
    ending("aborted", -signal.SIGABRT),
    ending("crashed", -signal.SIGSEGV),
    ending("immediate_exit", 3),
    ending("exit_quickly", 4),
)
def test_last_calls_and_final_stacks_survive(scenario, variant, dwell):
    stacks = final_stacks(check(scenario, variant, dwell))
    if variant.keeps_every_call:
        assert stacks == stacks_of(scenario.case)
    else:
        assert [stacks[0][0], *stacks[1][:2]] == ["bystander", "main", scenario.case]


def test_running_process_can_be_read(build, dwell, preload):
    with dwell.running(build(SOURCE), "waits_for_input", preload=preload) as (process, trace):
        assert process.stdout.readline() == "waiting\n"
        report = trace.report()
        assert report.calls() == CALLS | {"main": 1, "waits_for_input": 1}
        assert not report["complete"]
        assert final_stacks(trace) == stacks_of("waits_for_input")
    assert process.returncode == 0
    assert trace.report().calls() == report.calls()
    assert trace.report()["complete"]


@pytest.mark.parametrize("name", ["SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGTERM"])
def test_record_passes_signals_on(build, dwell, name):
    with dwell.running(build(SOURCE), "handles_signals") as (process, trace):
        assert process.stdout.readline() == "waiting\n"
        process.send_signal(signal.Signals[name])
        assert process.wait(harness.TIMEOUT_S) == signal.Signals[name]
    assert trace.report()["exit_with_number"]["calls"] == 1


def test_reader_of_the_output_sees_its_end_before_the_program_ends(build, dwell, preload):
    with dwell.running(build(SOURCE), "closes_output_early", preload=preload) as (process, _):
        harness.run("cat", stdin=process.stdout, input=None, timeout=10)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0)
    assert process.returncode == 0
