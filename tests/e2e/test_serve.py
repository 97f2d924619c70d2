"""What `dwell view --serve` answers. test_page_served.py uses the page."""

import contextlib
import shutil
import socket
from collections import Counter

import pytest

import harness
from mounts import await_true
from page_data import HOSTILE_NAME, rows, spans, unpack, write_page
from serving import serving

LACKS_START = 1


@pytest.fixture(scope="module")
def busy(build, module_dwell):
    return module_dwell.record(build("viewing/busy.c", flags=["-O0"]))


@pytest.fixture(scope="module")
def server(busy):
    with serving(busy) as started:
        yield started


def source_of(server, function):
    """Asks as the page does, for a row of its table of functions."""
    return server.get("source", name=function["name"], module=function["module"],
                      symbol=function["symbol"] or function["name"], file=function["file"] or "",
                      from_=0, to=2**57)


def functions_named(server, name):
    return [row for row in rows(server.get("data", from_=0, to=2**57)["functions"])
            if row["name"] == name]


def test_the_page_has_the_data_of_the_file(server, dwell, busy, tmp_path):
    (tmp_path / "served").write_text(server.request(server.prefix)[1])
    served, written = unpack(tmp_path / "served"), unpack(write_page(dwell, busy))
    assert served["served"] == {"start_ns": 0, "length_ns": written["timeline"]["length_ns"],
                                "is_running": False}
    for part in "functions", "timeline", "top_down", "edges":
        assert served[part] == written[part]


