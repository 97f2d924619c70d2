"""`dwell view` as a command, and the figures that it writes. test_page.py uses the page."""

import collections
import os
import re
import time

import pytest

import harness
from page_data import HOSTILE_NAME, rows, spans, unpack, write_page

SUMS = ["calls", "wall_self_ns", "wall_total_ns", "wait_self_ns", "wait_total_ns"]


@pytest.fixture(scope="module")
def bakery(build, module_dwell):
    return module_dwell.record(build("viewing/bakery.c", flags=["-O0"]), 5)


@pytest.fixture(scope="module")
def busy(build, module_dwell):
    return module_dwell.record(build("viewing/busy.c", flags=["-O0"]))


@pytest.fixture(scope="module")
def interpreter(duktape, module_dwell):
    return module_dwell.record(duktape(), 5)


def figures(table):
    return sorted((row["name"], *(row[key] for key in SUMS)) for row in table)


@pytest.mark.parametrize("options", [[], ["--raw"], ["--hide", "duk__*"], ["-f", "duk_h*"],
                                     ["--from", "{}ns", "--to", "{}ns"]], ids=" ".join)
def test_the_functions_equal_the_report(dwell, interpreter, options):
    edges = (interpreter.start_of_main_ns() + ns for ns in (3_000_000, 9_000_000))
    options = [word.format(next(edges)) if "{}" in word else word for word in options]
    data = unpack(write_page(dwell, *options, interpreter))
    report = interpreter.report(*options)
    listed = [row for row in rows(data["functions"]) if row["is_listed"]]
    assert figures(listed) == figures(report["rows"])
    for key in ("elapsed_ns", "overhead_ns", "share_base_ns", "threads"):
        assert data["facts"][key] == report[key]


def test_a_filter_keeps_the_real_callers(dwell, bakery):
    data = unpack(write_page(dwell, "-f", "knead", bakery))
    names = data["functions"]["name"]
    assert {(names[edge["caller"]], names[edge["callee"]]): edge["calls"]
            for edge in rows(data["edges"])} == {
        ("make_loaf", "knead"): 10, (HOSTILE_NAME, "knead"): 5}


def test_flames_callers_and_histograms_add_up_to_the_functions(dwell, interpreter):
    data = unpack(write_page(dwell, interpreter))
    functions = rows(data["functions"])
    assert data["omitted_paths"] == data["omitted_edges"] == 0

    own, called, callers = collections.Counter(), collections.Counter(), {}
    for path in rows(data["top_down"]):
        callers[path["depth"]] = path["row"]
        own[path["row"]] += path["wall_ns"]
        own[callers.get(path["depth"] - 1)] -= path["wall_ns"]
    for edge in rows(data["edges"]):
        called[edge["callee"]] += edge["calls"]
    histograms = {row["row"]: sum(row["bars"]) for row in rows(data["durations"])}
    for row, function in enumerate(functions):
        assert own[row] == function["wall_self_ns"]
        assert called[row] == histograms[row] == function["calls"]

    bottoms = [path for path in rows(data["bottom_up"]) if path["depth"] == 1]
    assert len(bottoms) > 10
    assert all(path["wall_ns"] == functions[path["row"]]["wall_self_ns"] for path in bottoms)


def test_the_first_of_very_many_functions_have_their_durations(dwell, build):
    data = unpack(write_page(dwell, dwell.record(build("viewing/many_regions.c"))))
    calls = data["functions"]["calls"]
    detailed = data["detailed_functions"]
    assert len(calls) > 3 * detailed and data["durations"]["row"] == list(range(detailed))
    assert [sum(bars) for bars in data["durations"]["bars"]] == calls[:detailed]
    assert collections.Counter(data["slowest"]["row"]) == dict(enumerate(calls[:detailed]))


def test_a_small_timeline_has_every_call_wait_and_mark(dwell, bakery):
    data = unpack(write_page(dwell, bakery))
    timeline, names, report = data["timeline"], data["functions"]["name"], bakery.report()
    assert timeline["slice_ns_min"] == 0
    assert timeline["wait_cell_ns"] == timeline["mark_cell_ns"] == 1

    slices = spans(timeline["slices"])
    assert collections.Counter(names[row["row"]] for row in slices) == report.calls()
    assert {row["depth"] for row in slices if names[row["row"]] == "knead"} == {3}
    assert [mark["text"] for mark in spans(timeline["marks"])] == [r"<b>next</b> \x1b[2J"] * 5

    ovens = [row for row in slices if names[row["row"]] == "wait_for_oven"]
    waited_ns = sum(wait["wait_ns"] for wait in spans(timeline["waits"]) for oven in ovens
                    if wait["thread"] == oven["thread"]
                    and oven["start_ns"] <= wait["start_ns"] and wait["end_ns"] <= oven["end_ns"])
    assert waited_ns == report["wait_for_oven"]["wait_self_ns"] > 0


def test_a_range_flags_the_calls_that_it_cuts(dwell, busy):
    def calls(*options):
        data = unpack(write_page(dwell, *options, busy))
        return [row | {"name": data["functions"]["name"][row["row"]]}
                for row in spans(data["timeline"]["slices"])]

    whole = calls()
    assert {call["cuts"] for call in whole} == {0}
    first, second = [call for call in whole if call["name"] == "nap"][100:102]
    cut = calls(f"--from={first['start_ns'] + 999}ns", f"--to={second['start_ns'] + 999}ns")
    assert [(call["name"], call["cuts"]) for call in cut if call["cuts"]] == [
        ("main", 3), ("nap", 1), ("nap", 2)]


