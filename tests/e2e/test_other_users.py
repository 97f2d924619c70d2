"""A run whose processes become other users, or have each other's pids."""

import json
import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

import harness
import machine
from mounts import await_true, shared_files

NOBODY = 65534
OWN_PIDS = ("unshare", "--pid", "--fork", "--mount-proc")

pytestmark = machine.root_only


@pytest.fixture
def program(build):
    return build("hosts/identities.c")


@pytest.fixture
def public():
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        yield Path(directory)


@pytest.mark.parametrize(("call", "owner"), [("seteuid", 0), ("setreuid", 0), ("setresuid", 0),
                                             ("setuid", NOBODY)])
def test_the_rings_stay_roots_while_the_process_can_become_root(program, public, call, owner):
    with harness.Dwell(public).running(program, call, preload=True) as (process, trace):
        assert process.stdout.readline() == "waiting\n"
        owners = [path.stat().st_uid for path in shared_files(trace)]
    if not owners:
        machine.lacks("shared memory that outlives a process")
    assert owners == [owner]
    assert shared_files(trace) == []
    assert trace.report()["complete"] and trace.report()["step"]["calls"] == 2


@pytest.fixture
def unreachable(program, public):
    """The command and trace of a run whose child can load the runtime, but not reach the trace."""
    (public / "private").mkdir(mode=0o700)
    trace = harness.Trace(public / "private" / "t")
    yield ("env", f"LD_PRELOAD={shutil.copy(harness.RUNTIME, public)}",
           f"DWELL_OUTPUT={trace.path}", shutil.copy(program, public), "has_child_as_nobody"), trace
    for path in shared_files(trace):
        path.unlink()


def test_a_child_that_cannot_record_as_another_user_is_missed(unreachable):
    command, trace = unreachable
    assert "cannot record" in harness.run(*command).stderr
    assert not trace.report()["complete"]


def test_it_is_still_missed_when_its_note_has_expired(unreachable):
    command, trace = unreachable
    with harness.start(*command) as process:
        await_true(lambda: list(trace.path.glob("*.lost")))
        process.communicate()
    for path in shared_files(trace):
        path.unlink()
    assert not trace.report()["complete"]


def test_a_process_is_not_given_the_end_of_an_earlier_one_with_its_pid(program, dwell):
    machine.require(*OWN_PIDS, "sh", "-c", "echo 9 > /proc/sys/kernel/ns_last_pid")
    trace = harness.Trace(dwell.directory / "t")
    look = shlex.join([str(harness.DWELL), "info", "--format", "json", "t"]) + " > live.json"
    harness.run(*OWN_PIDS, *harness.launcher(trace, preload=True), program, "reuses_pid", look,
                cwd=dwell.directory)
    live = json.loads((dwell.directory / "live.json").read_text())
    assert [each["ending"] for each in live["processes"] if each["pid"] == 500] == ["exited",
                                                                                    "running"]
    assert not trace.report()["complete"]


def test_locking_memory_keeps_errno(program, dwell):
    dwell.record("prlimit", f"--memlock={8 << 20}", "setpriv", "--bounding-set=-ipc_lock", program,
                 "locks_memory")
