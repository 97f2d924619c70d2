"""dwell annotate: which lines of this function took the time?"""

import os
import shutil

import pytest

import harness

SOURCE = harness.PROGRAMS / "questions" / "big_function.c"


def line(words, source=SOURCE):
    number, = (number for number, text in enumerate(source.read_text().splitlines(), 1)
               if f"/* {words} */" in text)
    return number


def record(dwell, source=SOURCE, **build_options):
    return dwell.record(harness.build(source, **build_options), options=["--call-sites"])


@pytest.fixture(scope="module")
def trace(module_dwell):
    return record(module_dwell)


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-flto"], ["-O2", "-gdwarf-4"]],
                         ids=str)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_calls_are_on_their_lines(dwell, compiler, flags):
    trace = record(dwell, compiler=compiler, flags=flags)
    rows = trace.json("annotate", "render")["rows"]
    assert [(row["line"], row["callee"], row["count"], row["inlined"])
            for row in rows if row["kind"] == "call"] == [
        (None, "compare", 1, False),
        (line("before the wait"), "prepare", 1, False),
        (line("after the wait"), "prepare", 1, False),
        (line("blends"), "blend", 1000, True),
        (line("clamps"), "clamp", 1000, True)]

    own = {(row["from_line"], row["line"]): row for row in rows if row["kind"] == "own"}
    wait = own[line("before the wait"), line("after the wait")]
    assert wait["wall_ns"] - wait["cpu_ns"] > 45_000_000
    assert own[line("clamps"), line("blends")]["count"] == 999
    assert sum(row["wall_ns"] for row in own.values()) == trace.report()["render"]["wall_self_ns"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_lambda_has_its_own_lines(dwell, compiler):
    trace = record(dwell, "questions/lambda.cc", compiler=compiler)

    def calling_lines(name):
        return [row["source"].strip() for row in trace.json("annotate", name)["rows"]
                if row["kind"] == "call"]
    assert calling_lines("*operator()") == ["first();", "second();"]
    assert calling_lines("main") == ["both();"]


@pytest.mark.parametrize("name", ["render", "count_down", "blend"])
def test_lines_add_up_to_the_total(trace, name):
    rows, report = trace.json("annotate", name)["rows"], trace.report()[name]
    assert sum(row["wall_ns"] for row in rows) == report["wall_total_ns"]
    assert sum(row["cpu_ns"] for row in rows) == report["cpu_total_ns"]


def test_the_source_is_printed(trace, dwell):
    result = dwell.run("annotate", "render", trace)
    for text in SOURCE.read_text().splitlines()[line("begins") - 1:line("ends")]:
        assert text in result.stdout
    assert "int main" not in result.stdout and "-> blend (inlined)" in result.stdout
    assert "big_function.c" not in result.stderr


def test_a_range_of_lines_is_summed(trace, dwell):
    loop = f"{line('blends') - 1}-{line('clamps') + 1}"
    result = trace.json("annotate", "render", "--lines", loop)
    sums, report = result["functions"][0]["lines"], trace.report()
    assert sums["calls"] == 2000
    assert sums["wall_ns"] - sums["wall_own_ns"] == (
        report["blend"]["wall_total_ns"] + report["clamp"]["wall_total_ns"])
    assert f"Lines {loop}: " in dwell.run("annotate", "render", "--lines", loop, trace).stdout
    assert "outside render" in dwell.run("annotate", "render", "-l", "1-2", trace, status=1).stderr
    dwell.run("annotate", "render", "--lines", "9-3", trace, status=2)


def test_bounds_hold_for_lines_that_make_no_traced_call(dwell):
    source = SOURCE.with_name("nested_loops.c")
    trace = record(dwell, source, flags=["-O0"])

    def bounds(lines):
        sums = trace.json("annotate", "main", "--lines", lines)["functions"][0]["lines"]
        return sums["wall_ns"], sums["wall_ns"] + sums["wall_uncertain_ns"]
    total = trace.report()["main"]["wall_total_ns"]
    for words in ("above", "below", "calls through"):
        least, most = bounds(line(words, source))
        assert least == 0 and 100_000_000 <= most <= total
    assert bounds(line("calls", source))[0] == trace.report()["traced"]["wall_total_ns"]
    assert bounds(f"{line('below', source)}-{line('calls through', source)}")[1] >= 200_000_000
    assert bounds("1-100") == (total, total)


def source_state(trace, *options):
    return trace.json("annotate", "render", *options)["functions"][0]["source_state"]


@pytest.mark.parametrize("compiler, after_edit", [("gcc", "newer"), ("clang", "changed")])
def test_moved_and_changed_sources(dwell, tmp_path, compiler, after_edit):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    trace = record(dwell, shutil.copy2(SOURCE, old), compiler=compiler, flags=["-O2", "-gz"])
    old.rename(new)
    missing = dwell.run("annotate", "render", trace)
    assert "--source-map" in missing.stderr and "-> blend" in missing.stdout

    mapped = ["--source-map", f"{old}={new}"]
    assert source_state(trace, *mapped) == "same"
    assert "/* blends */" in dwell.run("annotate", "render", *mapped, trace).stdout

    edited = SOURCE.read_text().replace("1000", "2000").replace("\n", "\r\n")
    (new / SOURCE.name).write_bytes(edited.encode())
    assert source_state(trace, *mapped) == after_edit
    changed = dwell.run("annotate", "render", *mapped, trace)
    assert "lines may not match" in changed.stderr and "\\x0d" not in changed.stdout


def test_a_digest_vouches_for_a_file_that_was_only_touched(dwell, tmp_path):
    source = shutil.copy2(SOURCE, tmp_path)
    trace = record(dwell, source, compiler="clang")
    os.utime(source)
    assert source_state(trace) == "same"


def test_what_is_missing_is_named(build, dwell):
    without_sites = dwell.record(build(SOURCE))
    assert "--call-sites" in dwell.run("annotate", "render", without_sites, status=1).stderr
    without_debug_data = record(dwell, flags=["-O2", "-g0"])
    assert "with -g or install its debug package" in dwell.run(
        "annotate", "render", without_debug_data, status=1).stderr


def test_a_dwo_file_that_cannot_be_read_is_named_as_the_cause(dwell):
    harness.run("gcc", "-g", "-gsplit-dwarf", "-finstrument-functions", SOURCE, cwd=dwell.directory)
    next(dwell.directory.glob("*.dwo")).unlink()
    trace = dwell.record("./a.out", options=["--call-sites"])
    assert ".dwo file" in dwell.run("annotate", "main", trace, status=1).stderr
