"""Code that could notice a stub or a landing does what it does untraced."""

import re

import pytest

import harness
import machine
import scenarios
from call_paths import tree_calls
from matrix import in_turns
from patched import BUDGETS, build, each_budget, plugin, record

RETURNING_CASES = ["return_addresses", "loader_by_tail_call", "loader_by_pointer",
                   "endless_tail_calls", "errno_is_kept"]


def returning():
    return build("returning.c", link=[f"-Wl,--enable-new-dtags,-rpath,{plugin().parent}"])


def unwinding():
    return build("unwinding.cc", "-fnon-call-exceptions", link=["-rdynamic", "-lboost_context"])


@machine.x86_only
@pytest.mark.parametrize("options", [*BUDGETS.values(), ["--unwind"], ["--clock=exact"]], ids=str)
@pytest.mark.parametrize("case", ["every_register", "results_and_live_values"])
def test_registers_are_kept(dwell, case, options):
    record(dwell, build("registers.c", "-fipa-ra"), case, options=options,
           env={"DWELL_BUFFER": "128K"})


@each_budget
@pytest.mark.parametrize("case", RETURNING_CASES)
def test_calls_and_returns(dwell, case, options):
    assert "too many places" not in record(dwell, returning(), case, options=options).result.stderr


@each_budget
def test_deep_recursion_is_not_taken_for_a_switch_of_stacks(dwell, options):
    trace = record(dwell, returning(), "deep_recursion", options=options)
    paths = {path: calls for path, calls in tree_calls(trace).items() if "bottom" in path}
    assert all(path.startswith("main/deep_recursion/") for path in paths), paths
    assert sum(calls for path, calls in paths.items() if path.endswith("bottom")) == 20


@machine.x86_only
def test_calls_without_frames_nest(dwell):
    calls = tree_calls(record(dwell, build("frameless.c"), options=BUDGETS["timed"]))
    assert calls["main/outer/middle/inner/leaf"] == 100000


def test_jump_into_a_function_that_a_tail_call_reached(dwell):
    calls = tree_calls(record(dwell, returning(), "jump_after_tail_call"))
    assert calls["main/jump_after_tail_call/tail_call_land/land/step"] == 1


@each_budget
@pytest.mark.parametrize(("program", "case"), [(returning, "context_fibers"),
                                               (unwinding, "boost_fiber")])
def test_first_function_of_a_fiber_is_timed(dwell, program, case, options):
    row = record(dwell, program(), case, options=options).report()["first_in_fiber"]
    assert row["estimated_calls"] == 0 and row["wall_total_ns"] >= 20e6 * row["calls"]


@machine.x86_only
@each_budget
def test_more_call_sites_than_16_bits_hold(dwell, options):
    trace = record(dwell, build("assembly.c"), "many_call_sites", options=options)
    assert "too many places" not in trace.result.stderr
    assert options != BUDGETS["timed"] or trace.report()["step"]["estimated_calls"] == 0


@machine.x86_only
@each_budget
def test_caller_without_an_unwind_table_keeps_its_return_address(dwell, options):
    record(dwell, build("assembly.c"), "caller_without_unwind_table", options=options)


@each_budget
def test_backtrace_from_a_fault_in_a_moved_instruction(dwell, options):
    trace = record(dwell, unwinding(), "fault_in_moved_instruction", options=options)
    assert trace.result.stdout.count("read_first call_reader outermost main") == 6


@each_budget
@pytest.mark.parametrize("case", ["exception_from_moved_instruction", "signal_at_every_instruction",
                                  "cancellation"])
def test_unwinding(dwell, case, options):
    record(dwell, unwinding(), case, options=options)


@each_budget
def test_frames_that_were_left_are_closed(dwell, options):
    trace = record(dwell, unwinding(), "exceptions_and_jumps", options=options)
    assert tree_calls(trace)["main/exceptions_and_jumps/afterwards"] == 1


@pytest.mark.parametrize("when, budget", in_turns(["set_first", "set_later"], scenarios.BUDGETS))
def test_gdb_stops_and_shows_the_whole_stack(dwell, when, budget):
    earlier, variables = ["break main"] if when == "set_later" else [], scenarios.BUDGETS[budget]
    trace = harness.Trace(dwell.directory / "debugged.trace")
    commands = [f"set exec-wrapper {' '.join(map(str, harness.launcher(trace, preload=True)))}",
                *earlier, *["run"] * len(earlier), "break at_the_bottom",
                "continue" if earlier else "run", "backtrace -4", "finish", "delete", "continue"]
    shown = harness.run("gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands),
                        "--args", returning(), "deep_recursion", env=variables).stdout
    frames = re.findall(r"^#\d+ +(?:0x\w+ in )?(\w+)", shown, re.MULTILINE)
    assert frames[-2:] == ["run_case", "main"]
    assert "deep_recursion finished" in shown and "exited normally" in shown
    assert trace.report()["descend"]["calls"] == 100_000
