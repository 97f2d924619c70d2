"""Any number of threads, from their first call to their last destructor."""

import os
import re
from functools import partial
from pathlib import Path

import pytest

import harness
from scenarios import MANY, TINY_RING, Scenario, check

SOURCE = "threads/lifetimes.c"
ONE_CORE = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
threads = partial(Scenario, SOURCE)


@pytest.mark.scenarios(
    threads("ten_thousand_short_threads", {"brief": 10_000, "step": 30_000}, threads=10_001),
    threads("thousand_threads_at_once", {"idle": 1000, "step": 2000}, threads=1001),
    threads("sixteen_busy_threads", {"busy": 16, "step": 16 * MANY}, env=TINY_RING),
    threads("smallest_stack", {"use_half_the_stack": 1, "busy": 1, "step": MANY}, env=TINY_RING),
    threads("thread_data_destructors", {"own_data": 20, "destroy_data": 80, "step": 80_000},
            threads=21),
    threads("main_leaves_by_pthread_exit", {"outlive": 1, "busy": 1, "step": 2 * MANY + 1},
            apart=("main",)),
    threads("threads_alive_at_exit", {"never_end": 4, "step": 4000}, threads=5),
    threads("threads_busy_at_exit", {"never_rest": 1}, env=TINY_RING),
    threads("errno_is_kept", {"step": 2 * MANY}, env=TINY_RING),
    threads("million_frames", {"go_deep": 1, "descend": 1_000_000, "step": 1}, apart=("descend",)),
)
def test_threads(scenario, variant, dwell):
    check(scenario, variant, dwell)


@pytest.mark.timing
@pytest.mark.scenarios(threads("real_time_thread", {"fill_ring": 1, "step": MANY}, env=TINY_RING,
                               under=ONE_CORE))
def test_waiting_for_the_drain_is_not_the_programs_time(scenario, variant, dwell):
    trace = check(scenario, variant, dwell)
    corrected, raw = (trace.report(*options)["fill_ring"] for options in ([], ["--raw"]))
    stalled_ns = raw["wall_total_ns"] - raw["cpu_total_ns"]
    assert corrected["wall_total_ns"] - corrected["cpu_total_ns"] < stalled_ns / 2


@pytest.mark.scenarios(threads("names_change", {"rename_self": 1, "never_end": 1, "step": 1001}))
def test_threads_have_their_last_names(scenario, variant, dwell):
    (process,) = check(scenario, variant, dwell).info()["processes"]
    names = {thread["name"] for thread in process["threads"]}
    assert names == {"lifetimes", 'after "quoted"', "named by main"}


def resident_kb(process):
    assert process.stdout.readline() == "waiting\n"
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def test_idle_thread_costs_at_most_128_kb(build, dwell):
    command = build(SOURCE), "thousand_threads_at_once"
    with harness.start(*command) as process:
        untraced_kb = resident_kb(process)
        process.communicate()
    with dwell.running(*command, preload=True) as (process, trace):
        assert resident_kb(process) - untraced_kb <= 128 * 1000
        disk_kb = sum(file.stat().st_blocks for file in trace.path.iterdir()) // 2
        assert disk_kb <= 128 * 1000
