"""The recipes of docs/building.md work, and so does an installed copy in an awkward place."""

import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

import harness
import machine
import manual

PROJECTS = {
    "Make": {"Makefile": "app: app.c\n"},
    "CMake": {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(app C CXX)\n"
                                "add_executable(app app.c extra.cc)\n"},
    "Meson": {"meson.build": "project('app', 'c', 'cpp')\n"
                             "executable('app', 'app.c', 'extra.cc')\n"},
    "Autotools": {"configure.ac": "AC_INIT([app], [1])\n"
                                  "AM_INIT_AUTOMAKE([foreign no-dependencies])\n"
                                  "AC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
                  "Makefile.am": "bin_PROGRAMS = app\n"},
}

EXTRA_CC = """#include <utility>
int extra() { int a = 1, b = 2; std::swap(a, b); return a; }
int result = extra();
"""


@pytest.mark.parametrize("system", PROJECTS)
def test_a_build_system_recipe_gives_a_trace(system, tmp_path):
    shutil.copy(manual.EXAMPLE, tmp_path / "app.c")
    for name, text in (PROJECTS[system] | {"extra.cc": EXTRA_CC}).items():
        (tmp_path / name).write_text(text)
    if system == "Autotools":
        harness.run("autoreconf", "--install", cwd=tmp_path)

    harness.run("sh", "-ec", manual.recipe("building.md", system), cwd=tmp_path,
                env={"PATH": f"{harness.DWELL.parent}:{os.environ['PATH']}"})

    report = harness.Trace(tmp_path / "dwell.trace").report()
    assert report["find_word"]["calls"] == 20000
    assert report["find_word"]["file"].endswith("app.c")
    if system in ("CMake", "Meson"):
        assert report["extra"]["calls"] == 1
        assert not [name for name in report.calls() if "std::" in name]


def test_the_release_recipe_gives_a_trace(tmp_path):
    shutil.copy(manual.EXAMPLE, tmp_path / "app.c")
    harness.run("sh", "-ec", manual.recipe("building.md", "A release build"), cwd=tmp_path,
                env={"PATH": f"{harness.DWELL.parent}:{os.environ['PATH']}"})

    report = harness.Trace(tmp_path / "dwell.trace").report()
    assert (report["find_word"]["calls"], report["find_word"]["estimated_calls"]) == (20000, 0)
    assert report["find_word"]["file"].endswith("app.c")


def test_the_service_recipe_keeps_a_run_for_each_start(build, tmp_path):
    unit = manual.recipe("building.md", "A systemd service")
    unit = unit.replace("/usr/local/lib/libdwell.so", str(harness.RUNTIME))
    unit = unit.replace("/var/lib/app", str(tmp_path))
    environment = re.findall(r"^Environment=(.*)", unit, re.MULTILINE)

    for _ in range(2):
        with harness.start("env", "-i", *environment, build("adoption/service.c"),
                           cwd="/") as service:
            assert service.stdout.readline() == "ready\n"
            service.terminate()
            assert service.wait() == -signal.SIGTERM

    report = harness.Trace(tmp_path / "dwell.trace").report()
    assert (report["runs"], report["serve"]["calls"]) == (2, 200)


@pytest.mark.parametrize("instrument", [True, False], ids=["hooks", "release"])
def test_the_container_recipe_gives_a_trace_that_reads_outside(instrument, build, tmp_path):
    unshare = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    machine.require(*unshare)
    recipe = manual.recipe("building.md", "A container")
    program = build(manual.EXAMPLE, instrument=instrument)
    files = {"/app": program, re.search(r"libdwell.so:(\S+):ro", recipe)[1]: harness.RUNTIME}
    files |= {path: path for path in re.findall(r"(/\S+) \(", harness.run("ldd", program).stdout)}
    files["/env"] = shutil.which("env")
    for inside, outside in files.items():
        (tmp_path / inside[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(outside, tmp_path / inside[1:])
    for directory in ("proc", "traces"):
        (tmp_path / directory).mkdir()

    harness.run(*unshare, f"--root={tmp_path}", "/env", "-i", *re.findall(r"-e (\S+)", recipe),
                "/app")

    (tmp_path / "app").unlink()
    assert harness.Trace(tmp_path / "traces/app.trace").report()["find_word"]["calls"] == 20000


def test_an_ordinary_user_runs_a_copy_installed_in_a_path_with_spaces_and_accents():
    as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    # pytest's own directories are closed to other users.
    with tempfile.TemporaryDirectory(prefix="dwell für alle ") as name:
        home = Path(name)
        home.chmod(0o777)
        harness.run("meson", "install", "-C", harness.BUILD, "--no-rebuild", "--destdir", home)
        manual.check_main_job(next(home.rglob("bin/dwell")), home,
                              as_nobody if os.geteuid() == 0 else [])
