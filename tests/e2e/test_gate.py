"""dwell diff --fail-above near its limit, and what it writes. The program's functions take a given
CPU time, so the right answers about CPU time hold on a busy machine too."""

import json

import pytest

VARIED = [95, 96, 97, 98, 99, 101, 102, 103, 104, 105]


@pytest.fixture
def record(dwell, build):
    """Takes the microseconds of both functions for each run of each side, and gives the traces."""
    def record_sides(before, after, in_turns=True):
        runs = [(index, side, times) for side, sizes in enumerate([before, after])
                for index, times in enumerate(sizes)]
        for _, side, times in sorted(runs) if in_turns else runs:
            dwell.record(build("comparing/paced.c"), *times, options=["--append"],
                         output=dwell.directory / f"side-{side}")
        return "side-0", "side-1"
    return record_sides


def gate(dwell, sides, *options, status):
    return dwell.run("diff", "--fail-above", 10, *options, *sides, status=status)


def gate_json(dwell, sides, *options, status):
    return json.loads(gate(dwell, sides, "--format", "json", *options, status=status).stdout)


@pytest.mark.parametrize("metric", [pytest.param("self", marks=pytest.mark.timing), "self-cpu"])
@pytest.mark.parametrize("second", [0, 1], ids=["one hot function", "two"])
def test_slowdown_of_all_the_work_is_not_drift(record, dwell, second, metric):
    sides = record([(50 * size, 50 * size * second) for size in VARIED],
                   [(57 * size, 57 * size * second) for size in VARIED])
    result = gate_json(dwell, sides, "--metric", metric, status=3)

    assert result["took_turns"]
    assert result["regressions"][0].split()[0] in ("first", "second")
    assert result["whole"]["effect"] == pytest.approx(0.14, abs=0.02)


def test_neighbours_are_compared_while_the_machine_slows_down(record, dwell):
    sizes = range(2000, 7000, 500)
    sides = record([(size, size) for size in sizes], [(size * 114 // 100, size) for size in sizes])
    result = gate_json(dwell, sides, "--metric", "self-cpu", status=3)

    assert [text.split()[0] for text in result["regressions"]] == ["first"]


@pytest.mark.parametrize("in_turns, advice", [(True, "Record about"), (False, "in turns")])
def test_unproven_slowdown_does_not_pass(record, dwell, in_turns, advice):
    sizes = range(2000, 7000, 500)
    sides = record([(size, 0) for size in sizes], [(size * 5 // 4, 0) for size in reversed(sizes)],
                   in_turns)
    result = gate(dwell, sides, "--metric", "self-cpu", "--format", "markdown", status=1)

    assert "first measures" in result.stderr and advice in result.stderr
    assert result.stdout.startswith("It is not known whether this keeps to the limit of 10%")
    assert gate_json(dwell, sides, "--metric", "self-cpu", status=1)["rows"][0]["doubt"] == "noise"


def test_max_drift_withholds_a_verdict_but_never_passes(record, dwell):
    sides = record([(1000, 15000)] * 10, [(1200, 15000)] * 10, in_turns=False)

    gate(dwell, sides, "--metric", "self-cpu", "--max-drift", 0, status=3)
    result = gate(dwell, sides, "--metric", "self-cpu", "--max-drift", 30, status=1)
    assert "drift    first" in result.stdout and "did not take turns" in result.stderr


@pytest.mark.timing
def test_parked_threads_do_not_hide_a_new_function(record, dwell):
    sides = record([(20, 20000, 0)] * 10, [(20, 20000, 8000)] * 10)
    result = gate_json(dwell, sides, status=3)

    assert any("above all second" in text for text in result["regressions"])
    assert result["whole"]["before_value"] < 5 * result["before"]["elapsed_ns"]


@pytest.mark.timing
def test_function_that_is_mostly_hooks_does_not_pass_when_it_slows_down(dwell, build):
    for _ in range(10):
        sides = [dwell.record(build("comparing/tiny.c"), steps, options=["--append"],
                              output=dwell.directory / f"steps-{steps}") for steps in (2, 8)]
    result = gate(dwell, sides, "--metric", "self-cpu", status=None)

    assert result.returncode == 3 or (result.returncode == 1 and "dwell tune" in result.stderr)


def test_markdown_begins_with_every_regression_and_keeps_its_limit(record, dwell):
    sides = record([(2000, 1000)] * 10, [(4000, 2000)] * 10)
    options = ["--metric", "self-cpu", "--format", "markdown"]
    above, table = gate(dwell, sides, *options, "-n", 1, status=3).stdout.split("|", 1)

    assert [paragraph.split()[0] for paragraph in above.split("\n\n")[:4]] == [
        "This", "first", "second", "The"]
    assert table.count("| slower |") == 1 and "2 more rows" in table


def test_markdown_puts_a_regression_before_a_larger_gain(record, dwell):
    sides = record([(9000, 1000)] * 10, [(2000, 2000)] * 10)
    options = ["--metric", "self-cpu", "--format", "markdown"]
    text = gate(dwell, sides, *options, status=3).stdout

    assert text.index("`second`") < text.index("`first`")
    assert "`first`" not in gate(dwell, sides, *options, "-n", 1, status=3).stdout


def test_share_is_described_as_a_share(record, dwell):
    sides = record([(9000, 3000)] * 10, [(1000, 2700)] * 10)
    result = gate_json(dwell, sides, "--metric", "self-cpu-share", status=3)
    second = next(row for row in result["rows"] if row["name"] == "second")

    assert (second["before_value"], second["after_value"]) == pytest.approx((0.25, 0.73), abs=0.03)
    assert second["cause"] == "others"
    assert result["regressions"][0].startswith("second went from a share of")
    assert result["regressions"][0].endswith("the rest of the program takes less time.")
