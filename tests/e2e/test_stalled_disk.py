"""While the disk does not answer, no call is dropped, and the program can still be ended."""

import contextlib
import json
import os
import signal
import time
from pathlib import Path

import pytest

import harness
from mounts import await_true, child_of, mounted, obey

STALL_S = 1.5


@contextlib.contextmanager
def frozen(inside):
    harness.run(*inside, "fsfreeze", "--freeze", "disk")
    try:
        yield
    finally:
        harness.run(*inside, "fsfreeze", "--unfreeze", "disk")


@pytest.fixture
def inside(tmp_path):
    with mounted("ext4", tmp_path) as words:
        yield words


def report(inside):
    return harness.Report(json.loads(
        harness.run(*inside, harness.DWELL, "report", "--format", "json", "disk/t").stdout))


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def is_stalled(pid):
    """The drain waits for the disk, and no other thread runs."""
    states = {state_of(f"{pid}/task/{task}") for task in os.listdir(f"/proc/{pid}/task")}
    return "D" in states and "R" not in states


@pytest.mark.parametrize(("case", "number", "preload", "status"), [
    ("has_no_handler", signal.SIGINT, False, -signal.SIGINT),
    ("has_no_handler", signal.SIGHUP, True, -signal.SIGHUP),
    ("has_handler", signal.SIGINT, True, 0),
    ("has_idle_thread", signal.SIGTERM, True, 0),
    ("polls_for_signal", signal.SIGTERM, True, 0),
    ("joins_busy_thread", signal.SIGTERM, False, 0),
])
def test_a_signal_ends_a_program_that_waits_for_the_disk(build, inside, case, number, preload,
                                                         status):
    launcher = ["env", "--default-signal", *harness.launcher("disk/t", preload=preload)]
    with harness.start(*inside, *launcher, build("storage/service.c"), case) as process:
        assert process.stdout.readline() == "waiting\n"
        program = process.pid if preload else child_of(process.pid)
        with frozen(inside):
            await_true(lambda: is_stalled(program))
            # A thread watches for signals only after it has waited for 0.1 s.
            time.sleep(0.4)
            process.send_signal(number)
            # The kernel holds the drain, and so the process, until the disk thaws.
            await_true(lambda: state_of(program) == "Z")
        assert process.wait(harness.TIMEOUT_S) == status
    result = report(inside)
    assert result["step"]["calls"] > 1000 and not result["complete"]


def test_a_stall_drops_nothing_and_a_slow_thread_runs_on(build, inside):
    with harness.start(*inside, *harness.launcher("disk/t", preload=True),
                       build("storage/service.c"), "gets_other_signals") as process:
        assert process.stdout.readline() == "waiting\n"
        time.sleep(0.3)
        with frozen(inside):
            obey(process, "222")
            process.stdin.write("6")
            process.stdin.flush()
            for number in signal.SIGINT, signal.SIGUSR1:
                time.sleep(STALL_S / 2)
                os.kill(process.pid, number)
            time.sleep(STALL_S / 2)
        assert process.communicate()[1] == ""
    result = report(inside)
    assert result["complete"] and result["step"]["calls"] == 1_001_300
