"""The frames that a child inherits are in no ring, so they must reach the file at once."""

from call_paths import tree_calls


def test_it_keeps_the_callers_that_it_inherited(build, dwell):
    trace = dwell.record(build("demanding/dying_child.c", flags=["-O0"]))
    assert tree_calls(trace) == {"main": 1, "main/start_worker": 1, "main/start_worker/die": 1}
