"""annotate finds a function's source, and counts its lines as the compiler does."""

import json

import pytest

import harness

PROGRAM = b"void one(void) {}\nint main(void) {\n  one();\n}\n"


def calling_lines(dwell, trace, *options, **run_options):
    result = dwell.run("annotate", "main", "--format", "json", *options, trace, **run_options)
    return [row["source"] for row in json.loads(result.stdout)["rows"] if row["kind"] == "call"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("start, line", [
    (b"/* a\0b\0 */\n", 4), (b"/* a\rb */\r", 5), (b"/* a\r\nb */\r\n", 5), (b"/* a\n\rb */\n", 6),
    (b"\f\n/* \v */\n", 5), (b"\xef\xbb\xbf\n", 4), (b"/* \xff\x85\xe2\x80\xa8\xe2*/\n", 4)])
def test_lines_are_the_compilers(dwell, tmp_path, compiler, start, line):
    (tmp_path / "a.c").write_bytes(start + PROGRAM.replace(b"one();", b"/*\0*/ one();").rstrip())
    harness.run(compiler, "-g", "-finstrument-functions", "a.c", cwd=tmp_path)
    rows = dwell.record("./a.out", options=["--call-sites"]).json("annotate", "main")["rows"]
    assert [(row["line"], row["source"]) for row in rows if row["kind"] == "call"] == [
        (line, "  /*\\x00*/ one();")]


@pytest.mark.parametrize("compiler", ["gcc", "gcc -gdwarf-4", "clang"])
@pytest.mark.parametrize("spelling, file", [
    ("../src/a.c", "./src/a.c"), ("{root}/src/a.c", "./src/a.c"), ("b.c", "./build/b.c"),
    ("./b.c", None)])
def test_a_mapped_prefix_is_found_from_anywhere(dwell, tmp_path, compiler, spelling, file):
    root = tmp_path / "root"
    for source in (root / "src/a.c", root / "build/b.c"):
        source.parent.mkdir(parents=True)
        source.write_bytes(PROGRAM)
    harness.run(*compiler.split(), "-g", "-finstrument-functions", f"-ffile-prefix-map={root}=.",
                spelling.format(root=root), cwd=root / "build")
    trace = dwell.record(root / "build/a.out", options=["--call-sites"])

    assert file in (None, trace.report()["main"]["file"])
    assert calling_lines(dwell, trace) == ["  one();"]
    moved = root.rename(tmp_path / "moved")
    assert "cannot read" in dwell.run("annotate", "main", trace).stderr
    for directory in (moved, moved / "build"):
        assert calling_lines(dwell, trace, cwd=directory) == ["  one();"]
    assert calling_lines(dwell, trace, "--source-map", f".={moved}") == ["  one();"]
