"""Samples give time to lines and to inlined functions: annotate, --by line and --inlined."""

import csv
import io
import re

import pytest

import harness

SOURCE = harness.PROGRAMS / "questions" / "hot_lines.c"
# How the program divides the CPU time of work(), by the comment on each line.
SHARES = {"calls heavy": 3 / 6, "calls light": 1 / 6, "own": 2 / 6}


def line(words):
    number, = (number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
               if f"/* {words} */" in text)
    return number


def record(dwell, *options, source=SOURCE, instrument=False, **build_options):
    return dwell.record(harness.build(source, instrument=instrument, **build_options),
                        options=options)


@pytest.fixture(scope="module")
def trace(module_dwell):
    return record(module_dwell)


def is_near(rows, expected_ns, key):
    """Whether the rows' sum is within twice its error, which is 5 standard deviations."""
    error_ns = sum(row["error_ns"] ** 2 for row in rows) ** 0.5
    return bool(rows) and abs(sum(row[key] for row in rows) - expected_ns) <= (
        2 * error_ns + expected_ns / 10)


def check_loop(trace):
    rows = trace.json("annotate", "work")["rows"]
    whole_ns = sum(row["cpu_ns"] for row in rows)

    for words, share in SHARES.items():
        assert is_near([row for row in rows if row["line"] == line(words)], share * whole_ns,
                       "cpu_ns"), words
    assert {(row["line"], row["callee"]) for row in rows if row["inlined"]} >= {
        (line("calls heavy"), "heavy"), (line("calls light"), "light")}
    return rows


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-gdwarf-4"]), ("gcc", ["-flto"]), ("clang", []), ("clang", ["-gsplit-dwarf"])],
    ids=str)
def test_inlined_time_is_on_the_line_that_it_was_inlined_at(dwell, compiler, flags):
    trace = record(dwell, compiler=compiler, flags=["-O2", *flags])

    assert sum(row["wall_ns"] for row in check_loop(trace)) == (
        trace.report()["work"]["wall_self_ns"])
    assert trace.report("--inlined")["heavy"]["calls"] == 1


def test_inlined_functions_with_hooks_are_on_their_lines_and_counted_once(dwell):
    trace = record(dwell, "--sample", instrument=True)
    plain, inlined = trace.report(), trace.report("--inlined")

    check_loop(trace)
    for name in ("heavy", "light"):
        assert inlined[name]["calls"] == plain[name]["calls"]
        assert inlined[name]["cpu_total_ns"] == pytest.approx(plain[name]["cpu_total_ns"], rel=0.2)
    rows = trace.json("tree", "--inlined", "--all")["rows"]
    assert all(rows[row["parent"] - 1]["name"] != row["name"] for row in rows if row["parent"])


@pytest.mark.parametrize("instrument", [False, True], ids=["patched", "hooks"])
def test_samples_and_call_sites_add_up_to_the_total(dwell, instrument):
    trace = record(dwell, "--sample", "--call-sites", "--time", "*", instrument=instrument)

    assert sum(row["wall_ns"] for row in check_loop(trace)) == (
        trace.report()["work"]["wall_total_ns"])


def test_the_hottest_lines_come_first_and_cold_ones_are_folded(trace, dwell):
    text = dwell.run("annotate", "work", trace).stdout
    opening, source = text.split("Source\n")

    assert re.search(r"Hottest lines\n(.*\n){0,2}.*/\* calls heavy \*/", opening)
    assert re.search(r"ms\S? .* light\n", opening) and "-> light (inlined)" in source
    assert "/* cold */" not in text and "... lines" in source
    assert "/* cold */" in dwell.run("annotate", "work", "--all", trace).stdout


def test_a_range_sums_its_samples(trace):
    result = trace.json("annotate", "work", "--lines", f"{line('calls light')}-{line('own')}")

    assert result["functions"][0]["lines"]["wall_ns"] == sum(
        row["wall_ns"] for row in result["rows"]) > 0


