"""Each fiber and coroutine gets its own time and its own callers, however it is switched."""

import pytest

from call_paths import tree_paths
from scenarios import TINY_RING, Scenario, check

THREE = {"quick_fiber": 2, "slow_fiber": 1, "quick": 4, "slow": 1, "step": 8, "run_all": 1,
         "yield": 11}
PATHS = ("quick_fiber/quick/yield", "quick_fiber/quick/step", "slow_fiber/slow/yield")
APART = ("quick_fiber", "quick", "yield", "run_all")


def fibers(case, calls, paths=PATHS, apart=APART, **expectations):
    return Scenario("sideways/fibers.c", case, calls, paths=paths, apart=apart, **expectations)


def boost(case, calls, **expectations):
    return Scenario("sideways/boost_fibers.cc", case, calls, samples=1,
                    link=("-lboost_fiber", "-lboost_context"), **expectations)


@pytest.mark.scenarios(
    fibers("adjacent_stacks", THREE),
    fibers("copied_stacks", THREE),
    fibers("switched_by_longjmp", THREE),
    fibers("stacks_beside_a_thread", THREE | {"host_fibers": 1}),
    fibers("thousands_of_fibers",
           THREE | {"quick_fiber": 1999, "quick": 3998, "step": 7996, "yield": 6002},
           env=TINY_RING),
    fibers("large_frames",
           {"roomy_fiber": 1, "growing_frame": 2, "large_frame": 2, "quick": 2, "step": 4,
            "slow_fiber": 1, "slow": 1, "run_all": 1, "yield": 4},
           paths=("roomy_fiber/growing_frame/large_frame/quick/yield",
                  "main/large_frames/growing_frame/large_frame/quick/yield"),
           apart=("roomy_fiber", "growing_frame")),
    fibers("signals_in_fibers",
           THREE | {"signalled_fiber": 1, "handler": 2, "step": 10, "yield": 13},
           paths=(*PATHS, "signalled_fiber/handler/step")),
    fibers("forked_with_fibers", {"patient_fiber": 1, "slow": 1, "run_all": 1, "yield": 5},
           paths=("patient_fiber/slow/yield",), apart=("run_all",), processes=2),
    boost("boost_fiber", {"quick": 2, "slow": 1, "catching": 1, "throwing": 1},
          apart=("quick", "catching", "boost_fiber"), compilers=("gcc",),
          flags=("-finstrument-functions-exclude-file-list=/usr/include",)),
    boost("boost_coroutine", {"produce": 1}, apart=("produce", "boost_coroutine"),
          compilers=("gcc",)),
)
def test_fibers(scenario, variant, dwell):
    trace = check(scenario, variant, dwell)
    assert trace.report()["warnings"] == []
    for path in tree_paths(trace, "--no-fold"):
        assert not any(name.endswith("_fiber") and name != scenario.case
                       for name in path.split("/")[1:]), path
