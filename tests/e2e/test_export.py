"""Every export format is well formed and holds the trace's numbers, whatever the names."""

import os
import pty
import re
from collections import Counter
from xml.etree import ElementTree
import zlib

import pytest

import exports
import harness
import machine
from exports import HOSTILE_NAMES, MARKUP, export, self_and_total, slices, sums
from exports import program, sample  # noqa: F401

FILES = {"perfetto": "x.pftrace", "chrome": "x.json", "speedscope": "x.speedscope.json",
         "pprof": "x.pb.gz", "callgrind": "callgrind.out.x", "folded": "x.folded", "svg": "x.svg",
         "dot": "x.dot"}
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def traces(module_dwell, program, sample):  # noqa: F811
    """traces("deep") records that variant of the program, once."""
    made = {("",): sample}

    def record(variant="", *options):
        key = (variant, *options)
        if key not in made:
            made[key] = module_dwell.record(program, variant, options=options)
        return made[key]
    return record


@pytest.fixture(params=["chrome", "perfetto"])
def timeline(request, dwell):
    """Exports a timeline, and gives its threads and what stderr said."""
    def read(*arguments):
        path, said = export(dwell, FILES[request.param], *arguments)
        return getattr(exports, f"read_{request.param}")(path), said
    return read


def expected(trace, clock, *options):
    rows = sums(trace.report(*options), f"{clock}_self_ns", f"{clock}_total_ns")
    return [row for row in rows if row != (0, 0)]


def test_timeline_has_every_call_with_true_times(timeline, traces):
    threads, said = timeline(traces())
    report = traces().report("--raw")
    assert said == ""
    assert len(slices(threads)) == sum(report.calls().values())
    (main,) = slices(threads, "main")
    assert main.cpu_end - main.cpu_start == report["main"]["cpu_total_ns"]
    assert main.end - main.start == report["main"]["wall_total_ns"]
    longest = max(slices(threads, "nap"), key=lambda one: one.end - one.start)
    assert longest.end - longest.start >= 30e6 > 3 * (longest.cpu_end - longest.cpu_start)


def test_timeline_names_threads_regions_and_marks(timeline, traces):
    (main, worker), _ = timeline(traces())
    assert (main.process, main.tid, worker.name) == ("sample", main.pid, exports.THREAD_NAME)
    regions = [one for one in main.slices if one.category == "region"]
    assert [region.name for region in regions] == [*HOSTILE_NAMES, "nap"]
    for region, (mark, time) in zip(regions, main.marks, strict=True):
        assert mark == region.name and region.start <= time <= region.end


def test_both_timelines_agree_and_perfetto_adds_sources_and_endings(dwell, traces):
    threads = exports.read_perfetto(export(dwell, "x.pftrace", traces())[0])
    assert threads == exports.read_chrome(export(dwell, "x.json", traces())[0])
    row = traces().report()["jump"]
    (jump,) = slices(threads, "jump")
    assert (jump.source, jump.ending) == ((row["file"], row["line"]), "abandoned")


def test_minimum_duration_drops_exactly_the_shorter_calls(timeline, traces):
    everything, _ = timeline(traces())
    threads, said = timeline("--min-duration", "50us", traces())
    long_ones = [one for one in slices(everything) if one.end - one.start >= 50_000]
    assert slices(threads) == long_ones
    assert threads[0].marks == everything[0].marks
    count = len(slices(everything))
    assert f"left out {count - len(long_ones)} of {count} calls" in said


def test_large_timeline_is_thinned_to_the_limit(timeline, traces):
    (thread,), said = timeline("--limit", "1000", traces("many"))
    assert 2 <= len(thread.slices) <= 1000 and len(thread.marks) == 1000
    assert f"left out {200_002 - len(thread.slices):,} of 200,002 calls" in said
    assert "--min-duration 0" in said and "one in 200 of 200,000 marks" in said


