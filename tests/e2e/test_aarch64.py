"""The runtime for AArch64, under qemu-user. With --full-matrix, it gets every scenario."""

import dataclasses
import itertools

import pytest

import machine

import emulation
import harness
import scenarios
import test_compilers
import test_exact_counts
import test_leaving_sideways
import test_libcalls
import test_locks
import test_patch_hazards
import test_patch_modules
import test_plugins
import test_processes
import test_signals
import test_threads
import test_unfriendly_hosts
import test_value_places
import test_values
from matrix import in_turns, only_in_full
from patched import BUDGETS
from test_libcalls import (  # noqa: F401
    test_arguments_and_results_are_intact, test_calls_that_do_not_simply_return,
    test_exceptions_pass_through, test_no_call_is_missed,
    test_plugins_stay_lazy_and_can_be_reloaded, test_threads_end_inside_library_calls,
    test_signal_handlers_call_and_unwind_at_any_instruction, test_versions_are_honoured)
from test_patch_hazards import (  # noqa: F401
    test_deep_recursion_is_not_taken_for_a_switch_of_stacks)

pytestmark = pytest.mark.viewers

FILES = [test_compilers, test_leaving_sideways, test_plugins, test_processes, test_signals,
         test_threads, test_unfriendly_hosts]
BEYOND_THE_EMULATOR = {
    # These fail even untraced, or need a tool or library that is only there for the host.
    "inlined_calls-lld", "another_library_at_the_same_address", "thousand_threads_at_once",
    "ordinary_work-jemalloc", "ordinary_work-address", "ordinary_work-thread", "system_and_popen",
    "every_exec_function", "spawn_with_any_environment",
    # qemu ignores MADV_WIPEONFORK, and makes a fork of a vfork.
    "fork_without_handlers", "raw_clone", "clone_with_own_stack", "vfork_child_makes_calls",
    "vfork_then_exec",
}
SLOW = {"ten_thousand_short_threads"}
# qemu's return from a signal is in no module, so a patched handler is only counted.
NOT_PATCHED = SLOW | {"handler_time_is_its_own"}
SAMPLE_PERIOD = 8
PATCHED_PERIOD = 2
PATCHED_BUILDS = ["patched-O0", "patched-O2", "patched-Os"]

