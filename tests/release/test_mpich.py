"""The manual's recipe for MPICH, on one host. Run by `./dev release-check mpich`."""

import pytest

import harness
import jobs


def run_twice(command, directory, hooks):
    env = jobs.prepare(directory, hooks, "MPICH")
    jobs.check_two_jobs(lambda: harness.run("sh", "-ec", command, cwd=directory, env=env),
                        directory, command)


@jobs.each_build
@jobs.each_launcher
def test_each_job_is_one_run(preload, hooks, tmp_path):
    run_twice(jobs.recipe("MPICH", preload), tmp_path, hooks)
    jobs.check_order(tmp_path / "job.trace")


@pytest.mark.parametrize("command", [
    "mpiexec -n 4 dwell record --append -o job.trace -- ./solver",
    "mpiexec -n 4 timeout 60 sh -c 'dwell record -o job.trace -- ./solver; true'",
    "mpiexec -n 1 dwell record -o job.trace -- ./solver : -n 3 dwell record -o job.trace ./solver",
    "dwell record -o job.trace -- mpiexec -n 4 ./solver",
], ids=["appending", "under_scripts", "two_commands", "around_the_launcher"])
def test_other_ways_to_start(command, tmp_path):
    run_twice(command, tmp_path, hooks=False)
