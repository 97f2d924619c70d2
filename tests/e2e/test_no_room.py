"""When the trace cannot be written, the program runs on and everyone is told."""

import shutil
import subprocess
from pathlib import Path

import pytest

import harness
import machine
from mounts import await_true
from readers import FOR_READERS, assert_readers_warn
from scenarios import MANY, PRIVATE_MOUNTS, TINY_RING

CASE = "runs_for_long"
STEPS = 50 * MANY
# Mounts a disk with the options $1, fills $2 bytes, and runs the rest. The disk ends with the
# script, so its free bytes and its trace are copied out first.
ON_OWN_DISK = """
    mkdir disk && mount -t tmpfs -o "$1" tmpfs disk || exit
    [ "$2" = 0 ] || fallocate --length "$2" disk/filler
    shift 2
    "$@" || exit
    df --output=avail --block-size=1 disk | tail -n 1 > free
    [ ! -d disk/trace ] || cp -r disk/trace trace
"""


@pytest.fixture
def program(build):
    return build("hosts/unfriendly.c")


def run_on_disk(dwell, mount_options, *command, filled_bytes=0):
    machine.require(*PRIVATE_MOUNTS)
    return harness.run(*PRIVATE_MOUNTS, "sh", "-c", ON_OWN_DISK, "sh", mount_options, filled_bytes,
                       *command, cwd=dwell.directory, env=TINY_RING | FOR_READERS)


def assert_unharmed_and_told(result, case, preload, *causes):
    assert result.stdout == f"{case} finished\n"
    lines = result.stderr.splitlines()
    assert any(cause in result.stderr.lower() for cause in causes), result.stderr
    assert lines[0].startswith("dwell: ")
    if preload:
        assert len(lines) == 1, result.stderr


def assert_start_is_kept(dwell, trace):
    report = trace.report()
    assert 0 < report["step"]["calls"] < STEPS
    assert not report["complete"]
    assert_readers_warn(dwell, trace)


def test_disk_that_fills_up(program, dwell, preload):
    result = run_on_disk(dwell, "size=1m", *harness.launcher("disk/trace", preload=preload),
                         program, CASE)
    assert_unharmed_and_told(result, CASE, preload, "disk", "space")
    assert int((dwell.directory / "free").read_text()) > 0
    assert_start_is_kept(dwell, harness.Trace(dwell.directory / "trace"))


def test_disk_that_is_full_already(program, dwell, preload):
    result = run_on_disk(dwell, "size=1m", *harness.launcher("disk/trace", preload=preload),
                         program, "ordinary_work", filled_bytes=1 << 20)
    assert_unharmed_and_told(result, "ordinary_work", preload, "disk", "space")


def test_many_processes_on_a_full_disk_give_one_message(build, dwell):
    result = run_on_disk(dwell, "size=128k", *harness.launcher("disk/trace", preload=True),
                         build("processes/forks.c"), "fork_from_many_threads")
    assert_unharmed_and_told(result, "fork_from_many_threads", True, "disk", "space")


def test_children_do_not_repeat_what_their_parent_has_yet_to_say(build, dwell):
    case = "fork_after_room_ran_out"
    with dwell.running(build("processes/forks.c"), case, preload=True) as (process, trace):
        await_true(lambda: any(trace.path.glob("*.lost")))
        result = subprocess.CompletedProcess(case, 0, *process.communicate())
    assert_unharmed_and_told(result, case, True, "limit")


def test_unwritable_directory(program, dwell, preload):
    result = run_on_disk(dwell, "ro", *harness.launcher("disk/trace", preload=preload),
                         program, "ordinary_work")
    assert_unharmed_and_told(result, "ordinary_work", preload, "read-only")


@pytest.mark.parametrize("limit_bytes", [0, 4096, 1 << 20])
def test_file_size_limit(program, dwell, preload, limit_bytes):
    trace = harness.Trace(dwell.directory / "trace")
    result = harness.run("prlimit", f"--fsize={limit_bytes}",
                         *harness.launcher(trace, preload=preload), program, CASE,
                         env=TINY_RING | FOR_READERS)
    assert_unharmed_and_told(result, CASE, preload, "limit", "too large")
    if limit_bytes == 1 << 20:
        assert_start_is_kept(dwell, trace)


def test_trace_deleted_while_the_program_runs(build, dwell, preload):
    with dwell.running(build("threads/lifetimes.c"), "thousand_threads_at_once",
                       preload=preload) as (process, trace):
        assert process.stdout.readline() == "waiting\n"
        shutil.rmtree(Path(trace))
    assert process.returncode == 0
