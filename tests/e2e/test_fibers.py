"""Each fiber and coroutine gets its own time and its own callers, however it is switched."""

from collections import Counter

import pytest

import harness
from call_paths import tree_paths
from scenarios import MANY, TINY_RING, Scenario, check, facts

THREE = {"quick_fiber": 2, "slow_fiber": 1, "quick": 4, "slow": 1, "step": 8, "run_all": 1,
         "yield": 11}
PATHS = ("quick_fiber/quick/yield", "quick_fiber/quick/step", "slow_fiber/slow/yield")
APART = ("quick_fiber", "quick", "yield", "run_all")


def fibers(case, calls, paths=PATHS, apart=APART, **expectations):
    return Scenario("sideways/fibers.c", case, calls, paths=paths, apart=apart, **expectations)


def boost(case, calls, **expectations):
    return Scenario("sideways/boost_fibers.cc", case, calls,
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
    fibers("killed_in_a_fiber",
           {"late_fiber": 1, "slow": 1, "run_all": 1, "yield": 5, "step": MANY},
           paths=("late_fiber/slow/yield", "main/killed_in_a_fiber/run_all/yield"),
           apart=("run_all",), status=-9, complete=False, env=TINY_RING),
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
        # begin() starts each fiber's stack. It has no hooks, but a plain build shows it.
        assert not any(name.endswith("_fiber") and name != scenario.case
                       for name in path.removeprefix("begin/").split("/")[1:]), path


@pytest.mark.scenarios(
    fibers("switch_within_a_long_step", {"secretive_fiber": 1, "run_all": 1, "yield": 2},
           paths=(), apart=(), warns=True))
def test_a_switch_whose_moment_is_unknown_is_reported(scenario, variant, dwell):
    check(scenario, variant, dwell)


@pytest.mark.parametrize("compiler, flags, suffix", [
    ("gcc", "-O1 -finstrument-functions", "actor"),
    ("clang", "-O0 -finstrument-functions", "resume"),
    ("clang", "-O2 -finstrument-functions", "resume"),
    ("clang", "-O2 -fno-inline -finstrument-functions-after-inlining", "resume"),
])
def test_the_body_of_a_cxx_coroutine_keeps_its_time(compiler, flags, suffix, dwell):
    program = harness.build("sideways/awaiting.cc", compiler=compiler, instrument=False,
                            flags=["-std=c++20", *flags.split()])
    trace = dwell.record(program, "bodies")
    report = trace.report()
    slept_ns = Counter()
    for name, duration_ns in facts(trace.result.stderr, "waited"):
        slept_ns[name if name == "resume_task" else f"{name}.{suffix}"] += duration_ns
    assert len(slept_ns) == 4
    for name, duration_ns in slept_ns.items():
        assert report[name]["wall_self_ns"] >= 0.98 * duration_ns, name
    assert report["warnings"] == []
    if compiler == "clang":
        assert [report[f"{name}.resume"]["calls"] for name in ("outer", "inner", "nested")] == [
            3, 1, 3]
