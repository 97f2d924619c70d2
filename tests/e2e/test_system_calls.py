"""The manual's table of system calls is complete, so that a seccomp filter can be made from it."""

import os
import re

import pytest

import harness
import patched
from mounts import await_true

# glibc's clone() makes these for the runtime.
THROUGH_LIBC = {"clone", "exit"}
FROM_HANDLER = {"rt_sigreturn"}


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
    assert set().union(*table.values()) == made | THROUGH_LIBC | FROM_HANDLER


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


def test_the_drain_leaves_the_core_that_the_program_pinned_itself_to(build, dwell):
    with dwell.running(build("hosts/pinned.c")) as (process, _):
        pid = int(process.stdout.readline())
        await_true(lambda: any(os.sched_getaffinity(int(tid)) == os.sched_getaffinity(0)
                               for tid in os.listdir(f"/proc/{pid}/task")))
        assert len(os.sched_getaffinity(pid)) == 1


def patched_calls(directory, case):
    """What the program's threads, and those that plan for them, call only when it is traced."""
    command = [patched.build("host.c", link=[patched.plugin()]), case,
               patched.plugin("first_work", name="libfirst.so"),
               patched.plugin("second_work", name="libsecond.so")]
    preload = ["-E", f"LD_PRELOAD={harness.RUNTIME}", "-E", "DWELL_OUTPUT=t"]
    own = {call for thread in calls_by_thread(directory, "plain", *command) for call, _ in thread}
    return [call for thread in calls_by_thread(directory, "traced", *preload, *command)
            if not any(name for _, name in thread) for call, _ in thread if call not in own]


def test_patching_keeps_to_its_rows(table, tmp_path):
    rows = ["At the start", "While recording, and at exit", "At `dlopen`",
            "To patch a module, at the start or at `dlopen`", "To take samples, while recording"]
    assert set(patched_calls(tmp_path, "reloading_from_threads")) <= set().union(
        *(table[row] for row in rows))


@pytest.mark.parametrize(("case", "message"), [("thread_without_memory", "no memory for a thread"),
                                               ("thread_after_the_end", "has stopped")])
def test_thread_that_can_get_no_counters_does_not_ask_at_each_call(case, message, tmp_path):
    command = [patched.build("host.c", link=[patched.plugin()]), case]
    result = harness.run("strace", "-f", "-qq", "-e", "trace=rt_sigprocmask", "-EDWELL_OUTPUT=t",
                         f"-ELD_PRELOAD={harness.RUNTIME}", *command, cwd=tmp_path)
    # The thread makes 3,000 calls.
    assert message in result.stderr and 0 < result.stderr.count("rt_sigprocmask(") < 3000
