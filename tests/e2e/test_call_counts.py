"""Every function of two real programs is called as often as the compiler's own counters say."""

import json
import re
from collections import Counter

import pytest

import harness
from matrix import only_in_full

CXX_COVERAGE = ["--coverage", "-include", harness.PROGRAMS / "compilers/ordinary_library.h"]


def gcov_data(program, directory):
    for data in directory.rglob("*.gcda"):
        notes = data.with_suffix(".gcno")
        notes.symlink_to(program.with_name(notes.name))
        yield data


def gcc_gcov(program, directory):
    for data in gcov_data(program, directory):
        for file in json.loads(harness.run("gcov", "--json-format", "-t", data).stdout)["files"]:
            yield from ((entry["name"], entry["execution_count"]) for entry in file["functions"])


def clang_gcov(program, directory):
    for data in gcov_data(program, directory):
        harness.run("llvm-cov", "gcov", "--intermediate-format", data, cwd=data.parent)
        listing = data.with_suffix(".gcda.gcov").read_text()
        for calls, symbol in re.findall(r"^function:\d+,(\d+),(.+)$", listing, re.MULTILINE):
            yield symbol, calls


def clang_profile(_, directory):
    listing = harness.run("llvm-profdata", "show", "--all-functions", directory / "profile").stdout
    return re.findall(r"(\w+):\n +Hash: .*\n +Counters: .*\n +Function count: (\d+)", listing)


@pytest.mark.parametrize(("workload", "compiler", "flags", "read_counters", "uncounted_share"), [
    # GCC has no counters in always_inline functions, nor in those that it writes itself.
    ("duktape", "gcc", ["--coverage", "-Dalways_inline=unused"], gcc_gcov, 0),
    only_in_full("json_program", "gcc", CXX_COVERAGE, gcc_gcov, 0.05),
    only_in_full("json_program", "clang", CXX_COVERAGE, clang_gcov, 0),
    # Clang's gcov derives calls from branch counts, and gets two functions of Duktape wrong.
    only_in_full("duktape", "clang", ["-fprofile-instr-generate"], clang_profile, 0),
], ids=["duktape-gcc", "json-gcc", "json-clang", "duktape-clang"])
def test_calls_equal_the_compilers_counters(request, dwell, workload, compiler, flags,
                                            read_counters, uncounted_share):
    program = request.getfixturevalue(workload)(compiler, ["-O0", *flags])
    directory = dwell.directory / "counters"
    env = {"GCOV_PREFIX": directory, "LLVM_PROFILE_FILE": directory / "profile"}
    # Counted by address, since a constructor or destructor has two symbols.
    symbols = harness.run("nm", "--defined-only", program).stdout
    addresses = {line.split()[2]: line.split()[0] for line in symbols.splitlines()}
    traced, expected = Counter(), Counter()
    for row in dwell.record(program, 1, env=env).report()["rows"]:
        traced[addresses.get(row["symbol"], row["symbol"])] += row["calls"]
    for symbol, calls in read_counters(program, directory):
        expected[addresses.get(symbol, symbol)] += int(calls)

    expected = +expected
    assert len(expected) > 500
    assert {address: traced[address] for address in expected} == dict(expected)
    assert len(traced.keys() - expected.keys()) <= uncounted_share * len(traced)
