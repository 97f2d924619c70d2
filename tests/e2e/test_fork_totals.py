"""A child's life is no part of the calls that were open at the fork."""

import re
from functools import cache

import pytest

from page_data import rows, unpack, write_page

LIFE_NS = 300e6
UNITS_NS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


@pytest.fixture(scope="module")
def traces(build, module_dwell):
    # The pipe stays open until a daemon has ended.
    return cache(lambda case: module_dwell.record(
        "sh", "-c", '"$0" "$1" | cat', build("numbers/forking.c"), case, options=["--call-sites"]))


def whole_calls_ns(trace, name):
    return trace.json("calls", name)["rows"][0]["wall"]["sum_ns"]


@pytest.mark.parametrize("case, name", [("plain", "spawn"), ("plain", "start"), ("nested", "spawn"),
                                        ("daemon", "daemonize"), ("daemon", "start")])
def test_every_view_has_the_total_of_the_calls(case, name, traces, dwell):
    trace = traces(case)
    row = trace.report()[name]
    assert row["wall_total_ns"] - row["inherited_ns"] == whole_calls_ns(trace, name)
    assert row["wall_self_ns"] <= row["wall_total_ns"] < LIFE_NS
    for found in (trace.json("tree")["rows"], trace.json("tree", "--graph")["rows"]):
        assert sum(each["wall_total_ns"] for each in found if each["name"] == name) == row[
            "wall_total_ns"]
    assert trace.json("annotate", name)["functions"][0]["wall_total_ns"] < LIFE_NS


@pytest.mark.parametrize("case", ["plain", "nested", "inline"])
def test_flame_graphs_and_the_page_name_inherited_frames_apart(case, traces, dwell):
    trace = traces(case)
    page = {row["name"]: row for row in rows(unpack(write_page(dwell, trace))["functions"])}
    stacks = [line.rsplit(" ", 1)
              for line in dwell.run("export", "--format", "folded", trace).stdout.splitlines()]

    def width_ns(frame):
        return sum(int(value) for stack, value in stacks if frame in stack.split(";"))

    assert width_ns("start") == page["start"]["wall_total_ns"] == whole_calls_ns(trace, "start")
    assert width_ns("start (in child)") == page["start (in child)"]["wall_total_ns"] > LIFE_NS
    assert width_ns("main") == pytest.approx(trace.report()["main"]["wall_total_ns"], rel=1e-4)


@pytest.mark.parametrize("case, children", [("plain", 1), ("nested", 2), ("daemon", 1)])
def test_the_work_of_children_stays_under_main(case, children, traces, dwell):
    report = traces(case).report()
    assert report["child_work"]["wall_total_ns"] > children * LIFE_NS
    assert report["main"]["wall_total_ns"] == sum(row["wall_self_ns"] for row in report["rows"])
    assert "child_work" in dwell.run("tree", "--min-share", 10, traces(case)).stdout


def test_a_range_that_begins_after_the_fork_knows_of_it(traces):
    report = traces("plain").report("--from", f"{traces('plain').report()['elapsed_ns'] - 2e8}ns")
    assert report["child_work"]["wall_total_ns"] > 0
    assert report["spawn"]["wall_total_ns"] == report["spawn"]["wall_self_ns"]


def test_what_a_child_does_in_the_forking_function_is_in_no_mean(traces, dwell):
    trace = traces("inline")
    assert trace.report()["spawn_inline"]["wall_self_ns"] > LIFE_NS
    for name in ("spawn_inline", "main"):
        mean, unit = re.search(rf"([\d.]+) (\w+)~? +{name}$",
                               dwell.run("report", trace).stdout, re.MULTILINE).groups()
        assert float(mean) * UNITS_NS[unit] == pytest.approx(whole_calls_ns(trace, name), rel=0.01)
