"""A trace of each released format keeps opening, whole.

A fixture is never recorded again, and the JSON beside it is what `report --raw` first said of it.
The two runs of format-N.trace are of tests/programs/fixture.c, the second with --call-sites
--throttle --user-sys. format-2-release.trace is of fixture_release.c and names/padding.cc, with
--args handle --locks --budget 0.1. Its image is compressed, and libc's image is left out.
"""

import json
import shutil

import pytest

import harness

FOLDER = harness.ROOT / "tests" / "fixtures"
FIXTURES = sorted(FOLDER.glob("format-?.trace"))
RELEASE_BUILD = harness.Trace(FOLDER / "format-2-release.trace")
FIGURES = ["calls", "wall_self_ns", "wall_total_ns", "cpu_self_ns", "cpu_total_ns", "line"]


@pytest.fixture(params=FIXTURES, ids=lambda path: path.stem)
def trace(request):
    return harness.Trace(request.param)


def test_there_is_a_fixture_of_every_format(build, dwell):
    recorded = next(dwell.record(build("fixture.c")).path.glob("*.process")).read_bytes()
    version = int.from_bytes(recorded[8:12], "little")
    assert [path.stem for path in FIXTURES] == [f"format-{i + 1}" for i in range(version)]


def test_a_run_can_be_added(trace, build, dwell):
    before = trace.report("--raw")
    shutil.copytree(trace, dwell.directory / "old.trace")
    after = dwell.record(build("fixture.c"), options=["--append"], output="old.trace").report()
    assert after["runs"] == before["runs"] + 1
    assert after.calls() == {name: calls // 2 * 3 for name, calls in before.calls().items()}
    assert [problem for problem in after["problems"] if "killed" not in problem] == []


def format_1_checksum(words):
    """Of five 64-bit words."""
    def mix(state, word):
        state = (state ^ word) * 0x9e3779b97f4a7c15 % 2**64
        return state ^ state >> 29

    total = mix(0, 8 * len(words))
    for lane, last in enumerate([words[4], 0, 0, 0]):
        total = mix(total, mix(mix(lane + 1, words[lane]), last))
    return total


def test_a_build_without_a_build_id_has_the_key_that_format_1_gave_it(build, dwell):
    """Otherwise a run that is added to an old trace would seem to be of another build."""
    program = build("fixture.c", link=["-Wl,--build-id=none"])
    file = program.stat()
    key = format_1_checksum([file.st_dev, file.st_ino, file.st_size,
                             *divmod(file.st_mtime_ns, 10**9)])
    modules = dwell.record(program).info()["modules"]
    assert [module["build"] for module in modules if module["instrumented"]] == [f"{key:016x}"]


def test_calls_are_those_of_the_program(trace):
    once = {"main": 1, "compute": 1, "nap": 1, "jump": 1, "switch_stacks": 1, "coroutine": 1,
            "die": 1, "fibonacci": 21891 + 15}
    assert trace.report().calls() == {name: 2 * calls for name, calls in once.items()}


@pytest.mark.parametrize("path", [*FIXTURES, RELEASE_BUILD.path], ids=lambda path: path.stem)
def test_figures_are_as_they_were(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    report = harness.Trace(path).report("--raw")
    assert report["elapsed_ns"] == expected["elapsed_ns"]
    for row in expected["rows"]:
        assert [report[row["name"]][key] for key in FIGURES] == [row[key] for key in FIGURES]


def test_nothing_is_amiss_but_the_killed_child(trace, dwell):
    info = trace.info()
    assert [problem for problem in info["problems"] if "killed" not in problem] == []
    assert [process["threads"][0]["final_stack"] for process in info["processes"]
            if process["ending"] == "killed"] == [["main", "die"]] * 2
    assert "  die (defined at fixture.c:47)\n" in dwell.run("info", trace).stdout
    assert "computed" in dwell.run("replay", "--depth", 2, trace).stdout


def test_a_release_build_keeps_its_counts_samples_values_and_locks():
    trace = RELEASE_BUILD
    assert trace.report().calls() == {"main": 1, "handle": 2, "contend": 1, "step": 40_000_000}
    assert [problem for problem in trace.info()["problems"] if "killed" not in problem] == []

    hottest = max(trace.json("report", "--by", "line")["rows"], key=lambda row: row["cpu_self_ns"])
    assert (hottest["name"], hottest["line"], hottest["sampled"]) == ("step", 19, True)

    groups = trace.json("calls", "handle", "--by", "name")["rows"]
    assert {group["arg_name"]: group["calls"] for group in groups} == {"first": 1, "second": 1}

    (lock,) = trace.json("locks")["rows"]
    assert (lock["lock"], lock["contended"]) == ("table_lock", 1)
    assert (lock["waiters"][0]["name"], lock["holders"][0]["name"]) == ("contend", "main")


def test_waiting_does_not_outrank_the_hot_lines():
    """This trace was recorded on a busy machine."""
    def first_lines(*options):
        return [row["line"] for row in RELEASE_BUILD.json("report", "--by", "line", "--limit", 2,
                                                          *options)["rows"]]

    assert first_lines() == [19, 21]
    assert first_lines("--sort", "self") == [None, 19]


def test_time_that_no_sample_divides_is_not_said_to_be_own_code(dwell):
    """contend() spends its time in pthread_mutex_lock()."""
    assert "its own code, or untimed callees" in dwell.run("calls", "contend", RELEASE_BUILD).stdout


def test_a_part_of_a_run_with_few_samples_is_not_told_to_repeat_it():
    notice = RELEASE_BUILD.report("--from", "300ms")["notices"][-1]
    assert notice.startswith("This part of the run is too short") and "--repeat" not in notice
