"""--under: only the calls of a function and all that they call, in every reader."""

import re

import pytest

import exports
import harness
import page_data
from call_paths import tree_calls
from counted import COUNTING, ESTIMATING, words
from test_sampled_reports import ROUNDS, record as record_sampled
from test_top import terminal  # noqa: F401

UNDER = ["--under", "request"]
CALLS = {"request": 5, "helper": 5, "leaf": 8, "nest": 1, "nested": 1, "pause_fiber": 1,
         "start_child": 1, "in_child": 1}
HOT_ROUNDS, LEAF_CALLS = 400, 10007


def program(instrument):
    return harness.build("filters/under.c", flags=["-O2", "-fno-ipa-cp", "-fno-ipa-icf"],
                         instrument=instrument)


@pytest.fixture(scope="module")
def trace(module_dwell):
    return module_dwell.record(program(True), "mixed", options=["--call-sites"])


@pytest.mark.parametrize("instrument", [True, False], ids=["hooks", "patched"])
def test_it_follows_recursion_threads_fibers_and_children(dwell, instrument):
    report = dwell.record(program(instrument), "mixed", options=["--no-sample"]).report(*UNDER)

    assert report.calls() == CALLS
    assert all(row["calls_exact"] for row in report["rows"])
    assert sum(row["wall_self_ns"] for row in report["rows"]) == report["share_base_ns"]
    assert sum(row["cpu_self_ns"] for row in report["rows"]) == report["cpu_share_base_ns"]


def test_it_combines_with_itself_and_other_filters(trace):
    assert trace.report("--under", "nest?d").calls() == {
        "nested": 1, "request": 1, "helper": 1, "leaf": 2}
    assert trace.report("--under", "outside", "--under", "in_*").calls() == {
        "outside": 3, "leaf": 3, "in_child": 1}
    assert trace.report(*UNDER, "--function", "leaf").calls() == {"leaf": 8}
    assert trace.report(*UNDER, "--function", "leaf")["share_base_ns"] == \
        trace.report(*UNDER)["share_base_ns"]
    assert tree_calls(trace, "--under", "nest", "--hide", "nest*", "--hide", "helper") == {
        "request": 1, "request/leaf": 2}


def test_every_reader_takes_it(trace, dwell, terminal):  # noqa: F811
    for command in ["report", "tree", "replay", "calls leaf", "annotate leaf", "order --force",
                    "tune -o advice", "export --format folded -o -", "export --format dot -o -",
                    "export --format callgrind -o -", "export --format chrome -o -",
                    "export --format speedscope -o -", "export --format svg -o -", "diff"]:
        arguments = [*command.split(), trace, *[trace] * (command == "diff")]
        text = dwell.run(*arguments, *UNDER).stdout
        assert "run_mixed" not in text, command
        assert ("8 calls" if "leaf" in command else "23 calls" if "tune" in command else
                "--under" if command == "diff" else "helper") in text, command

    page = page_data.unpack(page_data.write_page(dwell, trace, *UNDER))
    assert page["filters"] == ["--under request"]
    assert page["calls"] == sum(CALLS.values())
    threads = exports.read_perfetto(exports.export(dwell, "t.pftrace", trace, *UNDER)[0])
    names = {piece.name.removesuffix(" (in child)") for piece in exports.slices(threads)}
    assert names == CALLS.keys()
    terminal.top(trace, *UNDER)
    assert "run_mixed" not in terminal.expect("helper")


def test_it_matches_an_inherited_frame_by_its_short_name(dwell):
    mangled = harness.build("filters/under.c", flags=["-O1", "-x", "c++"], link=["-lstdc++"],
                            instrument=False)
    sampled = dwell.record(mangled, "hot", "mixed")
    stacks = dwell.run("export", "--format", "folded", "--metric", "calls", "-o", "-", sampled,
                       *UNDER).stdout
    assert re.search(r"request \(in child\);.*in_child", stacks)


def test_marks_are_those_made_under_it(trace, dwell):
    text = dwell.run("replay", trace, *UNDER).stdout
    assert "* inside" in text and "outside" not in text


def test_a_pattern_that_matches_nothing_is_named(trace, dwell):
    result = dwell.run("report", trace, "--under", "requst")
    assert "'requst' matches nothing in this trace; did you mean 'request'?" in result.stderr


@pytest.mark.parametrize("options", [COUNTING, ESTIMATING], ids=["sampled", "unsampled"])
def test_counts_of_counted_callees_are_marked_estimates(dwell, options):
    hot = dwell.record(program(False), "hot", options=options)
    report = hot.report(*UNDER)

    assert (report["request"]["calls"], report["request"]["calls_exact"]) == (HOT_ROUNDS, True)
    assert report["leaf"]["calls"] == pytest.approx(HOT_ROUNDS * LEAF_CALLS, rel=0.8)
    assert not report["leaf"]["calls_exact"]
    assert hot.report("--under", "main").calls() == hot.report().calls()
    assert hot.report("--under", "leaf")["leaf"]["calls"] == hot.report()["leaf"]["calls"]
    assert hot.report("--under", "leaf")["leaf"]["calls_exact"]
    for command in "report", "tree --all", "calls leaf":
        text = words(dwell.run(*command.split(), hot, *UNDER).stdout)
        assert re.search(r"\d,\d{3}( calls)?\*", text), command
        assert "--time NAME makes a count exact" in text, command
    refusal = dwell.run("diff", "--metric", "calls", hot, hot, *UNDER, status=1).stderr
    assert "that of leaf is an estimate" in refusal


def test_it_follows_functions_that_are_only_counted_or_sampled(dwell):
    sampled = record_sampled(dwell, "mixed", ROUNDS // 2)
    whole = sampled.report()

    for name in "malloc", "mid", "allocate":
        report = sampled.report("--under", name)
        assert report["share_base_ns"] == report[name]["wall_total_ns"]
        assert report["share_base_ns"] == pytest.approx(
            sum(row["wall_self_ns"] for row in report["rows"]), rel=0.1 * (name == "mid"))
        assert report["share_base_ns"] == pytest.approx(whole[name]["wall_total_ns"], rel=0.2)
        assert 0 < report["samples"] < whole["samples"]
        assert "compute" not in {row["name"] for row in report["rows"]}
    assert not sampled.report("--under", "mid")["tiny"]["calls_exact"]
    assert "What those called is missing" in dwell.run("replay", sampled, "--under", "mid").stderr
    assert "No timed call matches" in dwell.run("replay", sampled, "--under", "malloc").stderr
