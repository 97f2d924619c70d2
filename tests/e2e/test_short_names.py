"""The runtime and the readers give a symbol the same short name, and do so at once."""

import pytest

import harness

NAMES = ["twice", "ns::box::same", "twice::{lambda#1}::operator()", "ns::box::operator ns::box",
         "box::{unnamed type#12}::step", "grid::relax", "mesh::refine"]
OTHERS = {"main": 1, "work": 1, "call_all": 1}
SOURCE = "names/foreign_symbols.c"


def test_reports_name_the_functions_of_other_compilers(build, dwell):
    assert dwell.record(build(SOURCE)).report().calls() == dict.fromkeys(NAMES, 1) | OTHERS


def test_the_name_in_the_report_excludes_its_function(build, dwell):
    (dwell.directory / "names").write_text("\n".join(NAMES))
    trace = dwell.record(build(SOURCE), options=[f"--exclude-from={dwell.directory / 'names'}"])
    assert trace.report().calls() == OTHERS


def test_the_name_in_the_report_chooses_a_library_call(build, dwell):
    library = build(SOURCE, flags=["-DONLY_FUNCTIONS"], shared=True, instrument=False)
    program = build(SOURCE, flags=["-DONLY_CALLS"], link=[library], instrument=False)
    options = [f"--libcalls-only={name}" for name in NAMES]
    trace = dwell.record(program, options=[*options, "--no-patch"])
    assert trace.report().calls() == dict.fromkeys(NAMES, 1)


@pytest.fixture
def doubled(build):
    return build("names/doubled.cc", flags=["-g0"])


@pytest.mark.parametrize("words", [
    ["report"], ["report", "--full-names"], ["report", "--hide", "other<*"], ["tree"], ["replay"],
    ["tune"], ["export", "--format", "folded"], ["export", "--format", "callgrind"]], ids=" ".join)
def test_a_type_that_doubles_at_every_level_is_read_at_once(doubled, dwell, words):
    trace = dwell.record(doubled)
    result = harness.run("time", "--format=%M", harness.DWELL, *words, trace, cwd=dwell.directory,
                         timeout=20)
    assert int(result.stderr.split()[-1]) < 100_000
    assert "visit" in result.stdout or words == ["tune"]


def test_a_type_that_doubles_at_every_level_can_be_excluded(doubled, dwell):
    assert dwell.record(doubled, options=["--exclude=visit"]).report().calls() == {"main": 1}
