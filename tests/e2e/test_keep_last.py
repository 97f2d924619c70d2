"""--keep-last shows what it keeps, also while it is deleting."""

import re

import pytest

import page_data
from mounts import await_true


@pytest.mark.parametrize("size", ["64K", "1M"])
def test_report_has_the_calls_that_record_counted(build, dwell, size):
    trace = dwell.record(build("ring/crowd.c"), options=["--keep-last", size])
    said = int(re.search(r"recorded ([\d,]+) calls", trace.result.stderr)[1].replace(",", ""))
    assert sum(trace.report().calls().values()) == said > 10_000


def test_a_running_recording_reads_clean(build, dwell):
    options = ["--keep-last", "256K"]
    with dwell.running(build("ring/crowd.c"), "on", options=options) as (_, trace):
        await_true(lambda: trace.path.exists() and len(list(trace.path.glob("*.blocks"))) > 6)
        for _ in range(20):
            report = trace.report()
            assert report["problems"] == ["crowd is still running"]
            assert "damaged" not in dwell.run("view", "-o", "page.html", trace).stderr


@pytest.mark.timing
def test_every_view_says_that_a_worker_has_lost_its_past(build, dwell):
    trace = dwell.record(build("storage/family.c"), "has_busy_worker",
                         options=["--keep-last", "64K"])
    assert trace.report()["problems"] == [] and trace.report()["step"]["calls"] < 1_000_000
    assert trace.report()["has_busy_worker"]["wall_total_ns"] == pytest.approx(
        trace.report()["has_busy_worker"]["wall_self_ns"], rel=0.01)
    assert sum(path.stat().st_size for path in trace.path.rglob("*.blocks")) < 70_000
    for command in ["report"], ["tree"], ["calls", "step"], ["report", "--format", "json"]:
        assert "--keep-last" in dwell.run(*command, trace).stdout, command
    assert "is left out" in str(page_data.unpack(page_data.write_page(dwell, trace)))