def test_a_function_that_is_only_inlined_can_be_annotated(trace):
    result = trace.json("annotate", "light")

    assert result["functions"][0]["calls"] is None
    assert sum(row["cpu_ns"] for row in result["rows"]) == pytest.approx(
        trace.report("--inlined")["light"]["cpu_self_ns"], rel=0.01)
    assert max(result["rows"], key=lambda row: row["cpu_ns"])["line"] == line("in light")
    assert result["functions"][0]["wall_total_ns"] == (
        trace.report("--inlined")["light"]["wall_total_ns"])


@pytest.mark.parametrize("options", [[], ["--graph"]], ids=" ".join)
def test_the_callers_of_an_inlined_function_need_an_option(trace, dwell, options):
    said = dwell.run("tree", *options, "--callers", "light", trace, status=1).stderr

    assert "add --inlined" in said


def test_lines_add_up_to_each_self_time(trace):
    rows = trace.json("report", "--by", "line", "--sort", "cpu")["rows"]
    hot = {(row["name"], row["inlined"], row["line"]) for row in rows if row["file"] == str(SOURCE)}

    assert hot >= {("work", "heavy", line("in heavy")), ("work", "light", line("in light")),
                   ("elsewhere", "light", line("in light")), ("work", None, line("own"))}
    assert rows[0]["sampled"] and rows[0]["cpu_self_ns"] == max(row["cpu_self_ns"] for row in rows)
    for name in ("work", "elsewhere", "main"):
        assert sum(row["wall_self_ns"] for row in rows if row["name"] == name) == (
            trace.report()[name]["wall_self_ns"])


def test_a_hidden_inlined_function_gives_its_time_to_the_calling_line(trace, dwell):
    text = dwell.run("report", "--by", "line", "--hide", "heavy", "-f", "work", "--format", "csv",
                     trace).stdout
    lines = {row["line"] for row in csv.DictReader(io.StringIO(text))}

    assert str(line("calls heavy")) in lines and str(line("in heavy")) not in lines


def test_a_hidden_callee_gives_its_time_to_the_calling_line(trace):
    rows = trace.json("annotate", "main", "--hide", "work")["rows"]

    assert sum(row["cpu_ns"] for row in rows if row["line"] == line("calls both")) >= (
        0.9 * trace.report()["work"]["cpu_total_ns"])


@pytest.mark.parametrize("command, status", [
    (["calls"], 1), (["tree", "--callers"], 1), (["report", "--under"], 0),
    (["report", "--function"], 0)], ids=str)
def test_every_reader_says_that_a_function_ran_only_inlined(trace, dwell, command, status):
    assert "'light' ran only inlined" in dwell.run(*command, "light", trace, status=status).stderr
    assert "inlined" not in dwell.run(*command, "absent", trace, status=status).stderr


def test_an_inlined_function_is_one_row(trace, dwell):
    plain, rows = trace.report(), trace.json("report", "--inlined")["rows"]
    [light] = [row for row in rows if row["name"] == "light"]

    assert "light" not in plain and light["line"] == line("in light") - 2
    assert is_near([light], plain["work"]["cpu_total_ns"] / 3, "cpu_self_ns")
    assert sum(row["wall_self_ns"] for row in rows) == sum(
        row["wall_self_ns"] for row in trace.json("report")["rows"])
    stacks = dwell.run("export", "--inlined", "--format", "folded", trace).stdout
    assert "main;work;light " in stacks and "main;elsewhere;light " in stacks


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_inlined_cxx_functions_have_short_names(dwell, compiler):
    report = record(dwell, source="questions/hot_methods.cc", compiler=compiler).report("--inlined")

    assert report["shapes::box::shake"]["cpu_self_ns"] > 30_000_000
    assert report["shapes::spin"]["cpu_self_ns"] > 30_000_000
    assert report["shapes::spin"]["calls"] == 1


def test_a_trace_without_samples_says_how_to_get_them(dwell):
    trace = record(dwell, "--no-sample")
    result = dwell.run("report", "--by", "line", trace)

    assert "(no samples)" in result.stdout and "--sample" in result.stderr
    assert "--sample" in dwell.run("annotate", "work", trace, status=1).stderr
    assert "--sample" in dwell.run("report", "--inlined", trace).stderr
    dwell.run("report", "--by", "line", "--sort", "calls", trace, status=2)
