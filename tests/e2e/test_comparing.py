"""dwell diff. Changes are large, so that a busy machine cannot hide them; the unit tests hold the
statistics to their targets."""

import csv
import functools
import io
import json
import os
import shutil
import signal

import pytest

import harness

RUNS = 10


@pytest.fixture(scope="module")
def pipeline(module_dwell, build):
    """pipeline(PARSE=40) is a trace of the program in that environment."""
    @functools.cache
    def record(*options, runs=RUNS, **env):
        return module_dwell.record(build("comparing/pipeline.c"), env=env,
                                   options=["--repeat", runs, *options])
    return record


def compare(before, after, *options):
    result = after.json("diff", *options, before)
    return result | {row["name"]: row for row in result["rows"]}


def gate(dwell, before, after, *options, status):
    return dwell.run("diff", "--fail-above", 100, *options, before, after, status=status).stderr


def test_one_run_a_side_gives_changes_but_no_verdict(pipeline, dwell):
    before, after = pipeline(runs=1), pipeline(runs=1, PARSE=600, LOOKUPS=7, RENAMED=10)
    result = compare(before, after, "--metric", "self-cpu")

    assert result["rows"][0]["name"] == "parse"
    changes = [abs(row["change"]) for row in result["rows"]]
    assert changes == sorted(changes, reverse=True)
    assert result["parse"]["verdict"] == "untested"
    assert result["parse"]["before"] == before.report()["parse"]
    assert [result["lookup"][side]["calls"] for side in ("before", "after")] == [5, 7]
    assert (result["new_name"]["verdict"], result["new_name"]["before"]) == ("new", None)
    assert (result["old_name"]["verdict"], result["old_name"]["after"]) == ("removed", None)
    table = " ".join(dwell.run("diff", before, after).stdout.split())
    needed = compare(before, after)["runs_needed"]
    assert f"{needed} runs a side in turns, with 'dwell record --append'" in " ".join(table.split())


def test_trace_is_the_same_as_itself(pipeline, dwell):
    assert {row["verdict"] for row in compare(pipeline(), pipeline())["rows"]} == {"same"}
    assert gate(dwell, pipeline(), pipeline(), status=0) == ""


def test_thresholds_can_be_set(pipeline):
    sides = pipeline(), pipeline(PARSE=40)

    assert compare(*sides, "--metric", "self-cpu")["parse"]["matters"]
    assert not compare(*sides, "--metric", "self-cpu", "--min-share", 100)["parse"]["matters"]
    assert compare(*sides, "--max-drift", 7)["drift_limit"] == pytest.approx(0.07)


def test_gate_does_not_pass_an_incomplete_trace(pipeline, dwell, build, tmp_path):
    damaged = harness.Trace(shutil.copytree(pipeline(), tmp_path / "damaged.trace"))
    dwell.record(build("processes/endings.c"), "killed", output=damaged, options=["--append"],
                 status=-signal.SIGKILL)

    for sides in ((damaged, pipeline()), (pipeline(), damaged)):
        assert f"{damaged} is incomplete" in gate(dwell, *sides, "--function", "parse", status=1)
        assert "incomplete trace" in dwell.run("diff", *sides).stderr


@pytest.mark.timing
def test_slower_function_is_found_with_its_size(pipeline):
    parse = compare(pipeline(), pipeline(PARSE=40), "--metric", "self-cpu")["parse"]

    assert (parse["verdict"], parse["cause"]) == ("slower", "CPU")
    assert parse["after"]["calls"] == 1
    assert parse["effect"] == pytest.approx(3, rel=0.2)
    assert parse["effect_low"] <= parse["effect"] <= parse["effect_high"]
    assert parse["p_value"] < 0.05
    assert compare(pipeline(PARSE=40), pipeline())["parse"]["verdict"] == "faster"


@pytest.mark.timing
def test_more_calls_are_told_from_slower_calls(pipeline):
    before, after = pipeline(), pipeline(LOOKUPS=20)
    lookup = compare(before, after, "--metric", "self-cpu")["lookup"]
    per_call = compare(before, after, "--metric", "self-cpu-per-call", "--min-effect", 30)

    assert (lookup["verdict"], lookup["cause"]) == ("slower", "calls")
    assert lookup["from_calls_ns"] == pytest.approx(lookup["change"], rel=0.2)
    assert per_call["lookup"]["verdict"] == "same"


@pytest.mark.timing
def test_waiting_is_told_from_cpu_time(pipeline):
    before, after = pipeline(), pipeline(SLEEP_MS=60)
    fetch = compare(before, after)["fetch"]
    on_cpu = compare(before, after, "--metric", "self-cpu", "--min-effect", 50)

    assert (fetch["verdict"], fetch["cause"]) == ("slower", "waiting")
    assert fetch["from_wait_ns"] > 40e6
    assert on_cpu["fetch"]["verdict"] == "same"


@pytest.mark.timing
def test_total_and_share_are_other_views_of_a_change(pipeline):
    before, after = pipeline(), pipeline(SAVE=60)
    share = compare(before, after, "--metric", "total-share")["main"]

    assert compare(before, after, "--metric", "total-cpu")["save"]["verdict"] == "slower"
    assert compare(before, after, "--metric", "self-cpu")["save"]["verdict"] == "same"
    assert 0 < share["before_value"] <= 1 and 0 < share["after_value"] <= 1


