"""Calls in signal handlers are recorded, and the tracer takes no signal of the program's."""

from functools import partial

import pytest

from scenarios import MANY, TINY_RING, Scenario, check

handlers = partial(Scenario, "signals/handlers.c")
STORM = {"handler_interrupts_hook": 1, "afterwards": 1}


def storm(case, **options):
    path = f"main/{case}/handler_interrupts_hook/afterwards"
    return handlers(case, STORM, paths=(path,), apart=("handler", "step"), **options)


def direct_storm(case, **options):
    return handlers(case, {"afterwards": 1}, paths=(f"main/{case}/afterwards",), apart=("step",),
                    **options)


@pytest.mark.scenarios(
    direct_storm("handler_interrupts_hook"),
    direct_storm("handler_interrupts_hook", label="tiny_ring", env=TINY_RING),
    direct_storm("handler_interrupts_hook", label="exact_clock", env={"DWELL_CLOCK": "exact"}),
    direct_storm("handler_jumps_out_of_hook"),
    direct_storm("handler_jumps_out_of_hook", label="tiny_ring", env=TINY_RING),
    storm("handlers_interrupt_each_other", env=TINY_RING),
    storm("alternate_stack_below"),
    storm("alternate_stack_above"),
    handlers("handler_time_is_its_own", {"interrupted": 1, "slow_handler": 1},
             paths=("main/handler_time_is_its_own/interrupted/slow_handler",)),
    handlers("first_call_is_in_handler", {"handler": 4, "in_handler": 4}, threads=5),
    handlers("blocked_signal_stays_pending", {"step": MANY, "afterwards": 1}),
    handlers("signal_settings_are_untouched", {"step": MANY}),
)
def test_signals(scenario, variant, dwell):
    check(scenario, variant, dwell)
