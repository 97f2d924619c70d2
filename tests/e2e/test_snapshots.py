"""`dwell snapshot` and --snapshot-if save a finished trace while the program runs on."""

import csv
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

import counted
import harness
import machine
from harness import Trace
from mounts import await_true, child_of, obey
from readers import FOR_READERS, READERS

RULE = "request>90ms"
# As in rare.c.
SLOW_NS, INNER_STEPS, MANY = 100e6, 1000, 200_000
builds = pytest.mark.parametrize("hooks", [True, False], ids=["hooks", "patched"])


def rare(build, hooks=True):
    return build("storage/rare.c", instrument=hooks, flags=["-O1"])


def watching(rule=RULE, size="64K"):
    return ["--keep-last", size, "--snapshot-if", rule]


def snapshots(trace):
    return [Trace(entry["path"]) for entry in trace.info()["snapshots"]]


def take(dwell, trace, name="snapshot", **run_options):
    dwell.run("snapshot", "-o", name, trace, **run_options)
    return Trace(dwell.directory / name)


def assert_is_finished(snapshot):
    info = snapshot.info()
    assert info["complete"] and info["warnings"] == [] and info["snapshot"]
    return info


def assert_has_slow_call(dwell, snapshot, steps=INNER_STEPS):
    call = assert_is_finished(snapshot)["snapshot"]["call"]
    listing = dwell.run("calls", "request", "--format", "csv", snapshot).stdout
    longest_ns = max(int(row["wall_ns"]) for row in csv.DictReader(listing.splitlines()))
    assert call["name"] == "request" and min(longest_ns, call["duration_ns"]) > 0.96 * SLOW_NS
    assert snapshot.report()["step"]["calls"] == steps


@builds
def test_a_snapshot_has_every_thread_and_outlasts_its_recording(build, dwell, hooks):
    options = ["--keep-last", "4M"]
    with dwell.running(rare(build, hooks), "has_family", options=options,
                       env=FOR_READERS) as (process, trace):
        assert process.stdout.readline() == "waiting\n"
        snapshot = take(dwell, trace)
        before = snapshot.report()
    shutil.rmtree(trace)
    info = assert_is_finished(snapshot)
    assert [(entry["ending"], len(entry["threads"])) for entry in info["processes"]] == [
        ("snapshot", 2)] * 2
    assert snapshot.report() == before and before["step"]["calls"] == 4 * MANY
    assert len(list(snapshot.path.glob("*.elf"))) >= 1
    assert "is a snapshot, taken at" in dwell.run("info", snapshot).stdout
    if hooks:
        for arguments in [*map(str.split, READERS), ["diff", snapshot]]:
            assert "incomplete" not in dwell.run(*arguments, snapshot).stderr, arguments


def test_counts_are_of_the_whole_run_and_stay_as_they_were(build, dwell):
    program = build("storage/service.c", instrument=False)
    options = ["--keep-last", "16K", "--time", "step"]
    with dwell.running(program, "obeys", options=options) as (process, trace):
        assert process.stdout.readline() == "waiting\n"
        obey(process, "62")
        first = take(dwell, trace, "first")
        obey(process, "61")
        # A stopped process does not answer, and is copied as it is.
        os.kill(child_of(process.pid), signal.SIGSTOP)
        second = take(dwell, trace, "second")
        os.kill(child_of(process.pid), signal.SIGCONT)
    assert trace.info()["complete"]
    for snapshot, calls in (first, 1_001_100), (second, 2_001_110):
        assert_is_finished(snapshot)
        assert snapshot.report()["step"]["calls"] == calls


def test_a_recording_that_deletes_all_the_time_gives_whole_snapshots(build, dwell):
    options = ["--keep-last", "256K"]
    with dwell.running(build("ring/crowd.c"), "on", options=options) as (_, trace):
        await_true(lambda: trace.path.exists() and len(list(trace.path.glob("*.blocks"))) > 6)
        taken = [take(dwell, trace, str(number)) for number in range(3)]
    for snapshot in taken:
        assert snapshot.report()["problems"] == [] and snapshot.info()["calls"] > 10_000


