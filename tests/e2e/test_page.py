"""The page of `dwell view`, used with a mouse and a keyboard in a browser."""

import pytest

import harness
import machine
from page import (DOWN, ENTER, ESCAPE, LEFT, RIGHT, SHIFT, UNITS_NS, UP, nanoseconds, shown,
                  slices_of)
from page_data import HOSTILE_NAME, repack, rows, spans, unpack, write_page

pytestmark = pytest.mark.viewers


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


@pytest.fixture(scope="module")
def busy(build, module_dwell):
    return module_dwell.record(build("viewing/busy.c", flags=["-O0"]), output="it's busy")


@pytest.fixture(scope="module")
def busy_file(module_dwell, busy):
    return write_page(module_dwell, busy)


@pytest.fixture(scope="module")
def crowd_file(build, module_dwell):
    return write_page(module_dwell, module_dwell.record(build("viewing/crowd.cc", flags=["-O0"])))


def test_the_table_shows_the_report_and_sorts(page, dwell, trace):
    table, report = page.load(write_page(dwell, "--idle", trace)).table(), trace.report("--idle")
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


@pytest.mark.full_matrix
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


@pytest.mark.full_matrix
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
    left, right = page.range()
    assert left <= start_ns + length_ns / 10 < right and right - left < 1.3 * length_ns


def test_the_timeline_shows_marks_regions_and_calls_under_the_pointer(page, baker_file):
    page.load(baker_file).click("#views button", "Timeline")
    data = unpack(baker_file)
    timeline, batch = data["timeline"], data["functions"]["name"].index("batch")
    region = max((row for row in spans(timeline["slices"]) if row["row"] == batch),
                 key=lambda row: row["length_ns"])
    marks_y, region_y = 59, 95

    page.point(spans(timeline["marks"])[0]["start_ns"] / timeline["length_ns"], marks_y).perform()
    assert page.text("#tooltip h3") == r"<b>next</b> \x1b[2J"
    middle = (region["start_ns"] + region["length_ns"] / 2) / timeline["length_ns"]
    page.point(middle, region_y).click().perform()
    assert page.text("#tooltip h3") == page.text("#inspector h2") == "batch"

    whole = page.range()
    page.press("+")
    zoomed = page.range()
    page.point(0.5, region_y).click_and_hold().move_by_offset(-100, 0).release().perform()
    assert len({whole, zoomed, page.range()}) == 3
    page.press(ESCAPE)
    assert page.range() == whole


def test_the_timeline_paints_a_sleeping_thread_as_waiting(page, dwell, trace):
    path = write_page(dwell, "--thread", "minder", trace)
    page.load(path).press("t")
    timeline = unpack(path)["timeline"]
    painted = page.window.wait(lambda: page.window.script("""
        const canvas = document.querySelector("canvas");
        const strip = canvas.getContext("2d").getImageData(0, 40, canvas.width, 8).data;
        let blue = 0;
        for (let i = 0; i < strip.length; i += 4) blue += strip[i + 2] > strip[i] + 50;
        return blue / 8 / (canvas.width - 20);"""))
    waited = sum(timeline["waits"]["wait_ns"]) / timeline["length_ns"]
    assert painted == pytest.approx(waited, abs=0.03)


@pytest.mark.full_matrix
def test_a_reduced_timeline_offers_a_command_for_the_same_trace_and_options(page, dwell, busy):
    page.load(write_page(dwell, "--hide", "round_*", "--raw", "--idle", busy), "view=timeline")
    note = page.text("#timeline-note")
    assert "Calls shorter than" in note and "Marks within" in note and "200 deep" in note
    ms = busy.start_of_main_ns() // 1_000_000 + 1
    page.type_range(f"{ms}.000001ms", f"{ms}.2 ms")
    elsewhere = dwell.directory / "elsewhere"
    elsewhere.mkdir()
    harness.run("sh", "-c", f'PATH={harness.DWELL.parent}; {page.text("#timeline-command")}',
                cwd=elsewhere)
    data = unpack(elsewhere / f"it's busy.{ms}.000001ms-{ms}.2ms.html")
    assert data["filters"][:3] == ["--hide 'round_*'", "--raw", "--idle"]
    assert [data["timeline"][key] for key in ("start_ns", "length_ns", "slice_ns_min")] == [
        ms * 1_000_000 + 1, 199_999, 0]


