"""Only the part that matters: --paused, pauses from inside and outside, and --keep-last."""

import pytest

from call_paths import tree_calls


@pytest.fixture(scope="module")
def service(build):
    return build("questions/service.c")


def obey(process, letters):
    process.stdin.write(letters)
    process.stdin.flush()
    assert process.stdout.read(len(letters)) == letters


def counted(trace):
    return {path: calls for path, calls in tree_calls(trace).items() if calls}


def test_a_paused_start_waits_for_the_program(service, dwell):
    trace = dwell.record(service, options=["--paused"], input="rr+rrr-rr+r")
    assert counted(trace) == {
        "main/serve/start_within/request": 2, "main/serve/request": 4, "main/serve/stop_within": 1}


def test_a_pause_is_left_out_and_reports_say_so(service, dwell):
    trace = dwell.record(service, input="r-s+r")
    report = trace.report()
    assert report["complete"] and report["main"]["calls"] == 1
    end_ns = trace.info()["runs"][0]["end_ns"]
    assert report["main"]["wall_total_ns"] <= report["elapsed_ns"] <= end_ns - 300_000_000
    for command in "report", "tree":
        result = dwell.run(command, trace)
        assert "pause" in result.stdout + result.stderr


@pytest.mark.parametrize("launcher", [[], ["sh", "-c", '"$0"; true']])
def test_a_run_that_is_never_resumed_is_left_out(launcher, service, dwell):
    trace = dwell.record(*launcher, service, options=["--paused"], input="rsr")
    end_ns = trace.info()["runs"][0]["end_ns"]
    assert end_ns >= 300_000_000
    assert trace.report()["elapsed_ns"] <= end_ns - 300_000_000


def test_a_process_is_paused_and_resumed_from_outside(service, dwell):
    with dwell.running(service, options=["--paused"]) as (process, trace):
        obey(process, "r" * 100)
        dwell.run("resume", trace)
        obey(process, "r" * 20)
        dwell.run("pause", trace)
        obey(process, "r" * 100)
        dwell.run("resume", trace)
        obey(process, "r" * 3)
    assert counted(trace) == {"main/serve/request": 23}


def test_order_refuses_a_trace_with_gaps(service, dwell):
    trace = dwell.record(service, input="-r+")
    refused = dwell.run("order", trace, status=1)
    assert "paused" in refused.stderr and "--force" in refused.stderr and refused.stdout == ""
    assert dwell.run("order", "--force", trace).stdout.split()[:2] == ["main", "serve"]


def test_a_flight_recorder_keeps_the_end_in_bounded_space(service, dwell):
    trace = dwell.record(service, options=["--keep-last", "1M"], input="rrrbbbbr")
    event_files = [path for path in trace.path.iterdir() if path.suffix != ".elf"]
    assert sum(path.stat().st_size for path in event_files) < 1.25 * 2**20

    calls = counted(trace)
    assert calls["main/serve/request"] == 1
    assert 0 < calls["main/serve/be_busy/tick"] + calls["main/serve/be_busy/tock"] < 12_000_000
    assert "--keep-last" in dwell.run("order", trace, status=1).stderr
    for command in "report", "tree":
        result = dwell.run(command, trace)
        assert "keep-last" in result.stdout + result.stderr
