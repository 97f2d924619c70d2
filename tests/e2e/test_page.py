"""The page of `dwell view`, used with a mouse and a keyboard in Chromium."""

import pytest

import machine
from browser import browser  # noqa: F401
from page_data import HOSTILE_NAME, spans, unpack, write_page

pytestmark = pytest.mark.viewers

ENTER, ESCAPE, UP, RIGHT, DOWN = "\ue007", "\ue00c", "\ue013", "\ue014", "\ue015"
UNITS_NS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}


class Page:
    def __init__(self, window):
        self.window = window
        self.text = window.text

    def load(self, path, **options):
        self.window.open(path, **options)
        self.window.wait(lambda: self.window.find_all("body[data-ready], .notice"))
        return self

    def texts(self, selector):
        return self.window.script("return [...document.querySelectorAll(arguments[0])]"
                                  ".map((element) => element.textContent)", selector)

    def element(self, selector, text):
        return self.window.find_all(selector)[self.texts(selector).index(text)]

    def click(self, selector, text):
        self.element(selector, text).click()

    def press(self, *keys):
        self.window.actions().send_keys(*keys).perform()

    def share(self, name):
        """How much of the flame graph's width a frame takes."""
        return self.window.script(
            "const width = (name) => [...document.querySelectorAll('.frame')]"
            ".find((frame) => frame.textContent === name).getBoundingClientRect().width;"
            "return width(arguments[0]) / width('all')", name)

    def table(self):
        titles, cells = self.texts("#table th"), self.texts("#table td")
        lines = [cells[i:i + len(titles)] for i in range(0, len(cells), len(titles))]
        return {line[0]: dict(zip(titles, line)) for line in lines}

    def links(self, section):
        return self.texts(f"section[aria-label='{section}'] .link .label")

    def point(self, x, y):
        """Moves to a place on the timeline: a fraction of its width, and pixels from its top."""
        box = self.window.find("canvas").rect
        return self.window.actions().move_to_element_with_offset(
            self.window.find("canvas"), round((x - 0.5) * (box["width"] - 20)),
            round(y - box["height"] / 2))


def nanoseconds(text):
    number, _, unit = text.partition(" ")
    return float(number) * UNITS_NS[unit or "ns"]


def shown(ns):
    """What three digits can say."""
    return pytest.approx(ns, rel=0.006)


@pytest.fixture(scope="module")
def program(build):
    return build("viewing/bakery.c", flags=["-O0"])


@pytest.fixture(scope="module")
def trace(program, module_dwell):
    return module_dwell.record(program, 5)


@pytest.fixture(scope="module")
def baker_file(module_dwell, trace):
    return write_page(module_dwell, "--thread", "baker", trace)


@pytest.fixture(scope="module")
def whole_file(module_dwell, trace):
    return write_page(module_dwell, trace)


@pytest.fixture
def page(browser):  # noqa: F811
    yield Page(browser)
    assert browser.errors() == []


def test_the_table_shows_the_report_and_sorts(page, whole_file, trace):
    table, report = page.load(whole_file).table(), trace.report()
    assert len(table) == len(report["rows"])
    for row in report["rows"]:
        cells = table[row["name"]]
        assert cells["Calls"] == f"{row['calls']:,}"
        assert float(cells["Share"].strip("~%")) == pytest.approx(
            100 * row["wall_self_ns"] / report["share_base_ns"], abs=0.051)
        for title, key in [("Self", "wall_self_ns"), ("Self CPU", "cpu_self_ns"),
                           ("Self waiting", "wait_self_ns"), ("Total", "wall_total_ns")]:
            assert nanoseconds(cells[title]) == shown(row[key])
    times = [report[name]["wall_self_ns"] for name in table]
    assert times == sorted(times, reverse=True)

    page.click("#table th button", "Calls")
    assert list(page.table())[0] == "knead"
    page.click("#table th button", "Calls")
    assert list(page.table())[-1] == "knead"
    page.click("#table th button", "Function")
    assert list(page.table()) == sorted(table)


def test_the_flame_graph_follows_the_clock_and_turns_over(page, whole_file, trace):
    report = trace.report()

    def share(name, part, clock):
        whole = sum(row[f"{clock}_self_ns"] for row in report["rows"])
        return pytest.approx(report[name][f"{clock}_{part}_ns"] / whole, abs=0.005)

    assert page.load(whole_file).share("minder") == share("minder", "total", "wall")
    page.click("#clocks button", "Waiting")
    assert page.share("minder") == share("minder", "total", "wait")
    page.click("#clocks button", "CPU")
    assert page.share("baker") == share("baker", "total", "cpu")
    page.click("#flame-modes button", "Bottom up")
    assert page.share("knead") == share("knead", "self", "cpu")
    assert page.element(".frame", "knead").rect["y"] < page.element(".frame", "make_loaf").rect["y"]