@pytest.mark.full_matrix
def test_the_address_holds_the_view_and_back_undoes_a_step(page, baker_file):
    def view():
        return (page.value("#search"), page.text("#inspector h2"), list(page.table()),
                page.texts("[aria-pressed=true]"), page.texts("th[aria-sort]"), page.range(),
                page.texts("#flame-view:not([hidden]) .above"), page.call())

    steps = [lambda: page.press("2"), lambda: page.click(".frame", "make_loaf"),
             lambda: page.click("#table th button", "Calls"),
             lambda: page.window.find("section[aria-label='Slowest calls'] .link").click(),
             lambda: page.press("/", "k")]
    page.load(baker_file)
    views = [view()]
    for step in steps:
        step()
        assert view() not in views
        views.append(view())
    page.window.driver.refresh()
    page.await_ready()
    assert view() == views.pop()
    while views:
        page.window.driver.back()
        page.window.wait(lambda: view() == views[-1])
        views.pop()


@pytest.mark.full_matrix
def test_an_address_can_be_typed_and_a_bad_one_does_no_harm(page, baker_file):
    whole = page.load(baker_file).range()
    page.load(baker_file,
              "function=make_loaf&clock=x&range=1,x&call=9,9,9,9&sort=x&frame=%&expand=,")
    assert page.text("#inspector h2") == "make_loaf" and page.range() == whole
    assert page.texts("th[aria-sort]") == ["Self"] and page.call() is None


@pytest.mark.full_matrix
def test_the_sort_and_the_zoom_outlast_a_switch_of_the_clock(page, baker_file):
    page.load(baker_file).press("2")
    page.click(".frame", "make_loaf")
    page.click("#table th button", "Total CPU")
    page.press("3")
    assert page.texts("th[aria-sort]") == ["Total waiting"]
    page.press("1")
    assert page.texts("th[aria-sort]") == ["Total"] and page.share("make_loaf") == 1


def test_a_slowest_call_is_shown_even_if_the_timeline_left_it_out(page, busy_file):
    data = unpack(busy_file)
    step = data["functions"]["name"].index("step")
    call = [row for row in rows(data["slowest"]) if row["row"] == step][0]
    # Whether the page kept that call depends on the machine, so here it has kept only main.
    slices = data["timeline"]["slices"]
    data["timeline"]["slices"] = {column: cells[:1] for column, cells in slices.items()}
    page.load(repack(busy_file, data), "function=step", width=800, height=720)
    page.window.find("section[aria-label='Slowest calls'] .link").click()
    assert page.call()["stack"] == ["step", "(1 caller left out)", "main"]
    assert nanoseconds(page.call()["Start"]) == pytest.approx(call["start_ns"], abs=0.5)
    top, bottom = page.outline()
    assert 0 < top < bottom < page.window.script(
        "return document.querySelector('#inspector').getBoundingClientRect().top")


@pytest.mark.full_matrix
def test_the_keyboard_reaches_calls_and_their_stacks(page, baker_file):
    page.load(baker_file).press("t", DOWN, DOWN)
    batches = slices_of(unpack(baker_file), "batch")
    widest = max(batches, key=lambda call: call["length_ns"])
    assert page.call()["stack"] == ["batch", "baker"]
    assert nanoseconds(page.call()["Wall"]) == shown(widest["wall_ns"])
    page.press(*[LEFT] * 5, RIGHT)
    assert nanoseconds(page.call()["Start"]) == pytest.approx(batches[1]["start_ns"], abs=0.5)
    page.press(DOWN, DOWN)
    assert page.call()["stack"][::2] == ["knead", "batch"]
    page.press(UP, UP, ENTER)
    left, right = page.range()
    assert right - left == pytest.approx(1.2 * batches[1]["length_ns"], rel=0.01)
    page.window.find("section[aria-label='This call'] .copy").click()
    page.window.wait(lambda: "Copied" in page.texts(".copy"))


