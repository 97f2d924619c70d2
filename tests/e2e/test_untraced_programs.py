"""A program that is started is traced, or the trace says that its calls are missing."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

import harness
import machine

WAYS = ["execv", "execvp", "fexecve", "vfork", "posix_spawn", "posix_spawnp", "system", "popen",
        "thread execv", "thread posix_spawn", "thread vfork", "clearenv system"]


@pytest.fixture
def start(build, dwell):
    def record(steps, program, **options):
        trace = dwell.record(build("unseen/starter.c"), *steps.split(), program, status=None,
                             **options)
        machine.skip_if_refused(trace.result)
        assert trace.result.returncode == 0, trace.result
        return trace
    return record


@pytest.fixture
def counted(build):
    return build("unseen/counted.c")


@pytest.fixture
def public_directory():
    """Other users cannot enter the directories of the tests."""
    with tempfile.TemporaryDirectory() as path:
        os.chmod(path, 0o755)
        yield Path(path)


def make_setuid(program, directory):
    machine.require_setuid(directory)
    copy = shutil.copy(program, directory)
    shutil.chown(copy, "nobody")
    os.chmod(copy, 0o4755)
    return copy


def assert_traced(trace):
    assert trace.report()["complete"], trace.info()
    assert trace.report()["counted"]["calls"] == 7


def assert_missing(trace, program, cause):
    assert not trace.report()["complete"]
    for text in (trace.result.stderr, harness.run(harness.DWELL, "info", trace).stdout):
        assert str(program) in text.split() and cause in " ".join(text.split())


def assert_nothing_to_say(trace):
    assert trace.report()["complete"], trace.info()
    assert len(trace.result.stderr.splitlines()) == 1


@pytest.mark.parametrize("change", ["clearenv", "unsetenv", "setegid"])
@pytest.mark.parametrize("way", ["system", "popen"])
def test_a_shell_command_is_traced_whatever_its_parent_has_done(change, way, start, counted):
    trace = start(f"{change} {way}", f"""{counted} && echo "$0" 'a  "b"' $# \\'""")
    assert_traced(trace)
    assert trace.result.stdout == """sh a  "b" 0 '\n"""


@pytest.mark.parametrize("way", ["pidfd_spawn", "pidfd_spawnp"])
def test_a_program_spawned_with_an_empty_environment_is_traced(way, start, counted):
    assert_traced(start(f"clearenv {way}", counted))


@pytest.mark.parametrize("way", WAYS)
def test_a_static_program_is_missed_only_if_it_has_hooks(way, start, build):
    program = build("unseen/counted.c", flags=["-static"])
    assert_missing(start(way, program), program, "statically linked")
    assert_nothing_to_say(start(way, build("unseen/counted.c", flags=["-static"],
                                           instrument=False)))


@pytest.mark.parametrize("way", ["execvp", "posix_spawnp"])
def test_the_program_is_found_in_path(way, start, build):
    program = build("unseen/counted.c", flags=["-static-pie", "-fPIE"])
    trace = start(way, program.name, env={"PATH": f"/absent::{program.parent}:/usr/bin"})
    assert_missing(trace, program, "statically linked")


def test_the_interpreter_of_a_script_is_what_runs(start, build, tmp_path):
    program = Path(shutil.copy(build("unseen/counted.c", flags=["-static"]), tmp_path))
    script = tmp_path / "script"
    script.write_text("#! ./counted argument\n")
    script.chmod(0o755)
    assert_missing(start("execv", script), program, "statically linked")


@pytest.mark.parametrize("way", ["execv", "posix_spawn"])
def test_a_program_that_fails_to_start_is_not_missed(way, start, build, tmp_path):
    program = shutil.copy(build("unseen/counted.c", flags=["-static"]), tmp_path)
    os.chmod(program, 0o644)
    assert_nothing_to_say(start(way, program))


@pytest.mark.parametrize("length", [0, 3, 20, 70, 1000, 100_000])
def test_a_truncated_program_does_no_harm(length, build, dwell, tmp_path):
    program = tmp_path / "cut"
    program.write_bytes(build("unseen/counted.c", flags=["-static"]).read_bytes()[:length])
    program.chmod(0o644)
    dwell.record(build("unseen/starter.c"), "execv", program)


