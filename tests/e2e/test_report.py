"""The rows, columns and notes of `dwell report` and `dwell info`."""

import csv
import json
import os
import pty
import re
import shutil

import pytest

import harness


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record("sh", "-c", '"$0" 100000; "$0" 200000', build("cli/work.c"))


def table(trace, *options):
    return harness.run(harness.DWELL, "report", *options, trace).stdout


def titles(text):
    return text.split("\n\n")[1].splitlines()[0].split()


def test_the_table_has_both_clocks_and_says_what_is_summed(trace):
    text = table(trace)
    assert titles(text) == "Self Share Total CPU Total CPU Wait Calls Mean Function".split()
    assert "4 threads, 2 processes" in text and "summed over threads" in text
    assert "taken out" in text and "include the tracer's" in table(trace, "--raw")
    assert max(map(len, text.splitlines())) <= 100 and "\033" not in text


@pytest.mark.timing
def test_starting_and_ending_the_tracer_is_not_in_the_base_of_shares(duktape, dwell):
    def outside_main_ns(report):
        return report["share_base_ns"] - report["main"]["wall_total_ns"]

    # What remains is the loading of the program, which takes as long as the machine needs.
    traces = [dwell.record(duktape(), 5) for _ in range(5)]
    assert min(outside_main_ns(trace.report()) / outside_main_ns(trace.report("--raw"))
               for trace in traces) < 0.4


def test_csv_has_what_json_has(trace):
    rows = list(csv.DictReader(table(trace, "--format", "csv").splitlines()))
    report = trace.report()
    assert report["step"]["aliases"] == ["step_alias"]
    assert rows == [{key: " ".join(value) if key == "aliases" else
                     value if isinstance(value, str) else json.dumps(value)
                     for key, value in row.items()} for row in report["rows"]]


@pytest.mark.parametrize("key, field", [("self", "wall_self_ns"), ("total", "wall_total_ns"),
                                        ("cpu", "cpu_self_ns"), ("wait", "wait_self_ns"),
                                        ("calls", "calls")])
def test_rows_are_sorted_and_limited(key, field, trace):
    values = sorted((row[field] for row in trace.report()["rows"]), reverse=True)
    assert [row[field] for row in trace.report("--sort", key, "-n", 2)["rows"]] == values[:2]
    assert "1 more row" in table(trace, "--sort", key, "-n", 2)


@pytest.mark.parametrize("kind, count", [("module", 1), ("file", 1), ("thread", 4), ("process", 2),
                                         ("program", 1)])
def test_every_grouping_has_the_same_sums(kind, count, trace):
    rows, functions = trace.report("--by", kind)["rows"], trace.report()["rows"]
    assert len(rows) == count and "work" in table(trace, "--by", kind)
    for field in ("calls", "wall_self_ns"):
        assert sum(row[field] for row in rows) == sum(row[field] for row in functions)


def test_filters_select_and_those_that_match_nothing_are_named(trace, dwell):
    assert trace.report("--thread", "napper").calls() == {"nap": 2}
    assert trace.report("--hide", "step").calls() == {"main": 2, "nap": 2}
    for option in ("--function", "--module", "--hide", "--thread", "--process"):
        assert f"{option} 'x*' matches nothing" in dwell.run("report", option, "x*", trace).stderr
    assert dwell.run("report", "--function", "st*", "--process", "work", trace).stderr == ""
    assert "past the end" in dwell.run("report", "--from", "1h", trace).stderr


def test_several_traces_are_summed(trace, build, dwell):
    report = trace.report(dwell.record(build("cli/work.c"), 7))
    assert (report["runs"], report["step"]["calls"]) == (2, 300007)


def test_percentiles_are_of_single_calls(trace):
    nap = trace.report("--percentiles")["nap"]
    assert 5e6 <= nap["min_ns"] <= nap["median_ns"] <= nap["p99_ns"] <= nap["max_ns"]
    assert nap["min_ns"] + nap["max_ns"] == nap["wall_total_ns"]
    assert "Median" in titles(table(trace, "--percentiles"))


def test_doubtful_rows_are_marked_and_explained(trace, build, dwell):
    text, report = table(trace), trace.report()
    for row in report["rows"]:
        is_marked = re.search(rf"^ *[\d.]+ \w+~ .* {row['name']}$", text, re.MULTILINE)
        assert bool(is_marked) == (row["wall_self_ns"] < row["error_ns"])
    assert ("~ " in text) == ("dwell tune" in text)
    assert "~" not in table(trace, "--raw")

    throttled = table(dwell.record(build("cli/work.c"), 3000000, options=["--throttle"]))
    assert re.search(r"s\* .* step$", throttled, re.MULTILINE) and "* Estimated" in throttled


def test_user_and_system_time_add_up_and_need_ticks(trace, build, dwell):
    split = dwell.record(build("cli/work.c"), options=["--user-sys"])
    for row in split.report("--sort", "sys")["rows"]:
        assert row["user_self_ns"] + row["sys_self_ns"] == row["cpu_self_ns"]
    assert {"User", "Sys"} <= set(titles(table(split))) and "? Too few" in table(split)
    assert "--user-sys" in dwell.run("report", "--sort", "user", trace, status=1).stderr


@pytest.mark.parametrize("clock, expected", [("wall", "Self Share Total Calls Mean Function"),
                                             ("none", "Calls Function")])
def test_times_that_were_not_recorded_are_not_shown(clock, expected, build, dwell):
    trace = dwell.record(build("cli/work.c"), options=[f"--clock={clock}"])
    assert titles(table(trace)) == expected.split()
    assert trace.report()["step"]["cpu_self_ns"] is None


