"""dwell tune, checked by following its advice."""

import json
import re

import pytest

import harness


def advise(dwell, trace, *options):
    """Writes dwell.exclude and dwell.flags, and returns the JSON."""
    return json.loads(dwell.run("tune", "--format", "json", *options, trace).stdout)


def predicted(advice, way):
    return {row["symbol"]: row["calls"] for row in advice["rows"] if not row[f"excluded_by_{way}"]}


def traced(trace):
    return {row["symbol"]: row["calls"] for row in trace.report()["rows"]}


def rebuild(dwell, compiler, source, *flags, response="@dwell.flags"):
    harness.run(compiler, "-g", *flags, response, harness.PROGRAMS / source, "-o", "tuned",
                cwd=dwell.directory, timeout=harness.COMPILE_TIMEOUT_S)
    return dwell.directory / "tuned"


def test_exclusion_file_leaves_out_tiny_hot_functions(dwell, build):
    program = build("tuning/prefixes.c")
    advice = advise(dwell, dwell.record(program))
    again = dwell.record(program, options=["--exclude-from", "dwell.exclude"])

    assert traced(again) == predicted(advice, "file") == {"main": 1, "get_input": 1, "rare_step": 1}
    assert advice["with_file"]["calls"] == 3
    assert advice["with_file"]["slowdown"] < advice["now"]["slowdown"]
    assert advice["with_file"]["event_bytes"] < advice["now"]["event_bytes"]


def test_forecasts_have_two_digits_and_are_said_to_be_rough(dwell, build):
    text = " ".join(dwell.run("tune", dwell.record(build("tuning/prefixes.c"))).stdout.split())

    assert len(re.findall(r"about (\d\.\d|\d\d0*)x the CPU time", text)) == 3
    assert "rough forecasts" in text


def test_gcc_flags_spare_a_function_that_matters_and_say_so(dwell, build):
    trace = dwell.record(build("tuning/prefixes.c"))
    advice = advise(dwell, trace)
    flags = dwell.run("tune", "--flags", "gcc", trace)

    assert flags.stdout == (dwell.directory / "dwell.flags").read_text()
    assert "cannot name get " in flags.stderr and "get_input" in flags.stderr
    remaining = traced(dwell.record(rebuild(dwell, "gcc", "tuning/prefixes.c", "-O2")))
    assert remaining == predicted(advice, "gcc")
    assert {"get", "get_input"} <= remaining.keys() and "step" not in remaining


def test_gcc_flags_spell_cxx_names_as_gcc_does(dwell, build):
    advice = advise(dwell, dwell.record(build("tuning/spellings.cc")), "--budget", 1)
    again = dwell.record(rebuild(dwell, "g++", "tuning/spellings.cc", "-O2"))

    assert traced(again) == predicted(advice, "gcc")
    calls = again.report().calls()
    assert {name for name in calls if not name.startswith(("std::", "__gnu_cxx::"))} == {
        "main", "shapes::pair::put_all", "shapes::point::plot"}
    assert sum(calls.values()) < 2000


@pytest.mark.full_matrix
def test_real_interpreter_keeps_what_matters_and_loses_its_hot_calls(dwell, duktape):
    advice = advise(dwell, dwell.record(duktape(), 3))
    program = rebuild(dwell, "gcc", harness.WORKLOADS / "duktape_main.c", f"-I{harness.DUKTAPE}",
                      harness.DUKTAPE / "duktape.c", "-Wl,--no-as-needed", "-lm")
    remaining = traced(dwell.record(program, 3))

    assert remaining.keys() == predicted(advice, "gcc").keys()
    assert {row["symbol"] for row in advice["rows"] if row["matters"]} <= remaining.keys()
    assert sum(remaining.values()) < advice["now"]["calls"] / 10


def test_clang_is_instrumented_after_inlining(dwell, build):
    trace = dwell.record(build("tuning/prefixes.c"))
    dwell.run("tune", "--flags", "clang", "-o", "clang.flags", trace)
    dwell.run("tune", "-o", "hot", trace)
    program = rebuild(dwell, "clang", "tuning/prefixes.c", "-O0", response="@clang.flags")

    assert not list(dwell.directory.glob("dwell.*"))
    assert traced(dwell.record(program, options=["--exclude-from", "hot"])).keys() == {
        "main", "get_input", "rare_step"}


