"""What `dwell record` does around the program: the directory, the settings, signals, its words."""

import fcntl
import os
import pty
import shutil
import signal
import termios
from pathlib import Path

import pytest

import harness


@pytest.fixture
def work(build):
    return build("cli/work.c")


def steps(path):
    return harness.Trace(path).report()["step"]["calls"]


def test_one_line_sums_up_its_own_runs(work, dwell):
    dwell.record(work, 1000, output="t")
    trace = dwell.record(work, 5, output="t", options=["--append", "--repeat", 2])
    assert trace.result.stdout == "done\ndone\n"
    [line] = trace.result.stderr.splitlines()
    assert "14 calls" in line and "2 runs" in line and "3 runs in all" in line
    assert (trace.report()["runs"], steps(trace)) == (3, 1010)


def test_an_earlier_trace_moves_aside(work, dwell, tmp_path):
    for count in (1, 2, 3):
        dwell.run("record", "-o", "new/t/", work, count)
    assert sorted(os.listdir(tmp_path / "new")) == ["t", "t.old"]
    assert (steps(tmp_path / "new/t"), steps(tmp_path / "new/t.old")) == (3, 2)


@pytest.mark.parametrize("precious", ["t/notes", "t.old/notes", "t.old", "other", "folder/notes"])
def test_nothing_but_a_trace_is_replaced(precious, work, dwell, tmp_path):
    dwell.record(work, 1, output="t")
    (tmp_path / precious).parent.mkdir(exist_ok=True)
    (tmp_path / precious).write_text("mine")
    output = precious.split("/")[0].removesuffix(".old")
    result = dwell.run("record", "-o", output, work, status=1)
    assert precious.split("/")[0] in result.stderr and result.stdout == ""
    assert (tmp_path / precious).read_text() == "mine" and steps(tmp_path / "t") == 1


def test_a_trace_that_is_being_recorded_is_not_moved(build, work, dwell, preload):
    with dwell.running(build("cli/listener.c"), preload=preload) as (process, trace):
        assert process.stdout.readline() == "ready\n"
        assert "still being recorded" in dwell.run("record", "-o", trace, work, status=1).stderr
        process.send_signal(signal.SIGUSR2)


@pytest.mark.parametrize("words, status, complaint", [
    (["./missing"], 127, "not found"),
    (["./plain"], 126, "Permission denied"),
    (["--clock=fast", "true"], 2, "auto, exact, wall or none"),
    (["--keep-last", "lots", "true"], 2, "size"),
    (["--clock=wall", "--user-sys", "true"], 2, "CPU time"),
    (["--repeat", "0", "true"], 2, "--repeat"),
    (["--exclude-from", "missing", "true"], 1, "missing"),
])
def test_a_mistake_is_named_and_costs_no_trace(words, status, complaint, work, dwell, tmp_path):
    dwell.run("record", work, 4)
    (tmp_path / "plain").touch()
    assert complaint in dwell.run("record", *words, status=status).stderr
    assert steps(tmp_path / "dwell.trace") == 4


def test_the_options_of_the_program_are_left_to_it(dwell):
    assert dwell.run("record", "echo", "--help", "--", "-o").stdout == "--help -- -o\n"


def test_an_empty_trace_is_explained(build, work, dwell):
    def complaint(*command, options=()):
        return dwell.record(*command, options=options).result.stderr

    assert "-finstrument-functions" in complaint("true")
    assert "statically linked" in complaint(build("cli/work.c", flags=["-static"]))
    assert "paused" in complaint(work, options=["--paused"])
    assert "filters" in complaint(work, options=["--exclude", "*"])


def test_patterns_that_match_nothing_are_named(work, dwell, tmp_path):
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbfnap\r\n\r\n  misspelt  # a comment\r\n")
    trace = dwell.record("env", "-C", "/", work,
                         options=["--exclude", "st?p", "--exclude", "x*", "--exclude-from", "list"])
    assert trace.report().calls() == {"main": 1}
    assert trace.result.stderr.splitlines()[1:] == [
        "dwell: the pattern 'x*' matched nothing", "dwell: the pattern 'misspelt' matched nothing"]


