"""dwell order: in which order should the linker place functions?"""

import pytest

import harness

ORDER_FLAGS = {
    "lld": "-Wl,--symbol-ordering-file={}",
    "gold": "-Wl,--section-ordering-file={}",
    "bfd": "-Wl,-T,{}",
}
RELEASE_FLAGS = ["-O2", "-g0", "-ffunction-sections"]


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record(build("questions/first_calls.cc"))


@pytest.fixture(scope="module")
def release(build):
    return build("questions/first_calls.cc", flags=["-O3"], instrument=False, name="release")


@pytest.mark.parametrize("clock", ["auto", "none"])
def test_first_calls_are_ordered_across_threads_and_processes(build, dwell, clock):
    trace = dwell.record(build("questions/first_calls.cc"), options=[f"--clock={clock}"])
    assert [row["name"] for row in trace.json("order")["rows"]] == [
        "main", "app::Widget::Widget", "in_thread", "inlined", "cloned", "in_child", "last"]


def test_a_second_call_without_a_time_does_not_look_first(build, dwell):
    trace = dwell.record(build("questions/late_thread.c"), options=["--clock=none"])
    assert dwell.run("order", trace).stdout.split() == ["main", "follow", "earlier", "shared"]


def test_a_release_gets_its_clones_and_aliases_but_not_what_it_inlined(trace, release, dwell):
    result = dwell.run("order", "--for", release, trace)
    symbols = result.stdout.split()
    assert sorted(symbols[1:3]) == ["_ZN3app6WidgetC1Ev", "_ZN3app6WidgetC2Ev"]
    assert symbols[3:] == ["in_thread", "cloned.constprop.0", "in_child", "last"]
    assert "left out 1 of 7" in result.stderr


def test_the_call_graph_bridges_what_was_inlined(trace, release, dwell):
    edges = dwell.run("order", "--call-graph", "--for", release, trace).stdout.splitlines()
    assert edges[0] == "main last 2"
    assert {"in_thread cloned.constprop.0 1", "main cloned.constprop.0 1"} < set(edges)


def test_bad_input_is_refused(trace, dwell, tmp_path):
    (tmp_path / "notes.txt").write_text("no program")
    assert "notes.txt" in dwell.run("order", "--for", "notes.txt", trace, status=1).stderr
    assert "no function" in dwell.run("order", "--module", "libnone.so", trace, status=1).stderr
    dwell.run("order", "--call-graph", "--linker", "gold", trace, status=2)


def test_excluded_functions_are_a_gap(build, dwell):
    trace = dwell.record(build("questions/first_calls.cc"), options=["--exclude", "last"])
    assert "--exclude" in dwell.run("order", trace, status=1).stderr


@pytest.mark.parametrize("flags", [[], ["-flto"], ["-gsplit-dwarf"]], ids=str)
def test_a_tuned_build_has_gaps(build, dwell, flags):
    dwell.run("tune", dwell.record(build("tuning/prefixes.c")))
    harness.run("gcc", *flags, "@dwell.flags", harness.PROGRAMS / "tuning/prefixes.c",
                cwd=dwell.directory)
    trace = dwell.record("./a.out")
    assert "the build left functions out" in dwell.run("order", trace, status=1).stderr
    assert trace.json("order", "--force")["complete"] is False


def test_only_the_chosen_module_must_be_whole(build, dwell):
    library = build("names/library.c", shared=True,
                    flags=["-finstrument-functions-exclude-function-list=absent"])
    trace = dwell.record(build("tuning/prefixes.c", link=["-Wl,--no-as-needed", library]))
    dwell.run("order", trace, status=1)
    assert "step" in dwell.run("order", "--module", "prefixes", trace).stdout.split()


def test_a_build_that_does_not_tell_its_flags_gets_a_warning(build, dwell):
    trace = dwell.record(build("tuning/prefixes.c", flags=["-g0"]))
    assert "cannot tell whether" in dwell.run("order", trace).stderr


@pytest.fixture(scope="module")
def duktape_trace(duktape, module_dwell):
    return module_dwell.record(duktape(), 1)


@pytest.fixture(scope="module")
def link_duktape(build):
    objects = [build(source, flags=[*RELEASE_FLAGS, "-c", f"-I{harness.DUKTAPE}"], instrument=False,
                     name=f"{source.stem}.o")
               for source in (harness.WORKLOADS / "duktape_main.c", harness.DUKTAPE / "duktape.c")]

    def link(output, linker, *flags):
        result = harness.run("gcc", f"-fuse-ld={linker}", *objects, *flags, "-lm", "-o", output)
        assert result.stderr == ""
        return output
    return link


def functions_by_address(program):
    addresses = {}
    for line in harness.run("nm", "-n", "--defined-only", program).stdout.splitlines():
        address, kind, name = line.split()
        if kind in "tT":
            addresses[name] = int(address, 16)
    return addresses


@pytest.mark.parametrize("linker", ORDER_FLAGS)
@pytest.mark.full_matrix
def test_each_linker_places_duktape_in_order(duktape_trace, link_duktape, dwell, tmp_path, linker):
    first = link_duktape(tmp_path / "first", linker)
    wanted = dwell.run("order", "--for", first, duktape_trace).stdout.split()
    called = {row["symbol"] for row in duktape_trace.report()["rows"]}
    assert set(wanted) >= {name for name in functions_by_address(first)
                           if name.split(".")[0] in called and ".cold" not in name}
    assert len(wanted) > 100 and any(".constprop" in name or ".isra" in name for name in wanted)

    dwell.run("order", "--linker", linker, "--for", first, "-o", "order", duktape_trace)
    ordered = link_duktape(tmp_path / "ordered", linker,
                           ORDER_FLAGS[linker].format(tmp_path / "order"))
    addresses = functions_by_address(ordered)
    places = [addresses[name] for name in wanted]
    assert places == sorted(places)
    assert {name for name, at in addresses.items() if places[0] <= at <= places[-1]} == set(wanted)
    assert harness.run(ordered, 1).stdout == duktape_trace.result.stdout


@pytest.mark.full_matrix
def test_lld_follows_the_call_graph(duktape_trace, link_duktape, dwell, tmp_path):
    first = link_duktape(tmp_path / "first", "lld")
    dwell.run("order", "--call-graph", "--for", first, "-o", "graph", duktape_trace)
    ordered = link_duktape(tmp_path / "ordered", "lld",
                           f"-Wl,--call-graph-ordering-file={tmp_path / 'graph'}")
    edges = [line.split() for line in (tmp_path / "graph").read_text().splitlines()]

    def weighted_distance(program):
        at = functions_by_address(program)
        return sum(abs(at[caller] - at[callee]) * int(calls) for caller, callee, calls in edges)
    assert weighted_distance(ordered) < weighted_distance(first) / 2
