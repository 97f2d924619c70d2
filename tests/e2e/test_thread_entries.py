"""Threads are told apart by their entry functions."""

import csv
import json
import re

import pytest

import harness
from page_data import unpack, write_page

SOURCE = "threads/entries.cc"
THREADS = 13


@pytest.fixture(scope="module")
def program(build):
    return build(SOURCE, flags=["-O0"])


@pytest.fixture(scope="module")
def trace(program, module_dwell):
    return module_dwell.record(program)


def assert_named_for_entries(trace, count=THREADS):
    rows = trace.report("--by", "thread")["rows"]
    assert len(rows) >= count
    for row in rows:
        if row["name"] == "{LAMBDA":
            assert row["entry"].startswith(("main::{lambda", "main::$_"))
        else:
            assert row["entry"].split("::")[-1] == row["name"].lower()


def test_shims_give_way_in_a_build_with_hooks(trace):
    assert_named_for_entries(trace)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_shims_give_way_in_a_release_build(build, dwell, compiler):
    program = build(SOURCE, compiler=compiler, flags=["-O2", "-fno-optimize-sibling-calls"],
                    instrument=False)
    assert_named_for_entries(dwell.record(program))


def test_calls_entered_in_a_pause_give_the_entry(build, dwell):
    with dwell.running(build("viewing/bakery.c", flags=["-O0"]), options=["--paused"]) as running:
        process, trace = running
        while dwell.run("resume", trace, status=None).returncode != 0:
            assert process.poll() is None
    rows = trace.report("--by", "thread")["rows"]
    assert ("bakery", "main") in {(row["name"], row["entry"]) for row in rows}


def test_threads_of_many_blocks_have_entries(program, dwell):
    assert_named_for_entries(dwell.record(program, 200_000))


def test_entries_outlast_the_events_that_keep_last_drops(program, dwell):
    trace = dwell.record(program, 400_000, options=["--keep-last", "64K"])
    assert any("left out" in notice for notice in trace.report()["notices"])
    rows = {row["name"]: row["entry"] for row in trace.report("--by", "thread")["rows"]}
    assert (rows["MAIN"], rows["POOLED"], rows["SERVES"]) == ("main", "pooled", "serves")


@pytest.mark.parametrize("pattern, names", [
    ("store::compact", ["COMPACT"]), ("compact", ["COMPACT"]), ("pooled", ["POOLED"] * 2),
    ("pro*", ["PRODUCE", "PROMISED"]), ("READS", ["READS"]), ("launch", [])])
def test_thread_selects_by_entry(trace, pattern, names):
    rows = trace.report("--by", "thread", "--thread", pattern)["rows"]
    assert sorted(row["name"] for row in rows) == names


@pytest.mark.parametrize("command", [
    ["report", "--by", "thread"], ["info"], ["replay", "--thread", "compact"],
    ["calls", "store::compact"]], ids=lambda command: command[0])
def test_tables_have_the_label(trace, dwell, command):
    assert re.search("COMPACT:? +store::compact", dwell.run(*command, trace).stdout)


def test_exports_and_the_page_have_the_label(build, dwell, tmp_path):
    trace = dwell.record(build(harness.WORKLOADS / "known_waits.c"), "crowd", 1)
    labels = ["known_waits"] + ["known_waits: spins"] * 4
    dwell.run("export", "-o", tmp_path / "trace.json", trace)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["args"]["name"] for event in events if event["name"] == "thread_name"] == labels
    assert unpack(write_page(dwell, trace))["timeline"]["lanes"]["name"] == labels


def test_data_has_the_entry_apart_from_the_name(trace, dwell):
    threads = [thread for process in trace.info()["processes"] for thread in process["threads"]]
    rows = csv.DictReader(dwell.run("info", "--format", "csv", trace).stdout.splitlines())
    assert ("READS", "reads") in {(thread["name"], thread["entry"]) for thread in threads}
    assert ("READS", "reads") in {(row["thread"], row["entry"]) for row in rows}


def test_samples_move_no_time_between_threads(build, dwell):
    trace = dwell.record(build(SOURCE, instrument=False), 20_000_000)
    report = trace.report("--by", "thread")
    assert report["samples"] > 0
    for row in report["rows"]:
        assert row["wall_self_ns"] == row["wall_total_ns"]
