"""What the runtime exports and needs, and which way includes point."""

import re

import pytest

import harness

LAYERS = ["cmd", "cli", "output", "analysis", "trace", "symbols"]

HOOKS = {"__cyg_profile_func_enter", "__cyg_profile_func_exit", "__gmon_start__", "dwell_runtime",
         "__asan_default_options", "dwell_locked_work"}
WRAPPERS = set("""
    longjmp _longjmp siglongjmp __longjmp_chk __cxa_begin_catch swapcontext setcontext sigaltstack
    exit _exit _Exit daemon dlclose execl execle execlp execv execve execveat execvp execvpe fexecve
    posix_spawn posix_spawnp unshare setns chroot setuid seteuid setreuid setresuid setgid setegid
    setregid setresgid setgroups vfork clone pidfd_spawn pidfd_spawnp system popen dlsym
    dlvsym capset mlockall wait waitpid wait3 wait4 waitid sched_yield""".split())


def symbols(*options):
    listing = harness.run("nm", "-D", *options, harness.RUNTIME).stdout
    return {line.split()[-1].split("@")[0] for line in listing.splitlines()}


def includes(folder):
    for path in sorted((harness.ROOT / folder).rglob("*.[ch]")):
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            yield path.relative_to(harness.ROOT / folder), name


def test_the_runtime_exports_only_what_it_means_to():
    assert symbols("--defined-only") == HOOKS | WRAPPERS


def test_the_runtime_needs_only_libc():
    needed = re.findall(r"NEEDED.*\[(.*)\]", harness.run("readelf", "-d", harness.RUNTIME).stdout)
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc.so.6"}


def test_the_runtime_borrows_no_string_or_stdio_function():
    pattern = re.compile(r"_*(mem|str|bcmp|.*printf|f?(open|write|puts)|abort)")
    assert {name for name in symbols("--undefined-only") if pattern.match(name)} == set()


def test_includes_in_the_tools_point_down():
    for path, name in includes("tools"):
        folder = name.split("/")[0]
        assert ".." not in name, path
        if path.parts[0] in LAYERS and folder in LAYERS:
            assert LAYERS.index(folder) >= LAYERS.index(path.parts[0]), (path, name)


def test_no_command_includes_another():
    for path, name in includes("tools/cmd"):
        if name.startswith("cmd/"):
            assert re.split("[_./]", name)[1] == re.split("[_./]", str(path))[0], (path, name)


def test_the_runtime_and_the_tools_do_not_include_each_other():
    ours = {path.name for path in (harness.ROOT / "runtime").iterdir()}
    assert [found for found in includes("runtime") if found[1].split("/")[0] in LAYERS] == []
    assert [found for found in includes("tools") if found[1].split("/")[0] in ours] == []
    assert {name.split("/")[0] for _, name in includes("runtime/codec")} == {
        "dwell", "contexts.h", "locate.h", "lookahead.h", "parts.h", "program_file.h",
        "symbol_reader.h"}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("language", ["c89", "c17", "c++98", "c++20"])
def test_the_public_header_stands_alone(compiler, language):
    harness.run(compiler, "-x", language.rstrip("0123456789"), f"-std={language}", "-Wall",
                "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only",
                f"-I{harness.ROOT / 'include'}", "-",
                input='#include <dwell.h>\nvoid f(void) { DWELL_REGION("r"); dwell_mark("m"); }\n')
