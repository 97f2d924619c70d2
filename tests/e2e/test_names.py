"""Functions get their names, files and lines, from the trace alone."""

import json
import re
import shutil
import socket
from pathlib import Path

import pytest

import harness
from scenarios import COMPILERS, with_bind_mount

CALLS = {"main": 1, "twin": 3, "call_other_twin": 1, "inlined": 1, "original": 2, "exported": 1,
         "internal": 1}
NO_BUILD_ID = "-Wl,--build-id=none"


@pytest.fixture
def make_app(build, dwell):
    """Puts the program `app` and its library into the test's directory, free to be changed."""
    def make(*flags, compiler="gcc"):
        library = build("names/library.c", shared=True)
        program = build("names/main.c", "names/other.c", compiler=compiler, flags=["-O2", *flags],
                        link=[f"-L{library.parent}", "-llibrary", "-Wl,-rpath,$ORIGIN"], name="app")
        shutil.copy(library, dwell.directory)
        return Path(shutil.copy(program, dwell.directory))
    return make


def assert_named(report):
    assert report.calls() == CALLS
    assert {Path(row["file"]).name: row["calls"] for row in report.named("twin")} == {
        "main.c": 1, "other.c": 2}
    for row in report["rows"]:
        line = Path(row["file"]).read_text().splitlines()[row["line"] - 1]
        assert f"{row['name']}(" in line, row
    assert report["internal"]["module"] == report["exported"]["module"] == "liblibrary.so"
    assert report["inlined"]["module"] == "app"


def split_debug_data(program, debug_file):
    debug_file.parent.mkdir(exist_ok=True, parents=True)
    harness.run("objcopy", "--only-keep-debug", program, debug_file)
    harness.run("strip", program)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["-fPIE -pie", "-fno-PIE -no-pie", "-gdwarf-4", "-gz",
                                   "-flto", "-fuse-ld=lld", NO_BUILD_ID])
def test_every_kind_of_function(make_app, dwell, compiler, flags):
    assert_named(dwell.record(make_app(*flags.split(), compiler=compiler)).report())


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("is_separate", [False, True], ids=["inside", "separate"])
def test_debug_data_compressed_with_zstd(make_app, dwell, compiler, is_separate):
    program = holder = make_app(compiler=compiler)
    if is_separate:
        holder = dwell.directory / "app.debug"
        split_debug_data(program, holder)
    harness.run("objcopy", "--compress-debug-sections=zstd", holder)
    assert "ZSTD" in harness.run("readelf", "--section-details", holder).stdout
    if is_separate:
        harness.run("objcopy", f"--add-gnu-debuglink={holder}", program)
    assert_named(dwell.record(program).report())


def test_without_debug_data(make_app, dwell):
    report = dwell.record(make_app("-g0")).report()
    assert report.calls() == CALLS
    assert sorted(row["calls"] for row in report.named("twin")) == [1, 2]
    assert (report["main"]["file"], report["main"]["line"]) == (None, None)


def test_stripped_functions_show_as_module_and_offset(make_app, dwell):
    program = make_app()
    address = re.search(r"^0*(\w+) T main$", harness.run("nm", program).stdout, re.MULTILINE)[1]
    harness.run("strip", program)
    calls = dwell.record(program).report().calls()
    assert calls[f"app+0x{address}"] == calls["exported"] == 1
    assert sum(calls.values()) == sum(CALLS.values())


@pytest.mark.parametrize("place", ["app.debug", ".debug/app.debug"])
def test_debug_file_found_by_debuglink(make_app, dwell, preload, place):
    program = make_app()
    debug_file = dwell.directory / place
    split_debug_data(program, debug_file)
    harness.run("objcopy", f"--add-gnu-debuglink={debug_file}", program)
    trace = dwell.record(program, preload=preload)
    assert_named(trace.report())
    program.unlink()
    debug_file.unlink()
    assert_named(trace.report())


