"""Builds programs without hooks, and checks that patching changes nothing that they do."""

import pytest

import harness
import machine
from scenarios import facts

# The options for scenarios.BUDGETS.
BUDGETS = {"default": [], "counted": ["--budget=0"], "timed": ["--time=*"]}
each_budget = pytest.mark.parametrize("options", BUDGETS.values(), ids=BUDGETS)


def build(source, *flags, **options):
    return harness.build(f"patching/{source}", flags=["-O2", *flags],
                         **({"instrument": False} | options))


def plugin(work="work", *flags, **options):
    return build("plugin.c", f"-DWORK={work}", *flags, shared=True, **options)


def record(dwell, *command, under=(), options=(), preload=False, env=None):
    """Checks the output, that the trace is whole, and the counts that the program tells."""
    untraced = harness.run(*under, *command, cwd=dwell.directory, env=env, status=None)
    machine.skip_if_refused(untraced)
    assert untraced.returncode == 0, f"broken even untraced: {untraced}"
    trace = harness.Trace(dwell.directory / "patched.trace")
    trace.result = harness.run(*under, *harness.launcher(trace, options, preload), *command,
                               cwd=dwell.directory, env=env, status=None)
    assert (trace.result.returncode, trace.result.stdout) == (0, untraced.stdout), (
        trace.result.stderr)
    report = trace.report()
    assert (report["complete"], report["lost_events"], report["warnings"]) == (True, 0, [])
    told = {function: count for function, count, _ in facts(trace.result.stderr, "called")}
    assert {function: report.calls().get(function, 0) for function in told} == told
    return trace