@pytest.mark.timing
def test_tree_finds_the_path_that_changed(pipeline, dwell):
    options = ["--tree", "--metric", "self-cpu", "--min-effect", 50]
    rows = compare(pipeline(), pipeline(SAVE=60), *options)["rows"]
    names = {row["id"]: row["name"] for row in rows}
    table = dwell.run("diff", *options, "-n", 1, pipeline(), pipeline(SAVE=60)).stdout

    assert [row["name"] for row in rows[:3]] == ["main", "save", "copy"]
    assert {names[row["parent"]]: row["verdict"] for row in rows if row["name"] == "copy"} == {
        "save": "slower", "load": "same"}
    assert "    copy" in table and "save" in table and "load" not in table


@pytest.mark.timing
@pytest.mark.parametrize("change, named", [
    ({"PARSE": 40}, "parse is"),
    ({"ALL": 5}, "The sum of all rows is"),
    ({"EXTRA": 60}, "above all extra"),
    ({"RENAMED": 60}, "above all new_name"),
])
def test_gate_closes_on_a_regression(pipeline, dwell, change, named):
    assert named in gate(dwell, pipeline(), pipeline(**change), "--metric", "self-cpu", status=3)


@pytest.mark.timing
@pytest.mark.parametrize("change", [{"RENAMED": 10}, {"PARSE": 13}, {"EXTRA": 2}, {"PARSE": 2}])
def test_gate_stays_open_below_its_limit(pipeline, dwell, change):
    gate(dwell, pipeline(), pipeline(**change), "--metric", "self-cpu", status=0)


@pytest.mark.timing
def test_gate_looks_only_at_what_is_selected(pipeline, dwell):
    before, after = pipeline(), pipeline(PARSE=40)

    gate(dwell, before, after, "--function", "emit", "--metric", "self-cpu", status=0)
    gate(dwell, before, after, "--function", "parse", status=3)
    assert "nothing to test" in gate(dwell, before, after, "--function", "absent", status=1)


def test_gate_does_not_pass_with_too_few_runs(pipeline, dwell):
    assert "in turns" in gate(dwell, pipeline(runs=3), pipeline(runs=3), status=1)


@pytest.mark.timing
def test_every_format_names_the_regression(pipeline, dwell):
    def output(name):
        return dwell.run("diff", "--format", name, "--fail-above", 100, "--metric", "self-cpu",
                         pipeline(), pipeline(PARSE=40), status=3).stdout

    first = next(csv.DictReader(io.StringIO(output("csv"))))
    assert (first["name"], first["verdict"], first["after_calls"]) == ("parse", "slower", "1")
    assert "| slower | `parse` |" in output("markdown")
    assert json.loads(output("json"))["regressions"][0].startswith("parse is")
    assert max(map(len, output("table").splitlines())) <= 100


def test_traces_without_times_are_compared_by_calls(pipeline, dwell):
    before, after = pipeline(runs=1), pipeline("--clock=none", runs=1, LOOKUPS=9)
    result = compare(before, after)

    assert (result["metric"], result["rows"][0]["name"]) == ("calls", "lookup")
    assert "clock mode" in dwell.run("diff", before, after).stderr
    assert "needs CPU time" in dwell.run("diff", "--metric", "self-cpu", before, after,
                                         status=1).stderr


def test_different_filters_and_machines_are_pointed_out(pipeline, dwell, build):
    filtered = pipeline("--exclude", "emit", runs=1)
    assert "different filters" in dwell.run("diff", pipeline(runs=1), filtered).stderr

    if len(os.sched_getaffinity(0)) > 1:
        one_core = dwell.record("taskset", "-c", min(os.sched_getaffinity(0)),
                                build("comparing/pipeline.c"))
        assert "different machines" in dwell.run("diff", pipeline(runs=1), one_core).stderr


def build_twins(directory, name, parts):
    """A program with a static helper() in each of `parts`, called as often as that says."""
    directory.mkdir()
    for part, calls in parts.items():
        (directory / part).mkdir()
        shutil.copy(harness.PROGRAMS / "comparing/twin.c", directory / part)
        harness.run("gcc", "-g", "-finstrument-functions", f"-DENTRY={part}", f"-DCALLS={calls}",
                    "-c", f"{part}/twin.c", "-o", f"{part}.o", cwd=directory)
    main = "".join(f"void {part}(void); {part}();" for part in parts)
    harness.run("gcc", *(f"{part}.o" for part in parts), "-xc", "-", "-o", name, cwd=directory,
                input=f"int main(void) {{ {main} }}")
    return directory / name


def test_functions_are_paired_across_moves_renames_and_suffixes(dwell, tmp_path):
    old = build_twins(tmp_path / "old", "app-1", {"north": 1, "south": 2})
    new = build_twins(tmp_path / "moved", "app-2", {"west": 5, "south": 20, "north": 10})
    harness.run("objcopy", "--redefine-sym", "north=north.isra.0", new)
    rows = compare(dwell.record(old), dwell.record(new))["rows"]

    def calls(name):
        return {tuple(row[side] and row[side]["calls"] for side in ("before", "after"))
                for row in rows if row["name"] == name}

    assert calls("helper") == {(1, 10), (2, 20), (None, 5)}
    assert calls("north") == {(1, 1)}
