"""Every time has an error that covers the plain build's, and every view shows the doubt."""

import csv
import gzip
import os
import re

import pytest

import harness
from page_data import rows, unpack, write_page
from test_top import terminal  # noqa: F401

SOURCE = "numbers/sorting.cc"
NOTICE = "Tracing changed this program"


def measured(stdout):
    return {name: int(time_ns) for name, time_ns in map(str.split, stdout.splitlines())}


def plain_times(build, compiler="gcc"):
    program = build(SOURCE, compiler=compiler, instrument=False)
    runs = [measured(harness.run(program).stdout) for _ in range(3)]
    return {name: min(run[name] for run in runs) for name in runs[0]}


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record(build(SOURCE), options=["--call-sites"])


@pytest.mark.timing
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_totals_are_within_their_error_of_the_plain_build(compiler, build, dwell):
    plain = plain_times(build, compiler)
    program = build(SOURCE, compiler=compiler)
    traces = [dwell.record(program) for _ in range(3)]
    sort = min((each.report()["sort_all"] for each in traces), key=lambda row: row["cpu_total_ns"])
    assert abs(sort["cpu_total_ns"] - plain["sort_all"]) <= sort["total_error_ns"]
    # It has no hooks inside, so it is its own plain build, at the speed that the machine had then.
    work, own_ns = min(((each.report()["long_work"], measured(each.result.stdout)["long_work"])
                        for each in traces), key=lambda pair: pair[1])
    assert work["cpu_total_ns"] == pytest.approx(own_ns, rel=0.02)
    assert work["total_error_ns"] < 100 + work["wait_total_ns"]


@pytest.mark.timing
def test_preemption_stretches_the_error_with_the_time(build, dwell):
    core = min(os.sched_getaffinity(0))
    with harness.start("taskset", "-c", core, "sh", "-c", "while :; do :; done") as rival:
        try:
            row = dwell.record("taskset", "-c", core, build(SOURCE)).report()["sort_all"]
        finally:
            rival.kill()
    assert row["wall_total_ns"] - row["total_error_ns"] < plain_times(build)["sort_all"]


@pytest.mark.timing
def test_a_wait_for_a_thread_that_hooks_held_up_has_their_error(build, dwell):
    threaded = dwell.record(build(SOURCE), "in a thread")
    delay_ns = threaded.report("--raw")["sort_all"]["cpu_total_ns"] - plain_times(build)["sort_all"]
    waiting = threaded.report()["await_sorter"]
    assert min(waiting["wall_total_ns"], waiting["total_error_ns"]) > delay_ns > 5e6


@pytest.mark.parametrize("command", [
    ["report"], ["report", "--raw"], ["report", "--by", "thread"], ["tree"], ["tree", "--graph"],
    ["calls", "sort_all"], ["annotate", "sort_all"]], ids=" ".join)
def test_tables_begin_with_the_notice_and_json_and_csv_give_it_too(command, trace, dwell):
    heading = " ".join(dwell.run(*command, trace).stdout.split("\n\n")[0].split())
    assert NOTICE in heading and "run 'dwell tune'" in heading
    assert trace.json(*command)["notices"][0].startswith(NOTICE)
    assert NOTICE in dwell.run(*command, "--format", "csv", trace).stderr


def test_views_agree_on_the_error_of_a_total(trace, dwell):
    expected = trace.report()["sort_all"]["total_error_ns"]
    assert expected > 1000 * trace.report()["sort_all"]["error_ns"] > 0
    page = unpack(write_page(dwell, trace))
    listed = csv.DictReader(
        dwell.run("calls", "sort_all", "--format", "csv", trace).stdout.splitlines())
    for found in (trace.json("tree")["rows"], trace.json("tree", "--graph")["rows"], listed,
                  trace.json("calls", "sort_all")["rows"], rows(page["functions"]),
                  trace.json("annotate", "sort_all")["functions"]):
        assert [int(row["total_error_ns"]) for row in found if row["name"] == "sort_all"] == [
            expected]
    assert page["facts"]["notices"][0].startswith(NOTICE)


@pytest.mark.timing
@pytest.mark.parametrize("command, pattern", [
    (["report", "-n", 0], r"% +\S+ \w+~? +\S+ \w+~? +\S+ \w+(~?) .* +1 .* {}$"),
    (["tree", "--all"], r"% +\S+ \w+~? +\S+ \w+(~?) .* {}$"),
    (["calls", "{}"], r"^CPU +\S+ \w+(~?) "),
], ids=["report", "tree", "calls"])
def test_the_cpu_time_of_tiny_functions_is_marked_and_no_other(command, pattern, trace, dwell):
    for name, mark in (("sort_all", "~"), ("long_work", "")):
        words = [str(word).format(name) for word in command] + ["--wide"] * (command[0] == "report")
        text = dwell.run(*words, "--function", name, trace).stdout
        assert re.search(pattern.format(name), text, re.MULTILINE)[1] == mark
        assert ("~ Within the error" in text) == bool(mark)


def test_annotate_marks_the_line_of_a_doubtful_call(trace, dwell):
    assert re.search(r"s~ +\d+ +\d+ +std::sort", dwell.run("annotate", "sort_all", trace).stdout)


def test_top_has_the_notice_and_the_marks(trace, terminal):  # noqa: F811
    terminal.top("--function", "sort_all", trace)
    terminal.expect(rf"\A.*\n.*\n{NOTICE}", r"s~ +1  sort_all")


@pytest.mark.parametrize("name", ["x.svg", "x.dot", "x.pb.gz", "x.callgrind", "x.speedscope.json",
                                  "x.json", "x.folded", "x.pftrace"])
def test_exports_give_the_notice_and_hold_it_where_they_can(name, trace, dwell):
    options = ["--metric", "cpu"] if name in ("x.svg", "x.dot") else []
    limit = ["--limit", 100] if name in ("x.json", "x.pftrace") else []
    assert NOTICE in dwell.run("export", "-o", name, *options, *limit, trace).stderr
    data = (dwell.directory / name).read_bytes()
    data = gzip.decompress(data) if name.endswith(".gz") else data
    assert (NOTICE.encode() in data) == (name not in ("x.folded", "x.pftrace"))
    assert not options or re.search(rb"sort_all(\n|\\n)total \S+ ms~", data)


@pytest.mark.timing
def test_a_program_of_long_calls_gets_no_notice(build, dwell):
    trace = dwell.record(build("numbers/idle.c"))
    assert NOTICE not in "".join(trace.report()["notices"]) + dwell.run("tree", trace).stdout