@pytest.mark.parametrize("flags", [[], [NO_BUILD_ID]], ids=["build_id", "no_build_id"])
@pytest.mark.parametrize("place, stale_place", [("app.debug", ".debug/app.debug"),
                                                (".debug/app.debug", "app.debug")])
def test_debug_file_of_another_build_is_passed_over(make_app, build, dwell, flags, place,
                                                    stale_place):
    program = make_app(*flags)
    debug_file = dwell.directory / place
    split_debug_data(program, debug_file)
    harness.run("objcopy", f"--add-gnu-debuglink={debug_file}", program)
    other = shutil.copy(build("fixture.c", link=flags), dwell.directory / "other")
    split_debug_data(other, dwell.directory / stale_place)
    trace = dwell.record(program)
    debug_file.unlink()
    assert_named(trace.report())
    assert "main" not in dwell.record(program).report().calls()


def test_debug_file_found_by_build_id(make_app, dwell):
    program = make_app("-Wl,--build-id=0xabcdef0123456789")
    split_debug_data(program, dwell.directory / "lib/debug/.build-id/ab/cdef0123456789.debug")
    installed = with_bind_mount(dwell.directory / "lib/debug", "/usr/lib/debug")
    trace = dwell.directory / "trace"
    harness.run(*installed, *harness.launcher(trace), program)
    result = harness.run(*installed, harness.DWELL, "report", "--format", "json", trace)
    assert_named(harness.Report(json.loads(result.stdout)))


@pytest.mark.parametrize("flags", [[], [NO_BUILD_ID]], ids=["build_id", "no_build_id"])
def test_trace_outlives_its_program(make_app, build, dwell, preload, flags):
    program = make_app(*flags)
    trace = dwell.record(program, preload=preload)
    program.write_bytes(build("names/mangled.cc").read_bytes())
    assert_named(trace.report())
    program.unlink()
    program.with_name("liblibrary.so").unlink()
    assert_named(harness.Trace(trace.path.rename(dwell.directory / "moved")).report())


@pytest.mark.parametrize("flags", [[], [NO_BUILD_ID]], ids=["build_id", "no_build_id"])
def test_program_rebuilt_in_place_between_two_runs(make_app, dwell, flags):
    for name in ("first", "other"):
        program = make_app(*flags, f"-Dinlined={name}")
        trace = dwell.record(program, preload=True, output="both.trace")
    calls = trace.report().calls()
    assert (calls["first"], calls["other"], calls["main"]) == (1, 1, 2)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_cxx_names_are_demangled_and_short(build, dwell, compiler):
    trace = dwell.record(build("names/mangled.cc", compiler=compiler))
    report = trace.report()
    assert report["shapes::Circle::area"]["symbol"] == "_ZNK6shapes6Circle4areaEv"
    assert {row["symbol"] for row in report.named("shapes::parse")} == {
        "_ZN6shapes5parseEv", "_ZN6shapes5parseEi"}
    assert report["shapes::twice"]["calls"] == 1
    (literal,) = [name for name in report.calls() if name.startswith('operator""')]
    dwell.run("export", "--format", "chrome", "-o", "chrome.json", trace)
    events = json.loads((dwell.directory / "chrome.json").read_text())["traceEvents"]
    assert literal in {event.get("name") for event in events}


def test_symbols_are_not_loaded_into_the_traced_process(build, dwell):
    def peak_kb(program):
        launcher = harness.launcher(dwell.directory / f"{program.name}.trace", preload=True)
        return int(harness.run("time", "--format=%M", *launcher, program).stderr)

    stripped = build("names/many_symbols.c", flags=["-s"], name="stripped")
    program = build("names/many_symbols.c")
    assert peak_kb(program) - peak_kb(stripped) < program.stat().st_size / 1024 / 2


def test_debuginfod_is_not_asked(make_app, dwell):
    program = make_app()
    harness.run("strip", program)
    with socket.create_server(("127.0.0.1", 0)) as server:
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
               "DEBUGINFOD_CACHE_PATH": dwell.directory / "cache", "DEBUGINFOD_TIMEOUT": 1}
        dwell.run("report", dwell.record(program, env=env), env=env)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
