"""One job on several hosts, into one trace. Run by `./dev release-check several_hosts`."""

import signal

import pytest

import harness
import hosts
import jobs
from mounts import await_true

PLACES = {0: "node1", 1: "node2", 2: "node3", 3: "node3"}

each_mpi = pytest.mark.parametrize("mpi", jobs.LIBRARIES, ids=jobs.LIBRARIES.values())


@pytest.fixture
def nodes(tmp_path):
    with hosts.cluster(3, tmp_path) as found:
        yield found


def prepare(directory, hooks, mpi):
    """The launchers take their hosts, and the way to reach them, from the environment."""
    (directory / "mpich.hosts").write_text("node1:1\nnode2:1\nnode3:2\n")
    (directory / "openmpi.hosts").write_text("node1 slots=1\nnode2 slots=1\nnode3 slots=2\n")
    return jobs.prepare(directory, hooks, mpi) | {
        "HYDRA_HOST_FILE": directory / "mpich.hosts", "HYDRA_LAUNCHER": "rsh",
        "HYDRA_LAUNCHER_EXEC": directory / "rsh", "UCX_TLS": "tcp,self",
        "OMPI_MCA_orte_default_hostfile": directory / "openmpi.hosts",
        "OMPI_MCA_plm_rsh_agent": directory / "rsh", "OMPI_MCA_btl": "tcp,self",
        "OMPI_MCA_pml": "ob1"}


@each_mpi
@jobs.each_build
@jobs.each_launcher
def test_each_job_is_one_run_on_one_timeline(preload, hooks, mpi, nodes, tmp_path):
    env, command = prepare(tmp_path, hooks, mpi), jobs.recipe(mpi, preload)
    jobs.check_two_jobs(lambda: nodes[0].run("sh", "-ec", command, cwd=tmp_path, env=env),
                        tmp_path, command)
    assert jobs.hosts_by_rank(tmp_path / "job.trace") == PLACES
    jobs.check_order(tmp_path / "job.trace")
    assert [node.shared_memory() for node in nodes] == [[], [], []]


@each_mpi
@jobs.each_build
@jobs.each_launcher
def test_a_job_is_read_from_elsewhere_and_interrupted(preload, hooks, mpi, nodes, tmp_path):
    env, command = prepare(tmp_path, hooks, mpi), jobs.recipe(mpi, preload)
    trace = harness.Trace(tmp_path / "job.trace")
    with nodes[0].start("sh", "-c", f"exec {command} hang", cwd=tmp_path, env=env) as job:
        try:
            heard = "".join(job.stdout.readline() for _ in range(jobs.RANKS))
            assert jobs.ranks_heard(heard) == list(PLACES)
            await_true(lambda: trace.report().calls().get("step") == 1000)
            refusal = harness.Dwell(tmp_path).record("true", output="job.trace", status=1)
            assert "still being recorded" in refusal.result.stderr
        finally:
            job.send_signal(signal.SIGINT)
        job.communicate(timeout=harness.TIMEOUT_S)
    await_true(lambda: all(len(node.processes()) == 2 for node in nodes))
    # mpirun may kill `record` too. The last calls then wait on their host for a command.
    is_left = any(node.shared_memory() for node in nodes)
    assert is_left == any(jobs.RINGS_MISSING in text for text in trace.report()["problems"])
    for node in nodes:
        node.run(harness.DWELL, "info", trace)
    assert [node.shared_memory() for node in nodes] == [[], [], []]
    jobs.check(trace, was_killed=True)
