"""The runtime, linked into several programs under ThreadSanitizer, has no data race."""

import pytest

import harness
from matrix import only_in_full
from own_counts import differences
from scenarios import MANY

BUSY = {"main": 1, "work": 24, "leaf": 24 * 30_000}


@pytest.fixture(scope="module")
def programs():
    with harness.locked(harness.BUILD):
        harness.run("ninja", "-C", harness.BUILD, "sanitized", timeout=harness.COMPILE_TIMEOUT_S)
    return harness.BUILD / "tests"


@pytest.fixture
def record(programs, tmp_path):
    def record_without_races(program, *arguments, **settings):
        path = tmp_path / "sanitized.trace"
        # The drain has no standard error, so reports go to files.
        environment = {"DWELL_OUTPUT": path, "DWELL_BUFFER": "256K", **settings,
                       "TSAN_OPTIONS": f"log_path={tmp_path / 'race'} atexit_sleep_ms=0"}
        result = harness.run("setarch", "-R", programs / f"sanitized_{program}", *arguments,
                             env=environment, cwd=tmp_path, status=None)
        assert [report.read_text() for report in tmp_path.glob("race*")] == []
        assert result.returncode == 0, result
        return harness.Trace(path).report()
    return record_without_races


@pytest.mark.parametrize("settings", [{}, only_in_full({"DWELL_THROTTLE": "1"}),
                                      only_in_full({"DWELL_CALL_SITES": "1"})],
                         ids=["plain", "throttle", "call-sites"])
def test_busy_threads(record, settings):
    assert record("busy_threads", 6, 30_000, 4, **settings).calls() == BUSY


def test_threads_that_ask_the_drain_what_is_excluded(record):
    calls = record("busy_threads", 6, 30_000, 4, DWELL_EXCLUDE="work").calls()
    assert calls == {"main": 1, "leaf": BUSY["leaf"]}


def test_threads_whose_slow_calls_are_watched(record, tmp_path):
    report = record("busy_threads", 6, 30_000, 4, DWELL_KEEP_LAST="64K",
                    DWELL_SNAPSHOT_IF="work>1us")
    assert report["complete"]
    assert harness.Trace(tmp_path / "sanitized.trace" / "snapshot-1").report()["complete"]


@pytest.mark.parametrize("case, steps", [only_in_full("sixteen_busy_threads", 16 * MANY),
                                         ("threads_alive_at_exit", 4000), ("names_change", 1001)])
def test_threads_at_the_edges_of_their_lives(record, case, steps):
    assert record("lifetimes", case).calls()["step"] == steps


def test_pauses_regions_and_marks_among_threads(record):
    report = record("switching")
    assert report["complete"]
    assert report["work"]["calls"] == 4
    assert report["batch"]["calls"] > 0


@pytest.mark.parametrize("case, settings", [
    ("pauses", {}), ("threads_running_at_exit", {}),
    ("short_lived_threads", {}), ("failed_execs", {"DWELL_KEEP_LAST": "64K"})])
def test_patched_functions(record, build, tmp_path, case, settings):
    library = build("exact/cases.c", shared=True, instrument=False)
    report = record("host", library, case, DWELL_BUDGET="0", **settings)
    assert differences(tmp_path, report) == {}
    assert report["leaf"]["estimated_calls"] > 0
