"""The stack must not run out while the runtime has signals blocked: no handler could run."""

import pytest


@pytest.mark.parametrize("options", [[], ["--call-sites"], ["--user-sys"], ["--throttle"]], ids=str)
def test_program_recovers_from_every_overflow(build, dwell, options):
    report = dwell.record(build("demanding/overflow.c"), options=options).report()
    assert report["overflow"]["calls"] == report["on_overflow"]["calls"] == 1000


def test_program_recovers_from_an_overflow_in_a_lock(build, dwell):
    program = build("demanding/overflow.c", instrument=False, link=["-Wl,-z,now"])
    assert dwell.record(program, "lock", options=["--locks", "--no-patch"]).info()["complete"]