def test_a_narrow_range_has_every_call(server, busy):
    whole = server.get("data", from_=0, to=2**57)
    assert whole["timeline"]["slice_ns_min"] > 1
    marks = spans(whole["timeline"]["marks"])
    start = marks[len(marks) // 2]["start_ns"] - 1000
    data = server.get("data", from_=start, to=start + 200_000)
    report = busy.report("--from", f"{start}ns", "--to", f"{start + 200_000}ns")
    assert data["timeline"]["slice_ns_min"] == 0
    assert {row["name"]: row["calls"] for row in rows(data["functions"])} == report.calls()
    begun = Counter((data["functions"]["name"][one["row"]], one["depth"])
                    for one in rows(data["timeline"]["slices"]) if not one["cuts"] & LACKS_START)
    assert begun["step", 2] == report["step"]["calls"]


@pytest.mark.parametrize("start, end", [(2**57, 2**58), (5, 5), (9, 3)])
def test_a_range_without_calls_is_empty(server, start, end):
    assert server.get("data", from_=start, to=end)["calls"] == 0


def test_only_the_printed_address_answers(server):
    wrong = server.prefix[:-2] + ("1/" if server.prefix.endswith("0/") else "0/")
    for path in "/", "/data?from=0&to=1", wrong, server.prefix[:-1], "/x" + server.prefix:
        status, body = server.request(path)
        assert status == 403 and server.prefix[1:-1] not in body
    for host in "example.test", "localhost.example.test", "127.0.0.1.example.test:80", "":
        assert server.request(server.prefix, Host=host)[0] == 403
    for tunnel in "localhost:8000", "127.0.0.1", "[::1]:9":
        assert server.request(server.prefix, Host=tunnel)[0] == 200
    assert server.request(server.prefix, "POST")[0] >= 400
    with socket.socket() as other:
        assert other.connect_ex(("127.0.0.2", server.port)) != 0


@pytest.mark.parametrize("resource, status", [
    ("../../etc/passwd", 404), (str(harness.PROGRAMS / "viewing/busy.c"), 404), ("data", 400),
    ("data?from=-1&to=5", 400), ("data?from=1.5&to=x", 400), ("data?last=", 400), ("data?&&=", 400),
    ("source?from=0&to=1", 400), ("source?name=nap&module=busy&from=0&to=1", 400),
    ("source?name=nap&module=busy&symbol=nap&file=/etc/passwd&from=0&to=1", 400)])
def test_other_requests_are_refused(server, resource, status):
    assert server.request(server.prefix + resource)[0] == status


def test_source_without_times_says_how_to_get_them(server):
    source = source_of(server, *functions_named(server, "nap"))
    (file,) = source["files"]
    assert file["path"].endswith("viewing/busy.c") and "--sample" in source["remark"]
    assert [line["text"] for line in file["lines"]][:2] == ["static void nap(void)", "{"]


def test_source_has_the_times_of_annotate(dwell, build):
    trace = dwell.record(build("viewing/bakery.c", flags=["-O0"]), 5, options=["--call-sites"])
    calls = {row["line"]: row["wall_ns"] for row in trace.json("annotate", "make_loaf")["rows"]
             if row["kind"] == "call"}
    with serving(trace) as server:
        (file,) = source_of(server, *functions_named(server, "make_loaf"))["files"]
        assert source_of(server, *functions_named(server, HOSTILE_NAME))["files"]
    assert len(calls) == 2
    assert {line["line"]: line["ns"] for line in file["lines"] if line["ns"]} == calls


def test_namesakes_have_their_own_source(dwell, build):
    program = build("viewing/namesakes.cc", "viewing/namesakes_other.cc", flags=["-O0"])
    with serving(dwell.record(program)) as server:
        namesakes = functions_named(server, "twice")
        files = [source_of(server, function)["files"][0] for function in namesakes]
    assert len(namesakes) == 3
    assert [(file["path"], file["lines"][0]["line"]) for file in files] == [
        (function["file"], function["line"]) for function in namesakes]


def test_a_recording_without_a_process_yet_is_served(dwell, build):
    trace = dwell.record(build("viewing/bakery.c", flags=["-O0"]), 1)
    begun = dwell.directory / "begun.trace"
    begun.mkdir()
    shutil.copy(trace.path / "dwell-trace", begun)
    with serving(begun) as server:
        assert server.get("data", last=10**9)["served"]["is_running"]
        shutil.copytree(trace.path, begun, dirs_exist_ok=True)
        assert not server.get("data", last=1)["served"]["is_running"]
        # No walk has met this function since the trace was read again.
        (knead,) = (row for row in rows(unpack(write_page(dwell, trace))["functions"])
                    if row["name"] == "knead")
        assert source_of(server, knead)["files"]


def test_a_running_recording_is_followed(dwell, build):
    def latest():
        return server.get("data", last=10**9)

    with contextlib.ExitStack() as stack:
        with dwell.running(build("viewing/bakery.c", flags=["-O0"])) as (_, trace):
            await_true(lambda: dwell.run("info", trace, status=None).returncode == 0
                       and trace.report()["rows"])
            server = stack.enter_context(serving(trace))
            first = latest()["served"]
            await_true(lambda: latest()["served"]["length_ns"] > first["length_ns"]
                       and latest()["calls"] > 0)
        assert first["is_running"] and not latest()["served"]["is_running"]


def test_a_reload_reads_a_trace_that_was_recorded_again(dwell, build):
    def record(*options):
        return dwell.record(build("viewing/bakery.c", flags=["-O0"]), 1, options=options,
                            output="again.trace")

    def runs_after_reload():
        assert server.request(server.prefix)[0] == 200
        return server.get("data", from_=0, to=2**57)["facts"]["runs"]

    with serving(record()) as server:
        assert runs_after_reload() == 1
        record("--append")
        assert runs_after_reload() == 2
        record()
        status, reason = server.request(server.prefix + "data?from=0&to=5")
        assert status == 500 and "reload the page" in reason
        assert runs_after_reload() == 1


def test_a_port_that_is_taken(dwell, server, busy):
    result = dwell.run("view", "--serve", "--port", server.port, busy, status=1)
    assert f"cannot listen on port {server.port}: Address already in use" in result.stderr


@pytest.mark.parametrize("where", [["--serve"], ["-o", "page.html"]], ids=" ".join)
def test_nothing_to_show_is_an_error(dwell, busy, where):
    assert "past the end" in dwell.run("view", *where, "--from", "900s", busy, status=1).stderr
    assert "no traced call ran from 1 ns to 100 ns" in dwell.run(
        "view", *where, "--from=1ns", "--to=100ns", busy, status=1).stderr
    empty = dwell.record("true", status=None)
    assert "holds no calls" in dwell.run("view", *where, empty, status=1).stderr
    assert not (dwell.directory / "page.html").exists()