def test_another_file_system_gets_copies(build, dwell):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        with dwell.running(build("storage/service.c"), "obeys") as (process, trace):
            assert process.stdout.readline() == "waiting\n"
            obey(process, "5")
            snapshot = take(dwell, trace, Path(folder) / "snapshot")
        assert_is_finished(snapshot)
        assert snapshot.report()["step"]["calls"] == 101_000


def test_a_snapshot_replaces_only_a_trace_and_leaves_nothing_when_it_fails(build, dwell):
    trace = dwell.record(build("cli/work.c"))
    (dwell.directory / "mine").mkdir()
    (dwell.directory / "mine" / "notes").touch()
    snapshot = take(dwell, trace)
    assert take(dwell, trace).report().calls() == trace.report().calls()
    for arguments, status, text in [
            ([trace], 2, "-o DIR"), (["-o", trace, trace], 2, "the trace itself"),
            (["-o", "x", "mine"], 1, "not a trace"), (["-o", "mine", trace], 1, "not a trace"),
            (["-o", "x", snapshot], 1, "a snapshot already")]:
        assert text in dwell.run("snapshot", *arguments, status=status).stderr
    command = ["prlimit", "--fsize=100", harness.DWELL, "snapshot", "-o", "x", trace]
    assert "File too large" in harness.run(*command, status=1, cwd=dwell.directory).stderr
    assert set(os.listdir(dwell.directory)) == {trace.path.name, "mine", "snapshot", "snapshot.old"}
    assert f"reading {trace.path.name}" in dwell.run("info").stderr


@pytest.mark.parametrize("case, hooks, steps", [
    ("goes_on", False, INNER_STEPS), ("ends_slowly", True, INNER_STEPS),
    ("makes_many_steps", True, 1_500_000), ("jumps_out", True, INNER_STEPS),
    ("has_fiber", True, INNER_STEPS)])
def test_the_slow_call_is_whole(build, dwell, case, hooks, steps):
    trace = dwell.record(rare(build, hooks), case, options=watching(size="16K"))
    snapshot = snapshots(trace)[0]
    assert f"{snapshot} was saved" in trace.result.stderr and RULE in trace.result.stderr
    assert f"{snapshot.path.name} was saved" in " ".join(dwell.run("info", trace).stdout.split())
    assert trace.info()["complete"]
    shutil.move(snapshot, dwell.directory / "moved")
    shutil.rmtree(trace)
    assert_has_slow_call(dwell, Trace(dwell.directory / "moved"), steps)


@pytest.mark.parametrize("case, steps", [
    ("goes_quiet", INNER_STEPS), ("goes_quiet_after_many_steps", 10 * INNER_STEPS),
    ("has_busy_neighbour", INNER_STEPS), ("stalls_threads", 10 * INNER_STEPS)])
def test_one_snapshot_appears_while_the_program_waits(build, dwell, case, steps):
    variables = {"DWELL_KEEP_LAST": "16K", "DWELL_SNAPSHOT_IF": f"other>1h;{RULE}"}
    with dwell.running(rare(build), case, preload=True, env=variables) as (_, trace):
        await_true((trace.path / "snapshot-1").exists)
    [snapshot] = snapshots(trace)
    assert_has_slow_call(dwell, snapshot, steps)
    assert snapshot.info()["processes"][0]["ending"] == "snapshot"


def test_the_recording_outlasts_a_snapshot_after_the_main_thread_has_ended(build, dwell):
    with dwell.running(rare(build), "outlives_main", options=watching(size="20M")) as (_, trace):
        await_true((trace.path / "snapshot-1").exists)
    assert trace.info()["complete"] and trace.report()["step"]["calls"] == INNER_STEPS + MANY