@machine.with_run_delay
def test_a_function_says_why_it_waited(page, whole_file, trace):
    row = trace.report()["minder"]
    page.load(whole_file).click(".frame", "minder")
    shown = [cell.split() for cell in page.texts("section[aria-label='Why it waited'] td")]
    parts = [f"{part}_{time}_ns" for time in ("self", "total") for part in ("blocked", "runnable")]
    assert [float(number) * UNITS_NS[unit] for number, unit in shown] == pytest.approx(
        [row[part] for part in parts], rel=0.01)


def test_a_click_zooms_and_chooses(page, baker_file):
    page.load(baker_file).press("2")
    before = page.share("make_loaf")
    page.click(".frame", "make_loaf")
    assert page.share("make_loaf") == 1 > before
    assert HOSTILE_NAME not in page.texts(".frame")
    assert page.text("#inspector h2") == page.text("tr[aria-selected=true] .name") == "make_loaf"
    page.window.find("#flame-reset").click()
    assert page.share("make_loaf") == before


def test_a_search_filters_the_table_and_measures_the_matches(page, whole_file, trace):
    page.load(whole_file).press("2", "/", "KN*D")
    assert list(page.table()) == ["knead"]
    assert set(page.texts(".frame:not(.unmatched)")) == {"knead"}
    matched = page.text("#flame-status").removeprefix("Matches: ").split(",")[0]
    assert nanoseconds(matched) == shown(trace.report()["knead"]["cpu_total_ns"])
    page.press(ESCAPE)
    assert "main" in page.table() and not page.texts(".unmatched")


def test_a_function_leads_to_its_callers_and_its_slowest_call(page, whole_file):
    page.load(whole_file).click("#table td", "knead")
    assert sorted(page.links("Callers")) == [HOSTILE_NAME, "make_loaf"]
    assert page.texts(".histogram i") and len(page.links("Slowest calls")) == 5
    page.click(".link .label", "make_loaf")
    assert (page.links("Callers"), page.links("Callees")) == (["batch"], ["knead"])

    page.window.find("section[aria-label='Slowest calls'] .link").click()
    data = unpack(whole_file)
    slowest = data["slowest"]["row"].index(data["functions"]["name"].index("make_loaf"))
    start_ns, length_ns = (data["slowest"][key][slowest] for key in ("start_ns", "length_ns"))
    left, right = map(nanoseconds, page.text("#timeline-status").split(" to "))
    assert left <= start_ns + length_ns / 10 < right and right - left < 1.3 * length_ns


def test_the_timeline_shows_marks_regions_and_calls_under_the_pointer(page, baker_file):
    page.load(baker_file).click("#views button", "Timeline")
    data = unpack(baker_file)
    timeline, batch = data["timeline"], data["functions"]["name"].index("batch")
    region = max((row for row in spans(timeline["slices"]) if row["row"] == batch),
                 key=lambda row: row["length_ns"])
    marks_y, region_y = 66, 102

    page.point(spans(timeline["marks"])[0]["start_ns"] / timeline["length_ns"], marks_y).perform()
    assert page.text("#tooltip h3") == r"<b>next</b> \x1b[2J"
    middle = (region["start_ns"] + region["length_ns"] / 2) / timeline["length_ns"]
    page.point(middle, region_y).click().perform()
    assert page.text("#tooltip h3") == page.text("#inspector h2") == "batch"

    whole = page.text("#timeline-status")
    page.press("+")
    zoomed = page.text("#timeline-status")
    page.point(0.5, region_y).click_and_hold().move_by_offset(-100, 0).release().perform()
    assert len({whole, zoomed, page.text("#timeline-status")}) == 3
    page.press(ESCAPE)
    assert page.text("#timeline-status") == whole


def test_the_timeline_paints_a_sleeping_thread_as_waiting(page, dwell, trace):
    path = write_page(dwell, "--thread", "minder", trace)
    page.load(path).press("t")
    timeline = unpack(path)["timeline"]
    painted = page.window.wait(lambda: page.window.script("""
        const canvas = document.querySelector("canvas");
        const strip = canvas.getContext("2d").getImageData(0, 46, canvas.width, 10).data;
        let blue = 0;
        for (let i = 0; i < strip.length; i += 4) blue += strip[i + 2] > strip[i] + 50;
        return blue / 10 / (canvas.width - 20);"""))
    waited = sum(timeline["waits"]["wait_ns"]) / timeline["length_ns"]
    assert painted == pytest.approx(waited, abs=0.03)


