"""Runs the manual's recipes for parallel jobs on programs/solver.c, and checks their traces."""

import os
import re
import shutil
from pathlib import Path

import pytest

import exports
import harness
import manual

RANKS = 4
SOLVER = Path(__file__).parent / "programs" / "solver.c"
RINGS_MISSING = "the last events of solver are missing"
LIBRARIES = {"Open MPI": "openmpi", "MPICH": "mpich"}
# Open MPI refuses root and more ranks than cores.
PERMISSIONS = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
               "OMPI_MCA_rmaps_base_oversubscribe": 1, "OMPI_MCA_hwloc_base_binding_policy": "none",
               "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}

each_build = pytest.mark.parametrize("hooks", [False, True], ids=["release", "hooks"])
each_launcher = pytest.mark.parametrize("preload", [False, True], ids=["record", "preload"])


def recipe(heading, preload):
    [line] = [line for line in manual.recipe("recording.md", heading).splitlines()
              if ("LD_PRELOAD" in line) == preload]
    return line.replace("/usr/local/lib/libdwell.so", str(harness.RUNTIME))


def prepare(directory, hooks, mpi=None):
    """Makes ./solver, and gives an environment that has dwell and that MPI's commands on PATH."""
    commands = directory / "bin"
    commands.mkdir()
    (commands / "dwell").symlink_to(harness.DWELL)
    options = {}
    if mpi:
        options = {"compiler": f"mpicc.{LIBRARIES[mpi]}", "flags": ["-O2", "-DWITH_MPI"]}
        for name in ("mpirun", "mpiexec"):
            (commands / name).write_text(f'#!/bin/sh\nexec {name}.{LIBRARIES[mpi]} "$@"\n')
            (commands / name).chmod(0o755)
    shutil.copy(harness.build(SOLVER, instrument=hooks, **options), directory / "solver")
    return PERMISSIONS | {"PATH": f"{commands}:{os.environ['PATH']}"}


def ranks_heard(output):
    return sorted(map(int, re.findall(rf"rank (\d+) of {RANKS}", output)))


def check(path, runs=1, was_killed=False):
    """Each run must have every call of every rank."""
    report = harness.Trace(path).report("--by", "rank", "--sort", "calls")
    assert (report["runs"], report["ranks"], report["lost_events"]) == (runs, RANKS, 0)
    assert report["complete"] != was_killed
    assert all(text.startswith("solver was killed") for text in report["problems"])
    assert [report["step"][key] for key in ("rank_min", "rank_mean", "rank_max")] == [
        100 * runs, 250 * runs, 400 * runs]
    assert (report["step"]["min_rank"], report["step"]["max_rank"]) == (0, RANKS - 1)
    assert report["in_turn"]["rank_min"] == report["in_turn"]["rank_max"] == runs


def check_two_jobs(run_job, directory, command):
    """The second job adds a run, or else moves the first aside."""
    for _ in range(2):
        result = run_job()
        assert ranks_heard(result.stdout) == list(range(RANKS)), result.stderr
        assert result.stderr.count("dwell: recorded") == ("dwell record" in command)
    if "--append" in command or "LD_PRELOAD" in command:
        check(directory / "job.trace", runs=2)
    else:
        check(directory / "job.trace")
        check(directory / "job.trace.old")


def hosts_by_rank(path):
    return {process["rank"]: process["host"] for process in harness.Trace(path).info()["processes"]}


def check_order(path):
    """On one timeline, the ranks' turns must follow each other."""
    timeline, _ = exports.export(harness.Dwell(path.parent), "job.json", path)
    turns = sorted((call.start, call.end, int(re.search(r"rank (\d+)", thread.process)[1]))
                   for thread in exports.read_chrome(timeline)
                   for call in exports.slices([thread], "in_turn"))
    assert [rank for _, _, rank in turns] == list(range(RANKS)) * (len(turns) // RANKS) != [], turns
    assert all(one[1] <= following[0] for one, following in zip(turns, turns[1:])), turns
    assert turns[-1][1] < harness.TIMEOUT_S * 1e9
