"""Every call of a patched function is counted once, whatever the program does or suffers."""

import os
import re
import signal
import struct
from collections import Counter

import pytest

import harness
import machine
from mounts import CONTAINER, await_true, child_of, obey
from scenarios import PRIVATE_MOUNTS

# As in programs/exact/own_counts.h.
FUNCTIONS = ["leaf", "branch", "descend", "thrower", "first_plugin", "second_plugin"]
NO_BUDGET = ["--budget", "0"]
CASES = ["many_threads", "short_lived_threads", "destructors", "threads_leave_by_system_call",
         "threads_blocked_at_exit", "threads_running_at_exit", "forks", "raw_clones", "vforks",
         "execs", "failed_execs", "unshares", "changes_user", "signal_storm",
         "signal_storm_with_jumps", "deep_recursion", "pauses", "ends_paused"]


@pytest.fixture
def program(build):
    return build("exact/cases.c", instrument=False)


def differences(directory, report):
    """The functions whose calls in the report are not what the program says, with both numbers."""
    doubtful, *own = struct.unpack(f"{len(FUNCTIONS) + 1}Q", (directory / "counts").read_bytes())
    calls = report.calls()
    return {name: (calls.get(name, 0), count) for name, count in zip(FUNCTIONS, own)
            if not count <= calls.get(name, 0) <= count + doubtful}


def assert_exact(dwell, trace):
    report = trace.report()
    assert differences(dwell.directory, report) == {}
    return report


@pytest.mark.parametrize("options", [NO_BUDGET, ["--budget", "1", "--buffer", "64K"]],
                         ids=["no-budget", "tiny-buffer"])
@pytest.mark.parametrize("case", CASES)
def test_calls_equal_the_programs_own_counts(program, dwell, case, options):
    report = assert_exact(dwell, dwell.record(program, case, options=options))
    assert report["leaf"]["estimated_calls"] > 0 or options != NO_BUDGET
    assert report["complete"]


def test_default_settings(program, dwell, preload):
    report = assert_exact(dwell, dwell.record(program, "runs_for_long", preload=preload))
    assert 0 < report["leaf"]["estimated_calls"] < report["leaf"]["calls"]


@pytest.mark.parametrize("attempt", range(8))
def test_a_kill_at_any_moment(program, dwell, attempt):
    options = NO_BUDGET if attempt % 2 else ["--buffer", "64K"]
    assert_exact(dwell, dwell.record(program, "killed", options=options, status=None))


def test_exceptions(build, dwell):
    trace = dwell.record(build("exact/throwing.cc", instrument=False), options=NO_BUDGET)
    assert assert_exact(dwell, trace)["thrower"]["estimated_calls"] > 0


def test_libraries_that_come_and_go(program, build, dwell):
    plugins = [build("exact/plugin.c", flags=["-O2", f"-DNAME={name}"], name=f"{name}.so",
                     shared=True, instrument=False) for name in ("first_plugin", "second_plugin")]
    trace = dwell.record(program, "reloads", *plugins, options=NO_BUDGET)
    assert assert_exact(dwell, trace)["first_plugin"]["estimated_calls"] > 0


def test_a_program_that_starts_paused_shows_main(program, dwell):
    trace = dwell.record(program, "starts_paused", options=[*NO_BUDGET, "--paused"])
    assert assert_exact(dwell, trace)["main"]["wall_total_ns"] > 0


def test_pauses_from_outside(program, dwell):
    with dwell.running(program, "obeys", options=NO_BUDGET) as (process, trace):
        for _ in range(2):
            obey(process, "wt")
            dwell.run("pause", trace)
            obey(process, "u")
            assert_exact(dwell, trace)
            dwell.run("resume", trace)
        obey(process, "w")
    assert assert_exact(dwell, trace)["complete"]


@pytest.mark.parametrize("prefix", [(), CONTAINER], ids=["host", "container"])
def test_a_running_program_and_its_kill(program, dwell, prefix):
    """The rings are in shared memory on the host, and in the trace in a container."""
    machine.require(*prefix)
    trace = harness.Trace(dwell.directory / "trace")
    with harness.start(*prefix, *harness.launcher(trace, NO_BUDGET), program, "obeys",
                       cwd=dwell.directory) as process:
        for letters in "w", "t", "ww":
            obey(process, letters)
            assert_exact(dwell, trace)
        os.kill(child_of(process.pid), signal.SIGKILL)
    assert not assert_exact(dwell, trace)["complete"]


def test_a_running_program_whose_rings_cannot_be_read(program, dwell):
    """They are in another mount's shared memory. An idle thread's counts arrive all the same."""
    machine.require(*PRIVATE_MOUNTS)
    trace = harness.Trace(dwell.directory / "trace")
    with harness.start(*PRIVATE_MOUNTS, "sh", "-c", 'mount -t tmpfs tmpfs /dev/shm && exec "$@"',
                       "sh", *harness.launcher(trace, NO_BUDGET), program, "obeys",
                       cwd=dwell.directory) as process:
        obey(process, "wtw")
        await_true(lambda: not differences(dwell.directory, trace.report()))
        process.communicate()
    assert assert_exact(dwell, trace)["complete"]


def test_a_busy_program_is_never_read_ahead_of_itself(program, dwell):
    with dwell.running(program, "obeys", options=NO_BUDGET) as (process, trace):
        obey(process, "w")
        process.stdin.write("t" * 40)
        process.stdin.flush()
        for _ in range(15):
            for traced, own in differences(dwell.directory, trace.report()).values():
                assert traced <= own + 6
    assert_exact(dwell, trace)


def test_a_full_disk_is_not_called_complete(program, dwell):
    machine.require(*PRIVATE_MOUNTS)
    script = 'mkdir disk && mount -t tmpfs -o size=512k tmpfs disk && "$@" && cp -r disk/trace .'
    result = harness.run(*PRIVATE_MOUNTS, "sh", "-c", script, "sh",
                         *harness.launcher("disk/trace", ["--buffer", "64K", "--budget", "50"]),
                         program, "runs_for_long", cwd=dwell.directory)
    report = harness.Trace(dwell.directory / "trace").report()
    assert "disk" in result.stderr and not report["complete"]
    assert all(traced < own for traced, own in differences(dwell.directory, report).values())


def callgrind_calls(program, path):
    """Calls by function, for those in `program`."""
    calls, callee_file, file = Counter(), None, None
    for key, value in re.findall(r"^(ob|cob|cfn|calls)=(.*)$", path.read_text(), re.MULTILINE):
        if key == "ob":
            file = value
        elif key == "cob":
            callee_file = value
        elif key == "cfn":
            callee = value
        else:
            if (callee_file or file) == str(program):
                calls[callee] += int(value.split()[0])
            callee_file = None
    return calls


@machine.x86_only
def test_calls_equal_callgrinds(build, dwell):
    program = build(harness.WORKLOADS / "json_main.cc", instrument=False, name="json")
    output = dwell.directory / "callgrind.out"
    harness.run("valgrind", "--tool=callgrind", "--compress-strings=no", "--separate-recs=1",
                "--demangle=no", "--show-below-main=yes", f"--callgrind-out-file={output}",
                program, 1)
    expected = callgrind_calls(program, output)
    rows = dwell.record(program, 1, options=NO_BUDGET).report()["rows"]
    assert sum(row["estimated_calls"] for row in rows) > 100_000 and len(rows) > 30
    assert {row["symbol"]: row["calls"] for row in rows} == {
        row["symbol"]: expected[row["symbol"]] for row in rows}
    assert sum(row["calls"] for row in rows) > 0.99 * sum(expected.values())
