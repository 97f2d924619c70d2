"""Compiles programs, records them and reads their traces. conftest.py makes fixtures of these.

    def test_calls_are_counted(build, dwell):
        trace = dwell.record(build("recursion.c"))
        assert trace.report()["main"]["calls"] == 1
"""

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
WORKLOADS = ROOT / "bench" / "workloads"
BUILD = Path(os.environ.get("DWELL_BUILD", ROOT / "build")).resolve()
DWELL = BUILD / "tools" / "dwell"
RUNTIME = BUILD / "runtime" / "libdwell.so"
# The runtime keeps its plans here, and not in the user's home.
CACHE = BUILD / "test-cache"
DUKTAPE = Path("/usr/share/duktape")

CXX = {"gcc": "g++", "clang": "clang++"}
TIMEOUT_S = 60
COMPILE_TIMEOUT_S = 600


def run(*command, status=0, env=None, cwd=None, input="", timeout=TIMEOUT_S, **popen_options):
    """Runs a command to its end and checks its exit status, unless `status` is None.

    `env` adds to the environment. A command that hangs is killed with all its descendants.
    """
    words = [str(word) for word in command]
    with start(*words, env=env, cwd=cwd, **popen_options) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert status in (None, process.returncode), (
        f"{shlex.join(words)} ended with {process.returncode}, not {status}:\n{stderr}")
    return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)


def start(*command, env=None, **popen_options):
    """Starts a command in a process group of its own, with text pipes for its standard streams."""
    # Python's readline exports the size of the terminal, which would override that of a test's own.
    inherited = {name: value for name, value in os.environ.items()
                 if not name.startswith("DWELL_") and name not in ("COLUMNS", "LINES")}
    added = {name: str(value) for name, value in ({"XDG_CACHE_HOME": CACHE} | (env or {})).items()}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([str(word) for word in command], env=inherited | added,
                            encoding="utf-8", errors="replace", start_new_session=True,
                            **(pipes | popen_options))


@contextlib.contextmanager
def locked(folder):
    """Makes the folder, and keeps other workers from building in it meanwhile."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def build(*sources, compiler="gcc", flags=("-O2",), link=(), name=None, shared=False,
          instrument=True, unnamed_section=None):
    """Compiles and links sources, named relative to tests/programs/, and returns the result.

    `compiler` is "gcc" or "clang", for C++ too. `link` follows the sources: "-lm", or a library
    built with `shared`. Results are kept in the build directory, by content, and shared between
    tests: copy one before changing it. The functions in `unnamed_section` lose their symbols.
    """
    paths = [PROGRAMS / source for source in sources]
    driver = CXX[compiler] if any(path.suffix == ".cc" for path in paths) else compiler
    command = [driver, "-g", "-pthread", "-D_GNU_SOURCE", f"-I{ROOT / 'include'}"]
    command += _instrumentation(compiler == "clang") if instrument else []
    command += [*flags, "-fPIC", "-shared"] if shared else flags
    command += [*paths, *link]
    name = name or (f"lib{paths[0].stem}.so" if shared else paths[0].stem)

    output = BUILD / "test-programs" / _fingerprint(command, paths) / name
    with locked(output.parent):
        done = output.with_name(f".{name}.done")
        if not done.exists():
            run(*command, "-o", output, cwd=output.parent, timeout=COMPILE_TIMEOUT_S)
            if unnamed_section:
                _strip_symbols(output, unnamed_section)
            done.touch()
    return output


def _strip_symbols(path, section):
    symbols = [line.split() for line in run("objdump", "--syms", path).stdout.splitlines()]
    options = [f"--strip-symbol={words[-1]}" for words in symbols if section in words[:-1]]
    run("objcopy", *options, path)


@functools.cache
def _instrumentation(is_clang):
    """The flags that users are given for C. Tests use them for C++ too, to trace inlined calls."""
    return run(DWELL, "flags", "--compiler", "clang" if is_clang else "gcc").stdout.split()


def _fingerprint(command, sources):
    digest = hashlib.sha256(shlex.join(map(str, command)).encode())
    folders = {PROGRAMS, *(source.parent for source in sources)}
    headers = [header for folder in folders for header in folder.glob("*.h")]
    for path in [*sources, *sorted(headers), *(ROOT / "include").glob("dwell.h")]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class Report(dict):
    """The JSON of `dwell report`. A key that is not one of its fields names a row."""

    def __missing__(self, name):
        rows = self.named(name)
        assert len(rows) == 1, f"{len(rows)} rows are named {name}: {sorted(self.calls())[:50]}"
        return rows[0]

    def named(self, name):
        return [row for row in self["rows"] if row["name"] == name]

    def traced(self):
        """The rows, without the functions that only samples have seen."""
        return [row for row in self["rows"] if row["calls"] is not None]

    def calls(self):
        """Calls by name. Rows that share a name are added up."""
        counts = {}
        for row in self.traced():
            counts[row["name"]] = counts.get(row["name"], 0) + row["calls"]
        return counts


class Trace:
    """A trace directory, usable wherever a path is. `result` tells how its recording ended."""

    def __init__(self, path, result=None):
        self.path = Path(path)
        self.result = result

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def json(self, command, *arguments):
        return json.loads(run(DWELL, command, "--format", "json", *arguments, self).stdout)

    def report(self, *options):
        return Report(self.json("report", *options))

    def start_of_main_ns(self):
        """On a busy machine this is milliseconds into the trace, so ranges count from here."""
        return self.json("calls", "main")["rows"][0]["slowest"][0]["start_ns"]

    def info(self):
        return self.json("info")


class Dwell:
    """The tool under test, working in one test's own directory."""

    def __init__(self, directory):
        self.directory = directory
        self._traces = 0

    def run(self, *arguments, **run_options):
        """Runs any dwell command, with the options of run()."""
        return run(DWELL, *arguments, **({"cwd": self.directory} | run_options))

    def record(self, *command, options=(), preload=False, output=None, **run_options):
        """Traces a command by `dwell record OPTIONS`, or with `preload` by LD_PRELOAD alone."""
        path = self._trace_path(output)
        words = [*launcher(path, options, preload), *command]
        return Trace(path, run(*words, **({"cwd": self.directory} | run_options)))

    @contextlib.contextmanager
    def running(self, *command, options=(), preload=False, env=None):
        """Gives (process, trace) while a command runs. It must end when its input does."""
        trace = Trace(self._trace_path(None))
        words = [*launcher(trace, options, preload), *command]
        with start(*words, env=env, cwd=self.directory) as process:
            try:
                yield process, trace
                process.communicate(timeout=TIMEOUT_S)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def _trace_path(self, name):
        self._traces += 1
        return self.directory / (name or f"{self._traces}.trace")


def launcher(path, options=(), preload=False):
    """The words that go before a command to trace it into `path`."""
    if preload:
        assert not options, "a bare preload takes DWELL_* variables, not options"
        return ["env", f"LD_PRELOAD={RUNTIME}", f"DWELL_OUTPUT={path}"]
    return [DWELL, "record", "-o", path, *options, "--"]
