"""Where `record --args` finds values, and what it says about specs that do not fit."""

import csv
import io
import json
import platform
import re
import shlex
import shutil

import pytest

import emulation
import harness
from matrix import in_turns, only_in_full

SOURCES = {"places": ["values/places.c", "values/hidden.c"], "changed": ["values/changed.c"],
           "classes": ["values/classes.cc"]}
ALL_MARKS = {"~", "x86:", ""}


def expectations(source):
    """{function: {expression: value}}, from the comments that places.h describes."""
    found, text = {}, (harness.PROGRAMS / source).read_text()
    for comment in re.findall(r"/\* expect (.*?)\*/", text, re.DOTALL):
        function, *pairs = shlex.split(re.sub(r"\n *\* ", " ", comment))
        found[function] = dict(pair.split("=", 1) for pair in pairs)
    return found


def record(dwell, program, *specs):
    """{function: {name: value}}. A call with callees has rows for its entry and its exit."""
    trace = dwell.record(program, options=[f"--args={spec}" for spec in specs])
    text = dwell.run("replay", "--no-fold", "--format", "csv", trace).stdout
    found = {}
    for row in csv.DictReader(io.StringIO(text)):
        if row["values"]:
            found[row["name"]] = json.loads(row["values"]) | found.get(row["name"], {})
    return found


def check(dwell, program, source, may_be_unknown):
    expected = expectations(source)
    found = record(dwell, program, *(f"{name}:{','.join(expected[name])}" for name in expected))
    known = 0
    if platform.machine() != "x86_64":
        may_be_unknown = may_be_unknown | {"x86:"}
    # qemu lacks the system call that reads memory, so only registers are sure to be known.
    if emulation.is_foreign(str(program)):
        may_be_unknown = ALL_MARKS
    for function, values in expected.items():
        for expression, wanted in values.items():
            name = re.sub(r"^\(char\*\)|@.*|(?<=^return)\..*", "", expression)
            mark, wanted = re.fullmatch("(~|x86:|)(.*)", wanted).groups()
            value = found[function][name]
            if value is None:
                assert wanted == "?" or mark in may_be_unknown, (function, expression)
            else:
                assert wanted in ("*", str(value)), (function, expression, value)
                known += 1
    return known


@pytest.mark.parametrize(("name", "compiler", "flags"), [
    ("places", "gcc", "-O0"), ("places", "clang", "-O2 -gdwarf-4"),
    ("changed", "gcc", "-O2"), ("changed", "clang", "-O2"), ("changed", "gcc", "-O3 -flto"),
    ("classes", "gcc", "-O2 -gdwarf-4"), ("classes", "clang", "-O0"),
    *(only_in_full(name, compiler, flags) for name in SOURCES for compiler in ("gcc", "clang")
      for flags in ("-O0 -gdwarf-4", "-O1", "-Os", "-O3", "-O2 -flto", "-O2 -gsplit-dwarf",
                    "-O2 -fdebug-types-section", "-O2 -D_GLIBCXX_USE_CXX11_ABI=0")),
])
def test_values_are_right_or_unknown(dwell, build, name, compiler, flags):
    standard = ["-std=c++17"] if name == "classes" else []
    program = build(*SOURCES[name], compiler=compiler, flags=[*flags.split(), *standard],
                    instrument=False)
    marks = ALL_MARKS if "-flto" in flags else set() if "-O0" in flags else {"~"}
    assert check(dwell, program, SOURCES[name][0], marks) >= (3 if "-flto" in flags else 7)


@pytest.mark.parametrize(("compiler", "level"), in_turns(["gcc", "clang"], ["-O2", "-O0"]))
def test_builds_with_hooks(dwell, build, compiler, level):
    program = build(*SOURCES["changed"], compiler=compiler, flags=[level])
    check(dwell, program, "values/changed.c", {"~"} if level == "-O2" else set())


@pytest.fixture
def program(build):
    return build("values/places.c", "values/hidden.c", instrument=False)


def plan(module, *specs, status=0):
    """Returns what the user is told."""
    return harness.run("sh", "-c", '"$@" >/dev/null', "sh", harness.DWELL, "plan-values", module,
                       *specs, status=status).stderr


@pytest.mark.parametrize(("spec", "complaint"), [
    (":a", "expected a function's name or a pattern at ':a'"),
    ("f:", "expected a parameter's name at the end"),
    ("f:a->", "expected a field's name at the end"),
    ("f:a[i]", "expected a number and ']'"),
    ("f:(int)a", "expected the one cast that there is, (char *), at 'int)a'"),
    ("f:return.a,return.b", "expected no second return value at 'return.b'"),
    ("f:a+1", "expected ',' or the end at '+1'"),
    ("f:int a,b", "expected a type and a name, as in the first item, at 'b'"),
    ("f:struct s a", "expected an integer, floating-point or pointer type"),
    ("f:char *", "expected a parameter's name at the end"),
    ("f:int a,int a", "expected a name that is not taken at 'a'"),
])
def test_bad_syntax_is_refused(program, spec, complaint):
    assert complaint in plan(program, spec, status=2)


