"""Large programs give the same results with every function patched.

Run by `./dev release-check patched`. Builds are kept with those of the benchmarks.
"""

import json
import re
import sysconfig
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import pytest

import harness
from bench import debian
from bench.programs import cached_build

PROGRAMS = Path(__file__).parent / "programs"
LIBRARIES = Path("/usr/lib") / sysconfig.get_config_var("MULTIARCH")
TIMEOUT_S = 3600
MODES = {"default": [], "all_timed": ["--time", "*"]}
# The servers of a test suite then meet nobody else's, and nobody else meets them.
OWN_NETWORK = ["unshare", "--map-root-user", "--net", "sh", "-ec", 'ip link set lo up; exec "$@"',
               "-"]


@dataclass
class Work:
    """A command that must succeed. What `results` matches in its output must not change."""

    command: list
    modules: list  # Patterns for the modules that must be patched.
    results: str = r".+"
    directory: Path | None = None
    kills: bool = False  # Some processes are meant to die by a signal.


def python():
    """Debian's own binary, built with profiles and LTO, by its debug file."""
    tests = """call class coroutines ctypes descr exceptions faulthandler float generators re sort
        struct sys_settrace thread""".split()
    return Work(["/usr/bin/python3", "-m", "test", "-v", *(f"test_{name}" for name in tests)],
                ["python3*"], r"^Ran \d+ tests?|^OK.*|^FAILED.*|^All \d+ tests OK", kills=True)


def perl():
    """Debian's own binary, by its debug file. The tests expect to be in a finished build."""
    source = debian.built_source("perl", f"""
        version=$(perl -e 'printf "%vd", $^V')
        cp -RL /usr/share/perl/$version/. {LIBRARIES}/perl/$version/. lib
        ln -s /usr/bin/perl t/perl
        # A watchdog is a child that is killed at any moment, even before it has begun its trace.
        sed -i '/^sub watchdog/,/{{/s/{{/{{ return;/' t/test.pl""")
    tests = """base/*.t cmd/*.t op/array.t op/closure.t op/die.t op/eval.t op/fork.t op/goto.t
        op/hash.t op/local.t op/recurse.t op/signatures.t op/sort.t op/sprintf2.t
        op/substr.t op/threads.t op/tie.t op/tr.t re/pat.t re/subst.t""".split()
    return Work(["sh", "-ec", f'for test in {" ".join(tests)}; do ./perl $test; done'],
                ["perl"], r"^(?:not )?ok \d+", source / "t", kills=True)


def git():
    source = debian.built_source("git", """
        printf '%s = 1\\n' NO_CURL NO_EXPAT NO_GETTEXT NO_OPENSSL NO_PERL NO_TCLTK >config.mak
        make""")
    tests = "t3402-*.sh t4033-*.sh t5300-*.sh"
    return Work(["sh", "-ec", f"for test in {tests}; do sh $test; done"],
                ["git"], r"^(?:not )?ok \d+", source / "t")


def sqlite():
    """SQLite's own benchmark, which hashes every result."""
    source = debian.built_source("sqlite3", """
        gcc -O2 -g -DSQLITE_ENABLE_RTREE test/speedtest1.c -l:libsqlite3.a -lm -o speedtest1""")
    script = """for set in main cte orm fp; do
        "$0" --verify --size 10 --threads 2 --testset $set $set.db; done"""
    return Work(["sh", "-ec", script, source / "speedtest1"], ["speedtest1"],
                r"^Verification Hash.*")


def redis():
    tests = "type/hash type/string lazyfree multi pubsub scripting".split()
    return Work(["./runtest", "--clients", 1, "--dont-clean", "--tags", "-slow",
                 *(word for name in tests for word in ("--single", f"unit/{name}"))],
                ["redis-server"], r"^\[(?:ok|err|exception)\]", debian.redis())


def llvm():
    """C++: LLVM's optimiser and code generator, from its static libraries."""
    flags = harness.run("llvm-config", "--link-static", "--cxxflags", "--ldflags", "--libs",
                        "--system-libs", "passes", "native", "bitreader").stdout.split()
    program = cached_build("optimise", ["clang++", "-O2", "-fuse-ld=lld", PROGRAMS / "optimise.cc",
                                        *flags])
    bitcode = cached_build("work.bc", ["clang++", "-c", "-emit-llvm", "-O2", "-Xclang",
                                       "-disable-llvm-passes",
                                       harness.WORKLOADS / "rapidjson_main.cc"])
    return Work([program, bitcode], ["optimise"])


def rust():
    """The compiler. It ends the second run, on a file that is not Rust, by unwinding."""
    root = harness.run("rustc", "--print", "sysroot").stdout.strip()
    script = '"$0" --edition 2021 --emit asm "$1"; cat words.s; ! "$0" --emit asm "$2" 2>&1'
    return Work(["sh", "-ec", script, f"{root}/bin/rustc", PROGRAMS / "words.rs",
                 PROGRAMS / "optimise.cc"], ["librustc_driver*"])


def fortran():
    """LAPACK's tests on the reference libraries, which export all their functions."""
    script = f"""export LD_LIBRARY_PATH=$0:{LIBRARIES}/blas
        $0/xlintstrfd <$0/dtest_rfp.in; $0/xlintstzc <$0/zctest.in
        for input in nep dgg gqr glm; do $0/xeigtstd <$0/$input.in; done"""
    return Work(["sh", "-ec", script, LIBRARIES / "lapack"], ["liblapack.so*", "libblas.so*"],
                r"^(?!.*time used).+")


def results_of(work, directory, tracer=()):
    directory.mkdir()
    # A background job ignores SIGINT, which some of Python's tests need.
    result = harness.run(*OWN_NETWORK, "env", "--default-signal", *tracer, *work.command,
                         cwd=work.directory or directory, status=None, timeout=TIMEOUT_S,
                         env={"XDG_CACHE_HOME": directory, "TERM": "dumb"})
    assert result.returncode == 0, result.stdout[-10000:] + result.stderr[-5000:]
    return re.findall(work.results, result.stdout, re.MULTILINE)


@pytest.fixture(scope="module", params=[python, perl, git, sqlite, redis, llvm, rust, fortran])
def untraced(request, tmp_path_factory):
    work = request.param()
    return work, results_of(work, tmp_path_factory.mktemp("untraced") / "work")


@pytest.mark.parametrize("mode", MODES)
def test_patched_program_gives_the_same_results(untraced, mode, tmp_path):
    work, expected = untraced
    trace = harness.Trace(tmp_path / "trace")
    options = [*MODES[mode], *(f"--patch={pattern}" for pattern in work.modules)]
    assert len(expected) > 1
    assert results_of(work, tmp_path / "work", harness.launcher(trace, options)) == expected

    info = json.loads(harness.run(harness.DWELL, "info", "--format", "json", trace,
                                  timeout=TIMEOUT_S).stdout)
    killed = [text for text in info["problems"] if work.kills and "was killed" in text]
    assert info["problems"] == killed and info["lost_events"] == 0
    assert info["complete"] or killed
    assert info["calls"] > 1_000_000
    for pattern in work.modules:
        patches = [module["patch"] for module in info["modules"]
                   if fnmatch(module["name"], pattern)]
        assert patches, f"no module matches {pattern}"
        for patch in patches:
            print(f"{pattern}: {patch['patched']:,} of {patch['functions']:,} functions patched")
            assert patch["patched"] >= 0.97 * patch["functions"] > 0
    print(f"{len(expected):,} results, {info['calls']:,} calls")
