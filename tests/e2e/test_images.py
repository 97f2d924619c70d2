"""An image keeps only the debug data that readers use, and `record` compresses a large one."""

import re
import shutil

import pytest

import harness
from matrix import only_in_full

MB = 1 << 20
PADDING = "names/padding.cc"
READERS = [["report", "--inlined"], ["report", "--by", "file"], ["report", "--by", "line"],
           ["annotate", "shop::book"], ["locks"]]


def image_of(trace, program):
    key = re.search(r"Build ID: (\w+)", harness.run("readelf", "-n", program).stdout)[1]
    return trace.path / f"{key}.elf"


def debug_sections(path):
    listing = harness.run("readelf", "--sections", "--wide", path).stdout
    return set(re.findall(r"\.debug_(\w+) +PROGBITS", listing))


def read_all(trace):
    return [trace.json(*words)["rows"] for words in READERS]


def compress(dwell, trace):
    """Runs a `record` in the trace, and takes away the run that it adds."""
    before = set(trace.path.iterdir())
    dwell.run("record", "--append", "-o", trace, "--", "true")
    for path in set(trace.path.iterdir()) - before:
        path.unlink()


def test_sections_that_no_reader_uses_are_left_out(build, dwell):
    program = build("names/mangled.cc", flags=["-O2", "-g3"])
    image = image_of(dwell.record(program, preload=True), program)

    assert debug_sections(program) - debug_sections(image) == {"loclists", "macro"}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), only_in_full("gcc", ["-gdwarf-4", "-gz"]), only_in_full("gcc", ["-flto"]),
    only_in_full("clang", []), only_in_full("clang", ["-gdwarf64"])], ids=str)
def test_a_compressed_image_gives_the_same_answers(build, dwell, tmp_path, compiler, flags):
    program = shutil.copy(build("locks/guards.cc", PADDING, compiler=compiler,
                                flags=["-O2", "-std=c++17", *flags]), tmp_path)
    trace = dwell.record(program, preload=True, env={"DWELL_LOCKS": 1, "DWELL_CALL_SITES": 1})
    image = image_of(trace, program)
    plain, expected = image.read_bytes(), read_all(trace)
    (tmp_path / "guards").unlink()

    compress(dwell, trace)
    assert image.stat().st_size < MB and image.read_bytes() != plain
    assert read_all(trace) == expected
    assert "shop::doors[2].inner" in str(expected) and "guards.cc" in str(expected)


@pytest.fixture
def large(build, dwell):
    """A trace, and its image, which is not compressed yet."""
    program = build("names/mangled.cc", PADDING)
    trace = dwell.record(program, preload=True)
    return trace, image_of(trace, program)


def test_a_damaged_image_is_not_made_to_look_whole(large, dwell):
    trace, image = large
    with open(image, "r+b") as file:
        file.seek(8 * MB)
        file.write(b"damage")

    compress(dwell, trace)
    assert "is damaged" in dwell.run("report", trace).stderr


def test_an_image_stays_as_it_was_if_its_replacement_cannot_be_written(large, dwell):
    trace, image = large
    plain = image.read_bytes()

    harness.run("prlimit", "--fsize=4096", *harness.launcher(trace, ["--append"]), "true")
    assert image.read_bytes() == plain


def test_too_little_memory_to_compress_leaves_the_image_and_the_exit_status(build, dwell):
    program = build("names/mangled.cc", PADDING, flags=["-gz"])
    trace = dwell.record(program, preload=True)
    plain = image_of(trace, program).read_bytes()

    result = harness.run("prlimit", f"--data={15 * MB}", *harness.launcher(trace, ["--append"]),
                         "sh", "-c", "exit 3", status=3)
    assert "out of memory" not in result.stderr
    assert image_of(trace, program).read_bytes() == plain


def test_an_image_is_compressed_once(large, dwell):
    trace, image = large
    compress(dwell, trace)
    first = image.stat()

    compress(dwell, trace)
    assert first.st_size < MB and image.stat().st_ino == first.st_ino
    assert first.st_mode & 0o777 == 0o600


def test_a_replacement_that_was_left_unfinished_is_part_of_the_trace(build, dwell):
    program = build("names/mangled.cc")
    trace = dwell.record(program)
    expected = trace.json("report")["rows"]
    (trace.path / ".dwell-unfinished").write_bytes(b"\x7fELF")

    assert trace.json("report")["rows"] == expected
    dwell.run("record", "-o", trace, "--", program)
    assert not (trace.path / ".dwell-unfinished").exists()
