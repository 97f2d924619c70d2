"""Sampling does no harm to the program, and finds the right stacks."""

import signal

import pytest

import harness
import machine
from scenarios import facts

# With so short a queue of signals, the runtime uses no perf timer.
TICKS_ONLY = ["prlimit", "--sigpending=4000"]
CASES = {
    "signals.c": ["short_waits", "one_signal_for_each_wait", "ring_waits", "waits_for_all_signals",
                  "own_profiler", "resets_every_handler", "blocks_all_signals",
                  "starts_untraced_thread", "changes_ids", "cancels_threads", "timer_with_thread",
                  "few_queued_signals"],
    "stacks.c": ["full_thread_stack", "full_fiber_stack", "full_signal_stack",
                 "asks_for_signal_stack", "stale_signal_stack", "signal_stack_beside_thread_stack",
                 "jumps_out_of_handler", "execs_in_handler"],
    "processes.c": ["fails_to_exec", "execs_again", "starts_children", "becomes_daemon", "unshares",
                    "short_threads", "pauses"],
}
HARMLESS = [(source, case) for source, cases in CASES.items() for case in cases]


def build(source, *flags, **options):
    # Binding a function lazily takes more stack than some cases leave.
    return harness.build(f"sampling/{source}", flags=["-O2", "-Wl,-z,now", *flags],
                         **({"instrument": False} | options))


def plugin(**options):
    return harness.build("patching/plugin.c", shared=True, instrument=False, **options)


def record(dwell, *command, under=(), options=(), status=0):
    trace = harness.Trace(dwell.directory / "sampled.trace")
    trace.result = harness.run(*under, *harness.launcher(trace, options), *command,
                               cwd=dwell.directory, status=None)
    machine.skip_if_refused(trace.result)
    assert trace.result.returncode == status, trace.result.stdout + trace.result.stderr
    return trace


def assert_sampled(trace, within="be_sampled"):
    """Only samples give memchr() a row."""
    report = trace.report()
    assert report["lost_events"] == 0
    assert report["memchr"]["cpu_self_ns"] > report[within]["cpu_total_ns"] / 4


def check_harmless(dwell, source, case, *arguments, under=()):
    # The runtime knows a user of io_uring by the name of its library.
    link = ["-Wl,--no-as-needed", plugin(name="liburing.so")] if case == "ring_waits" else []
    trace = record(dwell, build(source, link=link), case, *arguments, under=under)
    assert "failed" not in trace.result.stdout
    assert_sampled(trace)


@pytest.mark.parametrize(("source", "case"), HARMLESS)
def test_program_is_unharmed_and_sampled(dwell, source, case):
    check_harmless(dwell, source, case)


@pytest.mark.parametrize("case", ["short_waits", "blocks_all_signals"])
def test_ticks_alone(dwell, case):
    check_harmless(dwell, "signals.c", case, under=TICKS_ONLY)


def test_exceptions_in_flight_while_libraries_come_and_go(dwell):
    check_harmless(dwell, "frames.cc", "throws_while_loading", plugin())


def test_samples_survive_a_kill(dwell):
    assert_sampled(record(dwell, build("processes.c"), "is_killed", status=-signal.SIGKILL))


def stacks(trace):
    """The CPU time of each stack."""
    folded = harness.run(harness.DWELL, "export", "--format=folded", "--metric=cpu", trace).stdout
    return {tuple(stack.split(";")): int(time)
            for stack, time in (line.rsplit(" ", 1) for line in folded.splitlines())}


def check_chain(dwell, case, *flags, **options):
    found = stacks(record(dwell, build("frames.cc", *flags, **options), case,
                          options=["--budget=0"]))
    callers = [stack[stack.index("chain"):-1] for stack in found if stack[-1] == "memchr"]
    # A tail call leaves no frame, unless the call that made it is timed.
    assert callers and all(
        stack in (("chain", "outer", "inner"), ("chain", "outer", "tail_caller", "inner"))
        for stack in callers), callers


@pytest.mark.parametrize(("case", "flag"), [("chain", "-O0"), ("chain_in_handler", "-O2")])
def test_stacks_reach_the_timed_call(dwell, case, flag):
    check_chain(dwell, case, flag)


def check_plt(dwell, *flags):
    trace = record(dwell, build("frames.cc", *flags), "brief_calls", options=["--budget=0"])
    below = {stack[stack.index("brief_calls") + 1] for stack in stacks(trace)
             if "brief_calls" in stack[:-1]}
    assert trace.report()["sched_getcpu"]["cpu_total_ns"] > 0
    assert {"brief_caller"} <= below and not below & {"sched_getcpu", "(frames)"}


def test_plt_without_unwind_table_is_part_of_its_caller(dwell):
    check_plt(dwell, "-fuse-ld=lld")


@machine.x86_only
def test_wrong_unwind_table_puts_no_data_on_the_disk(dwell):
    trace = record(dwell, build("wrong_table.c"), "holds_secrets", status=-signal.SIGKILL,
                   options=["--budget=0"])
    assert trace.report()["spin_over"]["cpu_self_ns"] > 0
    saved = b"".join(path.read_bytes() for path in trace.path.rglob("*") if path.is_file())
    # A frame has the address before its return address, in six bytes.
    for word in trace.result.stdout.split():
        assert (int(word) - 1).to_bytes(6, "little") not in saved
    assert {stack[-1] for stack in stacks(trace) if "spin_over" in stack} == {"spin_over"}


@pytest.mark.timing
@pytest.mark.parametrize("case", ["one_after_another", "caller_waits_after_long_wait",
                                  "after_idling"])
def test_waits_go_to_the_function_that_blocked(dwell, case):
    trace = record(dwell, build("waits.c"), case, options=["--budget=0"])
    report, waits = trace.report(), list(facts(trace.result.stderr, "waited"))
    assert len(waits) == 2
    for function, waited_ns in waits:
        assert report[function]["wait_self_ns"] > waited_ns / 2


def test_a_thread_that_cannot_be_sampled_keeps_its_time_and_is_named(dwell):
    report = record(dwell, build("stacks.c"), "one_thread_unsampled").report()

    assert any("could not be sampled" in warning for warning in report["warnings"])
    assert 0 < report["memchr"]["cpu_self_ns"] < report["be_sampled"]["cpu_self_ns"] / 2