def test_default_keeps_a_timeline_loadable_and_can_be_told_not_to(dwell, traces):
    twice = traces("many", "--repeat", "2")
    path, said = export(dwell, "x.json", twice)
    assert path.read_bytes().count(b'"ph":"B"') <= 300_000 and "of 400,004 calls" in said
    path, said = export(dwell, "x.json", "--min-duration", "0", twice)
    assert path.read_bytes().count(b'"ph":"B"') == 400_004
    assert [line for line in said.splitlines() if "The machine was busy" not in line] == []
    path.unlink()


def test_timeline_stays_within_the_depth_that_perfetto_reads(timeline, traces):
    threads, said = timeline(traces("deep"))
    assert max(one.depth for one in slices(threads)) == 249
    assert "more than 250 deep" in said


def test_chrome_can_keep_any_depth(dwell, traces):
    path, _ = export(dwell, "x.json", "--min-duration", "0", traces("deep"))
    assert max(one.depth for one in slices(exports.read_chrome(path))) == 2002


def test_range_cuts_the_calls_that_are_open(timeline, traces):
    everything, _ = timeline(traces())
    (nap,) = [one for one in slices(everything, "nap")
              if (one.depth, one.category) == (2, "function")]
    start, end = nap.start + 1_000_000, nap.end - 1_000_000
    (thread, *_), _ = timeline("--from", f"{start}ns", "--to", f"{end}ns", traces())
    assert [(one.name, one.start, one.end) for one in thread.slices] == [
        (name, start, end) for name in ("main", "everything", "nap")]


def test_filters_apply_to_timelines(timeline, traces):
    (_, worker), _ = timeline(traces())
    (thread,), _ = timeline("--thread", worker.tid, "--hide", "burn", traces())
    assert [one.name for one in thread.slices] == ["worker", "nap"]


def test_suspended_call_is_a_slice_for_each_piece(timeline, build, dwell):
    trace = dwell.record(build("sideways/contexts.c"), "suspended_coroutine_is_not_charged")
    threads, _ = timeline(trace)
    pieces = slices(threads, "slow_coroutine")
    assert len(pieces) == 3
    assert sum(one.end - one.start for one in pieces) == (
        trace.report("--raw")["slow_coroutine"]["wall_total_ns"])


def test_processes_with_one_pid_stay_apart(timeline, traces):
    (first, second), _ = timeline(traces("exec"))
    assert first.pid != second.pid == second.tid
    assert (first.process, second.process) == ("sample", f"sample (pid {first.pid})")


def test_threads_of_several_hosts_stay_apart(timeline, dwell, program):  # noqa: F811
    container = ["unshare", "--user", "--map-root-user", "--uts", "--pid", "--fork"]
    machine.require(*container)
    path = dwell.directory / "hosts.trace"
    for host in ("north", "south"):
        harness.run(*container, "sh", "-c", 'hostname "$0" && exec "$@"', host,
                    *harness.launcher(path, preload=True), program)
    threads, _ = timeline(path)
    assert Counter(thread.process for thread in threads) == {
        "sample (run 1, on north)": 2, "sample (run 2, on south, pid 1)": 2}


def test_host_frames_are_marked_as_untimed(timeline, dwell, program):  # noqa: F811
    trace = dwell.record(program, "before", options=["--unwind"])
    threads, _ = timeline(trace)
    (main,) = slices(threads, "main")
    hosts = [one for one in slices(threads) if one.category == "untimed"]
    assert len(hosts) == main.depth > 0
    assert all(host.name.endswith(" (untimed)") for host in hosts)
    for stack in exports.read_folded(export(dwell, "x.folded", trace)[0]):
        assert stack[0] == hosts[0].name


def test_throttled_calls_are_counted_but_not_drawn(timeline, build, dwell):
    trace = dwell.record(build("export/hot.c"), options=["--throttle"])
    threads, said = timeline("--limit", "10", trace)
    assert slices(threads, "main")
    assert re.search(r"left out [\d,]+ of 3,000,001 calls, those that --throttle", said)


def test_timeline_without_cpu_time_has_none(timeline, traces):
    threads, _ = timeline(traces("", "--clock=wall"))
    assert {one.cpu_end for one in slices(threads)} == {None}