ROUNDS = 20_000
ENTRIES = ["cbz", "tbnz", "b", "br", "adr", "adrp", "literal", "vector_literal", "key_b"]
PATCHED_CALLS = {
    "moved_instructions": {f"begins_with_{kind}": ROUNDS for kind in ENTRIES} | {"leaf": ROUNDS},
    "threads": dict.fromkeys(["middle", "leaf"], 4 * ROUNDS),
    "tail_calls": dict.fromkeys(["ping", "pong"], ROUNDS),
    "exceptions": dict.fromkeys(["passer", "thrower", "leaf"], ROUNDS),
    "faults": {"load": ROUNDS, "throw_fault": ROUNDS // 100},
    "backtraces": {"descend": 4, "leaf": 3, "print_backtrace": 1},
}
EXACT_CASES = ["signal_storm_with_jumps", "pauses", "deep_recursion", "many_threads", "forks",
               "short_lived_threads", "destructors", "threads_running_at_exit", "signal_storm"]
PROTECTED = "-mbranch-protection=standard"
PATCHED_FLAGS = ["-O2 -mbranch-protection=bti+pac-ret+leaf", "-O2", "-O0", "-Os",
                 f"-O2 {PROTECTED}", f"-O0 {PROTECTED}", f"-Os {PROTECTED}", "-O2 -fno-PIE -no-pie"]


def all_scenarios():
    for file in FILES:
        for name, test in vars(file).items():
            for mark in getattr(test, "pytestmark", []) if name.startswith("test_") else []:
                yield from mark.args if mark.name == "scenarios" else []


def pytest_generate_tests(metafunc):
    full = metafunc.config.getoption("full_matrix")
    if "exact_case" in metafunc.fixturenames:
        metafunc.parametrize("exact_case", EXACT_CASES if full else EXACT_CASES[:1])
    if "patched_flags" in metafunc.fixturenames:
        metafunc.parametrize("patched_flags", PATCHED_FLAGS if full else PATCHED_FLAGS[:1])
    if "emulated_scenario" in metafunc.fixturenames:
        possible = [scenario for scenario in all_scenarios()
                    if "gcc" in scenario.compilers and str(scenario) not in BEYOND_THE_EMULATOR]
        sample = [scenario for scenario in possible[::SAMPLE_PERIOD] if scenario.case not in SLOW]
        pairs = [(scenario, "O2") for scenario in (possible if full else sample)]
        patchable = [scenario for scenario in (possible if full else sample[::PATCHED_PERIOD])
                     if scenario.instrument and not scenario.needs_hooks
                     and scenario.case not in NOT_PATCHED]
        pairs += (itertools.product(patchable, PATCHED_BUILDS) if full
                  else zip(patchable, itertools.cycle(PATCHED_BUILDS)))
        metafunc.parametrize(("emulated_scenario", "kind"), pairs, ids=str)


@pytest.fixture(scope="module", autouse=True)
def runtime():
    emulation.build_runtime()


@pytest.fixture(autouse=True)
def emulate(monkeypatch, request):
    if "returning_twice" in request.node.name:
        machine.lacks("a real vfork under qemu")
    emulation.install(monkeypatch)


def test_scenarios(emulated_scenario, kind, dwell):
    if emulated_scenario.source.endswith("execs.c") or "directory" in emulated_scenario.case:
        emulated_scenario = dataclasses.replace(emulated_scenario, under=emulation.WITH_EXEC)
    if kind == "patched-O2":
        emulated_scenario = dataclasses.replace(emulated_scenario,
                                                flags=(*emulated_scenario.flags, PROTECTED))
    scenarios.check(emulated_scenario, scenarios.Variant("gcc", kind, preload=True), dwell)


@pytest.mark.parametrize("flags", [
    "-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt", "-fno-plt -O0", "-fno-PIE -no-pie", "-fuse-ld=gold",
    "-mbranch-protection=standard"])
@pytest.mark.full_matrix
def test_ways_to_call(dwell, flags):
    test_libcalls.check_plain_calls(dwell, flags.split())


@pytest.mark.parametrize("case, budget", in_turns(test_patch_hazards.RETURNING_CASES, BUDGETS))
def test_calls_and_returns(dwell, case, budget):
    test_patch_hazards.test_calls_and_returns(dwell, case, BUDGETS[budget])


@pytest.mark.parametrize("case, budget", in_turns(test_patch_modules.PLUGIN_CASES, BUDGETS))
@pytest.mark.full_matrix
def test_plugins_come_and_go(dwell, case, budget):
    test_patch_modules.test_plugins_come_and_go(dwell, case, BUDGETS[budget])


def test_locks_are_found_behind_their_guards(dwell):
    program = harness.build("locks/guards.cc", instrument=False, flags=["-O0", PROTECTED])
    assert test_locks.answers(dwell.record(program, options=["--locks"])) == test_locks.GUARDS


def test_signed_return_addresses_are_unwound(dwell):
    flag = "-mbranch-protection=standard"
    program = test_libcalls.caller(flag, source="libcalls/throwing.cc",
                                   using=test_libcalls.library(flag))
    assert test_libcalls.record(dwell, program).result.stdout == "203 300\n"


@pytest.mark.parametrize("flags", ["", "-fno-plt"])
def test_partly_instrumented_library_is_counted_once(dwell, flags):
    test_libcalls.test_partly_instrumented_library_is_counted_once(dwell, flags)


def check_patched(dwell, arguments, calls, is_all_timed, flags="-O2", **qemu_settings):
    program = harness.build("aarch64/patched.cc", "aarch64/entries.S", instrument=False,
                            flags=[*flags.split(), "-fnon-call-exceptions"])
    env = {f"QEMU_{name.upper()}": value for name, value in qemu_settings.items()}
    options = ["--time=*"] if is_all_timed else ["--budget=0"]
    trace = dwell.record(program, *arguments, options=options, env=env)
    assert trace.result.stdout == harness.run(program, *arguments, env=env).stdout
    assert scenarios.messages(trace.result.stderr) == []
    calls = calls | {name: told for name, told, _ in scenarios.facts(trace.result.stderr, "called")}
    report = trace.report()
    assert {name: report[name]["calls"] for name in calls} == calls
    assert not is_all_timed or not any(report[name]["estimated_calls"] for name in calls)
    assert report["complete"] and report["main"]["calls"] == 1 and not report.named("_start")
    return trace


@pytest.mark.parametrize("case, is_all_timed", in_turns(PATCHED_CALLS, [False, True]))
def test_patched_build(dwell, case, patched_flags, is_all_timed):
    check_patched(dwell, [case], PATCHED_CALLS[case], is_all_timed, patched_flags)


@pytest.mark.parametrize("is_all_timed", [False, True], ids=["counted", "timed"])
@pytest.mark.full_matrix
def test_patched_calls_are_interrupted_anywhere(dwell, patched_flags, is_all_timed):
    # Otherwise qemu delivers a signal only at a branch. The name depends on its version.
    trace = check_patched(dwell, ["signals"], {"handle_alarm": 500}, is_all_timed, patched_flags,
                          singlestep=1, one_insn_per_tb=1)
    assert is_all_timed or trace.report()["recur"]["estimated_calls"] > 0


@pytest.mark.parametrize("is_all_timed", [only_in_full(False), True], ids=["counted", "timed"])
@pytest.mark.parametrize("case, cpu", [
    ("fixed_registers", "cortex-a72"), ("scalable_registers", "max,sve-max-vq=1"),
    ("scalable_registers", "a64fx"), ("streaming_registers", "max,sme_fa64=off")])
def test_patched_call_keeps_every_register(dwell, case, cpu, is_all_timed):
    check_patched(dwell, [case], {"changes_nothing": ROUNDS}, is_all_timed, cpu=cpu)


def test_patched_calls_equal_the_programs_own_counts(dwell, exact_case):
    program = harness.build("exact/cases.c", flags=["-O2", PROTECTED], instrument=False)
    trace = dwell.record(program, exact_case, options=["--budget=0"])
    assert test_exact_counts.assert_exact(dwell, trace)["leaf"]["estimated_calls"] > 0


def test_patched_library_keeps_its_branch_protection(dwell):
    # Debian's start files would take the mark of protection away.
    library = harness.build("aarch64/guarded.c", flags=["-O2", PROTECTED, "-nostartfiles"],
                            shared=True, instrument=False)
    trace = check_patched(dwell, ["guarded_library", library], {"guarded": ROUNDS}, False)
    assert trace.result.stdout == "the branch was refused\n"


def test_patching_with_large_pages(dwell):
    check_patched(dwell, ["threads"], PATCHED_CALLS["threads"], False, pagesize=65536)


@pytest.mark.parametrize("flags", ["", "-fno-plt", f"-fno-plt {PROTECTED}"])
@pytest.mark.full_matrix
def test_library_calls_of_a_patched_program(dwell, flags):
    """With -fno-plt, the instruction that finds the GOT may be the one that is moved."""
    program = harness.build("aarch64/tail_caller.c", flags=["-O2", *flags.split()],
                            instrument=False)
    trace = test_libcalls.record(dwell, program, options=["--libcalls"])
    assert trace.report().calls() == {"main": 1, "pass_on": 100, "getppid": 100}


@pytest.mark.parametrize(("name", "flags"), [
    ("places", "-O0"), ("changed", "-O2"),
    *(only_in_full(name, flags) for name in test_value_places.SOURCES
      for flags in ("-O0 -gdwarf-4", "-O3", "-Os", "-O2 -flto"))])
def test_values_are_right_or_unknown(dwell, name, flags):
    test_value_places.test_values_are_right_or_unknown(dwell, harness.build, name, "gcc", flags)


@pytest.mark.parametrize("instrument", [False, True], ids=["patched", "hooks"])
def test_replay_shows_arguments_and_return_values(dwell, instrument):
    test_values.test_replay_shows_arguments_and_return_values(
        dwell, harness.build("values/calls.c", instrument=instrument))
