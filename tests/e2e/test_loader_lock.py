"""The runtime never waits for the lock of dl_iterate_phdr, which a child may never get."""

import pytest

import harness
from call_paths import tree_calls


@pytest.mark.parametrize("fork", ["fork", "_Fork"])
@pytest.mark.parametrize("options", [[], ["--unwind"], ["--libcalls"]], ids=str)
def test_parent_and_child_run_while_a_thread_holds_it(fork, options, build, dwell):
    program = build("unseen/locked.c", flags=["-O0"])
    harness.run(program, fork)
    trace = dwell.record(program, fork, options=options, timeout=20)
    assert trace.report()["step"]["calls"] == 2
    if "--unwind" in options:
        assert tree_calls(trace, "--callers", "step", "--depth", "2") == {
            "step": 2, "step/in_child": 1, "step/main": 1}
