"""What `dwell record` and `dwell info` say about patching."""

import shutil

import pytest

import counted
import harness
from counted import COUNTING, words


@pytest.mark.parametrize("options, complaint", [
    (["--budget", "-1"], "--budget takes a percentage"),
    (["--budget", "five"], "--budget takes a percentage"),
    (["--patch", "libm*", "--no-patch"], "--no-patch forbids"),
])
def test_a_mistake_is_named(dwell, options, complaint):
    assert complaint in dwell.run("record", *options, "true", status=2).stderr
    assert not list(dwell.directory.iterdir())


def test_the_summary_has_all_calls(dwell):
    trace = dwell.record(counted.hot(), 50, options=["--budget", "0.0%"])
    info = trace.info()

    assert info["calls"] == sum(counted.calls(50).values())
    assert info["counted_calls"] == sum(row["estimated_calls"] for row in trace.report()["rows"])
    assert f"recorded {info['calls']:,} calls" in trace.result.stderr
    assert f"{info['counted_calls']:,} of them were only counted" in trace.result.stderr


def test_patterns_that_match_nothing_are_named(dwell):
    trace = dwell.record(counted.hot(), 1, options=[
        "--time", "le?f", "--time", "misspelt", "--patch", "hot", "--patch", "libabsent.so",
        "--time", "caller"])

    assert trace.result.stderr.splitlines()[1:] == [
        "dwell: the pattern 'libabsent.so' matched nothing",
        "dwell: the pattern 'misspelt' matched nothing",
        "dwell: the pattern 'caller' matched nothing; did you mean 'knows_its_caller'?"]


def test_an_empty_trace_has_its_real_cause(dwell):
    def complaint(*command, options=()):
        stderr = dwell.record(*command, options=options).result.stderr
        assert "no calls were recorded" in stderr
        return stderr

    stripped = shutil.copy(counted.hot(), dwell.directory / "bare")
    harness.run("strip", stripped)

    assert "bare is stripped" in complaint(stripped, 1)
    assert "add --patch 'bare'" in complaint("env", stripped, 1)
    assert "add --patch 'bare'" in complaint(stripped, 1, options=["--time", "*"])
    asked = complaint(stripped, 1, options=["--patch", "bar?"])
    assert "bare has no symbols, debug file or exports" in asked and "add --patch" not in asked
    assert "system directory" in complaint("true") and "--patch 'true'" in complaint("true")
    assert "statically linked" in complaint(counted.hot("-static"), 1)
    assert "--no-patch was given" in complaint(counted.hot(), 1, options=["--no-patch"])
    assert "filters" in complaint(counted.hot(), 1, options=["--exclude", "*"])


def test_info_says_what_was_patched_and_why_not(dwell):
    trace = dwell.record(counted.hot(), 1, options=COUNTING)
    patches = {module["name"]: module["patch"] for module in trace.info()["modules"]}
    patch = patches["hot"]
    exceptions = {row["name"]: row for row in patch["exceptions"]}
    text = words(dwell.run("info", "--all", trace).stdout)

    assert patches["libc.so.6"] is None
    assert patch["reason"] is None and patch["patched"] >= len(counted.calls())
    assert patch["functions"] - patch["patched"] == sum(
        not row["counted"] for row in exceptions.values())
    assert exceptions["knows_its_caller"]["counted"] and "leaf" not in exceptions
    assert f"hot: {patch['patched']} of {patch['functions']} functions" in text
    assert "1 only counted, as it uses its return address: knows_its_caller" in text
    assert all(name in text for name in exceptions)
