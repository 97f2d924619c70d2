"""The runtime needs nothing that the program may replace or take away."""

import os
import shutil
from functools import partial

import pytest

import harness
import machine
from scenarios import MANY, TINY_RING, Scenario, check

unfriendly = partial(Scenario, "hosts/unfriendly.c", env=TINY_RING)
WORK = {"worker": 1, "step": 3 * MANY}
# The limit on threads does not bind root. The capability keeps the build directory in reach.
NO_MORE_THREADS = ("setpriv", "--reuid=65534", "--inh-caps=+dac_override",
                   "--ambient-caps=+dac_override", "prlimit", "--nproc=0")


def sanitized(sanitizer):
    return unfriendly("ordinary_work", WORK, label=sanitizer, flags=(f"-fsanitize={sanitizer}",))


@pytest.mark.scenarios(
    unfriendly("descriptors_are_as_untraced", WORK),
    unfriendly("closes_every_descriptor", WORK),
    unfriendly("has_no_descriptor_left", WORK),
    unfriendly("waits_for_end_of_pipe", {"step": 2 * MANY}, processes=2),
    unfriendly("changes_directory", WORK | {"main": 2, "one_thread_only": 1, "step": 4 * MANY},
               processes=None),
    unfriendly("changes_root", WORK),
    unfriendly("drops_privileges", WORK),
    unfriendly("enters_namespaces", WORK),
    unfriendly("forbids_the_cpu_clock", WORK, env={"DWELL_CLOCK": "wall"}),
)
def test_hosts_that_change_their_surroundings(scenario, variant, dwell):
    check(scenario, variant, dwell)


@pytest.mark.scenarios(
    Scenario("hosts/own_malloc.c", "traced_allocator", {}, flags=("-fno-builtin",), env=TINY_RING),
    Scenario("hosts/own_zstd.c", "traced_zstd", {"ZSTD_compress": 1, "step": MANY},
             link=("-rdynamic",), env=TINY_RING),
    unfriendly("ordinary_work", WORK, label="jemalloc", link=("-l:libjemalloc.so.2",)),
    sanitized("address"),
    sanitized("thread"),
    sanitized("undefined"),
)
def test_hosts_that_bring_their_own_libraries(scenario, variant, dwell):
    check(scenario, variant, dwell)


def test_child_without_privileges_is_recorded_or_missed_aloud(build, dwell, preload):
    trace = dwell.record(build("hosts/unfriendly.c"), "forks_without_privileges", preload=preload,
                         status=None)
    machine.skip_if_refused(trace.result)
    assert trace.result.stdout == "forks_without_privileges finished\n"
    report = trace.report()
    assert (report["step"]["calls"], report["complete"]) in [(5 * MANY, True), (4 * MANY, False)]


def test_host_that_may_start_no_thread_runs_on(build, dwell):
    machine.require(*NO_MORE_THREADS)
    trace = harness.Trace(dwell.directory / "limited.trace")
    result = harness.run(*NO_MORE_THREADS, *harness.launcher(trace, preload=True),
                         build("hosts/unfriendly.c"), "one_thread_only", env=TINY_RING)
    assert result.stdout == "one_thread_only finished\n"
    assert result.stderr.startswith("dwell: ") and "thread" in result.stderr
    assert not trace.report()["complete"]


@machine.root_only
def test_setuid_host_runs_untraced_and_the_empty_trace_is_explained(build, dwell):
    machine.require_setuid(dwell.directory)
    program = shutil.copy(build("hosts/unfriendly.c"), dwell.directory)
    shutil.chown(program, "nobody")
    os.chmod(program, 0o4755)
    result = dwell.record(program, "one_thread_only").result
    assert result.stdout == "one_thread_only finished\n"
    assert "setuid" in result.stderr