def test_kept_functions_stay(dwell, build):
    trace = dwell.record(build("tuning/prefixes.c"))
    advice = advise(dwell, trace, "--keep", "rare_*", "--keep", "get")

    assert {"get", "rare_step", "step"} <= predicted(advice, "gcc").keys()
    assert "step" not in predicted(advice, "file") and "get" in predicted(advice, "file")
    assert "matches nothing" in dwell.run("tune", "--keep", "absent", trace).stderr


@pytest.mark.timing
def test_program_that_is_cheap_to_trace_is_left_alone(dwell, build):
    trace = dwell.record(build("tuning/prefixes.c"), "compute")

    assert "No function is worth leaving out" in dwell.run("tune", "--budget", 50, trace).stdout
    assert (dwell.directory / "dwell.flags").read_text() == "-finstrument-functions\n"


def test_files_that_were_edited_are_kept(dwell, build, tmp_path):
    trace = dwell.record(build("tuning/prefixes.c"))
    for edit in ("first\n", "second\n"):
        for name in ("dwell.exclude", "dwell.flags"):
            (tmp_path / name).write_text(edit)
        assert "dwell.flags.~" in dwell.run("tune", trace).stderr
    assert "kept as" not in dwell.run("tune", trace).stderr

    assert {path.name: path.read_text() for path in tmp_path.glob("*~")} == {
        "dwell.exclude.~1~": "first\n", "dwell.exclude.~2~": "second\n",
        "dwell.flags.~1~": "first\n", "dwell.flags.~2~": "second\n"}
    assert "step" in (tmp_path / "dwell.exclude").read_text().split()


def test_trace_without_times_is_refused(dwell, build):
    trace = dwell.record(build("tuning/prefixes.c"), options=["--clock=none"])

    assert "--clock=none" in dwell.run("tune", trace, status=1).stderr


@pytest.mark.timing
def test_waiting_changes_no_choice_and_a_lock_stays(dwell, build):
    program = build("tuning/waiting.cc")
    for arguments in ([], ["idle"]):
        trace = dwell.record(program, *arguments)
        advice = advise(dwell, trace)
        for way in ("file", "gcc"):
            out = {row["name"] for row in advice["rows"] if row[f"excluded_by_{way}"]}
            assert out >= {"tiny", "dispatch", "Mutex::Release"} and "Mutex::Lock" not in out
        assert advice["plain_ns"] < 100_000_000 and advice["now"]["slowdown"] > 1.5


def test_a_trace_without_cpu_time_gets_a_warning(dwell, build):
    trace = dwell.record(build("tuning/prefixes.c"), options=["--clock=wall"])

    assert "waiting looks like work" in dwell.run("tune", trace).stderr


@pytest.mark.parametrize("flag", ["-O2", "-flto", "-gsplit-dwarf"])
def test_gcc_flags_keep_what_earlier_builds_left_out(dwell, flag):
    first = dwell.run("flags", "--no-system-headers").stdout.split()
    trace = dwell.record(rebuild(dwell, "g++", "tuning/headers.cc", *first[:-1], flag,
                                 response=first[-1]))
    for options, expected in ((["--keep", "second"], {"main": 1, "second": 100000}),
                              ([], {"main": 1})):
        advice = advise(dwell, trace, *options)
        trace = dwell.record(rebuild(dwell, "g++", "tuning/headers.cc", flag))
        assert trace.report().calls() == expected
        assert advice["with_gcc"]["calls"] == sum(expected.values())


def test_both_files_keep_what_the_recording_left_out(dwell, build):
    program = build("tuning/prefixes.c")
    advise(dwell, dwell.record(program, options=["--exclude", "rare_*", "--exclude", "step",
                                                 "--module", "prefixes"]))

    assert (dwell.directory / "dwell.exclude").read_text().splitlines()[1:] == [
        "get", "rare_*", "step"]
    assert "step" not in traced(dwell.record(rebuild(dwell, "gcc", "tuning/prefixes.c")))


def test_the_suggested_flags_work_from_any_directory(dwell, build, tmp_path):
    said = dwell.run("tune", dwell.record(build("tuning/prefixes.c"))).stdout
    (tmp_path / "below").mkdir()
    harness.run("gcc", re.search(r"(@\S+)'", said)[1], harness.PROGRAMS / "tuning/prefixes.c",
                cwd=tmp_path / "below")

    assert "step" not in traced(dwell.record(tmp_path / "below/a.out"))


def test_the_size_forecast_follows_the_calls_that_stay(dwell, build):
    trace = dwell.record(build("tuning/prefixes.c"))
    advice = advise(dwell, trace, "--keep", "get")

    assert 0.3 < advice["with_file"]["event_bytes"] / advice["now"]["event_bytes"] < 0.9
