"""--libcalls: what is counted, and that the program does not notice."""

import re
import signal
from pathlib import Path

import pytest

import harness
import machine
from call_paths import tree_calls
from matrix import in_turns
from scenarios import facts

LIBCALLS = ["--libcalls", "--no-patch"]
ROUNDS = 20_000
DEEP = 100_000


def library(*flags, **options):
    # Without the last flag, clang calls a library's own functions directly.
    return harness.build("libcalls/library.c", shared=True, link=["-lm"],
                         flags=["-O2", *flags, "-fsemantic-interposition"],
                         **({"instrument": False} | options))


def caller(*flags, source="libcalls/caller.c", using=None, **options):
    return harness.build(source, flags=["-O2", *flags], link=[using or library(), "-lm"], **options)


def calls_in(trace, module="liblibrary.so"):
    return {row["name"]: row["calls"] for row in trace.report()["rows"] if row["module"] == module}


def record(dwell, *command, options=LIBCALLS, **run_options):
    """Also checks that the trace is whole, and the output what it is untraced."""
    trace = dwell.record(*command, options=options, **run_options)
    assert trace.result.stdout == harness.run(*command, cwd=dwell.directory, **run_options).stdout
    report = trace.report()
    assert (report["complete"], report["lost_events"]) == (True, 0)
    return trace


PLAIN_CALLS = {"add_one": 102, "add_two": 1, "only_called": 100, "chosen_at_load": 2,
               "address_of_add_one": 1, "call_back": 1}
BINDINGS = {
    "lazy": "-Wl,-z,lazy",
    "now": "-Wl,-z,relro,-z,now",
    "no-plt": "-fno-plt",
    "no-pie": "-fno-PIE -no-pie",
    "no-pie-no-plt": "-fno-PIE -no-pie -fno-plt",
    "cet": "-fcf-protection=full -Wl,-z,ibtplt",
}


def check_plain_calls(dwell, flags, compiler="gcc"):
    shared = library(*(flag for flag in flags if not flag.lower().endswith("pie")),
                     compiler=compiler)
    trace = record(dwell, caller(*flags, using=shared, compiler=compiler), "plain_calls")
    assert calls_in(trace) == PLAIN_CALLS
    # libc's ifunc chooses the vDSO's code for it.
    assert calls_in(trace, "libc.so.6")["time"] == 2
    assert tree_calls(trace)["main/plain_calls/call_back/callback/add_two/add_one"] == 2


@pytest.mark.parametrize("linker, binding", in_turns(["bfd", "gold", "lld", "mold"],
                                                     ["lazy", "now", "no-plt", "no-pie"]))
def test_every_linker_and_binding(dwell, linker, binding):
    check_plain_calls(dwell, [f"-fuse-ld={linker}", *BINDINGS[binding].split()])


@machine.x86_only
@pytest.mark.parametrize(("compiler", "binding"), [
    ("gcc", "cet"), ("gcc", "no-pie-no-plt"), ("clang", "lazy"), ("clang", "no-plt")])
def test_other_ways_to_call(dwell, compiler, binding):
    check_plain_calls(dwell, BINDINGS[binding].split(), compiler)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_pointer_that_is_also_called_stays_equal(dwell, compiler):
    record(dwell, caller("-fno-plt", compiler=compiler), "pointer_in_register")


def test_bare_preload_and_uninstrumented_program(dwell):
    trace = dwell.record(caller(instrument=False), "plain_calls", preload=True,
                         env={"DWELL_LIBCALLS": "1", "DWELL_NO_PATCH": "1"})
    assert calls_in(trace) == PLAIN_CALLS
    assert tree_calls(trace)["call_back/add_two/add_one"] == 2


def test_arguments_and_results_are_intact(dwell):
    assert set(calls_in(record(dwell, caller(), "arguments")).values()) == {ROUNDS}


