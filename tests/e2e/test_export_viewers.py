"""The real consumers read each export without complaint, and show the report's numbers."""

import base64
import json
import re
from xml.etree import ElementTree

import pytest

import harness
from exports import HOSTILE_NAMES, MARKUP, export, sums
from exports import program, sample  # noqa: F401

pytestmark = pytest.mark.viewers

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
SPEEDSCOPE = harness.BUILD / "node_modules/speedscope/dist/release/index.html"
SVG = "{http://www.w3.org/2000/svg}"
UNITS_NS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}


@pytest.fixture
def trace(sample):  # noqa: F811
    return sample


@pytest.fixture
def window(browser):
    return browser


@pytest.fixture(scope="module")
def pair(module_dwell, program):  # noqa: F811
    return [module_dwell.record(program, variant) for variant in ("before", "after")]


def quietly(*command, **options):
    result = harness.run(*command, **options)
    assert result.stderr == ""
    return result.stdout


def svg_texts(document, tag):
    return [element.text for element in ElementTree.fromstring(document).iter(SVG + tag)]


@pytest.mark.parametrize("clock", ["wall", "cpu", "calls"])
def test_pprof_top_equals_the_report(dwell, trace, clock):
    path, _ = export(dwell, "x.pb.gz", trace)
    top = quietly("go", "tool", "pprof", "-top", f"-sample_index={clock}", "-nodefraction=0",
                  *([] if clock == "calls" else ["-unit=ns"]), path)
    rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*)$", top, re.M)
    assert top.startswith("File: sample\n")
    if clock == "calls":
        assert sorted((int(flat),) for flat, _, _ in rows) == sums(trace.report(), "calls")
        assert {name for _, _, name in rows} >= {*HOSTILE_NAMES, "overloaded(int)"}
    else:
        assert sorted((int(flat), int(cum)) for flat, cum, _ in rows) == [
            row for row in sums(trace.report(), f"{clock}_self_ns", f"{clock}_total_ns") if row[1]]


@pytest.mark.parametrize("inclusive, part", [("no", "self"), ("yes", "total")])
def test_callgrind_annotate_equals_the_report(dwell, trace, inclusive, part):
    path, _ = export(dwell, "callgrind.out.x", trace)
    text = quietly("callgrind_annotate", f"--inclusive={inclusive}", "--threshold=100",
                   "--show-percs=no", "--auto=no", path, cwd=dwell.directory)
    rows = re.findall(r"^ *([\d,]+) +([\d,]+) +[\d,]+ +[^ :]+:(?!\(all\))", text, re.M)
    shown = [tuple(int(number.replace(",", "")) for number in row) for row in rows]
    assert sorted(row for row in shown if row[0]) == [
        row for row in sums(trace.report(), f"wall_{part}_ns", f"cpu_{part}_ns") if row[0]]


def test_callgrind_annotate_puts_costs_on_source_lines(dwell, trace):
    path, _ = export(dwell, "callgrind.out.x", trace)
    text = quietly("callgrind_annotate", "--show-percs=no", path, cwd=dwell.directory)
    self_ns = trace.report()["burn"]["wall_self_ns"]
    assert re.search(rf"^ *{self_ns:,} .* static void burn\(", text, re.M)
    assert "WARNING" not in text


def test_flamegraph_pl_reads_folded_stacks(dwell, trace, pair):
    path, _ = export(dwell, "x.folded", "--metric", "calls", trace)
    titles = svg_texts(quietly("perl", FLAMEGRAPH, path), "title")
    assert f"all ({sum(trace.report().calls().values())} samples, 100%)" in titles
    assert any(title.startswith("frame_7 (2 samples") for title in titles)
    path, _ = export(dwell, "x.folded", "--diff", *pair)
    titles = svg_texts(quietly("perl", FLAMEGRAPH, path), "title")
    after_ns = pair[1].report()["only_after"]["wall_total_ns"]
    assert any(re.match(rf"only_after \({after_ns:,} samples, .*%; .*%", title) for title in titles)


def test_graphviz_draws_the_call_graph(dwell, trace):
    path, _ = export(dwell, "x.dot", trace)
    drawing = quietly("dot", "-Tsvg", path).replace("\uffff", "")
    assert set(svg_texts(drawing, "text")) >= {"main", *HOSTILE_NAMES}
    assert drawing.count('class="node"') == len(trace.report()["rows"])


def test_protoc_decodes_the_perfetto_trace(dwell, trace):
    path, _ = export(dwell, "x.pftrace", trace)
    text = quietly("sh", "-c", 'protoc --decode_raw < "$0"', path)
    calls = sum(trace.report().calls().values())
    assert [text.count(f"\n  11 {{\n    9: {kind}\n") for kind in (1, 2, 3)] == [calls, calls, 6]


def speedscope_table(window, path):
    """Loads a file, and gives the total time that the Sandwich view shows for each name."""
    loader = path.with_name("load.js")
    data = base64.b64encode(path.read_bytes()).decode()
    loader.write_text("window.complaints = [];"
                      "console.warn = console.error = window.alert = (x) => complaints.push(x);"
                      f"speedscope.loadFileFromBase64({json.dumps(path.name)}, '{data}');")
    window.open(SPEEDSCOPE, f"localProfilePath={loader}", height=1400)
    window.wait(lambda: "Sandwich" in window.text() or window.script("return window.complaints"))
    assert window.script("return complaints") == []
    window.driver.find_element("xpath", "//div[text()='Sandwich']").click()
    rows = window.wait(lambda: window.script(
        "return [...document.querySelectorAll('tr')]"
        ".map(row => [...row.cells].map(cell => cell.textContent))"
        ".filter(cells => cells[0].includes('%'))"))
    times = {name: re.match(r"([\d.]+)(\w+)", total) for total, _, name in rows}
    return {name: float(time[1]) * UNITS_NS[time[2]] for name, time in times.items()}


@pytest.mark.parametrize("name, options, report_options, key", [
    ("x.json", [], ["--raw"], "wall_total_ns"),
    ("x.speedscope.json", [], [], "wall_total_ns"),
    ("x.speedscope.json", ["--metric", "cpu"], [], "cpu_total_ns"),
])
@pytest.mark.full_matrix
def test_speedscope_shows_the_totals(window, dwell, trace, name, options, report_options, key):
    shown = speedscope_table(window, export(dwell, name, *options, trace)[0])
    report = trace.report(*report_options)
    for function in ("main", "everything", "ping", "land", MARKUP):
        assert shown[function] == pytest.approx(report[function][key], rel=0.01)
    assert set(shown) >= set(HOSTILE_NAMES)


def test_chromium_draws_flame_graphs_with_labels_inside_their_frames(window, dwell, trace, pair):
    for arguments, name in ((["--metric", "calls", trace], MARKUP), (["--diff", *pair], "nap")):
        window.open(export(dwell, "x.svg", *arguments)[0])
        frames = window.script("""
            return [...document.querySelectorAll('g')].map(g => {
                const right = element => element ? element.getBoundingClientRect().right : 0;
                return [g.querySelector('title').textContent.split('\\n')[0],
                        right(g.querySelector('rect')) - right(g.querySelector('text'))];
            })""")
        assert window.find_all("parsererror, img, script") == [] and window.errors() == []
        assert name in dict(frames) and min(room for _, room in frames) >= 0
