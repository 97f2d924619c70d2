"""Who can read a trace, and what the runtime takes of a program's limits and rights."""

import os
import stat
import tempfile
from functools import partial
from pathlib import Path

import pytest

import harness
import machine
from mounts import shared_files
from scenarios import MANY, Scenario, check

confined = partial(Scenario, "hosts/confined.c")
# Root may lock any amount, by a capability.
LOCK_LIMIT = ("prlimit", f"--memlock={8 << 20}",
              *(["setpriv", "--bounding-set=-ipc_lock"] if os.geteuid() == 0 else []))
WORK = {"worker": 2, "step": 21 * MANY}
AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")


@pytest.mark.scenarios(
    confined("locks_present_memory", WORK, under=LOCK_LIMIT),
    confined("locks_future_memory", WORK, under=LOCK_LIMIT),
    confined("locks_all_memory", WORK, under=LOCK_LIMIT),
    confined("locks_all_memory", WORK, under=LOCK_LIMIT[:2], label="as-it-is"),
    confined("is_too_large_to_lock", {}, under=LOCK_LIMIT),
    confined("drops_capabilities", {"step": MANY}),
    confined("drops_capabilities_directly", {"step": MANY}),
)
def test_confined_programs(scenario, variant, dwell):
    check(scenario, variant, dwell)


def modes(trace):
    return {(path.is_dir(), stat.S_IMODE(path.stat().st_mode))
            for path in [trace.path, *trace.path.rglob("*")]}


@pytest.mark.parametrize("case", ["killed", "immediate_exit"])
def test_only_its_owner_can_read_a_trace(build, dwell, preload, case):
    trace = dwell.record(build("processes/endings.c"), case, preload=preload, status=None, umask=0,
                         env={"DWELL_KEEP_LAST": "1M"})
    trace.report()
    assert modes(trace) == {(True, 0o700), (False, 0o600)}


def test_a_user_that_the_program_becomes_can_record_but_not_read_the_rest(build, preload):
    machine.require(*AS_NOBODY)
    with tempfile.TemporaryDirectory() as reachable:
        os.chmod(reachable, 0o755)
        trace = harness.Dwell(Path(reachable)).record(build("hosts/unfriendly.c"),
                                                      "forks_without_privileges", preload=preload)
        assert trace.report()["complete"] and trace.report()["step"]["calls"] == 5 * MANY
        assert modes(trace) == {(True, 0o711), (True, 0o700), (False, 0o600)}
        assert shared_files(trace) == []
        harness.run(*AS_NOBODY, "ls", trace, status=2)
