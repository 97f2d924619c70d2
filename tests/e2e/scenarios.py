"""A scenario is one case of an awkward program, with what its trace must show.

check() runs it untraced and traced, in one variant: a compiler, a set of flags and a launcher. A
build has hooks, or has none and is patched.
tests/programs/scenario.h describes the programs' side.
"""

import itertools
import platform
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import harness
import machine
from call_paths import tree_paths

COMPILERS = ("gcc", "clang")
FLAGS = {
    "O0": "-O0 -fPIE -pie",
    "O2": "-O2 -fPIE -pie",
    "O0-nopie": "-O0 -fno-PIE -no-pie",
    "O2-nopie": "-O2 -fno-PIE -no-pie",
    "lto": "-O2 -flto",
    "hardened": "-O2 -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection "
                "-Wl,-z,relro,-z,now",
}
# These keep each call of the source, so all that a scenario says holds when they are patched.
LITERAL_FLAGS = {
    "patched-O0": "-O0 -fPIE -pie",
    "patched-O0-nopie": "-O0 -fno-PIE -no-pie",
}
# With these, the compiler decides which calls are left.
RELEASE_FLAGS = {
    "patched-O2": "-O2",
    "patched-O3": "-O3",
    "patched-Os": "-Os",
    "patched-lto": "-O2 -flto",
    "patched-cet": "-O2 -fcf-protection=full" if platform.machine() == "x86_64" else "-O2",
    "patched-nopie": "-O2 -fno-PIE -no-pie",
    "patched-gold": "-O2 -fuse-ld=gold",
    "patched-lld": "-O2 -fuse-ld=lld",
    "patched-mold": "-O2 -fuse-ld=mold",
}
PATCHED_FLAGS = LITERAL_FLAGS | RELEASE_FLAGS
# A hot function is timed for a while, is soon only counted, or is always timed.
BUDGETS = {"default": {}, "counted": {"DWELL_BUDGET": "0"}, "timed": {"DWELL_TIME": "*"}}
MANY = 200_000
TINY_RING = {"DWELL_BUFFER": "128K"}
PRIVATE_MOUNTS = ("unshare", "--map-root-user", "--mount")


@dataclass(frozen=True)
class Variant:
    compiler: str
    flags: str
    preload: bool
    budget: str = "default"

    def __str__(self):
        name = f"{self.compiler}-{self.flags}-{'preload' if self.preload else 'record'}"
        return f"{name}-{self.budget}" if self.is_patched else name

    @property
    def is_patched(self):
        return self.flags in PATCHED_FLAGS

    @property
    def keeps_every_call(self):
        return self.flags not in RELEASE_FLAGS

    def build(self, source, flags=(), shared=False, link=(), instrument=True, **options):
        common = [flag for flag in (FLAGS | PATCHED_FLAGS)[self.flags].split()
                  if not (shared and flag.lower().endswith("pie"))]
        if self.flags in LITERAL_FLAGS:
            common.append("-DUNTRACED_APART")
        return harness.build(source, compiler=self.compiler, flags=[*common, *flags], shared=shared,
                             link=link, instrument=instrument and not self.is_patched,
                             unnamed_section="untraced" if self.flags in LITERAL_FLAGS else None,
                             **options)


@dataclass(frozen=True)
class Library:
    source: str
    name: str
    flags: tuple = ()
    linked: bool = False


