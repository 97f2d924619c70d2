"""A name that does not fit keeps its class and function, and whatever tells it from another."""

import re

import pytest

from test_top import terminal  # noqa: F401

PATTERNS = [r"\.\.\.(\w+::)?Table::Get\b", r"\.\.\.reading.*::Next\b", r"\.\.\.writing.*::Next\b"]


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record(build("names/look_alikes.cc", flags=["-std=c++17"]))


def test_in_a_table(trace, dwell):
    text = dwell.run("report", trace).stdout
    assert [len(re.findall(pattern, text)) for pattern in PATTERNS] == [1, 1, 1], text
    assert max(map(len, text.splitlines())) <= 100


def test_in_top(trace, terminal):  # noqa: F811
    terminal.top(trace.path)
    terminal.expect(*PATTERNS)
