"""Frames that are left without a return end when they were left."""

from functools import partial

import pytest

from scenarios import MANY, TINY_RING, Scenario, check


def resumes(source, case, calls, **expectations):
    """A case that goes on to call afterwards(), which must appear right below it."""
    paths = {"paths": (f"main/{case}/afterwards",)}
    return Scenario(source, case, calls | {"afterwards": 1}, **(paths | expectations))


jump = partial(resumes, "sideways/jumps.c")
exception = partial(resumes, "sideways/exceptions.cc")
context = partial(resumes, "sideways/contexts.c")
cancellation = partial(Scenario, "sideways/cancellation.c")
ENDED_THREAD = {"worker": 1, "descend": 3, "clean_up": 1, "step": 1, "destroy_data": 1}


@pytest.mark.scenarios(
    jump("longjmp_from_callee", {"descend": 5, "by_longjmp": 1}, apart=("descend",)),
    jump("longjmp_within_recursion", {"recurse": 6, "by_longjmp": 1}, apart=("by_longjmp",),
         paths=("main/longjmp_within_recursion/recurse/recurse/recurse/afterwards",)),
    jump("longjmp_to_untraced_function", {"descend": 3, "by_bare_longjmp": 1}, apart=("descend",)),
    jump("longjmp_many_times", {"descend": 60_000, "by_longjmp": 20_000}, env=TINY_RING),
    jump("siglongjmp_from_handler", {"descend": 3, "by_signal": 1, "jumping_handler": 1},
         apart=("descend", "jumping_handler")),
    jump("jump_without_libc", {"descend": 3, "by_builtin": 1}, apart=("descend",)),
    jump("exit_in_callee", {"descend": 3, "by_exit": 1}, status=7, paths=(), apart=("descend",)),
    jump("alloca_moves_the_stack", {"grow_frame": 17, "step": 17}, apart=("grow_frame",)),
    jump("exit_without_entry", {"exit_unentered": 1}, needs_hooks=True),
)
def test_jumps(scenario, variant, dwell):
    check(scenario, variant, dwell)


@pytest.mark.scenarios(
    exception("throw_from_callee", {"descend": 5, "thrower": 1}, apart=("descend",)),
    exception("rethrow_within_recursion", {"recurse": 6, "thrower": 1}, apart=("thrower",),
              paths=("main/rethrow_within_recursion/recurse/recurse/recurse/afterwards",)),
    exception("catch_in_untraced_function", {"descend": 3, "thrower": 1}, apart=("descend",)),
    exception("throw_many_times", {"descend": 6000, "thrower": 2000}, env=TINY_RING),
    exception("catch_while_unwinding",
              {"guarded": 1, "Guard::~Guard": 1, "descend": 3, "thrower": 2, "step": 1},
              apart=("guarded",)),
    exception("throw_from_library", {"misuse_library": 1}, apart=("misuse_library",)),
)
def test_exceptions(scenario, variant, dwell):
    check(scenario, variant, dwell)


@pytest.mark.scenarios(
    cancellation("pthread_exit_in_callee", ENDED_THREAD | {"by_pthread_exit": 1},
                 apart=("descend",)),
    cancellation("cancel_blocked_thread", ENDED_THREAD | {"await_cancellation": 1},
                 apart=("descend",)),
    cancellation("hooks_are_no_cancellation_points", {"step": MANY}, env=TINY_RING),
    cancellation("cancel_inside_hook", {"step_until_cancelled": 10}, env=TINY_RING),
)
def test_threads_that_end_in_a_callee(scenario, variant, dwell):
    check(scenario, variant, dwell)


@pytest.mark.scenarios(
    context("suspended_coroutine_is_not_charged",
            {"slow_coroutine": 1, "quick_coroutine": 1, "resume": 6, "yield": 4, "step": 2},
            apart=("slow_coroutine", "quick_coroutine", "resume", "yield")),
    context("many_coroutines",
            {"quick_coroutine": 2000, "resume": 6000, "yield": 4000, "step": 4000},
            apart=("quick_coroutine",), env=TINY_RING),
    context("abandoned_coroutine", {"quick_coroutine": 2, "resume": 2, "yield": 2, "step": 2},
            apart=("quick_coroutine",)),
    context("setcontext_as_a_jump", {"go_back": 1}, apart=("go_back",)),
    Scenario("sideways/contexts.c", "coroutine_moves_between_threads",
             {"quick_coroutine": 1, "resume_elsewhere": 1, "resume": 3, "yield": 2, "step": 2},
             warns=True),
    Scenario("sideways/contexts.c", "stacks_switched_by_hand",
             {"fiber": 1, "enter_fiber": 100, "leave_fiber": 100, "step": 100},
             paths=("fiber/leave_fiber", "main/stacks_switched_by_hand/enter_fiber")),
    resumes("sideways/coroutines.cc", "cxx_coroutine_on_two_threads",
            {"resume_task": 10, "step": 9}, flags=("-std=c++20",)),
)
def test_coroutines(scenario, variant, dwell):
    check(scenario, variant, dwell)
