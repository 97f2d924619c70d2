"""Programs from Debian's source packages, built once in the cache.

apt keeps its lists in the cache too, so this needs no root and changes nothing in /etc/apt.
"""

import fcntl
import platform
import shutil
from pathlib import Path

from .measure import Command, cost_of, output_of
from .programs import CACHE, fingerprint

FOLDER = CACHE / "debian"
BUILD_TIMEOUT_S = 3600


def _apt_get() -> Command:
    """An apt-get that knows the source packages of this machine's release, on its own mirror."""
    state = FOLDER / "apt"
    settings = {"Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": "-",
                "Dir::State::Lists": state / "lists", "Dir::Cache": state}
    command = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    if not (state / "updated").exists():
        (state / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        system = platform.freedesktop_os_release()
        lines = output_of(["apt-get", "indextargets", "--format",
                           "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)",
                           f"Origin: {system['ID'].title()}",
                           f"Codename: {system['VERSION_CODENAME']}"]).splitlines()
        (state / "sources.list").write_text("".join(f"{line}\n" for line in sorted(set(lines))))
        cost_of([*command, "update", "--error-on=any"])
        (state / "updated").touch()
    return command


def built_source(package: str, script: str) -> Path:
    """The package's source tree, after the shell script has run in it."""
    home = FOLDER / f"{package}-{fingerprint([script])}"
    tree, done = home / "source", home / "done"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with open(f"{home}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir()
            cost_of(["env", "-C", home, *_apt_get(), "source", "--download-only", package])
            cost_of(["dpkg-source", "--extract", *home.glob("*.dsc"), tree])
            cost_of(["env", "-C", tree, "sh", "-ec", script], BUILD_TIMEOUT_S)
            done.touch()
    return tree


def lua() -> Path:
    """Has lua.h and liblua.a. Nothing is left to chance, so that each run makes the same calls."""
    return built_source("lua5.4", """
        rm src/lua.c src/luac.c
        gcc -c -O2 -g -DLUA_USE_POSIX '-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0' \\
            -DSTRCACHE_N=64 -DSTRCACHE_M=2 src/*.c
        ar rcs src/liblua.a *.o""") / "src"


def redis() -> Path:
    """Has src/redis-server, its clients and its tests. Its own flags are -O2 -g."""
    return built_source("redis", "make MALLOC=libc USE_SYSTEMD=no")


def leveldb() -> Path:
    """db_bench, with the flags of Debian's rules. It needs the headers of libgmock-dev."""
    return built_source("leveldb", """
        export CXXFLAGS='-O2 -g -DNDEBUG'
        cmake -B out -DLEVELDB_BUILD_TESTS=OFF -DLEVELDB_BUILD_BENCHMARKS=OFF -DHAVE_SNAPPY=0 \\
            -DHAVE_CRC32C=0 -DHAVE_TCMALLOC=0
        make -C out leveldb
        g++ $CXXFLAGS -DLEVELDB_PLATFORM_POSIX -I. -Iinclude -Iout/include -o db_bench \\
            benchmarks/db_bench.cc util/histogram.cc util/testutil.cc out/libleveldb.a -pthread
        """) / "db_bench"
