"""dwell under gVisor, whose kernel is not Linux. Run by `./dev release-check gvisor`."""

import sys

import pytest

import harness

TIMEOUT_S = 3600
# It sees this machine's files, and what it writes ends with it.
SANDBOX = ("runsc", "--network=none", "--ignore-cgroups", "do")
FILES = ["processes", "sudden_ends", "threads", "signals", "plugins", "leaving_sideways",
         "unfriendly_hosts", "pausing", "pausing_under_signals", "stuck_threads",
         "forking_while_paused", "regions"]
# The programs need what gVisor lacks, even untraced: close_range() up to UINT_MAX, setns(), naming
# another thread, and ambient capabilities.
BEYOND_GVISOR = ["closes_every_descriptor", "enters_namespaces", "names_change",
                 "may_start_no_thread"]


def record(directory, case):
    """Gives the report as people read it, and as JSON."""
    program = harness.build("timing/coarse.c")
    trace = harness.Trace(directory / "trace")
    harness.run(*SANDBOX, "--force-overlay=false", *harness.launcher(trace), program, case,
                cwd=directory)
    return harness.run(harness.DWELL, "report", trace).stdout, trace.report()


def cpu_share(row):
    return row["cpu_self_ns"] / row["wall_self_ns"]


@pytest.mark.parametrize("name", FILES)
def test_gvisor_passes_the_scenarios(name):
    harness.run(*SANDBOX, "--cwd", harness.ROOT, sys.executable, "-m", "pytest", "-q",
                f"tests/e2e/test_{name}.py", "-m", "not timing",
                "-k", f"not ({' or '.join(BEYOND_GVISOR)})", timeout=TIMEOUT_S,
                env={"DWELL_BUILD": harness.BUILD})


@pytest.mark.timing
def test_gvisor_tells_work_from_rest_between_its_ticks(tmp_path):
    text, report = record(tmp_path, "alternating")
    assert report["complete"] and report["warnings"] == []
    assert report["work"]["wall_self_ns"] >= 0.98e9 and report["rest"]["wall_self_ns"] >= 0.98e9
    assert cpu_share(report["work"]) > 0.7
    slept_ns = report["rest"]["wall_self_ns"] - report["rest"]["cpu_self_ns"]
    assert slept_ns == pytest.approx(1e9, rel=0.3)
    assert "steps of 10.0 ms" in text
    assert "?" in next(line for line in text.splitlines() if line.endswith(" main"))


@pytest.mark.timing
def test_gvisor_finds_little_waiting_where_there_is_none(tmp_path):
    assert cpu_share(record(tmp_path, "never_waiting")[1]["work"]) > 0.8


@pytest.mark.timing
def test_gvisor_charges_its_slow_system_calls_to_the_tracer(tmp_path):
    row = record(tmp_path, "only_tiny_calls")[1]["only_tiny_calls"]
    assert row["wall_total_ns"] < 15 * 2_000_000
