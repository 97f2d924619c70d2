"""dwell calls, on a trace with arguments and return values."""

import csv
import io
import math
from collections import defaultdict

import pytest

from test_calls import PERCENTILES

COUNT = 20_000
NAME = "command->name"
ODD_NAME = '=cmd|"a,b"\033[31m\n'
OPTIONS = ["--args", f"execute:{NAME},number", "--args", "serve", "--args", "take_turn",
           "--args", "look_up:key@bytes"]


@pytest.fixture(scope="module", params=["hooks", "patched"])
def trace(request, build, module_dwell):
    program = build("questions/commands.c", instrument=request.param == "hooks")
    return module_dwell.record(program, COUNT, options=OPTIONS)


def listed(dwell, trace, *arguments):
    text = dwell.run("calls", *arguments, "--format", "csv", trace).stdout
    return list(csv.DictReader(io.StringIO(text)))


def test_csv_has_the_values_of_every_call(trace, dwell):
    calls = listed(dwell, trace, "execute")
    assert [int(call["arg_number"]) for call in calls] == list(range(COUNT))
    assert [call["return"] for call in calls] == [str(number % 3 - 1) for number in range(COUNT)]
    assert [call[f"arg_{NAME}"] for call in calls[:4]] == [
        "get", "set", r"""'=cmd|"a,b"\x1b[31m\x0a""", ""]


def test_a_call_in_pieces_has_its_values(trace, dwell):
    for call, in trace.json("calls", "serve")["rows"][0]["slowest"], listed(dwell, trace, "serve"):
        assert (int(call["arg_count"]), int(call["return"])) == (COUNT, -COUNT)
    assert [row["return"] for row in trace.json("calls", "serve", "--by", "return")["rows"]] == [
        -COUNT]
    for calls in (trace.json("calls", "take_turn")["rows"][0]["slowest"],
                  listed(dwell, trace, "take_turn")):
        assert {int(call["arg_turn"]): float(call["return"]) for call in calls} == {
            0: 0.5, 1: 1.5, 2: 2.5}


def test_the_slowest_calls_have_their_values(trace, dwell):
    row, = trace.json("calls", "execute", "-n", "20")["rows"]
    numbers = {int(call["start_ns"]): int(call["arg_number"])
               for call in listed(dwell, trace, "execute")}
    for call in [*row["slowest"], row["usual"]]:
        number = numbers[call["start_ns"]]
        assert (call["arg_number"], call["return"]) == (number, number % 3 - 1)
    text = dwell.run("calls", "execute", "-n", "20", trace).stdout
    assert f'Values  {NAME}="keys", number=777, return=-1\n' in text


@pytest.mark.parametrize("variable, key, clock", [("return", "return", "wall"),
                                                  (NAME, f"arg_{NAME}", "cpu")])
def test_each_value_has_the_figures_of_its_calls(trace, dwell, variable, key, clock):
    times = defaultdict(list)
    for call in listed(dwell, trace, "execute"):
        times[call[key]].append(int(call[f"{clock}_ns"]))
    rows = listed(dwell, trace, "execute", "--by", variable, "--sort", clock)
    assert [row[key] for row in rows] == sorted(times, key=lambda value: -sum(times[value]))
    for row in rows:
        own = sorted(times[row[key]])
        fields = "calls", f"{clock}_total_ns", "min_ns", "max_ns"
        assert [int(row[field]) for field in fields] == [len(own), sum(own), own[0], own[-1]]
        for field, per_mille in PERCENTILES.items():
            exact = own[math.ceil(per_mille * len(own) / 1000) - 1]
            assert int(row[field]) == pytest.approx(exact, rel=0.01), field


def test_strings_stay_text(trace, dwell):
    rows = trace.json("calls", "execute", "--by", NAME)["rows"]
    assert {row[f"arg_{NAME}"]: row["calls"] for row in rows} == {
        "get": COUNT // 4, "set": COUNT // 4 - 1, ODD_NAME: COUNT // 4, None: COUNT // 4, "keys": 1}
    text = dwell.run("calls", "execute", "--by", NAME, trace).stdout
    assert r'"=cmd|\"a,b\"\x1b[31m\n"' in text and "\033" not in text and "  NULL\n" in text


def test_binary_strings_stay_apart(trace, dwell):
    for rows in (trace.json("calls", "look_up", "--by", "key")["rows"],
                 listed(dwell, trace, "look_up", "--by", "key")):
        assert {row["arg_key"]: int(row["calls"]) for row in rows} == {
            r"k\x00!": 2, r"k\xfe!": 1, r"k\xff!": 1}


def test_the_table_has_the_first_values_and_csv_all(trace, dwell):
    rows = listed(dwell, trace, "execute", "--by", "number")
    assert len(rows) == COUNT
    assert {row["arg_number"]: (row["wall_total_ns"], row["cpu_total_ns"]) for row in rows} == {
        call["arg_number"]: (call["wall_ns"], call["cpu_ns"])
        for call in listed(dwell, trace, "execute")}
    text = dwell.run("calls", "execute", "--by", "number", trace).stdout
    assert "  777\n" in text and "30 of 20,000 values" in text


def test_a_pattern_covers_only_the_functions_that_have_the_argument(trace):
    rows = trace.json("calls", "*", "--by", "turn")["rows"]
    assert sorted((row["name"], row["arg_turn"]) for row in rows) == [
        ("take_turn", turn) for turn in range(3)]


@pytest.mark.parametrize("function, variable, advice", [
    ("execute", "nmber", f"only '{NAME}', 'number', 'return'"),
    ("execute", "command->steps", "record with --args 'execute:command->steps'"),
    ("execute", "return->id", "has the name 'return'"),
    ("look_up", "key@bytes", "has the name 'key'"),
    ("take_turns", "return", "record with --args take_turns"),
    ("exectue", "number", "did you mean 'execute'"),
])
def test_a_missing_argument_gets_advice(trace, dwell, function, variable, advice):
    result = dwell.run("calls", function, "--by", variable, trace, status=1)
    assert advice in result.stderr and result.stdout == ""


def test_overloads_have_only_their_own_parameters(build, dwell):
    trace = dwell.record(build("cli/overloads.cc", flags=["-O0"], instrument=False),
                         options=["--args", "shapes::area"])
    lines = dwell.run("calls", "shapes::area", trace).stdout.splitlines()

    assert sorted(line.split(None, 1)[1] for line in lines if line.startswith("  Values")) == [
        "side=2, return=4", "width=2, height=3, return=6"]
