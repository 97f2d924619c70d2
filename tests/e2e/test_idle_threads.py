"""Threads that only wait lead no ranking and dilute no share, but are never lost."""

import re
from functools import cache

import pytest

from page_data import rows, unpack, write_page
from test_top import terminal  # noqa: F401

# Which threads are idle depends on how long each has waited.
pytestmark = pytest.mark.timing


@pytest.fixture(scope="module")
def traces(build, module_dwell):
    return cache(lambda case: module_dwell.record(build("numbers/idle.c"), case))


def names(found):
    return [row["name"] for row in found]


def share(text, name):
    return float(re.search(rf"([\d.]+)%.*  {name}$", text, re.MULTILINE)[1])


@pytest.mark.parametrize("case, idle_threads, waiter", [("parked", 4, "parked"),
                                                        ("main_waits", 1, "nap")])
def test_the_busy_function_leads_and_has_the_whole_share(case, idle_threads, waiter, traces, dwell):
    report, text = traces(case).report(), dwell.run("report", traces(case)).stdout
    assert report["idle_threads"] == idle_threads and report["rows"][0]["name"] == "busy"
    assert report["busy"]["wall_total_ns"] / report["share_base_ns"] > 0.7
    assert report[waiter]["idle_self_ns"] == report[waiter]["wait_self_ns"] > 50e6
    assert share(text, "busy") > 70 and share(text, waiter) < 5
    assert re.search(rf"only waited, in .*{waiter}", text)
    for options in ([], ["--graph"]):
        tree = dwell.run("tree", *options, traces(case)).stdout
        assert tree.index("busy") < tree.index(waiter) and share(tree, r"\s*busy.*") > 70


@pytest.mark.parametrize("option", [["--idle"], ["--sort", "wait"]])
def test_one_option_ranks_them(option, traces):
    report = traces("parked").report(*option)
    assert report["rows"][0]["name"] == "parked" and report["idle_threads"] == 0
    assert names(traces("parked").json("tree", "--idle")["rows"])[0] == "parked"


def test_top_and_the_page_put_them_last(traces, terminal, dwell):  # noqa: F811
    terminal.top(traces("parked"))
    terminal.expect("4 threads only waited", r"Function\n.*  busy", r"^\+ .*  parked")
    page = unpack(write_page(dwell, traces("parked")))
    assert names(rows(page["functions"]))[:2] == ["main", "busy"] and page["idle_notice"]


def test_the_sleep_of_a_thread_that_works_counts(traces):
    report = traces("worker_naps").report()
    assert set(names(report["rows"])[:2]) == {"nap", "busy"} and report["nap"]["idle_self_ns"] == 0


def test_no_thread_is_idle_if_none_works(traces):
    report = traces("nobody_works").report()
    assert report["idle_threads"] == 0 and set(names(report["rows"])[:2]) == {"nap", "main"}


@pytest.mark.parametrize("options", [[], ["--function", "busy"]])
def test_a_cpu_share_is_of_all_cpu_time(options, traces, dwell):
    trace = traces("worker_naps")
    report = trace.report()
    assert report["cpu_share_base_ns"] == sum(row["cpu_self_ns"] for row in report["rows"])
    expected = 100 * report["busy"]["cpu_self_ns"] / report["cpu_share_base_ns"]
    assert expected > 90
    assert share(dwell.run("report", "--sort", "cpu", *options, trace).stdout,
                 "busy") == pytest.approx(expected, abs=0.051)