@machine.x86_only
@pytest.mark.parametrize("options", [LIBCALLS, [*LIBCALLS, "--unwind"]], ids=" ".join)
@pytest.mark.parametrize(("feature", "width"), [("avx", 32), ("avx512f", 64)])
def test_wide_vectors_are_intact(dwell, feature, width, options):
    if feature not in Path("/proc/cpuinfo").read_text().split():
        machine.lacks(feature)
    flags = [f"-m{feature}", f"-DVECTOR_BYTES={width}"]
    program = caller(*flags, "-DROUNDS=2000", using=library(*flags), instrument=False)
    # libc then chooses string functions that clear the upper halves.
    trace = record(dwell, program, "arguments", options=options,
                   env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512VL,-AVX512F"})
    assert calls_in(trace)["weigh_vectors"] == 2000


@pytest.mark.parametrize(("case", "paths"), {
    "tail_calls": {"forward/add_two/add_one": 2, "look_up": 1, "dlsym": 1},
    "jumps": {"call_back/jump_out/siglongjmp": ROUNDS, "__sigsetjmp": ROUNDS, "only_called": 1},
    "returning_twice": {"getcontext": 1, "setcontext": 2, "vfork": 1, "only_called": 1},
    "fork_in_callback": {"call_back/split/fork": 1, "only_called": 2},
    "backtraces": {"call_back/check_backtrace/backtrace": 1},
}.items(), ids=lambda value: value if isinstance(value, str) else "")
def test_calls_that_do_not_simply_return(dwell, case, paths):
    found = tree_calls(record(dwell, caller(), case), "--no-fold")
    assert {path: found.get(f"main/{case}/{path}") for path in paths} == paths


@pytest.mark.parametrize(("case", "calls"), [
    ("tail_calls", {"ping": DEEP + 1, "pong": DEEP}),
    ("deep_callbacks", {"call_back": DEEP}),
    ("coroutines", {"call_back": 7}),
])
def test_no_call_is_missed(dwell, case, calls):
    assert calls.items() <= calls_in(record(dwell, caller(), case)).items()


@pytest.mark.parametrize("flag", ["-fexceptions", "-fno-exceptions"])
def test_threads_end_inside_library_calls(dwell, flag):
    assert calls_in(record(dwell, caller(flag), "thread_endings")) == {"call_back": 2, "add_one": 2}


def test_signal_handlers_call_and_unwind_at_any_instruction(dwell):
    trace = record(dwell, caller(), "signal_storm")
    told = {function: least for function, least, _ in facts(trace.result.stderr, "called")}
    assert len(told) == 2 and told.items() <= calls_in(trace).items()


@pytest.mark.parametrize("instrument", [False, True])
def test_exceptions_pass_through(dwell, instrument):
    trace = record(dwell, caller(source="libcalls/throwing.cc", instrument=instrument))
    assert trace.result.stdout == "203 300\n"
    assert calls_in(trace)["call_back"] == 300
    assert tree_calls(trace)["main/only_called" if instrument else "only_called"] == 1


def test_other_unwinders_pass_through(dwell):
    program = harness.build("libcalls/caller.c", flags=["-O2", "-Dbacktrace=unw_backtrace"],
                            link=[library(), "-lm", "-lunwind"])
    record(dwell, program, "backtraces")


def test_gdb_shows_the_whole_stack(dwell):
    launcher = " ".join(map(str, harness.launcher(dwell.directory / "t", preload=True)))
    shown = harness.run("gdb", "-nx", "-batch", "-ex", f"set exec-wrapper {launcher}",
                        "-ex", "break callback", "-ex", "run", "-ex", "backtrace", "--args",
                        caller(), "plain_calls", env={"DWELL_LIBCALLS": "1"}).stdout
    frames = re.findall(r"^#\d+ +(?:0x\w+ in )?(\w+)", shown, re.MULTILINE)
    assert frames == ["callback", "call_back", "dwell_landings", "dwell_call_sites",
                      "plain_calls", "run_case", "main"]


def test_versions_are_honoured(dwell):
    def versioned(name, number, *flags):
        path = harness.PROGRAMS / "libcalls" / f"version{number}.map"
        return harness.build("libcalls/versioned.c", shared=True, instrument=False, name=name,
                             flags=[f"-DVERSION={number}", f"-Wl,--version-script={path}",
                                    f"-Wl,-soname,{name}", *flags])

    other = versioned("libother.so", 1)
    wanted = versioned("libwanted.so", 2, "-DWITH_OLD")
    program = harness.build("libcalls/asking.c",
                            link=["-Wl,--no-as-needed", library("-Wl,-soname,libother.so"), wanted])
    trace = record(dwell, program, env={"LD_LIBRARY_PATH": f"{other.parent}:{wanted.parent}"})
    assert trace.result.stdout == "2 0\n" * 3
    assert (trace.report().calls()["answer"], calls_in(trace, "libother.so")) == (6, {})


def test_plugins_stay_lazy_and_can_be_reloaded(dwell):
    plugin = harness.build("libcalls/plugin.c", shared=True, instrument=False, link=["-Wl,-z,lazy"])
    trace = record(dwell, harness.build("libcalls/host.c"), "reloading", plugin, library())
    assert calls_in(trace) == {"only_called": 100}


@pytest.mark.parametrize("flags", ["", "-fno-plt", "-fuse-ld=mold"])
def test_partly_instrumented_library_is_counted_once(dwell, flags):
    shared = library(*flags.split(), "-finstrument-functions-exclude-function-list=only_called,"
                     "choose,address_of", instrument=True)
    counted = calls_in(record(dwell, caller(using=shared), "plain_calls"))
    # An ifunc's choice records itself, under its own name.
    counted["chosen_at_load"] = counted.pop("implementation")
    assert counted == PLAIN_CALLS


@pytest.mark.parametrize("flags", ["", "-fno-PIE -no-pie"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_inline_wrappers_are_not_counted_twice(dwell, compiler, flags):
    program = harness.build("libcalls/fortified.c", compiler=compiler,
                            flags=["-O2", "-D_FORTIFY_SOURCE=2", *flags.split()])
    rows = record(dwell, program).report()["rows"]
    # The wrappers that newer releases of glibc have for clang call a checking open().
    opening = "__open_2" if " __open_2" in harness.run("nm", "-u", program).stdout else "open"
    for name in (opening, "read", "pread", "fgets", "memmove"):
        assert [row["calls"] for row in rows
                if row["name"] == name and row["module"] == "libc.so.6"] == [3], name


@pytest.mark.parametrize(("patterns", "names"), [
    (["liblibrary*"], set(PLAIN_CALLS)),
    (["add_*", "time"], {"add_one", "add_two", "time"}),
])
def test_only_some_libraries_or_names(dwell, patterns, names):
    options = [f"--libcalls-only={pattern}" for pattern in [*patterns, "nonesuch"]]
    trace = record(dwell, caller(instrument=False), "plain_calls", options=[*options, "--no-patch"])
    assert trace.report().calls() == {name: PLAIN_CALLS.get(name, 2) for name in names}
    assert re.findall("'(.*)' matched nothing", trace.result.stderr) == ["nonesuch"]


@pytest.mark.parametrize("option", ["--clock=exact", "--clock=none", "--call-sites", "--throttle",
                                    "--exclude=add_two"])
def test_with_other_options(dwell, option):
    trace = record(dwell, caller(), "plain_calls", options=[*LIBCALLS, option])
    assert calls_in(trace) == {name: count for name, count in PLAIN_CALLS.items()
                               if name not in option}


@machine.x86_only
def test_calls_from_too_many_places_are_still_counted(dwell):
    trace = record(dwell, caller(source="libcalls/many_sites.c", instrument=False))
    assert calls_in(trace) == {"add_one": 1_100_000}
    assert trace.result.stderr.count("counted but not timed") == 1


def test_process_that_may_make_no_code_runs_on(dwell):
    program = harness.build("libcalls/no_new_code.c", instrument=False)
    if harness.run(program, "true", status=None).returncode == machine.EXIT_SKIP:
        machine.lacks("Linux 6.3")
    trace = dwell.record(program, caller(), "plain_calls", options=LIBCALLS)
    assert "may not make code" in trace.result.stderr
    assert (trace.report()["callback"]["calls"], calls_in(trace)) == (1, {})


def test_killed_process_keeps_its_names(dwell):
    trace = dwell.record(caller(), "killed", options=LIBCALLS, status=None)
    assert trace.result.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL)
    assert tree_calls(trace)["main/killed/call_back/die/raise"] == 1


@pytest.mark.parametrize("script", [
    'f() { echo "$1" | tr a-z A-Z; }; for i in a b; do (f $i); done; eval "(" 2>&1; echo $?',
    "perl -MPOSIX -MList::Util=sum -e 'eval { die 1 }; print sum(map { floor(sqrt) } 1..999)'",
    "/usr/bin/python3 -c 'import ctypes, json, math; print(json.dumps(math.sin(1)), "
    "ctypes.CDLL(None).abs(-3))'",
    "rm -rf r; git init -q r; cd r; seq 99 >f; git add f; git write-tree; git grep -c 9",
    "printf 'all: a b\\na b:\\n\\t@echo $@ >$@.txt\\n' | make -s -j2 -f -; cat a.txt b.txt",
    "echo 'double f(double x) { return x * __builtin_sin(2); }' | gcc -O2 -S -xc -o - -",
    "seq 50000 | sort -r --parallel=2 | cksum",
], ids=["bash", "perl", "python3", "git", "make", "gcc", "sort"])
def test_stock_programs_give_the_same_output(dwell, script):
    trace = record(dwell, "bash", "-c", script)
    assert trace.result.stdout and calls_in(trace, "libc.so.6")["malloc"] > 0


@machine.x86_only
def test_counts_agree_with_ltrace(dwell):
    program = caller(instrument=False)
    table = harness.run("ltrace", "-c", "-x", "@liblibrary.so", "-L", program, "plain_calls").stderr
    theirs = {name: int(calls) for calls, name in re.findall(r"(\d+) (\w+)$", table, re.MULTILINE)}
    ours = calls_in(record(dwell, program, "plain_calls"))
    del ours["chosen_at_load"]  # ltrace counts an ifunc's resolver too.
    assert ours == {name: theirs.get(name) for name in ours}


@pytest.mark.timing
@pytest.mark.parametrize("processes", [1, 50])
def test_user_and_system_time_are_told_apart(dwell, processes):
    program = harness.build("libcalls/splitting.c", instrument=False)
    script = f'for i in $(seq {processes}); do "$0" {2 / processes}; done'
    trace = dwell.record("sh", "-c", script, program, options=[*LIBCALLS, "--user-sys"])
    report = trace.report("--module", "libc*", "--sort", "user")
    assert report["rows"][0]["name"] == "memchr"
    for name, mode in (("memchr", "user"), ("read", "sys")):
        row = report[name]
        assert row["user_self_ns"] + row["sys_self_ns"] == row["cpu_self_ns"]
        assert row[f"{mode}_self_ns"] >= 0.9 * row["cpu_self_ns"]
