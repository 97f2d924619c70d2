"""A trace is called complete when it is, and only then."""

import shutil

import pytest

import harness
import machine
from mounts import obey, shared_files
from scenarios import MANY, PRIVATE_MOUNTS

CHILDREN = 20


@pytest.fixture
def family(build):
    return build("storage/family.c")


def endings(trace):
    return [process["ending"] for process in trace.info()["processes"]]


@pytest.mark.parametrize("shell", [(), ("sh", "-c", 'exec "$@"', "sh"),
                                   ("sh", "-c", '"$@"; true', "sh"), ("timeout", "60")],
                         ids=["alone", "execed", "child of sh", "child of timeout"])
def test_an_exit_by_a_raw_system_call_is_a_clean_end(family, dwell, shell):
    trace = dwell.record(*shell, family, "exits_by_system_call")
    for each in trace, harness.Trace(shutil.copytree(trace, dwell.directory / "copy")):
        assert each.report()["complete"] and each.report()["step"]["calls"] == 1000
        assert endings(each)[-1] == "exited"


def test_an_end_that_nobody_saw_is_not_called_a_crash(family, dwell):
    report = dwell.record(family, "exits_by_system_call", preload=True).report()
    assert report["step"]["calls"] == 1000
    assert ["raw system call" in problem for problem in report["problems"]] == [True]


def test_a_killed_helper_without_hooks_leaves_the_trace_complete(family, dwell):
    trace = dwell.record("sh", "-c", 'yes | head -n 1; "$0" only_steps', family)
    assert trace.report()["complete"]


def test_a_killed_shell_does_not(family, dwell, preload):
    trace = dwell.record("sh", "-c", '"$0" only_steps; kill -9 $$', family, status=-9,
                         preload=preload)
    assert not trace.report()["complete"]


def test_a_copy_of_a_live_trace_says_what_it_is(build, dwell, preload):
    with dwell.running(build("storage/service.c"), "obeys", preload=preload) as (process, trace):
        assert process.stdout.readline() == "waiting\n"
        obey(process, "5")
        copy = harness.Trace(shutil.copytree(trace, dwell.directory / "copy"))
        assert endings(copy) == ["unknown"]
        obey(process, "5")
    assert endings(copy) == ["unknown"]
    assert any("copy" in problem for problem in copy.report()["problems"])
    assert "crashed" not in dwell.run("info", copy).stdout
    assert trace.report()["complete"] and trace.report()["step"]["calls"] == 201_000


@pytest.mark.parametrize("choose", [max, min], ids=["parent", "child"])
def test_a_missing_process_file_is_noticed(family, dwell, choose):
    trace = dwell.record(family, "has_children")
    assert trace.report()["complete"]
    lost = choose(trace.path.glob("*.process"), key=lambda path: path.stat().st_size)
    lost.unlink()
    assert [lost.name in problem for problem in trace.report()["problems"]] == [True]
    next(trace.path.glob("*.list")).unlink()
    assert not trace.report()["complete"]


def test_forked_children_that_cannot_record_give_one_message(family, dwell, preload):
    result = dwell.record(family, "moves_its_trace", preload=preload).result
    assert result.stderr.count("has stopped") == 1
    moved = harness.Trace(dwell.directory / "moved.trace")
    for path in shared_files(moved):
        path.unlink()
    assert not moved.report()["complete"] and moved.report()["step"]["calls"] == MANY


def test_programs_that_cannot_record_give_one_message(family, dwell):
    machine.require(*PRIVATE_MOUNTS)
    script = 'mount --bind -o ro "$DWELL_OUTPUT" "$DWELL_OUTPUT"; for i in 1 2 3; do "$@"; done'
    trace = dwell.record(*PRIVATE_MOUNTS, "sh", "-c", script, "sh", family, "only_steps")
    assert trace.result.stderr.count("cannot record") == 1
    assert shared_files(trace) == [] and not trace.report()["complete"]


@pytest.mark.parametrize("limit", range(4, 9))
def test_few_descriptors_give_a_trace_or_one_message_with_the_cause(family, dwell, preload, limit):
    trace = harness.Trace(dwell.directory / "t")
    result = harness.run("prlimit", f"--nofile={limit}", *harness.launcher(trace, preload=preload),
                         family, "only_steps")
    assert result.stdout == "only_steps finished\n"
    assert len(result.stderr.splitlines()) <= 1
    if "open files" not in result.stderr:
        assert "no calls" not in result.stderr
        assert trace.report()["complete"] and trace.report()["step"]["calls"] == 1


def test_one_thread_execs_while_another_fails_to(family, dwell):
    trace = dwell.record(family, "execs_beside_failing_exec", options=["--repeat", 40])
    assert len(trace.result.stderr.splitlines()) == 1
    assert trace.info()["problems"] == []
    assert endings(trace) == ["execed", "exited"] * 40
    assert ") before the exec at " in dwell.run("info", trace).stdout
