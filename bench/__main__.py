"""Runs the chosen sections and prints their tables as Markdown."""

import argparse
import importlib
import os
import platform
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path
from types import ModuleType

from .lab import DWELL, Lab
from .measure import output_of
from .programs import CACHE
from .release_builds import RELEASE_BUILDS
from .table import verdicts

SECTIONS = ["patch", "sampling", "record", "modes", "user-sys", "waits", "accuracy", "tune", "diff",
            "gate", "sampled-diff", "commands", "libcalls", "build", "processes", "order", "shapes",
            "scale", "serve", "args", "locks", "names"]


def load(section: str) -> ModuleType:
    return importlib.import_module(f"bench.sections.{section.replace('-', '_')}")


def summary(section: str) -> str:
    return str(load(section).__doc__).splitlines()[0].rstrip(".")


def parts_of(section: str) -> list[str]:
    return [f"{section}:{part}" for part in getattr(load(section), "PARTS", ())]


def parse_arguments() -> argparse.Namespace:
    parts = [part for name in SECTIONS for part in parts_of(name)]
    parser = argparse.ArgumentParser(
        prog="./dev bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Measure dwell against its targets. Use a quiet machine.",
        epilog="sections:\n" + "\n".join(f"  {name:12} {summary(name)}" for name in SECTIONS)
        + "\n\nparts that can run alone:\n" + "\n".join(f"  {part}" for part in parts))
    parser.add_argument("sections", nargs="*", metavar="SECTION", default=SECTIONS,
                        help="what to measure; everything by default")
    parser.add_argument("--quick", action="store_true",
                        help="check that the sections run, at sizes whose figures mean nothing")
    parser.add_argument("--workload", action="append", default=[], choices=RELEASE_BUILDS,
                        help="of the release builds, measure only this one; may be repeated")
    arguments = parser.parse_args()
    for name in set(arguments.sections) - {*SECTIONS, *parts}:
        parser.error(f"no section is named {name}; choose from {', '.join(SECTIONS + parts)}")
    return arguments


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{output_of([DWELL, '--version']).strip()} on {len(os.sched_getaffinity(0))} cores of "
            f"{model[1] if model else platform.machine()}, Linux {platform.release()}, "
            f"GCC {output_of(['gcc', '-dumpfullversion']).strip()}, "
            f"clang {output_of(['clang', '-dumpversion']).strip()}, "
            f"uftrace {output_of(['uftrace', '--version']).split()[1]}.")


def run_section(name: str, arguments: argparse.Namespace) -> bool:
    section, _, part = name.partition(":")
    print(f"## {summary(section)}\n", flush=True)
    start_s = time.monotonic()
    try:
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=CACHE.parent) as scratch:
            lab = Lab(Path(scratch), arguments.quick, arguments.workload)
            os.environ["XDG_CACHE_HOME"] = str(lab.plans)
            (load(section).PARTS[part] if part else load(section).run)(lab)
    except Exception:
        traceback.print_exc()
        print("**This section failed.**\n", flush=True)
        return False
    print(f"{name}: {time.monotonic() - start_s:.0f} s", file=sys.stderr)
    return True


def main() -> int:
    arguments = parse_arguments()
    CACHE.mkdir(parents=True, exist_ok=True)
    print("A quick run: the figures mean nothing." if arguments.quick else describe_machine())
    print()
    failed = [name for name in arguments.sections if not run_section(name, arguments)]
    print(f"Targets: {verdicts['met']} met, {verdicts['missed']} missed.")
    if failed:
        print(f"Sections that failed: {', '.join(failed)}.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
