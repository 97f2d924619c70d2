"""--exclude, --exclude-from, --module, --throttle and --clock=none."""

import fnmatch
import json
import re

import pytest

ALL = {"main": 1, "churn": 1, "tiny": 10, "outer": 1, "nap": 1, "inner": 1, "plugin_run": 1,
       "plugin_helper": 2}


@pytest.fixture
def host(build):
    return [build("filters/host.c"), build("filters/plugin.c", shared=True)]


def without(*names):
    return {name: calls for name, calls in ALL.items() if name not in names}


def test_an_excluded_call_gives_its_time_to_its_caller_and_keeps_its_callees(host, dwell):
    report = dwell.record(*host, 10, options=["--exclude", "nap"]).report()
    assert report.calls() == without("nap")
    assert report["outer"]["wall_self_ns"] >= 29_000_000


def test_patterns_apply_to_a_library_loaded_later(host, dwell):
    trace = dwell.record(*host, 10, options=["--exclude", "plugin_h*", "--exclude", "t?ny"])
    assert trace.report().calls() == without("plugin_helper", "tiny")
    assert "matched" not in trace.result.stderr


@pytest.mark.parametrize("pattern, left", [("caf?", {"cafés"}),
                                           ("caf??", {"cafe", "café", "caf中"})])
def test_a_question_mark_matches_one_character_of_any_length(build, dwell, pattern, left):
    trace = dwell.record(build("filters/accents.c"), options=["--exclude", pattern])
    assert set(trace.report().calls()) == left | {"main"}


def test_a_bare_preload_takes_the_same_filters(host, dwell):
    trace = dwell.record(*host, 10, preload=True, env={"DWELL_EXCLUDE": "plugin_h*;tiny"})
    assert trace.report().calls() == without("plugin_helper", "tiny")


def test_only_the_chosen_module_is_recorded(host, dwell):
    trace = dwell.record(*host, 10, options=["--module", "libplugin*"])
    assert trace.report().calls() == {"plugin_run": 1, "plugin_helper": 2}


@pytest.mark.parametrize("option", ["--exclude", "--module"])
def test_a_pattern_that_matches_nothing_is_reported(host, dwell, option):
    trace = dwell.record(*host, 10, options=[option, "no_such_thing", "--exclude", "main"])
    assert "no_such_thing" in trace.result.stderr
    assert "main" not in trace.result.stderr


def test_an_exclusion_file_as_people_save_it(host, dwell, tmp_path):
    listing = tmp_path / "exclude.txt"
    listing.write_bytes(b"\xef\xbb\xbftiny\r\n\r\n# outer\r\n  nap  # sleeps\r\n\tplugin_h*")
    trace = dwell.record(*host, 10, options=["--exclude-from", listing])
    assert trace.report().calls() == without("tiny", "nap", "plugin_helper")


@pytest.mark.parametrize("pattern", ["std::*", "nlohmann::*::lexer::*", "*::operator*", "*::~*"])
def test_cxx_patterns_mean_what_they_do_in_a_report(json_program, dwell, pattern):
    everything = dwell.record(json_program(), 1).report().calls()
    left = dwell.record(json_program(), 1, options=["--exclude", pattern]).report().calls()
    assert len(left) < len(everything)
    assert left == {name: calls for name, calls in everything.items()
                    if not fnmatch.fnmatchcase(name, pattern)}


def test_every_cxx_name_in_a_report_can_be_excluded(json_program, dwell, tmp_path):
    names = dwell.record(json_program(), 1).report().calls()
    listing = tmp_path / "exclude.txt"
    # The manual says that a conversion to a class needs a pattern.
    patterns = [re.sub(r"operator \w+::.*", "operator *", name) for name in names if name != "main"]
    listing.write_text("\n".join(patterns))
    trace = dwell.record(json_program(), 1, options=["--exclude-from", listing])
    assert trace.report().calls() == {"main": 1}


@pytest.mark.parametrize("option", ["--throttle", "--clock=none"])
def test_counts_stay_exact(json_program, dwell, option):
    exact = dwell.record(json_program(), 1).report().calls()
    assert dwell.record(json_program(), 1, options=[option]).report().calls() == exact


@pytest.mark.timing
def test_a_throttled_function_has_an_estimate_and_the_rest_stay_timed(host, dwell):
    trace = dwell.record(*host, 1_000_000, options=["--throttle"])
    report, measured_ns = trace.report(), json.loads(trace.result.stdout)["churn_ns"]
    assert report["tiny"]["calls"] == 1_000_000
    assert report["tiny"]["estimated_calls"] > 800_000
    assert report["tiny"]["cpu_self_ns"] == pytest.approx(measured_ns, rel=0.15)
    assert report["churn"]["cpu_total_ns"] == pytest.approx(measured_ns, rel=0.15)
    assert report["nap"]["estimated_calls"] == 0
    assert report["nap"]["wall_self_ns"] >= 29_000_000


def test_a_trace_that_mixes_clocks_says_so(host, dwell):
    dwell.record(*host, 10, options=["--clock=none"], output="mixed")
    trace = dwell.record(*host, 10, options=["--append"], output="mixed")
    assert "mixes modes of --clock" in dwell.run("report", trace).stderr
