"""Makes the harness build for AArch64 and run under qemu-user. The native dwell reads traces."""

import re
import shutil
from pathlib import Path

import harness
import scenarios

TARGET = "aarch64-linux-gnu"
FOLDER = harness.BUILD / "aarch64"
RUNTIME = FOLDER / "build" / "runtime" / "libdwell.so"
# The dynamic build of qemu 7.2 aborts when a forked child starts a thread.
EMULATOR = "qemu-aarch64-static"
LIBRARIES = f"/usr/{TARGET}/lib"
ELF_MACHINE = 183

# Runs a command for which alone the kernel starts the emulator on exec. It needs Linux 6.7.
WITH_EXEC = (*scenarios.PRIVATE_MOUNTS, "sh", "-c",
             'mount -t binfmt_misc none "$0" && printf %s "$1" >"$0/register" && '
             'shift && exec "$@"',
             "/proc/sys/fs/binfmt_misc",
             rf":aarch64:M:18:\x{ELF_MACHINE:x}\x00::{shutil.which(EMULATOR)}:")


def fetch_libraries():
    """Unpacks arm64's packages, with lists of their own so that the system's stay as they are."""
    root = FOLDER / "libraries"
    if not root.exists():
        apt = FOLDER / "apt"
        (apt / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        options = ["-oAPT::Architecture=arm64", "-oAPT::Architectures=arm64", f"-oDir::Cache={apt}",
                   f"-oDir::State::Lists={apt}/lists", "-oDir::State::status=/dev/null"]
        for words in (["update"], ["download", "libzstd-dev", "libiberty-dev"]):
            harness.run("apt-get", *options, *words, cwd=apt, timeout=harness.COMPILE_TIMEOUT_S)
        for package in apt.glob("*.deb"):
            harness.run("dpkg-deb", "--extract", package, root)
        shutil.rmtree(apt)
    return root / "usr"


def build_runtime():
    with harness.locked(FOLDER):
        prefix = fetch_libraries()
        paths = FOLDER / "libraries.ini"
        paths.write_text(f"[binaries]\nc = ['{TARGET}-gcc', '-B{prefix}/lib/{TARGET}', "
                         f"'-I{prefix}/include']\n")
        if not (FOLDER / "build" / "build.ninja").exists():
            harness.run("meson", "setup", "--werror", "-Ddebug=false", "--cross-file",
                        harness.ROOT / "tests" / "aarch64.ini", "--cross-file", paths,
                        FOLDER / "build", harness.ROOT)
        harness.run("ninja", "-C", FOLDER / "build", timeout=harness.COMPILE_TIMEOUT_S)
        # The runtime looks for dwell there, to plan values.
        if not (FOLDER / "build" / "tools").exists():
            (FOLDER / "build" / "tools").symlink_to(harness.DWELL.parent)


def is_foreign(word):
    if not word.startswith("/") or not Path(word).is_file():
        return False
    with open(word, "rb") as file:
        header = file.read(20)
    return header.startswith(b"\x7fELF") and header[18:] == ELF_MACHINE.to_bytes(2, "little")


def launcher(path, options=(), preload=False):
    """A bare preload, for the emulated program alone. Options become variables."""
    variables = {"OUTPUT": str(path)}
    for option in options:
        name, value = re.fullmatch("--([^=]*)=?(.*)", option).groups()
        name = name.upper().replace("-", "_")
        variables[name] = f"{variables[name]};{value}" if name in variables else value or "1"
    return ["env", f"QEMU_SET_ENV=LD_PRELOAD={RUNTIME}",
            *(f"DWELL_{name}={value}" for name, value in variables.items())]


def install(monkeypatch):
    native_build, native_start = harness.build, harness.start

    def build(*sources, compiler=None, link=(), **options):
        # The emulator then needs no option or variable to find them.
        paths = f"-Wl,--dynamic-linker,{LIBRARIES}/ld-linux-aarch64.so.1,-rpath,{LIBRARIES}"
        return native_build(*sources, compiler=f"{TARGET}-gcc",
                            link=[*link, paths, "-Wl,--disable-new-dtags"], **options)

    def start(*command, **options):
        words = [str(word) for word in command]
        if words[0] in ("objdump", "objcopy"):
            words[0] = f"{TARGET}-{words[0]}"
        foreign = [index for index, word in enumerate(words) if is_foreign(word)]
        if foreign and not words[0].startswith(TARGET):
            words.insert(foreign[0], EMULATOR)
        return native_start(*words, **options)

    # qemu's own way to sign addresses is much faster than the standard one.
    monkeypatch.setenv("QEMU_CPU", "max,pauth-impdef=on")
    monkeypatch.setitem(harness.CXX, f"{TARGET}-gcc", f"{TARGET}-g++")
    monkeypatch.setattr(harness, "build", build)
    monkeypatch.setattr(harness, "start", start)
    monkeypatch.setattr(harness, "launcher", launcher)
