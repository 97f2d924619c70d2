"""Sampling does no harm, at length and among other tools. Run by `./dev release-check sampling`."""

import signal
from pathlib import Path

import pytest

import emulation
import harness
import test_sampler
from scenarios import facts
from test_sampler import TICKS_ONLY, assert_sampled, build, check_harmless, record

PROGRAMS = Path(__file__).parent / "programs"
each_timer = pytest.mark.parametrize("under", [[], TICKS_ONLY], ids=["perf", "ticks"])


@pytest.fixture
def dwell(tmp_path):
    return harness.Dwell(tmp_path)


@pytest.fixture(scope="module")
def library():
    return harness.build(PROGRAMS / "searching.c", shared=True, instrument=False)


@pytest.mark.parametrize(("source", "case"), test_sampler.HARMLESS)
def test_ticks_alone(dwell, source, case):
    check_harmless(dwell, source, case, under=TICKS_ONLY)


@each_timer
@pytest.mark.parametrize(("source", "case", "rounds"), [
    ("signals.c", "short_waits", 20), ("signals.c", "ring_waits", 10),
    ("signals.c", "waits_for_all_signals", 10), ("processes.c", "execs_again", 300)])
def test_many_rounds(dwell, source, case, rounds, under):
    check_harmless(dwell, source, case, rounds, under=under)


@each_timer
def test_weights_stay_right_when_the_drain_restarts(dwell, under):
    report = record(dwell, build("processes.c"), "restarts_drain_midway", under=under).report()
    assert 0.8 < report["memchr"]["cpu_self_ns"] / report["memrchr"]["cpu_self_ns"] < 1.25


@pytest.mark.timing
def test_waits_of_ten_milliseconds_are_found(dwell):
    trace = record(dwell, build("waits.c"), "short_waits", options=["--budget=0"])
    waited_ns = sum(ns for _, ns in facts(trace.result.stderr, "waited"))
    assert trace.report()["first"]["wait_self_ns"] > 0.8 * waited_ns


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-Os", "-O2 -fno-omit-frame-pointer",
                                   "-O2 -fno-plt", "-O2 -fno-PIE -no-pie", "-O2 -fcf-protection"])
def test_stacks(dwell, compiler, flags):
    test_sampler.check_chain(dwell, "chain", *flags.split(), compiler=compiler)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_plts(dwell, linker, binding):
    test_sampler.check_plt(dwell, f"-fuse-ld={linker}", f"-Wl,-z,{binding}")


@pytest.mark.parametrize("option", ["--keep-last=4M", "--time=*", "--user-sys", "--exclude=search",
                                    "--sample"])
def test_options(dwell, option):
    program = build("signals.c", instrument=option == "--sample")
    assert_sampled(record(dwell, program, "changes_ids", options=[option]))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.parametrize("case", ["short_waits", "changes_ids", "own_profiler"])
def test_sanitizers(dwell, compiler, sanitizer, case):
    # Under ThreadSanitizer every function reads its return address, so only hooks can time it.
    program = build("signals.c", f"-fsanitize={sanitizer}", compiler=compiler,
                    instrument=sanitizer == "thread")
    trace = record(dwell, program, case, options=["--sample"],
                   under=["env", "TSAN_OPTIONS=report_bugs=0"])
    row = trace.report()["be_sampled"]
    assert row["cpu_self_ns"] < row["cpu_total_ns"] / 2


def test_strace(dwell):
    check_harmless(dwell, "signals.c", "changes_ids", under=["strace", "-f", "-o", "/dev/null"])


@pytest.mark.parametrize("case", ["resets_every_handler", "changes_ids"])
def test_gdb_does_not_stop_at_samples(dwell, case):
    trace = harness.Trace(dwell.directory / "debugged.trace")
    wrapper = " ".join(harness.launcher(trace, preload=True))
    output = harness.run("gdb", "-nx", "-batch", "-ex", f"set exec-wrapper {wrapper}", "-ex", "run",
                         "--args", build("signals.c"), case).stdout
    assert "exited normally" in output and "SIG33" not in output
    assert_sampled(trace)


@each_timer
def test_boost_fibers(dwell, under):
    program = harness.build(PROGRAMS / "searching_fibers.cc", instrument=False,
                            link=["-lboost_context", "-Wl,-z,now"])
    assert_sampled(record(dwell, program, under=under))


@each_timer
def test_go_with_a_patched_library(dwell, library, under):
    program = dwell.directory / "searching"
    harness.run("go", "build", "-o", program, PROGRAMS / "searching.go",
                env={"GOCACHE": harness.CACHE / "go", "CGO_LDFLAGS": library},
                timeout=harness.COMPILE_TIMEOUT_S)
    assert_sampled(record(dwell, program, under=under, options=["--patch=libsearching*"]))


@each_timer
def test_rust(dwell, library, under):
    program = dwell.directory / "searching"
    harness.run("rustc", "-O", "-o", program, f"-Clink-arg={library}", PROGRAMS / "searching.rs",
                timeout=harness.COMPILE_TIMEOUT_S)
    trace = record(dwell, program, "overflow", under=under, status=-signal.SIGABRT)
    assert "has overflowed its stack" in trace.result.stderr
    assert_sampled(trace)


@each_timer
def test_python_with_a_patched_library(dwell, library, under):
    script = f"""if True:
        import ctypes, faulthandler, signal, subprocess, threading
        faulthandler.enable()
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
        search = ctypes.CDLL("{library}").search_for_a_while
        threading.Thread(target=search).start()
        search()
        subprocess.run("true", check=True)
        signal.setitimer(signal.ITIMER_REAL, 0)"""
    assert_sampled(record(dwell, "/usr/bin/python3", "-c", script, under=under))


@pytest.mark.parametrize("flags", ["-O0", "-O2 -mbranch-protection=standard"])
def test_aarch64(dwell, monkeypatch, flags):
    emulation.build_runtime()
    emulation.install(monkeypatch)
    test_sampler.check_chain(dwell, "chain", *flags.split())
