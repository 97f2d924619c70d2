"""record --args: values reach the trace with their own calls, and do the program no harm."""

import csv
import io
import json

import pytest

import exports
import harness
import page_data


@pytest.fixture(params=[False, True], ids=["patched", "hooks"])
def caller(build, request):
    return build("values/calls.c", instrument=request.param)


def record(dwell, caller, case, *specs, options=(), **more):
    asked = [f"--args={spec}" for spec in specs]
    return dwell.record(caller, case, options=[*asked, *options], **more)


def lines(trace, *options):
    """The text of each call of the replay, without its columns of times."""
    text = harness.run(harness.DWELL, "replay", *options, trace).stdout
    return [line[42:].strip() for line in text.splitlines()]


def values(trace, name):
    text = harness.run(harness.DWELL, "replay", "--no-fold", "--format", "csv", trace).stdout
    rows = csv.DictReader(io.StringIO(text))
    return [json.loads(row["values"] or "{}") for row in rows if row["name"] == name]


def test_replay_shows_arguments_and_return_values(dwell, caller):
    shown = lines(record(dwell, caller, "few", "add*", "fibonacci"))
    first = shown.index(f"add(left=-1, right={2**62}) = {2**62 - 1}")
    assert shown[first + 1:first + 8] == [
        "add_by_tail_call(one=7) {", "add(left=7, right=100) = 107", "} add_by_tail_call = 107",
        "fibonacci(n=2) {", "fibonacci(n=1) = 1", "fibonacci(n=0) = 0", "} fibonacci = 1"]


def test_timeline_exports_have_each_calls_values(dwell, caller):
    trace = record(dwell, caller, "few", "fibonacci")
    expected = [{"n": 2, "return": 1}, {"n": 1, "return": 1}, {"n": 0, "return": 0}]
    chrome = exports.read_chrome(exports.export(dwell, "out.json", trace)[0])
    assert [one.values for one in exports.slices(chrome, "fibonacci")] == expected
    perfetto = exports.read_perfetto(exports.export(dwell, "out.pftrace", trace)[0])
    assert [one.values for one in exports.slices(perfetto, "fibonacci")] == [
        {name: str(value) for name, value in call.items()} for call in expected]


def test_the_page_has_the_values_of_slices_and_slowest_calls(dwell, caller):
    data = page_data.unpack(page_data.write_page(dwell, record(dwell, caller, "few", "fibonacci")))
    for table in data["timeline"]["slices"], data["slowest"]:
        assert sorted(filter(None, table["values"])) == ["(n=0) = 0", "(n=1) = 1", "(n=2) = 1"]


def test_nothing_is_recorded_unless_asked_for(dwell, caller):
    trace = record(dwell, caller, "few")
    assert trace.json("info")["has_values"] is False
    assert "=" not in "".join(lines(trace))
    trace = record(dwell, caller, "few", "add")
    assert trace.json("info")["has_values"] is True
    assert "holds the program's own data" in dwell.run("info", trace).stdout
    assert "fibonacci x2" in lines(trace)


def test_every_call_has_its_own_values_across_blocks(dwell, caller):
    trace = record(dwell, caller, "many", "add", "take_text")
    assert values(trace, "add") == [{"left": i, "right": -3 * i, "return": -2 * i}
                                    for i in range(120_000)]


def test_a_signal_handler_never_gives_a_call_wrong_values(dwell, caller):
    found = values(record(dwell, caller, "under_signals", "add"), "add")
    whole = [call for call in found if len(call) == 3]
    assert all(call["left"] + call["right"] == call["return"] for call in whole)
    assert all(call["right"] in (-3 * call["left"], call["left"]) for call in whole)
    assert len(whole) > 30_000


def test_strings_stay_text_and_bad_pointers_do_not_fault(dwell, caller):
    trace = record(dwell, caller, "pointers", "take_text", "take_node:node->next->id")
    texts = [line.removeprefix("take_text(text=").removesuffix(") = 1")
             for line in lines(trace) if line.startswith("take_text")]
    assert texts[3].startswith("0x")
    assert texts[:3] + texts[4:] == ['""', r'"\"<b>\x1b[2J\n\xff"', "NULL", '"edge"', '"xxx"...',
                                     f'"{"y" * 240}"...', '"kept"']
    assert [call["node->next->id"] for call in values(trace, "take_node")] == [5, None, None]


def test_a_killed_child_keeps_its_values(dwell, caller):
    found = values(record(dwell, caller, "in_child", "add"), "add")
    assert sorted(call["return"] for call in found) == [3, 7]


def test_a_call_that_is_left_by_a_jump_has_no_return_value(dwell, caller):
    shown = lines(record(dwell, caller, "jumps", "jump_out", "add"))
    assert "jump_out(code=9) (did not return)" in shown and "add(left=1, right=1) = 2" in shown


def test_a_library_is_planned_unseen_and_may_be_loaded_again(dwell, caller, build):
    library = build("values/calls.c", shared=True, instrument=False)
    trace = record(dwell, caller, "loads_library", "in_library", env={"LIBRARY": library})
    assert values(trace, "in_library") == [{"number": 0, "return": 0}, {"number": 1, "return": 3}]


@pytest.mark.parametrize("options", [[], ["--libcalls"]], ids=["alone", "libcalls"])
def test_a_function_of_libc(dwell, caller, options):
    trace = record(dwell, caller, "opens_file", "open", options=options)
    opens = [line for line in lines(trace) if '"/no/such/file"' in line]
    assert len(opens) == 1 and opens[0].startswith("open(") and opens[0].endswith(" = -1")


def test_a_wildcard_leaves_the_system_alone(dwell, caller):
    assert "open" not in record(dwell, caller, "opens_file", "*").report()


def test_hooks_keep_their_call_sites(dwell, build):
    caller = build("values/calls.c")
    plain, with_values = (
        [(row["line"], row["callee"]) for row in
         record(dwell, caller, "few", *specs, options=["--call-sites"]).json(
             "annotate", "few")["rows"] if row["callee"]]
        for specs in ([], ["add*"]))
    assert plain == with_values and len(plain) == 3


def test_a_bare_preload(dwell, caller):
    trace = harness.Trace(dwell.directory / "bare.trace")
    harness.run(caller, "few", env={"LD_PRELOAD": harness.RUNTIME, "DWELL_OUTPUT": trace.path,
                                    "DWELL_ARGS": "add;fibonacci"})
    assert values(trace, "add")[1] == {"left": 7, "right": 100, "return": 107}


@pytest.mark.parametrize("options, message", [
    (["--args", "add:left->"], "add:left->"), (["--args", "add", "--no-patch"], "--no-patch")])
def test_wrong_options_are_refused(dwell, options, message):
    assert message in dwell.run("record", *options, "--", "true", status=2).stderr


@pytest.mark.parametrize("spec, options, message", [
    ("nothing", [], "the pattern 'nothing' matched nothing"), ("take_node:node->nxt", [], "nxt"),
    ("add", ["--exclude", "add"], "add has no values, as it is excluded")])
def test_values_that_cannot_be_had_are_reported(dwell, caller, spec, options, message):
    assert message in record(dwell, caller, "few", spec, options=options).result.stderr