@dataclass
class Scenario:
    source: str
    case: str
    # Calls of every function in tests/programs/, except main, the case and those it tells itself.
    calls: dict
    # Call paths that the tree must have.
    paths: tuple = ()
    # Functions whose total must leave out the sleeps of all others.
    apart: tuple = ()
    status: int = 0
    processes: int | None = 1
    threads: int | None = None
    complete: bool = True
    # Whether readers must warn that the times are unreliable.
    warns: bool = False
    label: str = ""
    flags: tuple = ()
    link: tuple = ()
    libraries: tuple = ()
    instrument: bool = True
    compilers: tuple = COMPILERS
    env: dict = field(default_factory=dict)
    # A command that runs the launcher, or the untraced program.
    under: tuple = ()
    # How many variants with hooks run without --full-matrix, up to four. Scenarios take turns
    # with the compilers and launchers.
    samples: int = 1
    # Whether it is about hooks, and so makes no sense on a patched build.
    needs_hooks: bool = False

    def __str__(self):
        return f"{self.case}-{self.label}" if self.label else self.case

    def variants(self, full):
        can_be_patched = self.instrument and not self.needs_hooks
        return self.hook_variants(full) + (self.patched_variants(full) if can_be_patched else [])

    def patched_variants(self, full):
        """Launchers and budgets take turns. The sample is one of two builds of each source."""
        first = zlib.crc32(str(self).encode())
        builds = list(itertools.product(self.compilers, PATCHED_FLAGS))
        if not full:
            kind = first // 6 % 2
            flags = [*(RELEASE_FLAGS if kind else LITERAL_FLAGS)]
            choice = zlib.crc32(self.source.encode()) + kind
            compiler = self.compilers[choice % len(self.compilers)]
            builds = [(compiler, flags[choice // 2 % len(flags)])]
        return [Variant(*build, i % 2 == 1, list(BUDGETS)[i % len(BUDGETS)])
                for i, build in enumerate(builds, first)]

    def hook_variants(self, full):
        """The sample is from four builds of each source, which its scenarios share."""
        if full:
            return [Variant(*choice)
                    for choice in itertools.product(self.compilers, FLAGS, (False, True))]
        choice, first = (zlib.crc32(name.encode()) for name in (self.source, str(self)))
        builds = [(self.compilers[i % len(self.compilers)], list(FLAGS)[i // 2 % len(FLAGS)])
                  for i in range(choice, choice + 12, 3)]
        return [Variant(*builds[i % len(builds)], (i + first // 4) % 2 == 1)
                for i in range(first, first + self.samples)]

    def command(self, variant):
        paths = [variant.build(library.source, library.flags, shared=True, name=library.name)
                 for library in self.libraries]
        link = [*self.link]
        for library, path in zip(self.libraries, paths):
            link += [f"-Wl,--enable-new-dtags,-rpath,{path.parent}"]
            link += ["-Wl,--no-as-needed", path] if library.linked else []
        program = variant.build(self.source, self.flags, link=link, instrument=self.instrument)
        return [program, self.case, *paths]


def facts(stderr, kind):
    """Yields (function, number...) for each fact of one kind that a program told."""
    for line in stderr.splitlines():
        if line.startswith(f"@ {kind} "):
            function, *numbers = line.split()[2:]
            yield function, *map(int, numbers)


def messages(stderr):
    return [line for line in stderr.splitlines() if not line.startswith("@ ")]


def with_bind_mount(source, target):
    """The words that run a command with `source` in the place of `target`, for it alone."""
    words = [*PRIVATE_MOUNTS, "sh", "-c", f'mount --bind "$0" {target} && exec "$@"', source]
    machine.require(*words)
    return words


def check(scenario, variant, dwell):
    """Asserts all that the scenario says, and returns the trace."""
    if scenario.under:
        machine.require(*scenario.under)
    command = scenario.command(variant)
    env = scenario.env | BUDGETS[variant.budget]
    options = {"cwd": dwell.directory, "env": env, "status": None}
    untraced = harness.run(*scenario.under, *command, **options)
    machine.skip_if_refused(untraced)
    assert untraced.returncode == scenario.status, f"broken even untraced: {untraced}"

    # The path is relative, because programs change directory.
    launcher = harness.launcher("scenario.trace", preload=variant.preload)
    traced = harness.run(*scenario.under, *launcher, *command, **options)
    assert (traced.returncode, traced.stdout) == (untraced.returncode, untraced.stdout), (
        traced.stderr)
    if variant.preload:
        assert messages(traced.stderr) == messages(untraced.stderr)

    trace = harness.Trace(dwell.directory / "scenario.trace", traced)
    report = trace.report()
    if variant.keeps_every_call:
        check_calls(scenario, report, traced.stderr)
        check_times(scenario, report, traced.stderr)
        if scenario.paths:
            assert set(scenario.paths) <= tree_paths(trace, "--no-fold").keys()
    else:
        check_remaining_calls(scenario, report, traced.stderr)
    for row in report["rows"]:
        assert 0 <= row["wall_self_ns"] <= row["wall_total_ns"], row
        assert row["wall_total_ns"] <= report["elapsed_ns"] * report["threads"], row
    assert (report["complete"], report["lost_events"]) == (scenario.complete, 0)
    assert scenario.processes in (None, report["processes"])
    assert scenario.threads in (None, report["threads"])
    if scenario.warns and variant.keeps_every_call:
        assert "stack" in dwell.run("report", trace).stderr
    return trace


def expected_calls(scenario, stderr):
    """The least and the most calls of each function in the source."""
    calls = ({"main": 1, scenario.case: 1} if scenario.instrument else {}) | scenario.calls
    return ({function: (count, count) for function, count in calls.items()}
            | {function: (least, most) for function, least, most in facts(stderr, "called")})


def check_remaining_calls(scenario, report, stderr):
    """An optimiser may remove any call, except of main() and step()."""
    counted = report.calls()
    for function, (least, most) in expected_calls(scenario, stderr).items():
        is_kept = function in ("main", "step")
        assert (least if is_kept else 0) <= counted.get(function, 0) <= most, function


def check_calls(scenario, report, stderr):
    counted = report.calls()
    expected = {}
    for function, (least, most) in expected_calls(scenario, stderr).items():
        expected[function] = min(max(counted.get(function, 0), least), most)
    ours = {row["name"] for row in report["rows"]
            if row["file"] and Path(row["file"]).is_relative_to(harness.PROGRAMS)
            and not row["name"].startswith("_sub_")}  # GCC's constructors for sanitizers.
    if scenario.source.endswith(".cc"):
        ours = set()  # The compilers differ in which functions they generate.
    names = sorted(ours | expected.keys())
    assert ({name: counted.get(name, 0) for name in names}
            == {name: expected.get(name, 0) for name in names})


def check_times(scenario, report, stderr):
    """Every bound holds however busy the machine is: load only makes the sleeps longer."""
    slept_ns = Counter()
    for function, duration_ns in facts(stderr, "waited"):
        slept_ns[function] += duration_ns
    # Under gVisor, these sleeps are too short for the CPU clock. They must still be in wall time.
    is_rough = any("CPU clock that moves in steps" in notice for notice in report["notices"])
    for function, duration_ns in slept_ns.items():
        waited_ns = sum(row["wall_self_ns"] - (0 if is_rough else row["cpu_self_ns"])
                        for row in report.named(function))
        assert waited_ns >= 0.9 * duration_ns, function
    for function in scenario.apart:
        others_ns = slept_ns.total() - slept_ns[function]
        assert others_ns > 0
        assert report[function]["wall_total_ns"] <= report["elapsed_ns"] - 0.98 * others_ns, (
            function)
