"""The rings lose nothing: when they are tiny, when the disk is slow, and under any signal."""

import json

import pytest

import harness
import machine

TINY = ["--buffer", "128K"]


@pytest.mark.timing
def test_a_slow_disk_stalls_threads_but_is_not_in_their_times(build, dwell, tmp_path):
    slow_disk = ["strace", "-f", "--seccomp-bpf", "-o", "/dev/null", "-e", "trace=pwrite64",
                 "-e", "inject=pwrite64:delay_enter=4000"]
    path = tmp_path / "slow.trace"
    harness.run(*slow_disk, *harness.launcher(path, TINY), build("ring/busy_threads.c"),
                4, 100_000, 1)
    report, raw = harness.Trace(path).report(), harness.Trace(path).report("--raw")
    assert report["complete"]
    assert report.calls() == {"main": 1, "work": 4, "leaf": 400_000}
    assert raw["work"]["wall_total_ns"] > 1_000_000_000
    assert report["work"]["wall_total_ns"] < raw["work"]["wall_total_ns"] / 10


@pytest.mark.parametrize("clock", ["auto", "none"])
def test_many_threads_share_tiny_rings(build, dwell, clock):
    trace = dwell.record(build("ring/busy_threads.c"), 32, 50_000, 3,
                         options=[*TINY, "--clock", clock])
    report = trace.report()
    assert report["complete"]
    assert report.calls() == {"main": 1, "work": 96, "leaf": 96 * 50_000}


@machine.x86_only
@pytest.mark.parametrize("options", [["--clock=none"], ["--clock=wall"], ["--clock=auto"],
                                     ["--clock=none", "--call-sites"]], ids=" ".join)
def test_a_long_handler_at_every_instruction_of_the_hooks(build, dwell, options):
    program = build("ring/single_step.c", flags=["-O2", "-mno-red-zone"])
    trace = dwell.record(program, options=[*TINY, *options])
    assert trace.report().calls() == json.loads(trace.result.stdout)
    assert trace.info()["warnings"] == []


@machine.x86_only
def test_a_handler_that_jumps_out_at_every_instruction_of_the_hooks(build, dwell):
    program = build("ring/single_step.c", flags=["-O2", "-mno-red-zone"])
    trace = dwell.record(program, "jump", options=[*TINY, "--clock=none"])
    calls, expected = trace.report().calls(), json.loads(trace.result.stdout)
    # A call that was left between its entry hook and its first statement is a call to us alone.
    assert 0 <= calls.pop("victim") - expected.pop("victim") <= expected["interrupt_at"]
    assert calls == expected
    assert trace.info()["warnings"] == []


@machine.x86_only
@pytest.mark.full_matrix
def test_a_hook_that_stays_interrupted_while_nested_handlers_leave_many_holes(build, dwell):
    program = build("ring/nested_holes.c", flags=["-O2", "-mno-red-zone"])
    trace = dwell.record(program, options=[*TINY, "--clock=none"])
    calls, expected = trace.report().calls(), json.loads(trace.result.stdout)
    assert {name: calls[name] for name in expected} == expected
    assert trace.info()["warnings"] == []