def test_the_limit_holds_over_processes_and_snapshots_move_with_their_trace(build, dwell):
    options = [*watching(), "--max-snapshots", "2"]
    trace = dwell.record(rare(build), "has_slow_children", options=options, output="t")
    assert "used up --max-snapshots" in trace.result.stderr
    assert [len(assert_is_finished(entry)["processes"]) for entry in snapshots(trace)] == [2, 3]
    for expected in 2, 0:
        dwell.record("true", output="t")
        assert len(list(dwell.directory.glob("t.old/snapshot-*"))) == expected


def test_record_does_not_rule_out_a_snapshot_of_a_daemon(dwell):
    script = 'mkfifo in out; "$0" 1 wait <>in >out 2>&1 & echo $!; read ready <out'
    options = watching("slow>1000s")
    trace = dwell.record("sh", "-c", script, counted.hot(), options=options)
    os.kill(int(trace.result.stdout), signal.SIGKILL)

    assert "is still running" in trace.result.stderr
    assert "no snapshot" not in trace.result.stderr
    ended = dwell.record(counted.hot(), 1, output="t", options=options)
    assert "no snapshot" in ended.result.stderr


def test_a_region_is_watched_and_a_rule_without_a_function_is_named(build, dwell):
    options = [*watching("check* > 0.09s"), "--snapshot-if", "absent>1us"]
    trace = dwell.record(rare(build), "has_region", options=options)
    assert snapshots(trace)[0].info()["snapshot"]["call"]["name"] == "checkout"
    assert "'absent' matched nothing" in trace.result.stderr
    assert "'check*' matched nothing" not in trace.result.stderr


@pytest.mark.parametrize("hooks, option", [(False, "--budget=0"), (True, "--throttle")])
def test_a_watched_function_is_always_timed(build, dwell, hooks, option):
    options = [*watching("other>1h", size="20M"), option]
    trace = dwell.record(rare(build, hooks), "ends_slowly", options=options)
    assert "there is no snapshot" in trace.result.stderr and trace.info()["complete"]
    assert trace.report()["other"]["estimated_calls"] == 0 < trace.report()["other"]["calls"]


def test_what_was_held_for_a_call_is_deleted_afterwards(build, dwell):
    trace = dwell.record(rare(build), "ends_slowly", options=watching("ends_slowly>1h", size="32K"))
    assert trace.info()["complete"] and 0 < trace.report()["other"]["calls"] < MANY
    assert sum(path.stat().st_size for path in trace.path.glob("*.blocks")) <= 32 << 10


def test_a_process_that_has_changed_user_saves_its_own_images(build, dwell):
    if os.geteuid() != 0:
        machine.lacks("root")
    trace = dwell.record(rare(build), "changes_user", options=watching())
    [snapshot] = snapshots(trace)
    assert_has_slow_call(dwell, snapshot)
    assert list(snapshot.path.glob("*.elf"))


@pytest.mark.parametrize("options, text", [
    *((watching(rule), "takes FUNCTION>TIME") for rule in ["f", "f>", ">1s", "f>10", "f>ms"]),
    (["--snapshot-if", RULE], "--keep-last"), ([*watching(), "--clock=none"], "needs times"),
    ([*watching(), "--max-snapshots", "0"], "from 1 up"), (["--max-snapshots", "2"], "not given")])
def test_a_mistake_is_named_and_nothing_runs(dwell, options, text):
    result = dwell.run("record", *options, "--", "echo", "ran", status=2)
    assert text in result.stderr and result.stdout == ""


@pytest.mark.parametrize("variables, text", [
    ({"DWELL_SNAPSHOT_IF": RULE}, "needs DWELL_KEEP_LAST"),
    ({"DWELL_SNAPSHOT_IF": "f", "DWELL_KEEP_LAST": "1M"}, "takes FUNCTION>TIME")])
def test_a_mistake_under_a_bare_preload_is_named(dwell, variables, text):
    result = dwell.record("echo", "ran", preload=True, env=variables).result
    assert text in result.stderr and result.stdout == "ran\n"
