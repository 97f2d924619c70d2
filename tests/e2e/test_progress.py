"""The progress bar. A clock that races makes any reading long enough for it."""

import contextlib
import os
import pty

import pytest

import harness

BAR = "dwell: reading ["
ERASE_LINE = "\r\033[K"


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record(build("cli/work.c"), 3, options=["--repeat", 8])


@pytest.fixture
def slowly(build):
    clock = build("cli/racing_clock.c", shared=True, instrument=False)
    return {"LD_PRELOAD": clock, "ASAN_OPTIONS": "verify_asan_link_order=0", "TERM": "xterm"}


def on_terminal(*arguments, env):
    screen, terminal = pty.openpty()
    shown = b""
    with harness.start(harness.DWELL, *arguments, stdout=terminal, stderr=terminal,
                       env=env) as process:
        os.close(terminal)
        # The end of a terminal's output is an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 65536):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    return shown.decode()


def test_long_work_shows_a_bar_and_erases_it_before_the_result(trace, slowly):
    progress, result = on_terminal("report", trace, env=slowly).split(ERASE_LINE)
    assert BAR in progress and "\n" not in progress
    assert "step" in result and BAR not in result


def test_only_a_capable_terminal_gets_a_bar(trace, slowly, dwell):
    assert dwell.run("report", trace, env=slowly).stderr == ""
    assert BAR not in on_terminal("report", trace, env=slowly | {"TERM": "dumb"})


@pytest.mark.parametrize("words", [["calls", "step", "--format", "csv"],
                                   ["export", "--format", "chrome"], ["replay", "--no-pager"]])
def test_the_bar_stays_out_of_streamed_lines(words, trace, slowly):
    shown = on_terminal(*words, trace, env=slowly)
    assert "step" in shown and BAR not in shown
