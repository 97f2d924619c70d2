"""Recording, liveness and the last calls of a killed process do not depend on the file system."""

import contextlib
import fcntl
import json
import os
import shutil
import signal

import pytest

import harness
import machine
from mounts import CONTAINER, MOUNTS, await_true, child_of, mounted, obey, shared_files
from scenarios import PRIVATE_MOUNTS

DWELL = harness.DWELL
FIRST_STEPS = 1000


@pytest.fixture
def service(build):
    return build("storage/service.c")


@pytest.fixture(params=MOUNTS)
def inside(request, tmp_path):
    with mounted(request.param, tmp_path) as words:
        yield words


def start(*command, **options):
    process = harness.start(*command, **options)
    assert process.stdout.readline() == "waiting\n"
    return process


def report(inside, trace="disk/t"):
    return harness.Report(json.loads(
        harness.run(*inside, DWELL, "report", "--format", "json", trace).stdout))


def test_a_live_trace_is_read_paused_and_left_alone(service, inside, preload):
    with start(*inside, *harness.launcher("disk/t", preload=preload), service, "obeys") as process:
        obey(process, "51")
        live = report(inside)
        assert live["step"]["calls"] == FIRST_STEPS + 100_010
        assert live["problems"] == ["service is still running"]
        refusal = harness.run(*inside, *harness.launcher("disk/t"), "true", status=1)
        assert "still being recorded" in refusal.stderr
        harness.run(*inside, DWELL, "pause", "disk/t")
        obey(process, "3")
        assert "paused" in harness.run(*inside, DWELL, "info", "disk/t").stdout
        harness.run(*inside, DWELL, "resume", "disk/t")
        obey(process, "2")
        process.communicate()
    assert report(inside)["step"]["calls"] == FIRST_STEPS + 100_110
    assert report(inside)["complete"]


def test_a_live_process_without_hooks_is_left_alone(inside):
    script = "echo waiting; read line; exit 0"
    with start(*inside, *harness.launcher("disk/t", preload=True), "sh", "-c", script):
        harness.run(*inside, *harness.launcher("disk/t"), "true", status=1)
    assert report(inside)["complete"]


def test_every_call_survives_a_kill_of_the_whole_group(service, inside, preload):
    with start(*inside, *harness.launcher("disk/t", preload=preload), service, "obeys") as process:
        obey(process, "61")
        os.killpg(process.pid, signal.SIGKILL)
    await_true(lambda: "killed" in report(inside)["problems"][0])
    assert report(inside)["step"]["calls"] == FIRST_STEPS + 1_000_010
    assert len(report(inside)["problems"]) == 1


@pytest.mark.parametrize("kind", ["ext4", "overlay"])
def test_every_call_survives_the_end_of_its_container(service, tmp_path, kind):
    with mounted(kind, tmp_path) as inside:
        with start(*inside, *CONTAINER, *harness.launcher("disk/t"), service, "obeys") as process:
            obey(process, "61")
            assert report(inside)["problems"] == ["service is still running"]
            os.kill(child_of(process.pid), signal.SIGKILL)
        assert report(inside)["step"]["calls"] == FIRST_STEPS + 1_000_010
        assert len(report(inside)["problems"]) == 1


def test_a_running_container_is_read_from_beneath_its_overlay(service, tmp_path):
    with mounted("overlay", tmp_path) as inside:
        with start(*inside, *CONTAINER, *harness.launcher("disk/t"), service, "obeys"):
            await_true(lambda: report(inside, "u/t")["problems"] == ["service is still running"])


@pytest.mark.parametrize("kind", ["fuse", "btrfs"])
def test_rings_that_are_gone_cost_only_the_last_moments(service, tmp_path, kind):
    with mounted(kind, tmp_path) as inside:
        with start(*inside, *CONTAINER, *harness.launcher("disk/t"), service, "obeys") as process:
            for digits, steps in ("1", 10), ("51", 100_020):
                obey(process, digits)
                await_true(lambda: report(inside).calls().get("step") == FIRST_STEPS + steps)
            os.kill(child_of(process.pid), signal.SIGKILL)
        assert report(inside)["step"]["calls"] == FIRST_STEPS + 100_020
        assert any("last events" in problem for problem in report(inside)["problems"])


@pytest.mark.parametrize("around", [(), CONTAINER], ids=["host", "container"])
def test_another_writer_fills_a_copy_on_write_disk(service, tmp_path, around):
    with mounted("btrfs", tmp_path) as inside:
        with start(*inside, *around, *harness.launcher("disk/t", preload=True), service,
                   "obeys") as process:
            obey(process, "6")
            for filler in range(3):
                harness.run(*inside, "sh", "-c", f"cat /dev/zero > disk/{filler}; sync -f disk",
                            status=None)
                obey(process, "6")
            stderr = process.communicate()[1]
        assert process.returncode == 0
        assert len(stderr.splitlines()) == 1 and "disk" in stderr
        assert not report(inside)["complete"]