@pytest.mark.full_matrix
def test_a_cut_call_does_not_pass_for_a_whole_one(page, dwell, trace, baker_file):
    batch = slices_of(unpack(baker_file), "batch")[1]
    page.load(write_page(dwell, "--thread", "baker", f"--from={batch['start_ns'] + 9999}ns",
                         f"--to={batch['end_ns'] - 9999}ns", trace)).press("t", DOWN, DOWN)
    call = page.call()
    assert call["stack"][0] == "batch" and call["Only a part"] == "it began earlier and goes on"
    assert call["Wall"].startswith("≥") and call["Start"].startswith("before")


@pytest.mark.full_matrix
def test_a_range_can_be_dragged_or_typed(page, baker_file):
    start, end = page.load(baker_file, "view=timeline").range()
    width = page.window.find("canvas").rect["width"] - 20
    page.point(0.25, 10).click_and_hold().move_by_offset(round(width / 2), 0).release().perform()
    assert page.range() == pytest.approx((0.25 * end, 0.75 * end), rel=0.02) and start == 0
    page.point(0.5, 95).key_down(SHIFT).click_and_hold().move_by_offset(
        round(-width / 4), 0).release().key_up(SHIFT).perform()
    assert page.range() == pytest.approx((0.375 * end, 0.5 * end), rel=0.02)
    assert page.call() is None
    page.type_range("100us", "0.5 ms")
    assert page.text("#timeline-status") == "400 µs in view."
    for typed, reason in [(("1", "2"), "unit"), (("2ms", "1ms"), "later"),
                          (("99s", "100s"), "only")]:
        page.type_range(*typed)
        assert reason in page.window.script("return document.activeElement.validationMessage")
        assert page.text("#timeline-status") == "400 µs in view."


@pytest.mark.full_matrix
def test_namesakes_differ_and_are_found_by_full_name_or_path(page, crowd_file):
    page.load(crowd_file).press("/", "pop")
    assert sorted(page.table()) == [
        f"store::Stack::pop [{word}]" for word in ("char", "int", "long")]
    page.click("#table td", "store::Stack::pop [int]")
    full_name, path = page.texts("#inspector code")
    assert full_name == "int store::Stack::pop<int>()"
    assert path.startswith(f"{harness.PROGRAMS}/viewing/crowd.cc:")
    page.load(page.window.driver.current_url)
    assert page.text("#inspector h2") == "store::Stack::pop [int]"
    page.press("/", "pop<long>(")
    assert list(page.table()) == ["store::Stack::pop [long]"]
    page.press(ESCAPE, "/", "viewing/crowd.cc:" + path.split(":")[-1])
    assert len(page.table()) == 3


@pytest.mark.full_matrix
def test_enter_goes_from_match_to_match_however_narrow(page, crowd_file):
    page.load(crowd_file).press("/", "pop")
    assert "work" in page.texts(".leads")
    seen = []
    for _ in range(4):
        page.press(ENTER)
        seen.append(page.text("#inspector h2"))
        assert page.share(seen[-1]) == 1
    assert len(set(seen)) == 3 and seen[3] == seen[0]
    assert page.text("#flame-status").startswith("Match 1 of 3")
    for _ in ("light", "dark"):
        assert page.contrast(".frame.above.leads") > 4.5 < page.contrast(".frame.unmatched")
        page.window.find("#theme").click()


@pytest.mark.full_matrix
def test_many_threads_fit_and_can_be_searched(page, crowd_file):
    page.load(crowd_file, "view=timeline")
    assert "can pass 100%" in page.text("#table-note")
    assert page.window.script("""const {clientHeight, scrollHeight} = arguments[0];
        return 25 * clientHeight / scrollHeight""", page.window.find("#timeline")) > 8
    page.window.find("#threads").click()
    page.press("hand 17", ENTER, DOWN)
    assert "1 of 25 threads" in page.text("#timeline-status")
    assert page.call()["Thread"].startswith("hand 17:")


@pytest.mark.full_matrix
def test_the_labels_of_a_histogram_are_under_their_bars(page, busy_file):
    data = unpack(busy_file)
    row = data["functions"]["name"].index("step")
    (bars,) = [entry["bars"] for entry in rows(data["durations"]) if entry["row"] == row]
    page.load(busy_file, "function=step")
    chart = page.window.find(".histogram").rect
    for label, fraction in zip(page.window.find_all(".axis span"), (0.5, 0.99)):
        box = label.rect
        x = box["x"] + box["width"] * (label.get_attribute("class") == "right")
        bar = (x - chart["x"]) / chart["width"] * len(bars)
        assert sum(bars[:max(int(bar - 0.1), 0)]) <= fraction * sum(bars) <= sum(
            bars[:int(bar + 0.1) + 1])


