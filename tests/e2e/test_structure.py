"""What the runtime exports and needs, and which way includes point."""

import graphlib
import re

import pytest

import harness

# From the bottom up.
LAYERS = {
    "common": ["base", "names", "format", "launch", "snapshot"],
    "runtime": ["arch", "os", "modules", "plan",
                "process", "clock", "store", "filter", "ring", "thread",
                "drain", "session", "record", "trampoline", "patch", "libcalls", "sampler",
                "locks", "interpose"],
    "tools": ["symbols", "trace", "values", "analysis", "output", "cli", "launch", "top", "serve",
              "cmd"],
}
GENERATED_OR_PUBLIC = {"commands.h", "cmd/commands.h", "plan/zydis_path.h", "dwell.h"}

HOOKS = {"__cyg_profile_func_enter", "__cyg_profile_func_exit", "__gmon_start__", "dwell_runtime",
         "__asan_default_options", "dwell_locked_work"}
WRAPPERS = set("""
    longjmp _longjmp siglongjmp __longjmp_chk __cxa_begin_catch swapcontext setcontext sigaltstack
    exit _exit _Exit daemon dlclose execl execle execlp execv execve execveat execvp execvpe fexecve
    posix_spawn posix_spawnp unshare setns chroot setuid seteuid setreuid setresuid setgid setegid
    setregid setresgid setgroups vfork clone pidfd_spawn pidfd_spawnp system popen dlsym
    dlvsym capset mlockall wait waitpid wait3 wait4 waitid sched_yield backtrace
    _dl_find_object dlopen dlmopen sigaction sigsuspend ppoll __ppoll_chk pselect epoll_pwait
    epoll_pwait2""".split())


def symbols(*options):
    listing = harness.run("nm", "-D", *options, harness.RUNTIME).stdout
    return {line.split()[-1].split("@")[0] for line in listing.splitlines()}


def includes(root):
    """Yields (file, included file), both from the top of the project."""
    for path in sorted((harness.ROOT / root).rglob("*.[ch]")):
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            places = [path.parent / name, harness.ROOT / root / name, harness.ROOT / name]
            found = next((place for place in places if place.exists()), None)
            assert ".." not in name and (found or name in GENERATED_OR_PUBLIC), (path, name)
            if found:
                yield path.relative_to(harness.ROOT), found.relative_to(harness.ROOT)


def test_the_runtime_exports_only_what_it_means_to():
    assert symbols("--defined-only") == HOOKS | WRAPPERS


def test_the_runtime_needs_only_libc():
    needed = re.findall(r"NEEDED.*\[(.*)\]", harness.run("readelf", "-d", harness.RUNTIME).stdout)
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc.so.6"}


def test_the_runtime_borrows_no_string_or_stdio_function():
    pattern = re.compile(r"_*(mem|str|bcmp|.*printf|f?(open|write|puts)|abort)")
    assert {name for name in symbols("--undefined-only") if pattern.match(name)} == set()


@pytest.mark.parametrize("root", LAYERS)
def test_a_folder_uses_only_those_below_it(root):
    layers = LAYERS[root]
    assert {path.name for path in (harness.ROOT / root).iterdir() if path.is_dir()} == set(layers)
    for path, included in includes(root):
        if included.parts[0] != root:
            assert included.parts[0] == "common", (path, included)
        elif len(path.parts) > 2:
            assert layers.index(included.parts[1]) <= layers.index(path.parts[1]), (path, included)


@pytest.mark.parametrize("root", LAYERS)
def test_no_files_use_each_other(root):
    uses = graphlib.TopologicalSorter()
    for path, included in includes(root):
        if path.with_suffix("") != included.with_suffix(""):
            uses.add(str(path.with_suffix("")), str(included.with_suffix("")))
    assert len(list(uses.static_order())) > 10


def test_cmd_holds_one_file_for_each_command():
    listing = harness.run(harness.DWELL, "--help").stdout.split("Commands:")[1].split("\n\n")[0]
    expected = {f"{name}.c" for name in re.findall(r"^  (\w+)", listing, re.MULTILINE)}
    found = {path.name for path in (harness.ROOT / "tools/cmd").iterdir()}
    assert found == expected | {"plan_values.c", "meson.build"}
    assert not [path for path, included in includes("tools") if included.parts[1] == "cmd"]


def test_only_the_os_folder_makes_system_calls():
    for path in (harness.ROOT / "runtime").rglob("*.[ch]"):
        if path.parent.name not in ("os", "arch"):
            assert not re.search(r"os_call|arch_syscall|\bsyscall\(", path.read_text()), path


def test_every_variable_of_the_runtime_says_what_a_fork_does_to_it():
    listing = harness.run("nm", "--line-numbers", harness.RUNTIME).stdout
    variables = re.findall(r" [bBdD] \S+\t\S*?(runtime/\w+/\w+\.[ch]):(\d+)", listing)
    assert len(variables) > 50
    for path, number in variables:
        lines = (harness.ROOT / path).read_text().splitlines()[:int(number)]
        # The declaration may have begun with the members of a structure.
        start = next(line for line in reversed(lines) if re.match(r" *static |\w", line))
        assert re.search(r"PER_PROCESS|INHERITED|THREAD_LOCAL|\bconst\b(?! [\w ]*\*\w)", start), (
            path, start)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("language", ["c89", "c17", "c++98", "c++20"])
def test_the_public_header_stands_alone(compiler, language):
    harness.run(compiler, "-x", language.rstrip("0123456789"), f"-std={language}", "-Wall",
                "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only",
                f"-I{harness.ROOT / 'include'}", "-",
                input='#include <dwell.h>\nvoid f(void) { DWELL_REGION("r"); dwell_mark("m"); }\n')
