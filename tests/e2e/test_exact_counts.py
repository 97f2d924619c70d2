"""Every call of a patched function is counted once, whatever the program does or suffers."""

import json
import os
import re
import signal
from collections import Counter

import pytest

import harness
import page_data
import machine
from matrix import in_turns
from mounts import CONTAINER, await_true, child_of, mounted, obey
from own_counts import differences
from scenarios import PRIVATE_MOUNTS
from test_top import terminal  # noqa: F401

NO_BUDGET = ["--budget", "0"]
CASES = ["many_threads", "short_lived_threads", "destructors", "threads_leave_by_system_call",
         "threads_blocked_at_exit", "threads_running_at_exit", "forks", "raw_clones", "vforks",
         "execs", "failed_execs", "unshares", "changes_user", "signal_storm",
         "signal_storm_with_jumps", "deep_recursion", "pauses", "ends_paused"]


@pytest.fixture
def program(build):
    return build("exact/cases.c", instrument=False)


def assert_exact(dwell, trace):
    report = trace.report()
    assert differences(dwell.directory, report) == {}
    return report


@pytest.mark.parametrize("case, options",
                         in_turns(CASES, [NO_BUDGET, ["--budget", "1", "--buffer", "64K"]]))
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


def test_a_running_program_with_rings_in_private_memory(program, tmp_path):
    script = 'mount -t tmpfs -o ro tmpfs /dev/shm && exec "$@"'
    with mounted("fuse", tmp_path) as inside:
        def report():
            return harness.Report(json.loads(harness.run(
                *inside, harness.DWELL, "report", "--format", "json", "disk/trace").stdout))

        with harness.start(*inside, "sh", "-c", script, "sh",
                           *harness.launcher("disk/trace", NO_BUDGET), program, "obeys") as process:
            obey(process, "wtw")
            assert not list(tmp_path.glob("under/trace/*.rings"))
            await_true(lambda: not differences(tmp_path, report()))
            os.kill(child_of(process.pid), signal.SIGKILL)
        assert not differences(tmp_path, report()) and not report()["complete"]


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


KEEP_LITTLE = ["--keep-last", "64K", "--budget", "20"]


@pytest.mark.parametrize("case", ["runs_for_long", "short_lived_threads", "forks", "failed_execs",
                                  "changes_user", *["killed"] * 4])
def test_keep_last_keeps_every_count(program, dwell, case):
    trace = dwell.record(program, case, options=KEEP_LITTLE, status=None)
    report = assert_exact(dwell, trace)
    assert case == "killed" or report["complete"] and report["leaf"]["earlier_calls"] > 0


def test_deleted_calls_have_no_time(program, dwell):
    trace = dwell.record(program, "runs_for_long", options=KEEP_LITTLE)
    whole, kept = trace.report(), trace.report("--to", "1000s")
    assert whole["main"]["calls"] == 1 and kept["main"]["calls"] == 0
    for row in kept.traced():
        own = whole[row["name"]]
        assert own["calls"] - own["earlier_calls"] == row["calls"]
        assert own["estimated_calls"] - own["earlier_calls"] == row["estimated_calls"]
        assert own["wall_total_ns"] == row["wall_total_ns"]
    assert sum(kept.calls().values()) == trace.info()["calls"]
    for rows in "module", "file", "process":
        assert sum(trace.report("--by", rows).calls().values()) == sum(whole.calls().values())
    assert trace.report("--function", "leaf").calls() == {"leaf": whole["leaf"]["calls"]}

    def mean_and_rest(*options):
        lines = dwell.run("report", "--wide", *options, trace).stdout.splitlines()
        return next(line.split()[-3:] for line in lines if line.endswith(" branch"))
    assert mean_and_rest() == mean_and_rest("--to", "1000s")
    assert "over the whole run except its pauses" in dwell.run("report", trace).stdout
    assert "over the whole run" not in dwell.run("tree", trace).stdout
    assert sum(path.stat().st_size for path in trace.path.glob("*.blocks")) < 70_000


@pytest.mark.parametrize("command", [["report", "--by", "thread"], ["tree"], ["calls", "leaf"],
                                     ["export", "--format", "folded"]], ids=" ".join)
def test_a_view_without_deleted_calls_says_so(program, dwell, command):
    trace = dwell.record(program, "runs_for_long", options=KEEP_LITTLE)
    result = dwell.run(*command, trace)
    assert "counts are only of the part" in " ".join((result.stdout + result.stderr).split())
    assert "counts are only" not in dwell.run("report", trace).stdout


def test_the_page_and_top_say_that_they_lack_deleted_calls(program, dwell, terminal):  # noqa: F811
    trace = dwell.record(program, "runs_for_long", options=KEEP_LITTLE)
    page = page_data.unpack(page_data.write_page(dwell, trace))
    assert "counts are only of the part" in str(page)
    terminal.top(trace)
    terminal.expect("counts are only of the part")


def test_keep_last_counts_while_the_program_runs(program, dwell):
    with dwell.running(program, "obeys", options=KEEP_LITTLE) as (process, trace):
        obey(process, "wtwtw")
        await_true(lambda: not differences(dwell.directory, trace.report()))
        assert trace.report()["leaf"]["earlier_calls"] > 0


def test_diff_compares_the_calls_of_whole_runs(program, dwell):
    before = dwell.record(program, "many_threads", options=KEEP_LITTLE)
    after = dwell.record(program, "many_threads", options=NO_BUDGET)
    whole = after.json("diff", "--metric", "calls", before)["whole"]
    assert whole["before_value"] == whole["after_value"] == sum(after.report().calls().values())
    assert "over the whole run" in dwell.run("diff", "--metric", "calls", before, after).stdout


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
    program = build(harness.WORKLOADS / "sqlite_main.c", link=["-l:libsqlite3.a", "-lm"],
                    instrument=False)
    output = dwell.directory / "callgrind.out"
    harness.run("valgrind", "--tool=callgrind", "--compress-strings=no", "--separate-recs=1",
                "--demangle=no", "--show-below-main=yes", f"--callgrind-out-file={output}",
                program, 1)
    expected = callgrind_calls(program, output)
    rows = dwell.record(program, 1, options=NO_BUDGET).report().traced()
    assert sum(row["estimated_calls"] for row in rows) > 10_000 and len(rows) > 200
    assert {row["symbol"]: row["calls"] for row in rows} == {
        row["symbol"]: expected[row["symbol"]] for row in rows}
    assert sum(row["calls"] for row in rows) > 0.99 * sum(expected.values())
