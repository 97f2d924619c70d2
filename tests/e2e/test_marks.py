"""A mark is shown with the call that made it, and left out with it."""

from collections import Counter

import pytest

import exports
from page_data import spans, unpack, write_page


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record(build("questions/marks.c"))


@pytest.mark.parametrize("options, expected", [
    ("", {"quick": 20000, "slow": 1, "in note": 1, "in serve": 1, "outside": 1}),
    ("-f handle", {"quick": 20000, "slow": 1}),
    ("-f handle -t 300ms", {"slow": 1}),
    ("-f serve -t 300ms", {"in serve": 1}),
    ("-t 300ms", {"slow": 1, "in serve": 1, "outside": 1}),
    ("-t 300ms --hide note --merge", {"slow": 1, "in note": 1, "in serve": 1, "outside": 1}),
    ("-t 100s", {"outside": 1}),
    ("--depth 1", {"in serve": 1, "outside": 1}),
    ("--module libnone.so", {})])
def test_replay_filters_marks(trace, options, expected):
    rows = trace.json("replay", *options.split())["rows"]
    assert Counter(row["name"] for row in rows if row["event"] == "mark") == expected


def test_a_mark_does_not_keep_its_short_call(trace):
    rows = trace.json("replay", "-f", "handle", "-t", "300ms")["rows"]
    assert [row["event"] for row in rows] == ["entry", "mark", "exit"]


def test_timelines_filter_marks(trace, dwell):
    for name, read in (("x.json", exports.read_chrome), ("x.pftrace", exports.read_perfetto)):
        thread, = read(exports.export(dwell, name, "-f", "note", trace)[0])
        assert [text for text, _ in thread.marks] == ["in note"]
    timeline = unpack(write_page(dwell, "-f", "note", trace))["timeline"]
    assert [mark["text"] for mark in spans(timeline["marks"])] == ["in note"]