def test_exclusions_can_come_through_a_pipe(work, dwell):
    trace = dwell.record(work, options=["--exclude-from", "/dev/stdin"], input="step\nnap\n")
    assert trace.report().calls() == {"main": 1}


def test_variables_are_defaults_unless_they_belong_to_an_outer_recording(work, dwell, tmp_path):
    assert dwell.record(work, env={"DWELL_CLOCK": "wall"}).report()["clock"] == "wall"
    dwell.record(harness.DWELL, "record", work, 6, options=["--clock=none", "--exclude", "step"])
    inner = harness.Trace(tmp_path / "dwell.trace").report()
    assert (inner["clock"], inner["step"]["calls"]) == ("auto", 6)


def test_it_ends_as_the_program_did(dwell, tmp_path):
    dwell.record("sh", "-c", "exit 42", status=42)
    dwell.record("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
    dwell.record("sh", "-c", "echo >> runs; exit 5", options=["--repeat", 3], status=5)
    dwell.record("sh", "-c", "echo >> runs; kill $$", options=["--repeat", 3],
                 status=-signal.SIGTERM)
    assert (tmp_path / "runs").read_text() == "\n" * 4


def test_each_signal_arrives_once_whether_sent_or_typed(build, dwell, tmp_path):
    keyboard, terminal = pty.openpty()
    command = [*harness.launcher(tmp_path / "t"), build("cli/listener.c")]
    with harness.start(*command, stdin=terminal,
                       preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) as process:
        assert process.stdout.readline() == "ready\n"
        for _ in range(20):
            os.write(keyboard, b"\x03")
            assert int(process.stdout.readline()) == signal.SIGINT
            process.send_signal(signal.SIGUSR1)
            assert int(process.stdout.readline()) == signal.SIGUSR1
        process.send_signal(signal.SIGUSR2)
        assert process.stdout.read() == f"{signal.SIGUSR2:d}\n"
    assert process.returncode == 0
    os.close(keyboard)
    os.close(terminal)


def own_processes(launcher):
    """The pids that a search for dwell by name would find."""
    children = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
    return [launcher.pid, *(int(pid) for pid in children
                            if Path(f"/proc/{pid}/comm").read_text() == "dwell\n")]


@pytest.mark.parametrize("targets", [
    lambda launcher: [-launcher.pid], own_processes, lambda launcher: own_processes(launcher)[::-1],
], ids=["group", "by name", "by name, newest first"])
@pytest.mark.parametrize("prefix", [[], ["setsid"]])
def test_a_signal_to_many_processes_arrives_once(targets, prefix, build, dwell):
    with dwell.running(*prefix, build("cli/listener.c")) as (process, _):
        assert process.stdout.readline() == "ready\n"
        for _ in range(20):
            harness.run("bash", "-c", 'kill -INT -- "$@"', "bash", *targets(process))
            assert int(process.stdout.readline()) == signal.SIGINT
            process.send_signal(signal.SIGUSR1)
            assert int(process.stdout.readline()) == signal.SIGUSR1
        process.send_signal(signal.SIGUSR2)
        assert process.stdout.read() == f"{signal.SIGUSR2:d}\n"


def test_output_that_the_program_closes_is_closed(dwell):
    with dwell.running("sh", "-c", "echo last; exec >&-; read -r _") as (process, _):
        assert process.stdout.read() == "last\n"
        assert process.poll() is None


def test_it_runs_from_a_path_with_a_space(work, tmp_path):
    for built in (harness.DWELL, harness.RUNTIME):
        (tmp_path / "a b" / built.parent.name).mkdir(parents=True)
        shutil.copy(built, tmp_path / "a b" / built.parent.name)
    harness.run(tmp_path / "a b/tools/dwell", "record", work, 8, cwd=tmp_path)
    assert steps(tmp_path / "dwell.trace") == 8


def test_pausing_a_finished_trace_fails(work, dwell):
    assert "is running" in dwell.run("pause", dwell.record(work), status=1).stderr