def test_a_reduced_timeline_says_so_and_how_to_see_more(page, dwell, build):
    busy = dwell.record(build("viewing/busy.c", flags=["-O0"]))
    page.load(write_page(dwell, busy)).press("t", "++++++++")
    note = page.text("#timeline-note")
    assert "Calls shorter than" in note and "Marks within" in note and "200 deep" in note
    command = note.split("“dwell view")[1].split("”")[0].split()
    assert unpack(write_page(dwell, *command, busy))["timeline"]["slice_ns_min"] == 1


def test_the_keyboard_reaches_frames_and_rows(page, baker_file):
    page.load(baker_file).press("2", "f", DOWN, DOWN, DOWN)
    first = page.text("#inspector h2")
    page.press(RIGHT, ENTER)
    second = page.text("#inspector h2")
    assert {first, second} == {"make_loaf", HOSTILE_NAME} and page.share(second) == 1
    page.press(UP)
    assert page.text("#inspector h2") == "batch"

    page.press("/", ENTER, DOWN)
    assert page.text("#inspector h2") == list(page.table())[1]
    page.press("?")
    assert page.window.find("dialog").is_displayed()


def test_a_name_that_looks_like_markup_stays_text(page, baker_file):
    page.load(baker_file).press("2")
    page.window.actions().move_to_element(page.element(".frame", HOSTILE_NAME)).perform()
    assert page.text("#tooltip h3") == HOSTILE_NAME
    page.click("#table td", HOSTILE_NAME)
    assert page.text("#inspector h2") == HOSTILE_NAME
    assert page.window.find_all("img") == []


def test_it_is_dark_on_request_and_fits_a_narrow_window(page, whole_file):
    def brightness():
        colour = page.window.find("body").value_of_css_property("background-color")
        return int(colour.split(",")[1])

    page.load(whole_file, width=360, dark=True)
    assert brightness() < 50
    page.press("d")
    assert brightness() > 200
    assert page.window.script("""return ["html", "#table"].map((name) =>
        document.querySelector(name)).every((box) => box.scrollWidth <= box.clientWidth)""")
    assert not page.window.find("#inspector").is_displayed()
    page.click("#table td", "knead")
    assert page.text("#inspector h2") == "knead"


@pytest.mark.parametrize("clock, titles", [
    ("wall", ["Function", "Share", "Self", "Total", "Calls", "Module"]),
    ("none", ["Function", "Calls", "Module"])])
def test_times_that_were_not_recorded_are_not_offered(page, dwell, program, clock, titles):
    page.load(write_page(dwell, dwell.record(program, 5, options=[f"--clock={clock}"])))
    assert page.texts("#table th") == titles and page.texts("#clocks button") == []
    assert "wait_for_oven" in page.texts(".frame")


def test_an_empty_selection_says_so(page, dwell, trace):
    page.load(write_page(dwell, "--thread", "absent", trace))
    assert page.text("#flame") == "There is nothing to draw."
    assert "--thread absent" in page.text("#subtitle")


def test_an_incomplete_trace_says_so(page, dwell, program):
    with dwell.running(program) as (_, running):
        page.window.wait(lambda: dwell.run("info", running, status=None).returncode == 0
                         and running.report()["rows"])
        path = write_page(dwell, running)
    assert page.load(path).text(".notice").startswith("Incomplete trace")


def test_a_comparison_colours_what_grew(page, dwell, program, trace):
    after = dwell.record(program, 100)
    page.load(write_page(dwell, "--diff", trace, after))
    rows, table = after.json("diff", trace)["rows"], page.table()
    assert [(name, cells["Verdict"]) for name, cells in table.items()] == [
        (row["name"], row["verdict"]) for row in rows]
    assert table["knead"]["More calls"] == "+285"
    for row in rows:
        assert nanoseconds(table[row["name"]]["After"]) == shown(row["after"]["wall_self_ns"])
    page.click("#clocks button", "CPU")
    assert "slower-3" in page.element(".frame", "make_loaf").get_attribute("style")
    page.click("#flame-modes button", "Before")
    assert nanoseconds(page.text("#flame-status").removeprefix("all: ")) == shown(
        sum(row["before"]["cpu_self_ns"] for row in rows))
