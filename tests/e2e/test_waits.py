"""Waiting is split into blocked and runnable time, as the kernel measured it for each call.

The program reads the kernel's figures itself, so the answers hold however busy the machine is.
"""

import csv

import pytest

import harness
import machine

pytestmark = machine.with_run_delay

SOURCE = harness.WORKLOADS / "known_waits.c"
FORMAT_1 = harness.Trace(harness.ROOT / "tests" / "fixtures" / "format-1.trace")
# A call may be preempted once or twice outside the part that it measures.
SLICES_NS = 12_000_000


def assert_split_as_told(trace, report):
    told = [line.split() for line in trace.result.stdout.splitlines()]
    assert told
    for name, *truth in told:
        for part, ns in zip(("blocked", "runnable"), map(int, truth)):
            assert report[name][f"{part}_total_ns"] == pytest.approx(ns, abs=ns / 10 + SLICES_NS)


@pytest.mark.timing
@pytest.mark.parametrize("case", ["lock", "crowd", "wake", "mixed", "yield", "brief", "server"])
def test_known_waits_are_split(build, dwell, case):
    trace = dwell.record(build(SOURCE), case, 30)
    assert_split_as_told(trace, trace.report())


@pytest.mark.timing
def test_a_patched_build_under_a_bare_preload_is_split(build, dwell):
    trace = dwell.record(build(SOURCE, instrument=False), "wake", 30, preload=True)
    assert_split_as_told(trace, trace.report())


@pytest.mark.parametrize("options", [[], ["--raw"], ["--by", "thread"], ["--from", "7ms"]])
def test_the_parts_add_up_to_the_wait(build, dwell, options):
    rows = dwell.record(build(SOURCE), "mixed", 4).report(*options)["rows"]
    assert sum(row["blocked_self_ns"] for row in rows) > 4_000_000
    for row in rows:
        for time in ("self", "total"):
            parts = row[f"blocked_{time}_ns"], row[f"runnable_{time}_ns"]
            assert min(parts) >= 0 and sum(parts) == row[f"wait_{time}_ns"]


def titles(dwell, *arguments):
    lines = dwell.run("report", *arguments).stdout.splitlines()
    return next(line for line in lines if "Calls" in line.split()).split()


def test_the_table_splits_a_wait_only_when_asked(build, dwell):
    trace = dwell.record(build(SOURCE), "sleep", 2)
    assert {"Wait", "Blocked", "Runnable"} & set(titles(dwell, trace)) == {"Wait"}
    for options in (["--sort", "wait"], ["--sort", "runnable"], ["--by", "thread"], ["--wide"]):
        assert {"Blocked", "Runnable"} <= set(titles(dwell, *options, trace))
    rows = csv.DictReader(
        dwell.run("report", "--format", "csv", "--sort", "blocked", trace).stdout.splitlines())
    first = next(rows)
    assert first["name"] == "sleeps" and int(first["blocked_self_ns"]) > 5_000_000


def test_diff_compares_either_part(build, dwell):
    before, after = (dwell.record(build(SOURCE), "sleep", rounds) for rounds in (2, 8))
    for part in ("blocked", "runnable"):
        for time in ("self", "total"):
            diff = after.json("diff", "--metric", f"{time}-{part}", before)
            row = next(row for row in diff["rows"] if row["name"] == "sleeps")
            assert diff["metric"] == f"{time}-{part}"
            assert [row["before_value"], row["after_value"]] == [
                trace.report()["sleeps"][f"{part}_{time}_ns"] for trace in (before, after)]
    table = dwell.run("diff", "--metric", "self-blocked", before, after).stdout
    assert "Self blocked time" in table


def assert_not_split(dwell, trace):
    report = trace.report()
    assert report["unsplit_wait_ns"] is None and report["rows"]
    for row in report["rows"]:
        assert row["blocked_self_ns"] is None and row["runnable_self_ns"] is None
        assert row["wait_self_ns"] is not None
    assert "schedstat" in dwell.run("report", "--sort", "blocked", trace, status=1).stderr
    assert "schedstat" in dwell.run("report", "--sort", "wait", trace).stdout
    assert "schedstat" in dwell.run("diff", "--metric", "self-blocked", trace, trace,
                                    status=1).stderr
    assert "Blocked" not in titles(dwell, "--wide", trace)


def test_format_1_is_not_split(dwell):
    assert_not_split(dwell, FORMAT_1)


# Hides the thread files of the shell's process, which then becomes the program.
HIDE_THREAD_FILES = ("unshare", "--map-root-user", "--mount", "sh", "-c",
                     'mount -t tmpfs tmpfs /proc/$$/task && exec "$@"', "sh")


def test_without_schedstat_nothing_is_split(build, dwell, tmp_path):
    machine.require(*HIDE_THREAD_FILES)
    trace = harness.Trace(tmp_path / "trace")
    harness.run(*HIDE_THREAD_FILES, *harness.launcher(trace, preload=True),
                build(SOURCE), "sleep", 2)
    assert_not_split(dwell, trace)


def test_waits_after_a_chroot_are_said_to_be_unsplit(build, dwell, tmp_path):
    user = ("unshare", "--map-root-user")
    machine.require(*user)
    trace = harness.Trace(tmp_path / "trace")
    harness.run(*user, *harness.launcher(trace, preload=True),
                build("timing/loses_proc.c"), tmp_path)
    report = trace.report()
    assert report["sleeps"]["blocked_self_ns"] >= 20_000_000
    assert report["unsplit_wait_ns"] >= 20_000_000
    assert "counts as blocked" in dwell.run("report", "--sort", "wait", trace).stdout
