"""No name, path or source line brings into any output what a terminal obeys or XML refuses."""

import csv
import gzip
import io
import os
import re

import pytest

import harness

VALID = "\x1b[2J\x07\x9b\x7f\r\ufffe\u202e\U0001ffff日本"
SHOWN = r"\x1b[2J\x07\u009b\x7f\x0d\ufffe\u202e\U0001ffff日本"
ODD = VALID + os.fsdecode(b"\xff")
FORBIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\ufffe\U0001ffff]")

TABLES = ["report", "report --by thread", "report --by file", "report --by process",
          "report --by module", "tree", "tree --graph", "replay", "calls *", "annotate main",
          "order", "tune", "info", "diff ."]
COMMANDS = [
    *(f"{table} --format {form}" for table in TABLES for form in ("table", "csv", "json")),
    *(f"export --format {form} -o -"
      for form in ("chrome", "speedscope", "callgrind", "folded", "svg", "dot")),
    "diff . --format markdown", "view -o -", "order", "order --linker bfd", "tune -o -",
    "tune --flags gcc"]


@pytest.fixture(scope="module")
def trace(module_dwell):
    folder = module_dwell.directory / ODD
    folder.mkdir()
    text = (harness.PROGRAMS / "cli" / "odd_names.c").read_text()
    (folder / "a.c").write_text(text.replace("odd();", "\todd(); /* \x1b[2J\x9b */"))
    harness.run("gcc", "-g", "-finstrument-functions", f"-I{harness.ROOT / 'include'}",
                '-DODD_SYMBOL="odd\x9b\ufffe"', folder / "a.c", "-o", folder / ODD)
    return module_dwell.record(folder / ODD, ODD, options=["--call-sites"])


@pytest.mark.parametrize("command", COMMANDS)
def test_output_is_printable(trace, dwell, tmp_path, command):
    words = [trace if word == "." else word for word in command.split()]
    with open(tmp_path / "said", "wb") as said:
        dwell.run(*words, trace, stdout=said, stderr=said)
    text = (tmp_path / "said").read_bytes().decode()
    assert text and not FORBIDDEN.findall(text)


def test_binary_formats_hold_printable_names(trace, dwell, tmp_path):
    for name, unpack in (("x.pb.gz", gzip.decompress), ("x.pftrace", bytes)):
        dwell.run("export", "-o", name, trace)
        data = unpack((tmp_path / name).read_bytes())
        assert SHOWN.encode() in data and b"\x1b[2J" not in data


def test_csv_shows_escapes_and_json_keeps_the_characters(trace, dwell):
    rows = csv.DictReader(io.StringIO(dwell.run("report", "--format", "csv", trace).stdout))
    assert SHOWN + "\ufffd" in {row["name"] for row in rows}
    assert VALID + "\ufffd" in trace.report().calls()
    lines = csv.DictReader(io.StringIO(dwell.run("annotate", "main", "--format", "csv",
                                                 trace).stdout))
    assert "\todd(); /* \\x1b[2J\\u009b */" in {row["source"].lstrip(" ") for row in lines}
