"""The manual's recipe for Slurm, on a cluster of its own. Run by `./dev release-check slurm`."""

import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

import harness
import hosts
import jobs
from mounts import await_true

CONFIGURATION = """
ClusterName=check
SlurmctldHost=node1
SlurmUser=root
AuthInfo=socket={0}/munge.socket,cred_expire=5
TmpFS={0}/%n.tmp
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/%n.spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
KillWait=2
NodeName=node[1-2] CPUs=16
PartitionName=one Nodes=node1 Default=YES
PartitionName=two Nodes=node[1-2]
"""
# Slurm's shortest limit is a minute, and it looks twice a minute.
TIME_LIMIT_TIMEOUT_S = 180


class Slurm:
    def __init__(self, nodes, directory):
        self.nodes = nodes
        self.env = {"SLURM_CONF": directory / "slurm.conf"}

    def run(self, *command, env=None, **options):
        return self.nodes[0].run(*command, env=self.env | (env or {}), **options)

    def submit(self, script, directory, env, *options):
        (directory / "job.sh").write_text(f"#!/bin/sh -e\n{script}\n")
        return self.run("sbatch", "--parsable", f"--ntasks={jobs.RANKS}", "--output=job.out",
                        "--error=job.err", *options, "job.sh", cwd=directory,
                        env=env).stdout.strip()

    def await_end(self, job, timeout_s=harness.TIMEOUT_S):
        """Gives the job's last state."""
        deadline = time.monotonic() + timeout_s
        while self.run("squeue", "--noheader", f"--jobs={job}").stdout:
            assert time.monotonic() < deadline
            time.sleep(0.2)
        return self.run("squeue", "--noheader", "--states=all", f"--jobs={job}",
                        "--format=%T").stdout.strip()

    def batch(self, script, directory, env, *options):
        state = self.await_end(self.submit(script, directory, env, *options))
        output, errors = ((directory / name).read_text() for name in ("job.out", "job.err"))
        assert state == "COMPLETED", errors
        return subprocess.CompletedProcess(script, 0, output, errors)


@pytest.fixture(scope="module")
def slurm():
    with contextlib.ExitStack() as stack:
        # munged insists on a socket that every user can reach, which pytest's folders forbid.
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dwell-slurm-")))
        directory.chmod(0o755)
        (directory / "slurm.conf").write_text(CONFIGURATION.format(directory))
        # Nothing here uses control groups, but slurmd would look for them to choose a plugin.
        (directory / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (directory / "munge.key").write_bytes(os.urandom(128))
        (directory / "munge.key").chmod(0o600)
        slurm = Slurm(stack.enter_context(hosts.cluster(2, directory)), directory)
        slurm.run("munged", *(f"--{name}-file={directory}/munge.{name}"
                              for name in ("key", "log", "pid", "seed")),
                  f"--socket={directory}/munge.socket")
        slurm.run("slurmctld", "-L", directory / "slurmctld.log")
        for node in slurm.nodes:
            (directory / f"{node.name}.tmp").mkdir()
            node.run("slurmd", "-L", directory / f"{node.name}.log", env=slurm.env)
        await_true(lambda: slurm.run("sinfo", "--noheader", "--format=%T").stdout == "idle\n")
        yield slurm


@jobs.each_build
@jobs.each_launcher
def test_each_srun_is_one_run(preload, hooks, slurm, tmp_path):
    env, command = jobs.prepare(tmp_path, hooks), jobs.recipe("Slurm", preload)
    jobs.check_two_jobs(lambda: slurm.run("sh", "-ec", command, cwd=tmp_path, env=env),
                        tmp_path, command)


@jobs.each_build
@jobs.each_launcher
def test_each_step_of_a_batch_job_is_one_run(preload, hooks, slurm, tmp_path):
    command = jobs.recipe("Slurm", preload)
    slurm.batch(f"{command}\n{command} &\n{command} &\nwait", tmp_path,
                jobs.prepare(tmp_path, hooks), "--ntasks=8")
    jobs.check(tmp_path / "job.trace", runs=3)


@jobs.each_launcher
def test_each_task_of_an_array_is_one_run(preload, slurm, tmp_path):
    job = slurm.submit(jobs.recipe("Slurm", preload), tmp_path, jobs.prepare(tmp_path, False),
                       "--array=1-3")
    assert set(slurm.await_end(job).split()) == {"COMPLETED"}
    jobs.check(tmp_path / "job.trace", runs=3)


@pytest.mark.parametrize("mpi, heading, plugin", [
    ("Open MPI", "Slurm", "pmix"), ("Open MPI", "Open MPI", "none"), ("MPICH", "Slurm", "pmi2"),
    ("MPICH", "MPICH", "none"),
], ids=["srun_pmix", "mpirun", "srun_pmi2", "mpiexec"])
@jobs.each_launcher
def test_mpi_on_two_nodes(preload, mpi, heading, plugin, slurm, tmp_path):
    command = jobs.recipe(heading, preload)
    env = jobs.prepare(tmp_path, False, mpi) | {
        "SLURM_MPI_TYPE": plugin, "UCX_TLS": "tcp,self", "OMPI_MCA_btl": "tcp,self",
        "OMPI_MCA_pml": "ob1"}
    jobs.check_two_jobs(
        lambda: slurm.batch(command, tmp_path, env, "--partition=two", "--ntasks-per-node=2"),
        tmp_path, command)
    assert jobs.hosts_by_rank(tmp_path / "job.trace") == {
        0: "node1", 1: "node1", 2: "node2", 3: "node2"}
    jobs.check_order(tmp_path / "job.trace")


def await_ranks(directory):
    output = directory / "job.out"
    await_true(lambda: output.exists() and len(jobs.ranks_heard(output.read_text())) == jobs.RANKS)


def start_hanging(slurm, directory, preload, hooks, *options):
    job = slurm.submit(jobs.recipe("Slurm", preload) + " hang", directory,
                       jobs.prepare(directory, hooks), *options)
    await_ranks(directory)
    return job


def check_killed(slurm, directory, preload, runs=1):
    """After a bare preload, the last calls are still on the node. A command there fetches them."""
    if preload:
        slurm.run(harness.DWELL, "info", directory / "job.trace")
    jobs.check(directory / "job.trace", runs, was_killed=True)


@jobs.each_build
@jobs.each_launcher
def test_scancel_loses_no_call(preload, hooks, slurm, tmp_path):
    job = start_hanging(slurm, tmp_path, preload, hooks)
    slurm.run("scancel", job)
    assert slurm.await_end(job) == "CANCELLED"
    check_killed(slurm, tmp_path, preload)
    assert slurm.nodes[0].shared_memory() == []


@jobs.each_launcher
def test_a_requeued_job_adds_a_run(preload, slurm, tmp_path):
    job = start_hanging(slurm, tmp_path, preload, False)
    (tmp_path / "job.out").unlink()
    slurm.run("scontrol", "requeue", job)
    await_ranks(tmp_path)
    slurm.run("scancel", job)
    assert slurm.await_end(job) == "CANCELLED"
    check_killed(slurm, tmp_path, preload, runs=2)


def test_the_time_limit_loses_no_call(slurm, tmp_path):
    started = {}
    for preload, hooks in [(False, False), (False, True), (True, False), (True, True)]:
        directory = tmp_path / f"{preload}-{hooks}"
        directory.mkdir()
        started[directory, preload] = start_hanging(slurm, directory, preload, hooks, "--time=1")
    for (directory, preload), job in started.items():
        assert slurm.await_end(job, TIME_LIMIT_TIMEOUT_S) == "TIMEOUT"
        check_killed(slurm, directory, preload)
