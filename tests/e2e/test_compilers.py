"""What compilers and linkers do to a function changes neither its count nor its time."""

from functools import partial

import pytest

from scenarios import Scenario, check

transformed = partial(Scenario, "compilers/transformed.c")
INLINED = {"outer": 2, "inner": 2}


@pytest.mark.scenarios(
    transformed("inlined_calls", INLINED, paths=("main/inlined_calls/outer/inner",), samples=4,
                needs_hooks=True),
    transformed("inlined_calls", INLINED, label="lld", link=("-fuse-ld=lld", "-fno-lto"),
                needs_hooks=True),
    transformed("inlined_calls", INLINED, label="gold", link=("-fuse-ld=gold", "-fno-lto"),
                needs_hooks=True),
    transformed("indirect_function", {"chosen": 1, "step": 1}, flags=("-fno-lto",)),
    Scenario("compilers/resolvers.c", "traced_resolver", {"chosen": 1}, flags=("-fno-lto",)),
    transformed("tail_calls", {"ping": 101, "pong": 100}, apart=("ping", "pong")),
    transformed("fortified_calls", {}, flags=("-O2", "-D_FORTIFY_SOURCE=2")),
    Scenario("compilers/strings.cc", "standard_strings", {"twice": 2}, label="gcc",
             compilers=("gcc",), flags=("-std=c++17",)),
    Scenario("compilers/strings.cc", "standard_strings", {"twice": 2}, label="after_inlining",
             compilers=("clang",), flags=("-std=c++17", "-finstrument-functions-after-inlining"),
             instrument=False),
)
def test_transformed_functions(scenario, variant, dwell):
    report = check(scenario, variant, dwell).report()
    assert [name for name in report.calls() if "+0x" in name] == []


@pytest.mark.parametrize("level", [2, 3])
def test_clangs_flags_link_fortified_calls_and_leave_their_wrappers_out(dwell, build, level):
    program = build("libcalls/fortified.c", compiler="clang",
                    flags=["-O2", "-U_FORTIFY_SOURCE", f"-D_FORTIFY_SOURCE={level}"])
    assert dwell.record(program).report().calls() == {"main": 1}
