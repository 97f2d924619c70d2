"""Builds the workloads. Results are cached by content, in DWELL_BENCH_CACHE or build/bench."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .measure import Command, cost_of

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = ROOT / "bench" / "workloads"
CACHE = Path(os.environ.get("DWELL_BENCH_CACHE", ROOT / "build" / "bench")).resolve()
INSTRUMENT = "-finstrument-functions"


def fingerprint(words: Command) -> str:
    """A file outside the cache counts by its content."""
    digest = hashlib.sha256()
    for word in words:
        is_source = isinstance(word, Path) and word.is_file() and CACHE not in word.parents
        digest.update(Path(str(word)).read_bytes() if is_source else str(word).encode())
    return digest.hexdigest()[:16]


def cached_build(name: str, command: Command, inputs: Sequence[Path] = ()) -> Path:
    """Runs `command -o OUTPUT`, unless it has been run before on files of the same content."""
    output = CACHE / fingerprint([*command, *inputs]) / name
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        unfinished = output.with_name(f"{name}.unfinished")
        cost_of([*command, "-o", unfinished])
        unfinished.rename(output)
    return output


@dataclass(frozen=True)
class Workload:
    """A program of bench/workloads. Its first argument says how much work to do."""

    title: str
    source: str
    extra: tuple[object, ...] = ()

    def command(self, *flags: object, compiler: str = "gcc") -> Command:
        source = WORKLOADS / self.source
        if source.suffix == ".cc":
            compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
        return [compiler, "-O2", "-g", "-pthread", "-D_GNU_SOURCE", source, *flags, *self.extra]

    def build(self, *flags: object, compiler: str = "gcc", inputs: Sequence[Path] = ()) -> Path:
        return cached_build(Path(self.source).stem.removesuffix("_main"),
                            self.command(*flags, compiler=compiler),
                            [WORKLOADS / "workload.h", *inputs])

    def plain(self) -> Path:
        return self.build()

    def instrumented(self) -> Path:
        return self.build(INSTRUMENT)


DUKTAPE_SOURCE = "/usr/share/duktape/duktape.c"
DUKTAPE = Workload("Duktape", "duktape_main.c", ("-I/usr/share/duktape", DUKTAPE_SOURCE, "-lm"))
JSON = Workload("nlohmann/json", "json_main.cc", ("-std=c++17",))
IMAGES = Workload("stb images", "images_main.c", ("-lm",))
NEIGHBOURS = Workload("hnswlib, 4 threads", "neighbours_main.cc")
RAPIDJSON = Workload("RapidJSON", "rapidjson_main.cc")
SQLITE = Workload("SQLite", "sqlite_main.c", ("-l:libsqlite3.a", "-lm"))
SERVER = Workload("Server, 64 threads", "server_main.c", SQLITE.extra)
FIBONACCI = Workload("Fibonacci", "fibonacci.c")
STEADY = Workload("Calls of one length", "steady.c")
SPAWN = Workload("Short processes", "spawn.c")
WITHOUT_PERF = Workload("A launcher", "without_perf.c")


def peer_library(name: str) -> Path:
    return cached_build(f"lib{name}.so", ["gcc", "-O2", "-D_GNU_SOURCE", "-fPIC", "-shared",
                                          ROOT / "bench" / "peers" / f"{name}.c"])
