"""The manual's table of system calls is complete, so that a seccomp filter can be made from it."""

import re

import pytest

import harness

# glibc's clone() makes these for the runtime.
THROUGH_LIBC = {"clone", "exit"}


@pytest.fixture(scope="module")
def table():
    section = (harness.ROOT / "docs" / "limits.md").read_text().split("## System calls")[1]
    return {when: set(re.findall(r"`(\w+)`", calls))
            for when, calls in re.findall(r"^\| (.*) \| (`.*) \|$", section, re.MULTILINE)}


def test_it_lists_what_the_source_has_and_no_more(table):
    sources = [path for folder in ("common", "runtime")
               for path in (harness.ROOT / folder).rglob("*.[ch]")]
    made = {name for path in sources
            for name in re.findall(r"(?:\bos_call\(|\bSYSTEM_CALL\(|\bSYS_)\s*([a-z_0-9]+)",
                                   path.read_text())} - {"name"}
    assert set().union(*table.values()) == made | THROUGH_LIBC


def calls_by_thread(directory, name, *command):
    harness.run("strace", "-ff", "-qq", "-o", directory / name, *command, cwd=directory)
    return [re.findall(r'^(\w+)\((?:PR_SET_NAME, "(dwell-drain)")?', path.read_text(), re.MULTILINE)
            for path in directory.glob(f"{name}.*")]


def test_each_thread_keeps_to_its_rows(table, build, tmp_path):
    command = [build("hosts/unfriendly.c"), "ordinary_work"]
    preload = ["-E", f"LD_PRELOAD={harness.RUNTIME}", "-E", "DWELL_OUTPUT=t"]
    own = {call for thread in calls_by_thread(tmp_path, "plain", *command) for call, _ in thread}
    recording, drains = table["While recording, and at exit"], 0
    for thread in calls_by_thread(tmp_path, "traced", *preload, *command):
        calls = [call for call, _ in thread]
        if any(name for _, name in thread):
            drains += 1
            assert set(calls) <= table["In the drain"]
            continue
        # The first traced call starts the drain, after asking for memory barriers.
        first_call = calls.index("membarrier") if "execve" in calls else 0
        assert set(calls[:first_call]) - own <= table["At the start"] | recording
        assert set(calls[first_call:]) - own <= recording
    assert drains == 1
