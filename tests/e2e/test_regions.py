"""The regions and marks of dwell.h."""

import pytest

import harness
from call_paths import tree_calls


@pytest.fixture(scope="module", params=["gcc", "clang"])
def trace(request, build, module_dwell):
    return module_dwell.record(build("questions/regions.c", compiler=request.param),
                               options=["--call-sites"])


def test_regions_nest_with_functions_even_when_unbalanced(trace):
    assert tree_calls(trace) == {
        "main": 1, "main/leaf": 1,
        "main/draw": 2, "main/draw/leaf": 2,
        "main/draw/palette": 2, "main/draw/palette/leaf": 2, "main/draw/palette/dither": 2,
        "main/forgets_to_end": 1, "main/forgets_to_end/left open": 1,
        "main/forgets_to_end/left open/leaf": 1,
        "main/ends_too_often": 1, "main/ends_too_often/leaf": 1}


def test_regions_are_timed_like_functions(trace):
    assert trace.report()["dither"]["wall_self_ns"] > 19_000_000
    assert trace.json("calls", "palette")["rows"][0]["wall"]["min_ns"] > 9_500_000


def test_marks_are_in_the_replay(trace, dwell):
    rows = trace.json("replay")["rows"]
    assert [(row["name"], row["depth"]) for row in rows if row["event"] == "mark"] == [
        ("frame 1", 3), ("frame 2", 3)]
    assert "* frame 2" in dwell.run("replay", "--min-duration", "5ms", trace).stdout


def test_annotate_looks_through_regions(trace):
    rows = trace.json("annotate", "draw")["rows"]
    assert [row["source"].strip() for row in rows if row["kind"] == "call"] == ["leaf();"] * 2


def test_regions_are_no_symbols_for_a_linker(trace, dwell):
    assert dwell.run("order", trace).stdout.split() == [
        "main", "draw", "leaf", "forgets_to_end", "ends_too_often"]


@pytest.mark.parametrize("form", ["folded", "chrome", "speedscope", "callgrind", "dot"])
def test_regions_are_exported(trace, dwell, tmp_path, form):
    dwell.run("export", "--format", form, "-o", "exported", trace)
    assert "palette" in (tmp_path / "exported").read_text()


def test_regions_need_no_instrumentation_and_no_runtime(build, dwell):
    program = build("questions/regions.c", instrument=False)
    assert harness.run(program).stdout == "done\n"
    assert tree_calls(dwell.record(program, options=["--no-patch"]))["palette/dither"] == 2
