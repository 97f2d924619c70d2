"""Perfetto's own importer reads the timelines. Run by `./dev release-check perfetto`."""

import pytest

import exports
import harness
import perfetto

SAMPLE = ("export/sample.cc", ["-O0"])
# The program and its flags, its arguments, and the options of `record` and of `export`.
CASES = {
    "everything": (SAMPLE, [], [], []),
    "no_cpu_time": (SAMPLE, [], ["--clock=wall"], []),
    "range": (SAMPLE, [], [], ["--from", "10ms", "--to", "25ms"]),
    "deep": (SAMPLE, ["deep"], [], []),
    "exec": (SAMPLE, ["exec"], [], []),
    "runs": (SAMPLE, [], ["--repeat=3"], []),
    "unwound": (SAMPLE, ["before"], ["--unwind"], []),
    "libcalls": (SAMPLE, [], ["--libcalls"], []),
    "fibers": (("sideways/contexts.c", ["-O2"]), ["suspended_coroutine_is_not_charged"], [], []),
}
SLICES = """
    select pid, tid, process.name, thread.name, slice.name, depth, ts, dur, thread_ts, thread_dur
    from slice join thread_track on track_id = thread_track.id join thread using (utid)
    join process using (upid) where category is not 'mark' order by tid, slice.id"""
MARKS = "select name, ts from slice where category = 'mark' order by ts, name"

each_format = pytest.mark.parametrize("name, read", [
    ("x.pftrace", exports.read_perfetto), ("x.json", exports.read_chrome)], ids=["proto", "json"])


@pytest.fixture
def dwell(tmp_path):
    return harness.Dwell(tmp_path)


def rows(threads):
    return [(thread.pid, thread.tid, thread.process, thread.name, one.name, one.depth, one.start,
             one.end - one.start, one.cpu_start,
             None if one.cpu_start is None else one.cpu_end - one.cpu_start)
            for thread in sorted(threads, key=lambda thread: thread.tid) for one in thread.slices]


@each_format
@pytest.mark.parametrize("case", CASES)
def test_it_finds_each_slice_and_mark_as_written(case, name, read, dwell):
    (source, flags), arguments, recording, exporting = CASES[case]
    trace = dwell.record(harness.build(source, flags=flags), *arguments, options=recording)
    path, _ = exports.export(dwell, name, *exporting, trace)
    slices, marks = perfetto.query(path, SLICES, MARKS)
    threads = read(path)
    assert [row[:-2] for row in slices] == [row[:-2] for row in rows(threads)] != []
    # The importer reads JSON's CPU times as floating-point microseconds, and rounds down.
    assert [row[-2:] for row in slices] == [
        pytest.approx(row[-2:], abs=1 if name == "x.json" else 0) for row in rows(threads)]
    assert sorted(marks) == sorted(mark for thread in threads for mark in thread.marks)


@pytest.mark.parametrize("name, prefix", [("x.pftrace", "debug"), ("x.json", "args")])
def test_it_shows_arguments(name, prefix, dwell):
    trace = dwell.record(harness.build("values/calls.c"), "few", options=["--args=fibonacci"])
    [values] = perfetto.query(exports.export(dwell, name, trace)[0], f"""
        select cast(extract_arg(arg_set_id, '{prefix}.n') as int),
               cast(extract_arg(arg_set_id, '{prefix}.return') as int)
        from slice where name = 'fibonacci' order by ts""")
    assert values == [(2, 1), (1, 1), (0, 0)]


def test_it_shows_sources_and_endings(dwell):
    trace = dwell.record(harness.build(SAMPLE[0], flags=SAMPLE[1]))
    [found] = perfetto.query(exports.export(dwell, "x.pftrace", trace)[0], """
        select extract_arg(arg_set_id, 'source.file_name'),
               extract_arg(arg_set_id, 'source.line_number'),
               extract_arg(arg_set_id, 'debug.ending') from slice where name = 'jump'""")
    row = trace.report()["jump"]
    assert found == [(row["file"], row["line"], "abandoned")]


def test_it_draws_an_arrow_from_each_release_to_its_waiter(dwell):
    trace = dwell.record(harness.build("locks/kinds.c", instrument=False), options=["--locks"])
    path, _ = exports.export(dwell, "x.pftrace", trace)
    [arrows] = perfetto.query(path, """
        select release.name, release.ts, acquire.name, acquire.ts from flow
        join slice as release on release.id = slice_out
        join slice as acquire on acquire.id = slice_in""")
    ends = {}
    for thread in exports.read_perfetto(path):
        for flow, end in thread.flows.items():
            ends.setdefault(flow, []).append(end)
    for pair in ends.values():
        pair.sort(key=lambda end: end[0].startswith(("acquire ", "wake from ")))
    assert sorted(arrows) == sorted((*start, *end) for start, end in ends.values()) != []


@pytest.mark.parametrize("name", ["x.pftrace", "x.json"])
def test_it_loads_the_largest_default_export(name, dwell):
    trace = dwell.record(harness.build("cli/work.c"), 280_000 if name == "x.json" else 980_000)
    [counts] = perfetto.query(exports.export(dwell, name, trace)[0],
                              "select name, count(*) from slice group by name")
    assert dict(counts) == trace.report().calls()