def test_hidden_functions_leave_no_empty_level(dwell, bakery):
    data = unpack(write_page(dwell, "--hide", "ba*", bakery))
    knead = data["functions"]["name"].index("knead")
    assert {row["depth"] for row in rows(data["timeline"]["slices"]) if row["row"] == knead} == {1}


def test_a_large_timeline_keeps_long_calls_whole_and_counts_every_mark(dwell, busy):
    page = write_page(dwell, busy)
    data = unpack(page)
    timeline, names = data["timeline"], data["functions"]["name"]
    slices, marks = spans(timeline["slices"]), spans(timeline["marks"])
    assert page.stat().st_size < 2_000_000
    assert len(slices) <= 100_000
    assert min(row["length_ns"] for row in slices) >= timeline["slice_ns_min"] > 1
    assert max(row["depth"] for row in slices) + 1 == timeline["depth_limit"]
    assert sum(names[row["row"]] == "nap" for row in slices) == 200
    assert [row["wall_ns"] for row in slices if names[row["row"]] == "main"] == [
        busy.report()["main"]["wall_total_ns"]]
    assert len(marks) <= 5000 and sum(mark["count"] for mark in marks) == 20000


def test_the_page_is_the_same_on_any_number_of_cores(dwell, busy):
    core = min(os.sched_getaffinity(0))
    alone = harness.run("taskset", "-c", core, harness.DWELL, "view", "-o", "-", busy).stdout
    is_same = alone == write_page(dwell, busy).read_text()
    assert is_same


def test_a_comparison_equals_diff(dwell, build, bakery):
    after = dwell.record(build("viewing/bakery.c", flags=["-O0"]), 2)
    data = unpack(write_page(dwell, "--diff", bakery, after))
    expected = after.json("diff", bakery)["rows"]
    assert [(row["name"], row["verdict"], row["before"], row["after"])
            for row in rows(data["pairs"])] == [
        (row["name"], row["verdict"], row["before"]["wall_self_ns"], row["after"]["wall_self_ns"])
        for row in expected]


@pytest.mark.parametrize("metric", ["self-cpu", "calls", "total-blocked"])
def test_a_comparison_has_one_metric_and_the_words_of_diff(dwell, build, metric):
    program = build("viewing/bakery.c", flags=["-O0"])
    for _ in range(6):
        before, after = (dwell.record(program, rounds, options=["--append"], output=f"{rounds}.t")
                         for rounds in (1, 3))
    data = unpack(write_page(dwell, "--diff", "--metric", metric, before, after))
    expected = after.json("diff", "--metric", metric, before)["whole"]
    text = dwell.run("diff", "--metric", metric, "--limit", 0, before, after).stdout
    for row in rows(data["pairs"]):
        assert re.search(rf" {row['verdict']}~? +{re.escape(row['name'])}$", text, re.MULTILINE)
    assert (data["whole"]["before"], data["whole"]["after"]) == pytest.approx((
        expected["before_value"], expected["after_value"]), abs=1)
    assert data["whole"]["low"] == pytest.approx(expected["effect_low"], rel=1e-4)
    assert data["clock"] == ("cpu" if metric == "self-cpu" else None)


def test_the_page_needs_nothing_else_and_holds_no_name_as_markup(dwell, bakery):
    page = write_page(dwell, bakery)
    assert re.findall(r'(?:src|href)="(.*?)"|url\(|https?:', page.read_text()) == ["data:,"]
    assert HOSTILE_NAME not in page.read_text()
    assert HOSTILE_NAME in unpack(page)["functions"]["name"]


def test_a_browser_is_opened_only_without_a_named_output(dwell, bakery):
    opener, opened = dwell.directory / "opener", dwell.directory / "opened"
    opener.write_text('#!/bin/sh\nprintf "%s\\n" "$@" >> opened\n')
    opener.chmod(0o755)
    awkward = dwell.directory / "it's $x.trace"
    awkward.symlink_to(bakery)
    dwell.run("view", "-o", "named.html", awkward, env={"BROWSER": "./opener --new-tab"})
    result = dwell.run("view", awkward, env={"BROWSER": "./opener --new-tab"})

    deadline = time.monotonic() + harness.TIMEOUT_S
    while not (opened.exists() and opened.read_text()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert opened.read_text() == f"--new-tab\n{awkward}.html\n"
    assert "wrote it's $x.trace.html" in result.stderr


def test_a_missing_browser_still_leaves_the_page(dwell, bakery):
    result = dwell.run("view", bakery, env={"BROWSER": "./absent"})
    assert "cannot start a browser" in result.stderr
    assert unpack(dwell.directory / f"{bakery.path.name}.html")["calls"] > 0


@pytest.mark.parametrize("arguments, status, message", [
    (["--diff", "a"], 2, "two traces"), (["a", "b"], 2, "--diff"),
    (["--metric", "calls", "a"], 2, "--diff"), (["absent"], 1, "absent")])
def test_a_refusal_leaves_the_old_page(dwell, arguments, status, message):
    page = dwell.directory / "page.html"
    page.write_text("old")
    assert message in dwell.run("view", "-o", page, *arguments, status=status).stderr
    assert [path.read_text() for path in dwell.directory.iterdir()] == ["old"]
