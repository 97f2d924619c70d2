"""A job of 1,000 ranks, all alive at once. Run by `./dev release-check many_ranks`."""

import contextlib
import json
import os
import signal

import pytest

import harness
import jobs
from mounts import shared_files

FUNCTIONS = 1000
TIMEOUT_S = 600
# Each rank calls every function once, and step() once more than the rank before it.
MAIN = """
int main(void)
{
    for (int i = atoi(getenv("PMIX_RANK")); i >= 0; i--)
        step();
    call_all();
    return write(1, "", 1) != 1 || getchar() != EOF;
}
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    names = [f"part_{number}" for number in range(FUNCTIONS)]
    path = tmp_path_factory.mktemp("ranks") / "rank.c"
    path.write_text("#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
                    "static volatile int sink;\n"
                    + "".join(f"void {name}(void) {{ sink++; }}\n" for name in ["step", *names])
                    + f"void call_all(void) {{ {'(); '.join(names)}(); }}\n{MAIN}")
    return path


@contextlib.contextmanager
def job(ranks, command):
    """Gives the ranks once all have made their calls, and then lets them end."""
    (waiting, release), (heard, telling) = os.pipe(), os.pipe()
    processes = []
    try:
        for rank in range(ranks):
            processes.append(harness.start(*command, stdin=waiting, stdout=telling, stderr=None,
                                           env={"PMIX_NAMESPACE": "job", "PMIX_RANK": rank}))
        os.close(telling)
        assert harness.run("head", f"--bytes={ranks}", stdin=heard, input=None,
                           timeout=TIMEOUT_S).stdout == "\0" * ranks
        yield processes
    finally:
        for descriptor in (waiting, release, heard):
            os.close(descriptor)
        for process in processes:
            process.wait(TIMEOUT_S)


def check_report(path, ranks):
    """Gives the report, with the CPU seconds and the kilobytes that it took."""
    result = harness.run("prlimit", "--nofile=256", "time", "--format=%U %S %M", harness.DWELL,
                         "report", "--by", "rank", "--sort", "calls", "--format", "json", path,
                         timeout=TIMEOUT_S)
    report = harness.Report(json.loads(result.stdout))
    assert (report["runs"], report["ranks"], report["lost_events"]) == (1, ranks, 0)
    assert [report["step"][key] for key in ("rank_min", "min_rank", "rank_max", "max_rank")] == [
        1, 0, ranks, ranks - 1]
    assert report["step"]["rank_mean"] == pytest.approx((ranks + 1) / 2, abs=0.5)
    assert [(row["rank_min"], row["rank_max"]) for row in report["rows"]
            if row["name"].startswith("part_")] == [(1, 1)] * FUNCTIONS
    user_s, system_s, kilobytes = map(float, result.stderr.splitlines()[-1].split())
    print(f"{ranks} ranks: {user_s + system_s:.2f} s of CPU time, {kilobytes / 1024:.0f} MB")
    return report, user_s + system_s, kilobytes


@jobs.each_build
@jobs.each_launcher
def test_the_report_is_exact_and_its_cost_is_linear(preload, hooks, source, tmp_path):
    program, costs = harness.build(source, flags=["-O0"], instrument=hooks), []
    for ranks in (100, 1000):
        path = tmp_path / f"{ranks}.trace"
        with job(ranks, [*harness.launcher(path, preload=preload), program]) as processes:
            pass
        assert {process.returncode for process in processes} == {0}
        report, *cost = check_report(path, ranks)
        assert report["complete"]
        costs.append(cost)
    (small_s, small_kilobytes), (large_s, large_kilobytes) = costs
    assert large_s < 20 * max(small_s, 0.05)
    assert large_kilobytes < min(10 * small_kilobytes, 150 << 10)


def test_a_cancelled_job_loses_no_call(source, tmp_path):
    path = tmp_path / "job.trace"
    with job(1000, [*harness.launcher(path), harness.build(source, flags=["-O0"])]) as processes:
        for process in processes:
            os.killpg(process.pid, signal.SIGTERM)
        for process in processes:
            assert process.wait(TIMEOUT_S) == -signal.SIGTERM
    assert shared_files(path) == []
    check_report(path, 1000)