def test_functions_that_share_a_name_are_told_apart(build, dwell):
    trace = dwell.record(build("cli/overloads.cc"))
    text = table(trace)
    for name in ("shapes::area(int)", "shapes::area(int, int)"):
        assert f" {name}\n" in text
    assert len(set(re.findall(r" shapes::count #\w+\n", text))) == 2
    assert max(map(len, text.splitlines())) <= 100
    assert {row["full_name"] for row in trace.report("--full-names").named("shapes::area")} == {
        "shapes::area(int)", "shapes::area(int, int)"}


def test_a_name_is_taken_as_it_is_shown(build, dwell):
    trace = dwell.record(build("cli/overloads.cc"))

    def symbols(name):
        return [row["symbol"] for row in trace.json("calls", name)["rows"]]

    tagged = re.findall(r"shapes::count #\w+", dwell.run("report", "--sort", "name", trace).stdout)
    assert [symbols(name) for name in tagged] == [[one] for one in sorted(symbols("shapes::count"))]
    assert symbols("shapes::count [300]") == [one for one in symbols("*count") if "i300E" in one]
    assert symbols(tagged[0].removeprefix("shapes::")) == symbols(tagged[0])
    for name in "...area", "sh...rea", "shapes::area (overloads.cc)":
        assert sorted(symbols(name)) == ["_ZN6shapes4areaEi", "_ZN6shapes4areaEii"]
    for name in "shapes::area (loads.cc)", "shapes::area #1", "shapes::area [long]":
        assert "did you mean 'shapes::area'?" in dwell.run("calls", name, trace, status=1).stderr


def test_a_stripped_program_is_explained(trace, build, dwell):
    assert "not stripped" in table(dwell.record(build("cli/work.c", flags=["-s"])))
    assert "not stripped" not in table(trace)


def test_only_a_wide_table_passes_100_columns(build, dwell):
    trace = dwell.record(build("cli/overloads.cc"), options=["--libcalls"])
    narrow, wide = table(trace, "--percentiles"), table(trace, "--percentiles", "--wide")
    assert "Module" in titles(narrow) and max(map(len, narrow.splitlines())) <= 100
    assert set(titles(wide)) - set(titles(narrow)) == {
        "Self", "Share", "CPU", "Wait", "Blocked", "Runnable", "Mean"}
    assert "Total" in titles(narrow) and "in order of self time" in narrow


@pytest.mark.timing
def test_a_missing_value_has_no_mark(build, dwell):
    trace = dwell.record(build("comparing/tiny.c"), 2)
    middle = f"{trace.report()['elapsed_ns'] // 2}ns"
    text = table(trace, "--from", middle, "--percentiles", "--wide")
    main = next(line.split() for line in text.splitlines() if line.endswith(" main"))
    assert main[-7:-1] == ["-"] * 6 and "~" in "".join(main)


@pytest.mark.parametrize("refusal", ["", "1"])
def test_a_terminal_gets_colour_unless_it_is_refused(refusal, trace, dwell):
    screen, terminal = pty.openpty()
    dwell.run("report", trace, stdout=terminal, env={"NO_COLOR": refusal, "TERM": "xterm"})
    assert (b"\033[" in os.read(screen, 4096)) == (not refusal)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-gdwarf-4", "-gz"]), ("gcc", ["-gsplit-dwarf"]), ("gcc", ["-O2", "-flto"]),
    ("clang", ["-gdwarf-5"]), ("clang", ["-gline-tables-only"]),
])
def test_lines_are_found_in_each_kind_of_debug_data(compiler, flags, build, dwell):
    source = harness.PROGRAMS / "cli" / "work.c"
    row = dwell.record(build(source, compiler=compiler, flags=flags)).report()["step"]
    line = source.read_text().splitlines().index("void step(void)") + 1
    assert row["file"] == str(source)
    assert row["line"] == line + ("-gline-tables-only" in flags)


def test_info_shows_the_process_tree(trace, dwell):
    info = trace.info()
    assert info["complete"] and info["calls"] == 300004
    assert [[thread["name"] for thread in process["threads"]]
            for process in info["processes"] if process["threads"]] == [["work", "napper"]] * 2
    text = dwell.run("info", trace).stdout
    assert re.search(r"ed  \w*sh\n(.*\n)*.*exited {4,}work\n", text) and "bytes a call" in text
    rows = csv.DictReader(dwell.run("info", "--format", "csv", trace).stdout.splitlines())
    assert sum(int(row["calls"]) for row in rows) == 300004


def test_info_cuts_long_lists_unless_asked(build, dwell):
    trace = dwell.record(build("cli/work.c"), options=["--repeat", 22])
    assert "2 more runs" in dwell.run("info", trace).stdout
    assert dwell.run("info", "--all", trace).stdout.count("napper") == 22


@pytest.mark.parametrize("pattern", ["*.elf", "*.process"])
def test_info_finds_a_changed_byte(pattern, trace, dwell, tmp_path):
    copy = shutil.copytree(trace, tmp_path / "copy")
    victim = max(copy.glob(pattern), key=lambda path: path.stat().st_size)
    data = bytearray(victim.read_bytes())
    data[len(data) // 2] ^= 1
    victim.unlink()
    victim.write_bytes(data)
    info = json.loads(dwell.run("info", "--format", "json", copy).stdout)
    assert not info["complete"] and info["problems"]
    assert "Complete  no" in dwell.run("info", copy).stdout