@pytest.mark.parametrize("variant", ["", "deep"])
@pytest.mark.parametrize("clock, title", [("wall", "Wall time"), ("cpu", "CPU time")])
def test_stacks_add_up_to_the_report(dwell, traces, variant, clock, title):
    trace = traces(variant)
    for stacks in (exports.read_folded(export(dwell, "x.folded", "--metric", clock, trace)[0]),
                   exports.read_pprof(export(dwell, "x.pb.gz", trace)[0])[clock],
                   exports.read_speedscope(export(dwell, "x.speedscope.json", trace)[0])[title]):
        assert self_and_total(stacks) == expected(trace, clock)
        assert max(map(len, stacks)) <= 502


def test_filters_apply_to_profiles(dwell, traces):
    options = ["--hide", "burn", "--raw", "--from", "1ms"]
    stacks = exports.read_folded(export(dwell, "x.folded", *options, traces())[0])
    assert self_and_total(stacks) == expected(traces(), "wall", *options)


def test_recursion_is_folded_on_request(dwell, traces):
    def pings(*options):
        path, _ = export(dwell, "x.folded", "--metric", "calls", *options, traces())
        return [calls for stack, calls in exports.read_folded(path).items() if stack[-1] == "ping"]
    assert pings() == [1] * 6
    assert pings("--fold") == [6]


def test_names_stay_text_and_namesakes_stay_apart(dwell, traces):
    stacks = exports.read_pprof(export(dwell, "x.pb.gz", traces())[0])["calls"]
    assert {stack[-1] for stack in stacks} >= {
        *HOSTILE_NAMES, "overloaded(int)", "overloaded(double)", "nap [region]", "nap [sample]"}
    stacks = exports.read_folded(export(dwell, "x.folded", "--metric", "calls", traces())[0])
    assert {stack[-1] for stack in stacks} >= {
        MARKUP.replace(";", ":"), "semi:colon\\x0aline\\x09\\x1b[2J", "frame_7"}


def test_speedscope_gives_pruned_time_to_callers(dwell, traces):
    path, said = export(dwell, "x.speedscope.json", "--limit", "5", traces())
    stacks = exports.read_speedscope(path)["Wall time"]
    assert 1 < len(stacks.keys() - {()}) <= 5 and "--limit 0" in said
    assert sum(stacks.values()) == sum(own for own, _ in expected(traces(), "wall"))


def test_speedscope_keeps_outermost_paths_beyond_the_limit(dwell, traces):
    path, _ = export(dwell, "x.speedscope.json", "--limit", "1", traces())
    stacks = exports.read_speedscope(path)["Wall time"]
    assert stacks.keys() - {()} == {("main",), ("worker",)}
    assert sum(stacks.values()) == sum(own for own, _ in expected(traces(), "wall"))


def frames(path):
    """The tooltip and rectangle of each frame of a flame graph."""
    return [(group.findtext(f"{SVG}title").split("\n"), group.find(f"{SVG}rect").attrib)
            for group in ElementTree.parse(path).iter(f"{SVG}g")]


def test_flame_graph_is_to_scale_and_names_stay_text(dwell, traces):
    report = traces().report()
    drawn = {lines[0]: box for lines, box in frames(export(dwell, "x.svg", traces())[0])}
    share = report["main"]["wall_total_ns"] / sum(row["wall_self_ns"] for row in report["rows"])
    assert float(drawn["main"]["width"]) == pytest.approx(
        share * float(drawn["(all)"]["width"]), abs=0.01)
    counted = frames(export(dwell, "x.svg", "--metric", "calls", traces())[0])
    assert {lines[0] for lines, _ in counted} >= set(HOSTILE_NAMES)


