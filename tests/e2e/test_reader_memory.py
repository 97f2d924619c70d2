"""A reader that cannot finish says why, and leaves no file behind."""

import os
import re
import signal
import time
from pathlib import Path

import pytest

import harness
from readers import FOR_READERS, READERS

HUNGRY = ["tree --no-fold -o out", "export --format folded -o out", "export -o out.svg",
          "export -o out.pb.gz"]
MB = 1 << 20


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record(build("questions/many_paths.c"))


@pytest.fixture(params=["O_TMPFILE", "without"])
def file_system(request, build):
    """The environment that gives a file system with unnamed files, or one without."""
    shim = build("cli/no_tmpfile.c", shared=True, instrument=False)
    return {"LD_PRELOAD": shim} if request.param == "without" else {}


@pytest.mark.parametrize("command", HUNGRY)
def test_too_many_paths_are_refused(trace, tmp_path, command):
    result = harness.run("prlimit", f"--as={80 * MB}", harness.DWELL, *command.split(), trace,
                         cwd=tmp_path, status=1)
    assert result.stderr.count("\n") == 1 and "out of memory" in result.stderr
    assert "ulimit -v" in result.stderr and os.listdir(tmp_path) == []


def test_millions_of_paths_are_each_found_once(trace):
    """A worker's cache of paths is emptied into the tree many times."""
    text = harness.run(harness.DWELL, "tree", "--no-fold", trace).stdout
    rows = re.findall(r" ([\d,]+) +(?:\[\d+\] )?(?:main|left|right)$", text, re.MULTILINE)
    left_out = int(re.search(r"([\d,]+) paths below", text)[1].replace(",", ""))
    assert set(rows) == {"1"} and len(rows) + left_out == 2 ** 21


@pytest.mark.parametrize("command", [*READERS, "report --format json", "info"])
def test_any_limit_gives_the_same_result_or_a_refusal(build, dwell, command):
    trace = dwell.record(build("questions/regions.c"), env=FOR_READERS)
    words = [harness.DWELL, *command.split(), trace]
    whole = harness.run(*words, cwd=dwell.directory).stdout
    statuses = set()
    for kb in [*range(600, 2000, 100), 3000, 5000, 8000, 100000]:
        result = harness.run("prlimit", f"--data={kb << 10}", *words, cwd=dwell.directory,
                             status=None)
        statuses.add(result.returncode)
        assert result.returncode != 0 or result.stdout == whole
        assert result.returncode != 1 or "out of memory" in result.stderr
    # 127 is the loader's refusal.
    assert statuses - {127} == {0, 1}


@pytest.mark.parametrize("files", [
    {"memory.max": 1000 * MB, "memory.current": 990 * MB,
     "memory.stat": f"anon 1\nactive_file {20 * MB}\ninactive_file {34 * MB}"},
    {"memory/memory.limit_in_bytes": 1000 * MB, "memory/memory.usage_in_bytes": 990 * MB,
     "memory/memory.stat": f"active_file 1\ntotal_active_file {54 * MB}"}], ids=["v2", "v1"])
def test_a_containers_limit_is_kept(trace, tmp_path, files):
    """The limit is only described: the files lie over /sys/fs/cgroup, in new namespaces."""
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    (tmp_path / "cgroup").write_text("4:memory:/outer/inner\n0::/outer/inner\n")
    script = ('mount --bind . /sys/fs/cgroup && mount --bind cgroup /proc/$$/cgroup && exec "$@"')
    inside = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", harness.DWELL]

    result = harness.run(*inside, "tree", "--no-fold", trace, cwd=tmp_path, status=1)
    assert "the 60.0 MB that the container's limit leaves" in result.stderr
    assert "left" in harness.run(*inside, "report", trace, cwd=tmp_path).stdout


def test_a_browser_does_not_inherit_the_limit(build, dwell, tmp_path):
    browser = "sh -c 'ulimit -d > limit.new; mv limit.new limit'"
    dwell.run("view", dwell.record(build("questions/regions.c")), env={"BROWSER": browser})
    deadline = time.monotonic() + harness.TIMEOUT_S
    while not (tmp_path / "limit").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert (tmp_path / "limit").read_text() == harness.run("sh", "-c", "ulimit -d").stdout


def has_written(pid, directory):
    try:
        return any(os.readlink(fd).startswith(str(directory)) and fd.stat().st_size > 0
                   for fd in Path(f"/proc/{pid}/fd").iterdir())
    except FileNotFoundError:
        return False


@pytest.mark.parametrize("name", ["SIGINT", "SIGUSR1", "SIGKILL"])
def test_no_signal_leaves_a_file(trace, tmp_path, file_system, name):
    (tmp_path / "out").write_text("before")
    with harness.start(harness.DWELL, "replay", "--no-fold", "--format", "json", "-o", "out", trace,
                       cwd=tmp_path, env=file_system) as process:
        while process.poll() is None and not has_written(process.pid, tmp_path):
            time.sleep(0.001)
        process.send_signal(signal.Signals[name])
    assert process.returncode == -signal.Signals[name]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "before"}


def test_a_result_replaces_the_old_file(trace, dwell, tmp_path, file_system):
    (tmp_path / "out").touch(0o640)
    dwell.run("report", "-o", "out", trace, env=file_system)
    assert (tmp_path / "out").read_text() == dwell.run("report", trace).stdout
    assert os.listdir(tmp_path) == ["out"] and (tmp_path / "out").stat().st_mode & 0o777 == 0o640
