"""The gate leaves out the waiting of idle threads, unless the program takes longer for it."""

import json

import pytest

import machine

pytestmark = pytest.mark.timing


@pytest.fixture
def gate(dwell, build):
    def compare(before, after, status):
        for _ in range(7):
            for side, arguments in (("before", before), ("after", after)):
                dwell.record(build("comparing/joining.c"), *arguments, options=["--append"],
                             output=dwell.directory / side)
        return json.loads(dwell.run("diff", "--fail-above", 10, "--format", "json", "before",
                                    "after", status=status).stdout)
    return compare


def test_a_new_sleep_in_an_idle_thread_delays_the_program(gate, dwell):
    result = gate((60000, 0), (60000, 150000), status=3)

    assert result["after"]["idle_threads"] > 0
    assert any("above all back_off" in text for text in result["regressions"])
    assert result["whole"]["verdict"] == "slower"
    dwell.run("diff", "--fail-above", 10, "--metric", "self-per-call", "before", "after", status=3)


def test_a_thread_that_waits_too_little_to_stay_idle_is_no_regression(gate):
    result = gate((45000, 0), (25000, 0), status=0)

    if result["before"]["idle_threads"] == result["after"]["idle_threads"]:
        machine.lacks("a free core: preemption made the main thread idle on both sides")
    assert result["whole"]["effect"] < 0


def regressions(dwell, *options):
    result = dwell.run("diff", "--fail-above", 10, "--format", "json", *options, "before", "after",
                       status=3)
    return [text.split()[0] for text in json.loads(result.stdout)["regressions"]]


def test_a_thread_that_waits_for_a_slower_one_is_not_blamed(gate, dwell):
    result = gate((60000, 0), (160000, 0), status=3)
    first, main = result["rows"]

    assert (first["name"], first["verdict"], first["cause"]) == ("serve", "slower", "waiting")
    assert main["after_value"] < 20e6 < 160e6 < main["after"]["wall_self_ns"]
    for options in [], ["--tree"], ["--metric", "total-per-call"]:
        assert "only waited" in dwell.run("diff", *options, "before", "after").stdout, options
        assert "main" not in regressions(dwell, *options), options
        assert "main" in regressions(dwell, *options, "--idle"), options
    assert "main" in regressions(dwell, "--metric", "total", "--function", "main")


def test_a_longer_sleep_in_an_idle_thread_is_blamed_if_it_delays_the_program(gate, dwell):
    first = gate((60000, 30000), (60000, 130000), status=3)["rows"][0]

    assert (first["name"], first["verdict"], first["cause"]) == ("back_off", "slower", "waiting")
    assert "back_off" in regressions(dwell, "--tree")
    undone = json.loads(dwell.run("diff", "--format", "json", "after", "before").stdout)["rows"][0]
    assert (undone["name"], undone["verdict"]) == ("back_off", "faster")
