"""The workloads for patching: real code, built as for a release, with no flag for tracing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from . import debian
from .lab import Lab
from .measure import cost_of
from .programs import DUKTAPE, IMAGES, JSON, RAPIDJSON, SERVER, SQLITE, WORKLOADS, Workload


def lua() -> Workload:
    folder = debian.lua()
    return Workload("Lua", "lua_main.c", (f"-I{folder}", str(folder / "liblua.a"), "-lm"))


def duktape() -> Workload:
    header = WORKLOADS / "duktape_repeatable.h"
    return replace(DUKTAPE, extra=("-include", header, *DUKTAPE.extra))


RELEASE_BUILDS: dict[str, Callable[[], Workload]] = {
    "sqlite": lambda: SQLITE, "lua": lua, "duktape": duktape, "stb": lambda: IMAGES,
    "rapidjson": lambda: RAPIDJSON, "json": lambda: JSON, "server": lambda: SERVER}


@dataclass(frozen=True)
class ReleaseBuild:
    title: str
    program: Path
    has_threads: bool

    def lasting(self, seconds: float) -> list[object]:
        """A command that takes about so long untraced."""
        rounds = 1
        while (taken_s := cost_of([self.program, rounds]).wall_s) < seconds / 5:
            rounds *= 3
        return [self.program, max(1, round(rounds * seconds / taken_s))]


def release_builds(lab: Lab) -> list[ReleaseBuild]:
    workloads = [RELEASE_BUILDS[name]() for name in lab.workloads or RELEASE_BUILDS]
    return [ReleaseBuild(each.title, each.plain(), each is SERVER) for each in workloads]
