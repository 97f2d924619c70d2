"""The ranks of a parallel job make one run in one directory."""

import pytest

import harness
import machine

RANKS = 4


def run_job(command, job, directory, ranks=RANKS):
    """Starts all ranks at once, with the variables that Open MPI would give them."""
    processes = [harness.start(*command, cwd=directory,
                               env={"PMIX_NAMESPACE": job, "OMPI_COMM_WORLD_RANK": rank})
                 for rank in range(ranks)]
    for process in processes:
        _, errors = process.communicate(timeout=harness.TIMEOUT_S)
        assert process.returncode == 0, errors


def check_balance(trace):
    report = trace.report("--by", "rank", "--sort", "calls")
    assert (report["runs"], report["ranks"], report["complete"]) == (1, RANKS, True)

    def spread(name):
        return [report[name][key] for key in ("rank_min", "rank_mean", "rank_max", "max_rank")]

    assert spread("step") == [100, 250, 400, 3]
    assert spread("only_above_rank_zero") == [0, 1, 1, 1]


@pytest.mark.parametrize("options", [[], ["--append"]], ids=["replacing", "appending"])
def test_ranks_that_start_at_once_share_a_run(options, build, tmp_path):
    trace = harness.Trace(tmp_path / "t")
    for job in ("first", "second", "third"):
        run_job([*harness.launcher(trace, options), build("cli/work.c"), 1], job, tmp_path, ranks=8)
    report = trace.report()
    jobs = 3 if options else 1
    assert (report["runs"], report["main"]["calls"]) == (jobs, 8 * jobs)
    if not options:
        assert harness.Trace(tmp_path / "t.old").report()["main"]["calls"] == 8


def test_a_shell_inside_a_job_can_record_again(build, dwell):
    step = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_PROCID": 0}
    dwell.record(build("cli/work.c"), 1, output="t", env=step)
    dwell.record(build("cli/work.c"), 20, output="t", env=step)
    report = dwell.record(build("cli/work.c"), 300, output="t", env=step,
                          options=["--append"]).report()
    assert (report["runs"], report["step"]["calls"]) == (2, 320)


def test_a_requeued_slurm_job_adds_a_run(build, dwell):
    step = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_PROCID": 0}
    for env in (step, step | {"SLURM_RESTART_COUNT": 1}):
        trace = dwell.record(build("cli/work.c"), 1, output="t", env=env, preload=True)
    assert trace.report()["runs"] == 2


def test_mpich_jobs_are_told_apart_by_the_address_of_mpiexec(build, tmp_path, preload):
    trace = harness.Trace(tmp_path / "t")
    launcher = harness.launcher(trace, [] if preload else ["--append"], preload)
    for address in ("node1:40001", "node1:40002"):
        for rank in range(2):
            harness.run("/usr/bin/hydra_pmi_proxy", "-c", 'shift; "$@"; exit', "--control-port",
                        address, "timeout", harness.TIMEOUT_S, *launcher, build("cli/work.c"), 1,
                        executable="/bin/sh", env={"PMI_RANK": rank})
    report = trace.report("--by", "rank")
    assert (report["runs"], report["ranks"]) == (2, 2)


def test_equal_pids_in_separate_namespaces_stay_apart(build, tmp_path, preload):
    container = ["unshare", "--map-root-user", "--pid", "--fork"]
    machine.require(*container)
    trace = harness.Trace(tmp_path / "t")
    run_job([*container, *harness.launcher(trace, preload=preload), build("cli/work.c"), 100],
            "job", tmp_path)
    assert len({process["pid"] for process in trace.info()["processes"]}) == 1
    check_balance(trace)


@pytest.mark.viewers
def test_mpirun_gives_one_run_and_a_report_by_rank(build, dwell, tmp_path, preload):
    trace = harness.Trace(tmp_path / "t")
    launcher = harness.launcher(trace, [] if preload else ["--append"], preload)
    harness.run("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", RANKS, *launcher,
                build("cli/work.c"), 100, cwd=tmp_path)
    check_balance(trace)
    table = dwell.run("report", "--by", "rank", "--sort", "calls", trace).stdout
    assert ["100", "250", "400", "1.6", "3", "step"] in map(str.split, table.splitlines())
