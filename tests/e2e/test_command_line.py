"""Help, manual pages, completion, wrong usage, and where results are written."""

import os
import re
import stat
import subprocess

import pytest

import harness

TOOLS = harness.DWELL.parent


@pytest.fixture(scope="module")
def trace(build, module_dwell):
    return module_dwell.record(build("cli/work.c"))


@pytest.fixture(scope="module")
def commands():
    listing = harness.run(harness.DWELL, "--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", listing, re.MULTILINE)


def test_each_command_has_help_with_examples_and_a_clean_manual_page(commands, dwell):
    assert {"record", "report", "info", "flags"} <= set(commands)
    for command in commands:
        text = dwell.run(command, "--help").stdout
        page = harness.run("man", "--warnings=w", "-l", TOOLS / f"dwell-{command}.1",
                           env={"MANWIDTH": 100, "LC_ALL": "C"})
        assert "Examples:" in text and page.stderr == ""
        for option in set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.M)) - {"--help"}:
            assert option in page.stdout
    overview = harness.run("man", "--warnings=w", "-l", TOOLS / "dwell.1", env={"LC_ALL": "C"})
    assert "DWELL_CLOCK" in overview.stdout and overview.stderr == ""


@pytest.mark.parametrize("words, expected", [
    ("dwell rec", ["record"]),
    ("dwell report --so", ["--sort"]),
    ("dwell report --by th", ["thread"]),
    ("dwell record --clock = w", ["wall"]),
    ("dwell record -- ls --cl", []),
])
def test_bash_completes(words, expected):
    script = (f'. "$0"; COMP_WORDS=({words}); COMP_CWORD={len(words.split()) - 1}; _dwell;'
              'echo "${COMPREPLY[@]}"')
    result = harness.run("bash", "-c", script, TOOLS / "dwell.bash")
    assert (result.stdout.split(), result.stderr) == (expected, "")


def test_zsh_completes(tmp_path):
    (tmp_path / "_dwell").write_bytes((TOOLS / "_dwell").read_bytes())
    script = r"""
        zmodload zsh/zpty
        zpty shell zsh -f -i
        zpty -w shell 'fpath+=($PWD); autoload compinit; compinit -uD; bindkey -e'
        zpty -w shell 'dwell() { print -r -- "$*" >> typed }'
        zpty -w shell $'dwell repo\t--so\tca\t--format js\t'
        zpty -w shell $'dwell rec\t--cl\twa\t'
        zpty -w shell exit
        zpty -r shell > /dev/null
    """
    harness.run("zsh", "-fc", script, cwd=tmp_path, status=None, env={"TERM": "xterm"})
    assert (tmp_path / "typed").read_text().splitlines() == [
        "report --sort=calls --format json", "record --clock=wall"]


@pytest.mark.parametrize("words, complaint", [
    (["reprot"], "did you mean 'report'"),
    (["report", "--nonsense"], "--nonsense"),
    (["report", "--fo", "csv", "--f", "x"], "--full-names"),
    (["report", "--raw=1"], "--raw takes no value"),
    (["report", "--raw", "-xy"], "unknown option -x"),
    (["report", "--format", "xml"], "table, csv or json"),
    (["report", "--limit", "-1"], "whole number"),
    (["report", "--from", "5"], "unit"),
    (["report", "--from", "2s", "--to", "1s"], "later"),
    (["info", "a", "b"], "too many"),
    (["tune", "--flags", "gcc", "--format", "json"], "no table"),
    (["record"], "PROGRAM"),
])
def test_wrong_usage_is_named_and_ends_with_2(words, complaint, dwell):
    result = dwell.run(*words, status=2)
    assert complaint in result.stderr and result.stdout == ""


def test_a_forgotten_function_is_pointed_out(trace, dwell):
    result = dwell.run("calls", trace, cwd=trace.path.parent, status=2)
    assert "name a function" in result.stderr


@pytest.mark.parametrize("command", ["tree", "replay"])
def test_an_empty_trace_is_called_empty(command, dwell):
    assert "holds no calls" in dwell.run(command, dwell.record("true")).stderr


def test_the_newest_trace_is_read_and_named(build, dwell):
    assert "no trace" in dwell.run("report", status=1).stderr
    older = dwell.record(build("cli/work.c"), 3, output="z.trace")
    dwell.record(build("cli/work.c"), 777, output="a.trace")
    os.utime(older, (0, 0))
    result = dwell.run("report")
    assert "a.trace" in result.stderr and "777" in result.stdout


def test_a_file_is_replaced_only_by_a_whole_result(trace, dwell, tmp_path):
    target = tmp_path / "kept.txt"
    target.write_text("before")
    target.chmod(0o640)
    (tmp_path / "link").symlink_to(target)
    dwell.run("report", "-o", "link", "missing.trace", status=1)
    full = harness.run("prlimit", "--fsize=100", harness.DWELL, "report", "-o", target, trace,
                       status=1)
    assert "cannot write" in full.stderr and target.read_text() == "before"

    dwell.run("report", "-o", "link", trace)
    assert "step" in target.read_text() and stat.S_IMODE(target.stat().st_mode) == 0o640
    assert sorted(os.listdir(tmp_path)) == ["kept.txt", "link"]


def test_devices_and_pipes_are_written_directly(trace, dwell):
    assert "step" in dwell.run("report", "-o", "/dev/stdout", trace).stdout
    assert "step" in dwell.run("report", "-o", "/dev/fd/2", trace).stderr
    with open("/dev/full", "w") as full:
        assert "No space" in dwell.run("report", trace, stdout=full, status=1).stderr


def test_a_closed_pipe_is_not_complained_of(trace):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([harness.DWELL, "report", trace], stdout=writer,
                            stderr=subprocess.PIPE, restore_signals=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_flags_build_a_program_without_the_inline_functions_of_headers(compiler, dwell, tmp_path):
    source = tmp_path / "main.cc"
    source.write_text('#include <string.h>\n#include <utility>\n'
                      'int main(int n, char **) { return std::move(n) - 1; }\n')
    flags = dwell.run("flags", "--compiler", compiler, "--language", "c++",
                      "--no-system-headers").stdout.split()
    harness.run(harness.CXX[compiler], "-O2", *flags, source, "-o", tmp_path / "main")
    assert dwell.record(tmp_path / "main").report().calls() == {"main": 1}
