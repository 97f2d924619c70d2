"""Children and new images are traced, and what they inherit is not counted again."""

from functools import partial

import pytest

from scenarios import MANY, TINY_RING, Scenario, check

forks = partial(Scenario, "processes/forks.c")
execs = partial(Scenario, "processes/execs.c")
BOTH_STEP = {"split": 1, "in_child": 1, "step": 100 + 2 * MANY}


def images(count, steps=0):
    """The calls of a program that starts itself anew `count` times."""
    return {"main": 1 + count, "new_image": count, "step": 10 * count + steps}


@pytest.mark.scenarios(
    forks("plain_fork", BOTH_STEP, processes=2, paths=("main/plain_fork/in_child",)),
    forks("fork_without_handlers", BOTH_STEP, processes=2, env=TINY_RING),
    forks("raw_clone", BOTH_STEP, processes=2),
    forks("clone_with_own_stack", {"cloned": 1, "step": 2 * MANY}, processes=2, env=TINY_RING),
    forks("child_returns_from_main", {"split": 1, "in_child": 1, "step": 100}, processes=2,
          apart=("split",)),
    forks("fork_from_many_threads", {"fork_repeatedly": 8, "step": 40 * 6000}, processes=41,
          env=TINY_RING),
    forks("traced_fork_handlers", {"step": 3}, processes=2),
    forks("vfork_child_makes_calls", {"step": 10 + MANY}, threads=1),
    forks("daemon_outlives_parent", {"in_child": 1, "step": MANY}, processes=2),
    forks("same_pid_twice", {"step": 2 * MANY}, processes=3, threads=3),
    forks("tracer_has_no_children", {"step": MANY}, threads=1),
)
def test_copied_processes(scenario, variant, dwell):
    check(scenario, variant, dwell)


@pytest.mark.scenarios(
    execs("exec_keeps_earlier_calls", images(1, MANY) | {"replace_image": 1}, processes=2),
    execs("every_exec_function", images(9) | {"replace_image": 9}, processes=19),
    execs("exec_with_null_environment", images(1) | {"replace_image": 1}, processes=2),
    execs("failed_exec", {"step": 3 * MANY, "afterwards": 1}, env=TINY_RING,
          paths=("main/failed_exec/afterwards",)),
    execs("exec_from_second_thread", images(1, 100) | {"replace_image": 1, "exec_in_thread": 1},
          processes=2),
    execs("vfork_then_exec", images(3) | {"replace_image": 3, "afterwards": 1}, processes=4,
          apart=("replace_image",), paths=("main/vfork_then_exec/afterwards",)),
    execs("spawn_with_any_environment", images(6), processes=7),
    execs("system_and_popen", images(2), processes=None),
)
def test_new_images(scenario, variant, dwell):
    check(scenario, variant, dwell)
