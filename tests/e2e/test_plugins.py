"""Libraries are traced and named however they come and go."""

import shutil
from functools import partial

import pytest

from scenarios import MANY, TINY_RING, Library, Scenario, check

host = partial(Scenario, "plugins/host.c")
FIRST = Library("plugins/plugin.c", "libfirst.so", ("-DWORK=work_a",))
SECOND = Library("plugins/plugin.c", "libsecond.so", ("-DWORK=work_b",))
NAMESAKE = Library("plugins/plugin.c", "libfirst.so", ("-DWORK=work_b",))
LINKED = Library("plugins/plugin.c", "libfirst.so", ("-DWORK=work_a",), linked=True)
EARLY = Library("plugins/early_plugin.c", "libearly.so", linked=True)
THROWING = Library("plugins/throwing_plugin.cc", "libthrowing.so")


def loads(count):
    return {"plugin_loaded": count, "plugin_unloaded": count, "step": 2 * count}


ONE_RUN = loads(1) | {"plugin_run": 1, "work_a": 1}


@pytest.mark.scenarios(
    host("linked_library", ONE_RUN, libraries=(LINKED,),
         paths=("main/linked_library/plugin_run/work_a",)),
    host("linked_library", ONE_RUN, libraries=(LINKED,), label="untraced_host", instrument=False),
    host("found_through_runpath", ONE_RUN, libraries=(FIRST,)),
    host("deep_binding", ONE_RUN, libraries=(FIRST,)),
    host("relative_path_then_chdir", ONE_RUN, libraries=(FIRST,)),
    host("two_libraries_of_one_name", loads(2) | {"plugin_run": 2, "work_a": 1, "work_b": 1},
         libraries=(FIRST, NAMESAKE)),
    host("cxx_library_in_c_host", {"plugin_run": 1, "thrower": 1}, libraries=(THROWING,),
         apart=("thrower",)),
    host("constructors_before_the_tracer",
         loads(1) | {"jump_and_fork": 2, "jump": 2, "step": 2 * MANY + 3},
         libraries=(EARLY,), processes=3, env=TINY_RING),
    host("ring_fills_under_loader_lock",
         loads(50) | {"load_repeatedly": 1, "step_under_lock": 3, "step": 3 * MANY + 100},
         libraries=(FIRST,), env=TINY_RING),
)
def test_plugins(scenario, variant, dwell):
    check(scenario, variant, dwell)


@pytest.mark.scenarios(
    host("another_library_at_the_same_address",
         loads(6) | {"plugin_run": 6, "work_a": 3, "work_b": 3}, libraries=(FIRST, SECOND)))
def test_calls_go_to_the_library_that_was_loaded_then(scenario, variant, dwell):
    report = check(scenario, variant, dwell).report()
    # Optimised for size, the other two are shorter than a patch.
    others = ["plugin_loaded", "plugin_unloaded"] if "Os" not in variant.flags else []
    for name in ("plugin_run", *others):
        assert ({row["module"]: row["calls"] for row in report.named(name)}
                == {"libfirst.so": 3, "libsecond.so": 3})


@pytest.mark.scenarios(
    host("mostly_untraced_host", ONE_RUN, libraries=(FIRST,), instrument=False,
         env={"DWELL_NO_PATCH": "1"}))
def test_share_is_of_the_hosts_elapsed_time(scenario, variant, dwell):
    report = check(scenario, variant, dwell).report()
    assert report["elapsed_ns"] >= report["plugin_run"]["wall_total_ns"] + 200e6


def test_library_deleted_while_the_host_runs_is_still_named(build, dwell, preload):
    library = shutil.copy(build("plugins/plugin.c", shared=True), dwell.directory)
    trace = dwell.record(build("plugins/host.c"), "deletes_its_library", library, preload=preload)
    assert trace.report()["work"]["module"] == "libplugin.so"
