"""The page of `dwell view --serve`, used in a browser."""

import pytest

from page import DOWN, ENTER, ESCAPE, nanoseconds, shown
from page_data import rows, unpack, write_page
from serving import serving

pytestmark = pytest.mark.viewers

# Holds every answer back until release() is called, and lists the requests.
HOLD_ANSWERS = """
    const fetchNow = fetch;
    const released = new Promise((resolve) => (window.release = resolve));
    window.asked = [];
    window.fetch = (...request) => {
        asked.push(request[0]);
        return released.then(() => fetchNow(...request));
    };"""


@pytest.fixture(scope="module")
def busy(build, module_dwell):
    return module_dwell.record(build("viewing/busy.c", flags=["-O0"]))


@pytest.fixture(scope="module")
def server(busy):
    with serving(busy) as started:
        yield started


@pytest.fixture(scope="module")
def bakery(build):
    return build("viewing/bakery.c", flags=["-O0"])


def counts(page):
    return {name: int(cells["Calls"].replace(",", "")) for name, cells in page.table().items()}


def test_everything_follows_the_range_and_one_request_is_in_flight(page, server, busy):
    page.load(server.address, "view=timeline&function=step").window.script(HOLD_ANSWERS)
    whole = counts(page)
    assert "Calls shorter than" in page.text("#timeline-note")
    page.type_range("0", "1ms")
    page.window.wait(lambda: page.window.script("return asked"))
    page.type_range("0", "2ms")
    ms = busy.start_of_main_ns() // 1_000_000 + 1
    page.type_range(f"{ms}ms", f"{ms}.2ms")
    assert page.text("#range-status") == "Loading…" and counts(page) == whole
    assert len(page.window.script("return asked")) == 1
    page.window.script("release()")

    page.await_ready()
    assert [path for path in page.window.script("return asked") if path.startswith("data")] == [
        "data?from=0&to=1000000", f"data?from={ms}000000&to={ms}200000"]
    assert counts(page) == busy.report(f"--from={ms}ms", f"--to={ms}.2ms").calls()
    assert "Calls shorter than" not in page.text("#timeline-note")
    assert all(f"From {ms}.0000 ms to {ms}.2000 ms." in text
               for text in page.texts("#table-note, #flame-note"))

    page.window.find("#range-reset").click()
    assert counts(page) == whole and page.text("#range-status") == ""


@pytest.mark.full_matrix
def test_a_range_without_the_function_says_so_and_keeps_the_choice(page, server):
    page.load(server.address, "view=timeline&function=step&range=0,100")
    assert page.table() == {} and "no calls in this range" in page.text("#inspector")
    page.window.find("#range-reset").click()
    assert page.text("tr[aria-selected=true] .name") == "step"


@pytest.mark.full_matrix
def test_a_slowest_call_has_its_whole_stack_and_an_address(page, server, dwell, busy):
    data = unpack(write_page(dwell, busy))
    step = data["functions"]["name"].index("step")
    slowest = [row for row in rows(data["slowest"]) if row["row"] == step][4]
    page.load(server.address, "function=step")
    page.window.find_all("section[aria-label='Slowest calls'] .link")[4].click()
    call = page.await_ready().call()
    assert call["stack"] == ["step", "round_of_steps", "main"]
    assert nanoseconds(call["Wall"]) == shown(slowest["wall_ns"])
    assert page.load(page.window.driver.current_url).call() == call

    # The range cuts main, but the whole trace's tables have all of it.
    page.press("t", ESCAPE, "++++", DOWN)
    assert nanoseconds(page.await_ready().call()["Wall"]) == shown(
        busy.report()["main"]["wall_total_ns"])


def test_the_side_panel_has_source_lines_and_arguments(page, dwell, build):
    trace = dwell.record(build("viewing/busy.c", flags=["-O0"]),
                         options=["--call-sites", "--args", "descend"])
    with serving(trace) as server:
        page.load(server.address, "function=round_of_steps")
        lines = [text.strip() for text in page.texts(".source .code")]
        assert lines[0] == "static void round_of_steps(void)" and lines[-1] == "}"
        assert page.text(".source .hottest .code").strip() == "step();"
        page.press("t", "/", "descend", ENTER, ENTER)
        assert page.await_ready().call()["stack"] == ["descend(depth=299)", "descend", "main"]


@pytest.mark.full_matrix
def test_a_running_recording_is_followed_until_it_ends(page, dwell, bakery):
    with dwell.running(bakery) as (process, trace):
        page.window.wait(lambda: dwell.run("info", trace, status=None).returncode == 0
                         and trace.report()["rows"])
        with serving(trace) as server:
            _, end = page.load(server.address).range()
            page.window.find("#follow").click()
            page.window.wait(lambda: page.range()[1] > end)
            assert "follow=" in page.window.driver.current_url
            process.stdin.close()
            process.stdin = None
            page.window.wait(lambda: not page.window.find("#follow").is_displayed())
            page.window.find("#range-reset").click()
            assert counts(page.await_ready()) == trace.report().calls()


@pytest.mark.full_matrix
def test_it_says_when_the_server_has_gone(page, dwell, bakery):
    with serving(dwell.record(bakery, 2)) as server:
        whole = counts(page.load(server.address))
    page.type_range("0", "1ms")
    assert page.await_ready().text("#failure").startswith("The server has gone.")
    assert counts(page) == whole and "The whole trace." in page.text("#table-note")
    assert all("ERR_CONNECTION" in error for error in page.window.errors())