@pytest.mark.parametrize(("spec", "complaint"), [
    ("fields:c->command->nmae", "there is no field 'nmae' in struct command"),
    ("counted:n", "there is no parameter 'n', only buffer, size"),
    ("counted:*buffer", "a pointer to an unknown type"),
    ("counted:size.x", "what comes before 'x' has no fields"),
    ("counted:size@buffer", "only a pointer or an array can be shown as a string"),
    ("counted:return", "the function returns nothing"),
    ("_start", "_start in places has no debug data"),
])
def test_a_spec_that_fits_no_function_is_explained(program, spec, complaint):
    assert complaint in plan(program, spec)


def test_a_spec_that_fits_some_functions_is_not_remarked_on(program):
    assert plan(program, "*:c->ready", "*", "absent") == ""


def test_a_pattern_alone_takes_all_parameters_and_specs_add_up(dwell, program):
    found = record(dwell, program, "counted:buffer@size", "count*", "variadic", "labels:return")
    assert found == {"counted": {"buffer": "abc", "size": 3}, "labels": {"return": 0},
                     "variadic": {"format": "%d", "return": 1}}


def test_types_can_be_given_for_code_without_debug_data(dwell, program, tmp_path):
    bare = shutil.copy(program, tmp_path / "bare")
    harness.run("strip", "--strip-debug", bare)
    found = record(dwell, bare, "floats:float a, int n, double b, float return",
                   "counted:const void *text@size,long size,void return", "strings:char *name")
    assert found == {"floats": {"a": 1.5, "n": 3, "b": -2.25, "return": 0.125},
                     "counted": {"text": "abc", "size": 3}, "strings": {"name": "first"}}


def test_a_separate_compressed_debug_file_is_found(dwell, program, tmp_path):
    debug_file, bare = tmp_path / "bare.debug", tmp_path / "bare"
    harness.run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug_file)
    harness.run("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug_file}", program, bare)
    assert record(dwell, bare, "fields:c->hidden->secret") == {"fields": {"c->hidden->secret": 42}}


def test_enums_have_their_labels(dwell, program):
    text = dwell.run("replay", dwell.record(program, options=["--args=labels"])).stdout
    assert "labels(flag=false, color=NONE, other=GREEN, mask=HIGH) = RED" in text


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it is an attribute of x86-64")
def test_the_convention_of_windows_gives_no_wrong_value(dwell, build):
    for level in ("-O0", "-O2"):
        program = build("values/foreign.c", flags=[level], instrument=False)
        found = record(dwell, program, "windows")["windows"]
        assert (found["a"], found["b"]) == ((1, 2) if level == "-O2" else (None, None))


def test_calls_of_libc_and_strings_of_libcxx(dwell, build):
    program = build("values/libraries.cc", flags=["-O0"], instrument=False)
    check(dwell, program, "values/libraries.cc", set())


def test_every_spec_for_libc_is_well_formed(program):
    table = (harness.ROOT / "tools/values/libc_specs.c").read_text()
    specs = re.findall(r'"(\w+:.*)"', re.sub(r'"\s+"', "", table))
    assert len(specs) > 50 and plan(program, *specs) == ""


def test_a_clone_has_the_arguments_that_gdb_shows(dwell, build):
    program = build(*SOURCES["changed"], instrument=False)
    # gdb shows the last value that a parameter has at the address, and these are assigned at once.
    assigning = ("overwrites", "doubles_constant")
    clones = [name for name in re.findall(r" t (\w+\.\S+)", harness.run("nm", program).stdout)
              if not name.startswith(assigning)]
    commands = [f"-ex=break *'{name}'" for name in clones] + ["-ex=run"]
    shown = harness.run("gdb", "-nx", "-batch", "-ex=set print entry-values no", *commands,
                        *["-ex=continue"] * len(clones), program).stdout
    found = record(dwell, program, *clones)
    pairs = [(found[function][name], text)
             for function, arguments in re.findall(r"Breakpoint \d+, (\w+) \((.*)\) at", shown)
             for name, text in re.findall(r"(\w+)=(-?[\d.]+)(?=,|$)", arguments)
             if found[function][name] is not None]
    assert len(pairs) > 15 and all(str(value) == text for value, text in pairs), pairs
