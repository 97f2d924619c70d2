"""What the planner says of each hazard of patching, and what the relocated instructions do."""

import collections
import platform
import re
import sys

import pytest

import emulation
import harness

RUNTIME = harness.ROOT / "runtime"
PATCHED = {"NONE", "READS_RETURN_ADDRESS"}
Function = collections.namedtuple("Function", "reason start bytes")


@pytest.fixture(params=["native", pytest.param("emulated", marks=pytest.mark.viewers)])
def processor(request, monkeypatch):
    if request.param == "native":
        return platform.machine()
    emulation.install(monkeypatch)
    return "aarch64"


def planned(processor=platform.machine()):
    names = ["cfi", "known_names", "parts", "plan_layout", "planner", "survey"]
    names += ["zydis"] if processor == "x86_64" else []
    sources = [*(RUNTIME / "plan" / f"{name}.c" for name in names),
               *sorted(RUNTIME.glob(f"plan/*_{processor}.c")),
               *(RUNTIME / f"{name}.c" for name in (
                   "modules/dynamic", "modules/elf_file", "os/files", "os/mappings", "os/memory")),
               *(harness.ROOT / f"{name}.c" for name in (
                   "common/base/buffer", "common/base/pattern", "tests/unit/plan_checks"))]
    folders = [harness.ROOT, RUNTIME, harness.BUILD / "runtime", harness.ROOT / "tests" / "unit"]
    return harness.build(
        "planning/planned.c", f"planning/entries_{processor}.S", *sources, instrument=False,
        flags=["-O1", "-fPIE", "-ffunction-sections", *(f"-I{folder}" for folder in folders)],
        link=["-pie", "-Wl,--gc-sections"])


def plan(path, processor=platform.machine()):
    """The module's reason, and its functions by address."""
    reason, *lines = harness.run(planned(processor), "list", path).stdout.splitlines()
    return reason, {int(address, 16): Function(why, int(start), int(count))
                    for address, why, start, count in map(str.split, lines)}


def symbols(path):
    listing = harness.run("sh", "-c", f"nm --defined-only '{path}'").stdout
    return {name: int(address, 16) for address, _, name in map(str.split, listing.splitlines())}


def check_hazards(processor, *flags):
    module = harness.build(f"planning/entries_{processor}.S", flags=flags, instrument=False)
    reason, functions = plan(module, processor)
    addresses = symbols(module)
    expected = {name: name.split("__")[0] for name in addresses
                if re.fullmatch(r"[A-Z][A-Z_]*__[a-z_]+", name)}
    expected |= {name: None for name in addresses if ".cold" in name}
    assert reason == "NONE" and len(expected) > 35
    assert {name: getattr(functions.get(addresses[name]), "reason", None)
            for name in expected} == expected


@pytest.mark.parametrize("flags", ["-fPIC -shared", "-fno-PIC -no-pie -nostartfiles"])
def test_each_hazard_is_seen(processor, flags):
    check_hazards(processor, *flags.split())


@pytest.mark.parametrize("flags", [
    "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold", "-Wl,-z,ibtplt",
    "-Wl,-z,pack-relative-relocs"])
def test_each_hazard_is_seen_with_each_linker(flags):
    check_hazards(platform.machine(), "-fPIC", "-shared", flags)


def test_moved_instructions_do_the_same(processor):
    assert int(harness.run(planned(processor), "run").stdout) > 10


def test_plans_of_random_modules_are_safe(processor):
    assert int(harness.run(planned(processor), "random").stdout) > 500


@pytest.mark.parametrize(("symbol", "reason"), [
    ("__morestack", "OWN_STACKS"), ("caml_start_program", "OWN_STACKS"),
    ("BORINGSSL_integrity_test", "CHECKS_ITSELF"), ("ordinary", "NONE")])
def test_some_modules_are_left_alone(tmp_path, symbol, reason):
    harness.run("gcc", "-shared", "-xc", "-", "-o", tmp_path / "lib.so",
                input=f"void {symbol}(void) {{}}")
    assert plan(tmp_path / "lib.so")[0] == reason


@pytest.mark.parametrize("path", [harness.DWELL, sys.executable], ids=["dwell", "python"])
def test_real_programs_agree_with_objdump(path):
    functions = plan(path)[1]
    patches = {address + function.start: function.bytes
               for address, function in functions.items() if function.reason in PATCHED}
    listing = harness.run("objdump", "-d", "--no-show-raw-insn", path).stdout
    targets = re.findall(r":\t(?:j|call|b|cb|tb)\S* .*?\b([0-9a-f]+) <", listing)
    inside = {start + offset for start, count in patches.items() for offset in range(1, count)}
    assert len(targets) > 10000 and not inside & {int(target, 16) for target in targets}
    assert len(patches) > 0.97 * len(functions) > 500
