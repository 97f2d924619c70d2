"""dwell tune, checked by following its advice."""

import json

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


def test_program_that_is_cheap_to_trace_is_left_alone(dwell, build):
    trace = dwell.record(build("tuning/prefixes.c"), "nap")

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
