"""Which modules are patched, with which other options, and in which kinds of process."""

import pytest

import harness
import machine
from patched import build, each_budget, plugin, record

ROUNDS = 3000
HOST = {"main": 1, "ordinary": 1, "step": ROUNDS}
PLUGIN = {"plugin_run": 1, "work": ROUNDS}
PLUGIN_CASES = ["reloading", "reloading_from_threads", "locked"]


def host(*flags, using=None, **options):
    return build("host.c", *flags, link=[using or plugin()], **options)


def two_plugins():
    return plugin("first_work", name="libfirst.so"), plugin("second_work", name="libsecond.so")


def known_calls(trace):
    return {name: calls for name, calls in trace.report().calls().items() if name in HOST | PLUGIN}


def modules(trace):
    return {row["module"] for row in trace.report().traced()}


def test_the_program_and_its_own_libraries_are_patched(dwell, preload):
    trace = record(dwell, host(), "ordinary", preload=preload)
    assert (known_calls(trace), modules(trace)) == (HOST | PLUGIN, {"host", "libplugin.so"})
    assert not preload or trace.result.stderr == ""


@pytest.mark.parametrize(("options", "calls"), [
    (["--no-patch"], {}),
    (["--module=libplugin*"], PLUGIN),
    (["--module=host"], HOST),
    (["--exclude=work", "--exclude=ordinary"], {"main": 1, "step": ROUNDS, "plugin_run": 1}),
], ids=str)
def test_choosing_less(dwell, options, calls):
    assert known_calls(record(dwell, host(), "ordinary", options=options)) == calls


@pytest.mark.parametrize(("options", "calls"), [
    ([], {}), (["--patch=libplugin*"], {"plugin_run": 1})], ids=str)
def test_stripped_library_is_patched_on_request_by_its_exports(dwell, options, calls):
    trace = record(dwell, host(using=plugin("work", "-s")), "ordinary", options=options)
    assert known_calls(trace) == HOST | calls


@pytest.mark.parametrize(("hooks_in_host", "options", "calls"), [
    (True, [], HOST), (True, ["--patch=libplugin*"], HOST | PLUGIN), (True, ["--patch=host"], HOST),
    (False, [], PLUGIN), (False, ["--patch=host"], HOST | PLUGIN)], ids=str)
def test_beside_hooks_only_what_is_asked_for_is_patched(dwell, hooks_in_host, options, calls):
    program = host(using=plugin(instrument=not hooks_in_host), instrument=hooks_in_host)
    assert known_calls(record(dwell, program, "ordinary", options=options)) == calls


@each_budget
@pytest.mark.parametrize("more", [[], ["--libcalls"], ["--clock=exact", "--call-sites"]], ids=str)
def test_libc_is_patched_on_request(dwell, more, options):
    trace = record(dwell, host(), "ordinary", options=["--patch=libc*", *more, *options])
    assert known_calls(trace) == HOST | PLUGIN
    assert [row["calls"] for row in trace.report()["rows"]
            if "qsort" in (row["name"], *row["aliases"])] == [3]


@each_budget
@pytest.mark.parametrize("script", [
    "f() { echo $1 | tr a-z A-Z; }; for i in a b; do (f $i); done",
    "perl -MPOSIX -e 'eval { die 1 }; print floor(2.5)'",
], ids=["bash", "perl"])
def test_everything_in_a_stock_program_is_patched_on_request(dwell, script, options):
    trace = record(dwell, "bash", "-c", script, options=["--patch=*", *options])
    assert {"bash", "libc.so.6"} <= modules(trace)


@each_budget
@pytest.mark.parametrize("option", [
    "--libcalls", "--call-sites", "--unwind", "--throttle", "--user-sys", "--clock=exact",
    "--clock=wall", "--clock=none"])
def test_each_call_is_counted_once_with_other_options(dwell, option, options):
    trace = record(dwell, host(), "ordinary", options=[option, *options])
    assert known_calls(trace) == HOST | PLUGIN
    assert trace.report().calls().get("qsort") == (3 if option == "--libcalls" else None)


def test_time_overrules_the_budget_for_the_functions_that_it_names(dwell):
    report = record(dwell, host(), "ordinary", options=["--budget=0", "--time=wor?"]).report()
    assert report["work"]["estimated_calls"] == 0 < report["step"]["estimated_calls"]


@each_budget
@pytest.mark.parametrize("case", PLUGIN_CASES)
def test_plugins_come_and_go(dwell, case, options):
    record(dwell, host(), case, *two_plugins(), options=options)


@pytest.mark.parametrize(("flags", "calls"), [
    ("", [ROUNDS, 2 * ROUNDS]), ("-fuse-ld=lld -Wl,--icf=all", [3 * ROUNDS]),
    ("-fuse-ld=gold -Wl,--icf=all", [3 * ROUNDS])])
def test_names_at_one_address_share_a_count(dwell, flags, calls):
    trace = record(dwell, host("-ffunction-sections", *flags.split()), "several_names")
    assert sorted(row["calls"] for row in trace.report()["rows"] if "twin" in row["name"]) == calls


@pytest.mark.parametrize("policy", ["mdwe", "seccomp"])
def test_process_that_may_change_no_code_runs_on(dwell, policy):
    confine = ([harness.build("libcalls/no_new_code.c", instrument=False)] if policy == "mdwe"
               else [host(), "confined_from_the_start"])
    trace = record(dwell, host(), "ordinary", under=confine)
    assert known_calls(trace) == {} and "may not change or make code" in trace.result.stderr


@each_budget
def test_process_that_gives_up_the_right_later_runs_on(dwell, options):
    trace = record(dwell, host(), "confined_later", *two_plugins(), options=options)
    assert modules(trace) == {"host"} and "may not change or make code" in trace.result.stderr


@pytest.mark.parametrize("megabytes", [160, 1000])
def test_limit_on_address_space(dwell, megabytes):
    trace = record(dwell, host(), "reloading", *two_plugins(), preload=True,
                   under=["prlimit", f"--as={megabytes << 20}"])
    assert trace.report()["main"]["calls"] == 1


@machine.x86_only
def test_lack_of_memory_for_patching_is_named_as_the_cause(dwell):
    said = "".join(
        harness.run("prlimit", f"--as={kilobytes << 10}",
                    *harness.launcher(dwell.directory / f"{kilobytes}.trace", preload=True),
                    host(), "several_names", cwd=dwell.directory, status=None).stderr
        for kilobytes in range(68 << 10, 84 << 10, 256))
    assert "no free memory" in said and "may not change" not in said


def test_thread_without_memory_for_counters_says_so_and_times_its_calls(dwell):
    trace = record(dwell, host(), "thread_without_memory")
    assert trace.result.stderr.count("no memory for a thread's counters") == 1


@each_budget
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_sanitized_programs(dwell, compiler, sanitizer, options):
    program = host(f"-fsanitize={sanitizer}", compiler=compiler)
    trace = record(dwell, program, "ordinary", options=options, under=["setarch", "-R"],
                   env={"TSAN_OPTIONS": "atexit_sleep_ms=0"})
    assert known_calls(trace) == HOST | PLUGIN


@each_budget
def test_own_allocator_is_patched_and_sees_no_call_of_ours(dwell, options):
    program = harness.build("hosts/own_malloc.c", flags=["-O0", "-fno-builtin"], instrument=False)
    record(dwell, program, "traced_allocator", options=options)