@pytest.mark.full_matrix
def test_the_keyboard_reaches_frames_and_rows(page, baker_file):
    page.load(baker_file).press("2", "f", DOWN, DOWN, DOWN)
    first = page.text("#inspector h2")
    page.press(RIGHT, ENTER)
    second = page.text("#inspector h2")
    assert {first, second} == {"make_loaf", HOSTILE_NAME} and page.share(second) == 1
    page.press(UP)
    assert page.text("#inspector h2") == "batch"

    page.press("/", DOWN, DOWN)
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


@pytest.mark.full_matrix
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
    expected, table = after.json("diff", trace)["rows"], page.table()
    assert [(name, cells["Verdict"]) for name, cells in table.items()] == [
        (row["name"], row["verdict"] + "~" * (row["doubt"] == "hooks")) for row in expected]
    assert table["knead"]["More calls"] == "+285"
    for row in expected:
        assert nanoseconds(table[row["name"]]["After"].rstrip("+~")) == shown(row["after_value"])
    page.click("#clocks button", "CPU")
    assert "slower-3" in page.element(".frame", "make_loaf").get_attribute("style")
    page.click("#flame-modes button", "Before")
    assert nanoseconds(page.text("#flame-status").removeprefix("all: ")) == shown(
        sum(row["before"]["cpu_self_ns"] for row in expected))


@pytest.mark.full_matrix
def test_a_comparison_says_which_figures_were_not_measured(page, dwell, program, trace):
    path = write_page(dwell, "--diff", "--metric", "self-per-call", trace, dwell.record(program, 9))
    data = unpack(path)
    for flag, name in [("is_counted", "knead"), ("total_sampled", "make_loaf")]:
        data["pairs"][flag][data["pairs"]["name"].index(name)] = 1
    sums = data["before"]["sums"]
    for column in ("error_ns", "total_error_ns"):
        sums[column] = [10**12 * (name == "main") for name in data["pairs"]["name"]]
    data["whole"] |= {"before": 1000, "after": 1030, "effect": -0.04, "low": -0.09, "high": 0.02,
                      "is_by_cpu": True}

    def marked(name):
        page.click("#table td", name)
        return {label: before.endswith("*") for label, before in zip(
            page.texts("#inspector tr + tr th"), page.texts("#inspector th + td"))
            if label.startswith("Wall")}

    page.load(repack(path, data))
    assert "After, for as many calls" in page.texts("#figures dt")
    figures = dict(zip(page.texts("#figures dt"), page.texts("#figures dd")))
    assert figures["Change"] == "+3.0%" and figures["Tested change, by CPU time"][1:] == "4.0%"
    assert marked("knead") == {"Wall, total": True}
    assert marked("make_loaf") == {"Wall, self": False, "Wall, total": True}
    page.click("#table td", "main")
    assert page.texts("#inspector th + td")[1].endswith("~")


def test_durations_in_one_bucket_get_one_bar_across_the_axis(page, baker_file):
    data = unpack(baker_file)
    durations = data["durations"]
    at = durations["row"].index(data["functions"]["name"].index("knead"))
    for column, cell in [("min_ns", 3000), ("max_ns", 3010), ("bars", [0, 5, 0])]:
        durations[column][at] = cell
    page.load(repack(baker_file, data), "function=knead")
    assert len(page.texts(".histogram i")) == 1


def test_sampled_waiting_is_marked_unless_it_was_measured(page, baker_file):
    data = unpack(baker_file)
    functions = data["functions"]
    for name, error_ns in [("knead", 100), ("make_loaf", 0)]:
        for column, cell in [("self_sampled", 1), ("wait_self_ns", 500),
                             ("wait_error_ns", error_ns)]:
            functions[column][functions["name"].index(name)] = cell
    table = page.load(repack(baker_file, data)).table()
    assert [table[name]["Self waiting"] for name in ("knead", "make_loaf")] == ["500 ns*", "500 ns"]
