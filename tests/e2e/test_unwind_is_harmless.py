"""libunwind takes locks and much stack. The program must notice neither."""

import pytest

from call_paths import tree_calls


@pytest.fixture
def host(build):
    return build("demanding/unwound.c", flags=["-O0"], link=["-Wl,-z,now"])


def test_fork_while_another_thread_unwinds(host, dwell):
    trace = dwell.record(host, "fork", options=["--unwind"])
    calls = tree_calls(trace, "--callers", "callback", "--depth", "2")
    assert calls["callback/call_back_in_child"] == 150


def test_handler_on_a_small_signal_stack(host, dwell):
    trace = dwell.record(host, "signal", options=["--unwind"])
    assert trace.report()["callback"]["calls"] == 1
    assert any("handle_on_a_small_stack" in path for path in tree_calls(trace))
