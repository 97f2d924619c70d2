"""Modules and functions that share a name stay apart, and find their partners in another trace."""

import shutil

import pytest

import harness


def install(root, debug=True, **calls):
    """Builds root/DIRECTORY/libp.so for each DIRECTORY=CALLS, all from one source file."""
    for directory, count in calls.items():
        (root / directory).mkdir(parents=True)
        shutil.copy(harness.build("comparing/library.c", shared=True, name="libp.so",
                                  flags=[f"-DCALLS={count}", "-g" if debug else "-g0"]),
                    root / directory)
    return [root / directory / "libp.so" for directory in calls]


def paired_calls(before, after, name):
    return {tuple(row[side] and row[side]["calls"] for side in ("before", "after"))
            for row in after.json("diff", before)["rows"] if row["name"] == name}


@pytest.fixture
def host(build):
    return build("comparing/two_libraries.c")


def test_libraries_of_one_name_are_two_modules(dwell, host, tmp_path):
    trace = dwell.record(host, *install(tmp_path, **{"x/lib": 3, "y/lib": 5}))

    def helpers(*options):
        return {row["module"]: row["calls"] for row in trace.report(*options).named("helper")}

    assert helpers() == helpers("--module", "libp.so") == {"x/lib/libp.so": 3, "y/lib/libp.so": 5}
    assert helpers("--module", "y/*") == {"y/lib/libp.so": 5}
    assert trace.report()["warnings"] == []


def test_builds_in_different_runs_are_one_module_and_a_warning(dwell, host, tmp_path):
    for library in install(tmp_path, x=3, y=5):
        trace = dwell.record(host, library, output=tmp_path / "both", options=["--append"])

    assert (trace.report()["helper"]["module"], trace.report()["helper"]["calls"]) == ("libp.so", 8)
    assert trace.report()["warnings"] == ["this trace mixes different builds of libp.so"]


@pytest.mark.parametrize("debug", [True, False])
@pytest.mark.parametrize("old, new, pairs", [
    ({"x": 3, "y": 5}, {"y": 10, "x": 4}, {(3, 4), (5, 10)}),
    ({"y": 5}, {"x": 4, "y": 10}, {(None, 4), (5, 10)}),
    ({"x": 3}, {"y": 4}, {(3, 4)}),
    ({".": 3, "p": 5}, {".": 4, "p": 10}, {(3, 4), (5, 10)}),
])
def test_libraries_pair_across_build_directories(dwell, host, tmp_path, debug, old, new, pairs):
    before = dwell.record(host, *install(tmp_path / "base", debug, **old))
    after = dwell.record(host, *install(tmp_path / "work", debug, **new))

    assert paired_calls(before, after, "helper") == pairs


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-g0"]])
@pytest.mark.parametrize("change", [[], ["-DRENUMBERED"]])
def test_nested_functions_of_one_name_are_two_rows(dwell, build, flags, change):
    before = dwell.record(build("comparing/nested.c", flags=flags), 3, 10)
    after = dwell.record(build("comparing/nested.c", flags=flags + change), 9, 4)

    assert paired_calls(before, after, "f") == {(3, 9), (10, 4)}