@pytest.mark.parametrize("options", ["ro", "size=64k", "size=512k"])
def test_shared_memory_that_is_unusable_or_small(build, dwell, options):
    machine.require(*PRIVATE_MOUNTS)
    harness.run(*PRIVATE_MOUNTS, "sh", "-c", 'mount -t tmpfs -o "$0" tmpfs /dev/shm && exec "$@"',
                options, *harness.launcher("t"), build("ring/busy_threads.c"), 32, 50_000, 1,
                cwd=dwell.directory)
    result = harness.Trace(dwell.directory / "t").report()
    assert result["complete"] and result["leaf"]["calls"] == 32 * 50_000


@pytest.fixture
def killed(service, dwell):
    """The trace of a process that was killed, which nothing has read yet."""
    with dwell.running(service, "obeys", preload=True) as (process, trace):
        assert process.stdout.readline() == "waiting\n"
        obey(process, "2")
        process.kill()
    return trace


def test_a_process_that_ends_leaves_nothing_in_shared_memory(build, dwell, preload):
    trace = dwell.record(build("storage/family.c"), "has_children", preload=preload)
    assert shared_files(trace) == []


def test_record_takes_the_rings_of_a_killed_program_into_the_trace(build, dwell):
    trace = dwell.record(build("processes/endings.c"), "killed", status=-signal.SIGKILL)
    assert shared_files(trace) == [] and len(list(trace.path.glob("*.rings"))) == 1


@pytest.fixture
def left_in_shared_memory(killed):
    """Any recording on the machine would move the rings into the trace, unless they are locked."""
    with contextlib.ExitStack() as files:
        for path in shared_files(killed):
            with contextlib.suppress(FileNotFoundError):
                fcntl.flock(files.enter_context(open(path)), fcntl.LOCK_EX)
        yield


@pytest.mark.usefixtures("left_in_shared_memory")
def test_a_killed_process_is_whole_in_a_copy_and_in_a_moved_trace(killed, dwell):
    copy = harness.Trace(shutil.copytree(killed, dwell.directory / "copy"))
    assert copy.report()["step"]["calls"] == FIRST_STEPS + 100
    moved = harness.Trace(killed.path.rename(dwell.directory / "moved"))
    assert moved.report()["step"]["calls"] == FIRST_STEPS + 100
    assert shared_files(moved) == []
    assert moved.report()["step"]["calls"] == copy.report()["step"]["calls"] == FIRST_STEPS + 100


def add_killed_rank(trace, build, dwell):
    dwell.record(build("processes/endings.c"), "killed", status=-signal.SIGKILL, output=trace.path,
                 options=["--append"], env={"PMIX_NAMESPACE": trace, "PMIX_RANK": 1})


@pytest.mark.usefixtures("left_in_shared_memory")
def test_a_killed_rank_leaves_the_rings_that_another_is_moving(killed, build, dwell):
    taken = shared_files(killed)
    with contextlib.ExitStack() as files:
        for path in taken:
            fcntl.lockf(files.enter_context(open(path, "r+b")), fcntl.LOCK_EX)
        add_killed_rank(killed, build, dwell)
    assert all(path.exists() for path in taken)
    await_true(lambda: set(shared_files(killed)) == set(taken))
    assert killed.report()["last_call"]["calls"] == 1


@pytest.mark.usefixtures("left_in_shared_memory")
def test_a_killed_rank_moves_the_rings_that_a_child_keeps_locked(killed, build, dwell):
    """A forked child that has made no call still maps its parent's rings, and so has their lock."""
    locked = shared_files(killed)
    add_killed_rank(killed, build, dwell)
    assert not any(path.exists() for path in locked)
    assert len(list(killed.path.glob("*.rings"))) == 2


@pytest.mark.usefixtures("left_in_shared_memory")
def test_a_command_that_is_killed_while_it_moves_them_spoils_nothing(killed, build, dwell):
    harness.run("strace", "-o", "/dev/null", "-e", "inject=/^rename:error=EIO:signal=KILL", DWELL,
                "info", killed, status=-signal.SIGKILL if shared_files(killed) else 0)
    dwell.record(build("cli/work.c"), output=killed.path)
    assert harness.Trace(f"{killed}.old").report()["step"]["calls"] == FIRST_STEPS + 100


def test_a_later_process_takes_them_there_if_nobody_reads(service, killed, dwell):
    with dwell.running(service, "obeys", preload=True):
        await_true(lambda: shared_files(killed) == [])
    assert killed.report()["step"]["calls"] == FIRST_STEPS + 100
