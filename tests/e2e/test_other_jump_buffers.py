"""A longjmp ends the right frames, at the right time, even if its buffer cannot be read."""

import dataclasses

import pytest

import machine

import test_leaving_sideways
from scenarios import Library, check

OWN_JUMPS = Library("sideways/own_jumps.c", "libownjumps.so", ("-fno-lto",), linked=True)
[JUMPS] = test_leaving_sideways.test_jumps.pytestmark


@machine.x86_only
@pytest.mark.scenarios(*(dataclasses.replace(scenario, libraries=(OWN_JUMPS,))
                         for scenario in JUMPS.args if "longjmp" in scenario.case))
def test_jumps_with_unknown_mangling(scenario, variant, dwell):
    trace = check(scenario, variant, dwell)
    assert len(trace.json("tree", "--no-fold")["rows"]) < 1000, "abandoned frames pile up"
