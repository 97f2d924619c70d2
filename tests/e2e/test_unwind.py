"""record --unwind: who in the host called my plugin?"""

import pytest

from call_paths import tree_calls, tree_paths


@pytest.fixture(scope="module", params=["gcc", "clang"])
def trace(request, build, module_dwell):
    plugin = build("questions/plugin.c", compiler=request.param, flags=["-O2", "-fexceptions"],
                   shared=True)
    host = build("questions/host.cc", link=[plugin], instrument=False)
    return module_dwell.record(host, options=["--unwind"])


def test_exceptions_in_the_host_still_work(trace):
    assert trace.result.stdout == "caught\n"


def test_the_tree_has_the_frames_of_the_host(trace, dwell):
    rows = {path.partition("/main/")[2]: row for path, row in tree_paths(trace).items()}
    assert rows["on_click/plugin_run/plugin_step"]["calls"] == 3
    assert rows["on_timer/plugin_run"]["calls"] == 2
    assert rows["on_click"]["untimed"] and rows["on_click"]["wall_total_ns"] is None
    assert "on_click (untimed)" in dwell.run("tree", "--all", trace).stdout


def test_callers_divide_the_calls_among_the_frames_of_the_host(trace):
    assert tree_calls(trace, "--callers", "plugin_run", "--depth", "2") == {
        "plugin_run": 5, "plugin_run/on_click": 3, "plugin_run/on_timer": 2}


def test_the_report_counts_only_the_plugin(trace):
    calls = {name: count for name, count in trace.report().calls().items() if count}
    assert calls == {"plugin_run": 5, "plugin_step": 5}


def test_the_replay_marks_them_as_untimed(trace, dwell):
    text = dwell.run("replay", trace).stdout
    assert text.index("on_click") < text.index("plugin_run") < text.index("on_timer")
    assert all("(untimed)" in line for line in text.splitlines() if "on_" in line)


def test_exports_have_them(trace, dwell, tmp_path):
    dwell.run("export", "--format", "folded", "--raw", "-o", "stacks", trace)
    stacks = (tmp_path / "stacks").read_text().splitlines()
    assert any("on_click" in stack and "untimed" in stack for stack in stacks)


def test_they_are_not_ordered_or_timed(trace, dwell):
    assert dwell.run("order", trace).stdout.split() == ["plugin_run", "plugin_step"]
    assert "neither instrumented" in dwell.run("calls", "on_click", trace, status=1).stderr
