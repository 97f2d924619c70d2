"""dwell diff, when its runs timed different functions, with samples and without."""

import json

import pytest

import counted
import harness
import page_data
from counted import COUNTING, LEAF_CALLS

TIMING = ["--time", "leaf"]
ROUNDS = 30
UNSAMPLED = ["--no-sample"]


def compare(dwell, before, after, *options, runs=8):
    """A side is a program, with the options to record it with. Gives diff's status and JSON."""
    for _ in range(runs):
        for name, (program, recording) in (("before", before), ("after", after)):
            dwell.record(program, ROUNDS, options=["--append", *UNSAMPLED, *recording], output=name)
    result = dwell.run("diff", "--format", "json", "--metric", "self-cpu", *options, "before",
                       "after", status=None)
    diff = json.loads(result.stdout)
    return result.returncode, diff, {row["name"]: row for row in diff["rows"]}


def test_a_caller_has_its_callee_on_both_sides(dwell):
    _, diff, rows = compare(dwell, (counted.hot(), TIMING), (counted.hot(), COUNTING), runs=1)

    assert rows["leaf"]["counted"] and not rows["loop"]["counted"]
    for side in ("before", "after"):
        assert rows["leaf"][side]["calls"] == ROUNDS * LEAF_CALLS
        assert rows["loop"][side]["cpu_self_ns"] == rows["loop"][side]["cpu_total_ns"]
        assert diff["whole"][f"{side}_value"] == rows["main"][side]["cpu_total_ns"]
    assert "only counted in some runs" in counted.words(dwell.run("diff", "before", "after").stdout)
    paths = json.loads(dwell.run("diff", "--tree", "--format", "json", "before", "after").stdout)
    assert "leaf" not in {row["name"] for row in paths["rows"]}


@pytest.mark.timing
@pytest.mark.parametrize("sides", [(TIMING, COUNTING), (COUNTING, TIMING), (COUNTING, COUNTING)],
                         ids=["then counted", "then timed", "both counted"])
def test_time_that_moved_is_no_regression(dwell, sides):
    status, diff, _ = compare(dwell, *((counted.hot(), options) for options in sides),
                              "--fail-above", 20)

    assert status != 3 and not diff["regressions"]
    if sides[0] == sides[1]:
        assert status == 0


@pytest.mark.timing
@pytest.mark.parametrize("before", [TIMING, COUNTING], ids=["was timed", "was counted"])
def test_a_counted_function_that_got_slower_fails(dwell, before):
    status, _, rows = compare(dwell, (counted.hot(), before),
                              (counted.hot("-DLEAF_STEPS=120"), COUNTING), "--fail-above", 20)

    assert status == 3
    assert rows["loop"]["verdict"] == "slower" and rows["leaf"]["effect"] > 0.5


def record_copying(dwell, name, *arguments, options=()):
    """Long enough to have the samples that diff needs, even from the slowest tick."""
    program = harness.build("counted/copying.c", flags=["-O2"], instrument=False)
    dwell.record(program, *arguments, options=["--append", *COUNTING, *options], output=name)


def test_copying_keeps_its_names_without_fast_string_instructions(dwell):
    """glibc then chooses routines that begin in one function and go on in another."""
    program = harness.build("counted/copying.c", flags=["-O2"], instrument=False)
    for name, arguments in {"memcpy": [], "memset": ["fill"]}.items():
        trace = dwell.record(program, 150, *arguments, options=COUNTING,
                             env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-ERMS"})
        assert [row["name"] for row in trace.report()["rows"] if name[:4] in row["name"]] == [name]


def rows_of(dwell, *arguments):
    diff = json.loads(dwell.run("diff", "--format", "json", *arguments).stdout)
    return {row["name"]: row for row in diff["rows"]}


def test_samples_give_rows_only_while_every_run_has_some(dwell):
    record_copying(dwell, "before", 700)
    record_copying(dwell, "after", 700, "fill")
    rows = rows_of(dwell, "before", "after")
    paths = rows_of(dwell, "--tree", "before", "after")

    for view in (rows, paths):
        assert (view["memcpy"]["verdict"], view["memset"]["verdict"]) == ("removed", "new")
        assert view["memcpy"]["before"]["calls"] is None and view["leaf"]["before"]["calls"] > 0
        assert view["memcpy"]["sampled"] and view["leaf"]["sampled"]
    assert not rows["leaf"]["counted"] and rows["memcpy"]["cause"] == "CPU"
    assert rows["move"]["before"]["cpu_self_ns"] < rows["memcpy"]["before"]["cpu_self_ns"]
    assert "Times marked * come from" in counted.words(dwell.run("diff", "before", "after").stdout)

    page = page_data.unpack(page_data.write_page(dwell, "--diff", "before", "after"))
    marks = {row["name"]: (row["before_mark"], row["lacks_calls"])
             for row in page_data.rows(page["pairs"])}
    assert (marks["memcpy"], marks["leaf"]) == (("*", 1), ("*", 0))

    # A function without a count of calls has no time per call.
    rows = rows_of(dwell, "--metric", "self-per-call", "before", "after")
    assert "memcpy" not in rows and rows["leaf"]["sampled"]
    assert rows["move"]["before"]["wall_self_ns"] == rows["move"]["before"]["wall_total_ns"]
    assert "memcpy" not in rows_of(dwell, "--metric", "calls", "before", "after")

    record_copying(dwell, "after", 20, "fill", options=UNSAMPLED)
    for view in (rows_of(dwell, "before", "after"), rows_of(dwell, "--tree", "before", "after")):
        assert not any(row["sampled"] or row["verdict"] != "untested" for row in view.values())
        assert view["move"]["before_value"] == view["move"]["before"]["wall_total_ns"]
    assert "so those of all runs are ignored" in counted.words(
        dwell.run("diff", "before", "after").stdout)