def test_differential_flame_graph_shows_what_came_and_went(dwell, traces):
    both = traces("before"), traces("after")
    naps = [(box["fill"], lines[2]) for lines, box in
            frames(export(dwell, "x.svg", "--diff", *both)[0]) if lines[0] == "nap"]
    (grown, grown_text), (shrunk, shrunk_text) = naps
    assert grown[1:3] > grown[5:] and grown_text.startswith("self 0 ns to ")
    assert shrunk[1:3] < shrunk[5:] and " to 0 ns" in shrunk_text
    lines = export(dwell, "x.folded", "--diff", *both)[0].read_text().splitlines()
    before, after = (trace.report()["nap"]["wall_self_ns"] for trace in both)
    assert {f"main;only_before;nap {before} 0", f"main;only_after;nap 0 {after}"} <= set(lines)


def test_call_graph_is_pruned_to_the_heaviest(dwell, traces):
    path, said = export(dwell, "x.dot", "--limit", "2", traces("before"))
    names = dict(re.findall(r'^  (n\d+) \[label="(.*?)\\ntotal', path.read_text(), re.M))
    arrows = {(names[a], names[b]) for a, b in re.findall(r"(n\d+) -> (n\d+)", path.read_text())}
    assert len(names) == 2 and arrows == {("main", "only_before")}
    assert "2 heaviest of 3 functions" in said


def test_callgrind_costs_add_up(dwell, traces):
    text = export(dwell, "callgrind.out.x", traces())[0].read_text("utf-8")
    own = re.findall(r"^fn=.*\n\d+ (\d+) (\d+) \d+$", text, re.M)[1:]
    rows = sums(traces().report(), "wall_self_ns", "cpu_self_ns")
    assert sorted((int(wall), int(cpu)) for wall, cpu in own) == rows
    assert f"\ntotals: {sum(wall for wall, _ in rows)} " in text
    assert "\x1b" not in text


@pytest.mark.parametrize("format", FILES)
def test_every_format_copes_with_nothing_to_show_and_with_a_full_disk(dwell, traces, format):
    path, said = export(dwell, FILES[format], "--function", "absent", "--thread", "0", traces())
    assert "no calls to export" in said
    getattr(exports, f"read_{format}", os.stat)(path)
    result = dwell.run("export", "--format", format, "-o", "/dev/full", traces(), status=1)
    assert "No space left" in result.stderr


def test_trace_without_times_exports_its_calls(dwell, traces):
    trace = traces("", "--clock=none")
    path, said = export(dwell, "x.folded", trace)
    assert sum(exports.read_folded(path).values()) == sum(trace.report().calls().values())
    assert "shows calls" in said
    assert list(exports.read_pprof(export(dwell, "x.pb.gz", trace)[0])) == ["calls"]
    for refused in (["-o", "x.json"], ["-o", "x.svg", "--metric", "cpu"]):
        assert "--clock=none" in dwell.run("export", *refused, trace, status=1).stderr


@pytest.mark.parametrize("options, cause", [
    (["-o", "x.txt"], "--format"),
    (["-o", "x.json", "--metric", "cpu"], "--metric does not apply"),
    (["-o", "x.svg", "--min-duration", "1ms"], "--min-duration does not apply"),
    (["-o", "x.json", "--min-duration", "1ms", "--limit", "5"], "--limit"),
    (["-o", "x.dot", "--diff"], "--diff does not apply"),
    (["-o", "x.svg", "--diff"], "two traces"),
])
def test_wrong_usage_names_its_cause(dwell, traces, options, cause):
    assert cause in dwell.run("export", *options, traces(), status=2).stderr
    assert not list(dwell.directory.iterdir())


def test_binary_formats_are_not_written_to_a_terminal(dwell, traces):
    master, terminal = pty.openpty()
    with open(master), open(terminal):
        result = dwell.run("export", "--format", "pprof", traces(), stdout=terminal, status=2)
    assert "binary" in result.stderr


def test_a_pprof_of_several_pieces_is_one_gzip_stream(dwell, build):
    trace = dwell.record(build("viewing/many_regions.c"))
    dwell.run("export", "-o", "out.pb.gz", trace)
    stream = zlib.decompressobj(16 + zlib.MAX_WBITS)
    data = stream.decompress((dwell.directory / "out.pb.gz").read_bytes())
    assert stream.eof and not stream.unused_data
    assert len(data) > 1 << 20 and b"r30999" in data
