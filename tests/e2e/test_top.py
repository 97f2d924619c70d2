"""`dwell top`, in a tmux server of its own."""

import re
import shlex
import tempfile
import time

import pytest

import harness
import machine


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *arguments, **options):
        return harness.run("tmux", "-S", self.socket, "-f", "/dev/null", *arguments,
                           **options).stdout

    def top(self, *arguments):
        command = shlex.join(map(str, [harness.DWELL, "top", "-d", "100ms", *arguments]))
        self.tmux("new-session", "-d", "-x", 100, "-y", 30, "sh", "-c",
                  f'{command}; echo "status $?"; read line')

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, *patterns):
        """Waits until one screen matches every pattern, and gives it."""
        deadline = time.monotonic() + 30
        while True:
            screen = self.screen()
            if all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns):
                return screen
            assert time.monotonic() < deadline, f"no {patterns} in:\n{screen}"
            time.sleep(0.03)


@pytest.fixture
def terminal():
    # Not in tmp_path, which can be too long for a socket.
    with tempfile.TemporaryDirectory() as directory:
        terminal = Terminal(f"{directory}/tmux")
        yield terminal
        terminal.tmux("kill-server", status=None)


@pytest.fixture(scope="module")
def program(build):
    return build("viewing/bakery.c", flags=["-O0"])


@pytest.fixture(scope="module")
def finished(program, module_dwell):
    return module_dwell.record(program, 7)


def test_it_says_when_recording_is_paused(dwell, program, terminal):
    with dwell.running(program, options=["--paused"]) as (process, trace):
        while dwell.run("resume", trace, status=None).returncode != 0:
            assert process.poll() is None
        terminal.top(trace)
        terminal.expect("running for")
        dwell.run("pause", trace)
        terminal.expect("paused after")
        assert [process["paused"] for process in trace.info()["processes"]] == [True]


def test_it_follows_a_running_program_to_its_end(dwell, program, terminal):
    with dwell.running(program) as (process, trace):
        while dwell.run("info", trace, status=None).returncode != 0:
            assert process.poll() is None
        terminal.top(trace)
        screen = terminal.expect(
            r"running for ([2-9]|[1-9]\d)\.\d+ s", r"Last second: [1-9][\d,]* calls/s",
            r"\d bakery +wait_for_closing < main$", r"\d minder +wait_for_oven < minder$",
            r"\d baker +knead < .* < batch < baker$", r"[1-9][\d,]*  knead")
        # The program has run for seconds, but a thread has only one in the last second.
        wall, rate = re.search(r"% +([\d.]+ m?s) .* (\d+)  wait_for_oven", screen).groups()
        assert (wall == "1.00 s" or wall.endswith(" ms")) and 0 < int(rate) <= 501

        terminal.press("/", "knead", "Enter", "Home", "/", *["BSpace"] * 5, "Enter")
        terminal.press("Space")
        frozen = terminal.expect("frozen", "Callers of knead", r"wait_for_oven  bakery", "q quit")
        time.sleep(0.3)
        assert terminal.screen() == frozen
        terminal.press("Space", "a")
        terminal.expect("running for", "^Totals: ", "Callers of knead")
    calls = trace.report()["knead"]["calls"]
    terminal.expect("ended after", f" {calls:,}  knead", "Callers of knead")
    assert trace.report()["complete"]


def test_a_finished_trace_shows_the_figures_of_the_report(dwell, finished, terminal):
    terminal.top(finished)
    screen = terminal.expect("ended after", "q quit")
    report = dwell.run("report", finished).stdout
    for name in ("knead", "wait_for_oven"):
        pattern = rf"([\d.]+ \ws)~? +([\d.]+%) +([\d.]+ \ws) .*  {name}"
        own, share, total = re.search(pattern, report).groups()
        calls = finished.report()[name]["calls"]
        assert re.search(rf"{share} +{own} +[\d.]+ \ws +{total} .* {calls}  {name}", screen)
    terminal.press("q")
    terminal.expect("status 0")


def test_keys_sort_filter_and_choose(finished, terminal):
    terminal.top(finished)
    terminal.expect(r"\*Self ")
    terminal.press("s", "s", "s", "s")
    terminal.expect(r"\*Calls  Function\n.* 21  knead", "Callers of knead",
                    r"Callers(.*\n)+.* 14  make_loaf$", r"Callers(.*\n)+.* 7  </script><img src=x>")
    terminal.press("/", "MI", "Enter")
    screen = terminal.expect("Filter: MI ", r"Callers of minder.*\n.*no traced caller")
    assert "knead" not in screen
    terminal.press("Escape")
    terminal.expect("Callers of knead")
    terminal.press("End")
    terminal.expect("Callers of (main|baker|minder)")


@machine.with_run_delay
def test_it_sorts_by_blocked_time(finished, terminal):
    terminal.top(finished)
    terminal.expect(r"waiting .* \(.* runnable\)")
    terminal.press(*"sssss")
    terminal.expect(r"Self CPU +Calls +\*Blocked +Runnable  Function")


def test_any_size_of_window_will_do(finished, terminal):
    terminal.top(finished)
    terminal.expect("q quit")
    for width, height in [(2, 2), (10, 5), (200, 3)]:
        terminal.tmux("resize-window", "-x", width, "-y", height)
        terminal.press("Tab", "Down", "NPage", "Right")
    terminal.tmux("resize-window", "-x", 50, "-y", 24)
    terminal.expect(r"Share +\*Self +Calls  Function", " 21  knead", "q quit")


def test_without_times_it_shows_calls(dwell, program, terminal):
    terminal.top(dwell.record(program, 7, options=["--clock=none"]))
    terminal.expect(r"Share +\*Calls  Function\n.* 21  knead")


def test_a_missing_trace_is_named(terminal):
    terminal.top("/absent.trace")
    terminal.expect("absent.trace", "status 1")


def test_it_refuses_a_pipe(dwell, finished):
    assert "needs a terminal" in dwell.run("top", finished, status=1).stderr