def test_a_static_run_among_others_makes_the_trace_incomplete(build, counted, dwell):
    program = build("unseen/counted.c", flags=["-static"])
    dwell.record(counted, output="both")
    assert_missing(dwell.record(program, output="both", options=["--append"]), program, "static")


def test_a_bare_preload_notes_it_too(start, build):
    trace = start("vfork", build("unseen/counted.c", flags=["-static"]), preload=True)
    assert not trace.report()["complete"]


@machine.root_only
@pytest.mark.parametrize("change", ["setegid", "seteuid"])
@pytest.mark.parametrize("way", ["execv", "posix_spawn"])
def test_a_program_started_with_other_effective_ids(change, way, start, counted, public_directory):
    program = shutil.copy(counted, public_directory)
    trace = start(f"{change} {way}", program, output=public_directory / "trace")
    assert_missing(trace, program, "effective")


@machine.root_only
def test_a_spawn_that_resets_the_ids_is_traced(start, counted):
    assert_traced(start("setegid spawn_with_real_ids", counted))


@machine.root_only
def test_a_setuid_program_is_missed_only_if_it_has_hooks(start, build, counted, tmp_path):
    program = make_setuid(counted, tmp_path)
    assert_missing(start("vfork", program), program, "setuid")
    trace = start("vfork", make_setuid(build("unseen/counted.c", instrument=False), tmp_path))
    assert trace.report()["complete"]
    assert "any programs that" in trace.result.stderr


@machine.root_only
def test_a_setuid_program_that_gains_nothing_is_traced(counted, dwell, tmp_path):
    assert_traced(dwell.record("setpriv", "--no-new-privs", make_setuid(counted, tmp_path)))


@machine.root_only
def test_hooks_in_the_library_of_a_setuid_program(start, build, public_directory):
    shutil.copy(build("unseen/library.c", shared=True), public_directory)
    program = make_setuid(build("unseen/counted.c", instrument=False, link=[
        f"-L{public_directory}", f"-Wl,--no-as-needed,-rpath,{public_directory}", "-llibrary"]),
        public_directory)
    assert_missing(start("vfork", program), program, "setuid")


@machine.root_only
def test_a_user_who_cannot_read_the_runtime(build, counted, dwell, public_directory, tmp_path):
    tmp_path.chmod(0o700)
    program, trace = shutil.copy(counted, public_directory), public_directory / "trace"
    harness.run("env", f"LD_PRELOAD={shutil.copy(harness.RUNTIME, tmp_path)}",
                f"DWELL_OUTPUT={trace}", build("unseen/starter.c"), "setuid", "execv", program)
    assert not harness.Trace(trace).report()["complete"]
    assert "cannot read libdwell.so" in dwell.run("info", trace).stdout


@machine.x86_only
@pytest.mark.parametrize("command, cause", [
    (["gcc", "-m32", "-static", "-nostdlib", "-DBARE"], "32-bit"),
    pytest.param(["aarch64-linux-gnu-gcc", "-static"], "another processor",
                 marks=pytest.mark.viewers),
    (["musl-gcc", "-rdynamic"], "musl")], ids=["32-bit", "processor", "musl"])
def test_a_foreign_program(command, cause, start, dwell, tmp_path):
    program = tmp_path / "foreign"
    sources = [harness.PROGRAMS / "unseen" / name for name in ("counted.c", "bare.c")]
    harness.run(*command, "-finstrument-functions", *sources, "-o", program)
    try:
        harness.run(program)
    except OSError:
        assert_nothing_to_say(start("execv", program))  # The kernel has no emulator for it.
        return
    assert_missing(dwell.record(program), program, cause)
    assert_missing(start("vfork", program), program, cause)


def test_a_damaged_note_is_reported(start, build):
    trace = start("vfork", build("unseen/counted.c", flags=["-static"]))
    note, = trace.path.glob("*.untraced")
    note.write_bytes(note.read_bytes()[:-3])
    assert "damaged" in harness.run(harness.DWELL, "info", trace).stdout


def test_noting_a_program_takes_little_of_a_signal_stack(build, dwell, tmp_path):
    program = shutil.copyfile(build("unseen/counted.c", link=["-static"]), tmp_path / "no_x_bit")
    trace = dwell.record(build("unseen/small_stack.c", link=["-Wl,-z,now"]), program)
    assert int(trace.result.stdout) < 4096
