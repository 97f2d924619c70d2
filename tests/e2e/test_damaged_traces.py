"""A damaged trace never crashes or hangs a reader, and never passes as whole."""

import json
import os
import random
import shutil
import signal
import struct

import pytest

import harness
from readers import FOR_READERS, assert_readers_warn
from scenarios import MANY, TINY_RING

VERSION_OFFSET = 8
STEPS = 3 * MANY


@pytest.fixture(scope="module")
def whole(build, module_dwell):
    trace = module_dwell.record(build("hosts/unfriendly.c"), "ordinary_work",
                                env=TINY_RING | FOR_READERS)
    assert trace.report()["complete"]
    return trace


@pytest.fixture(scope="module")
def killed(build, module_dwell):
    return module_dwell.record(build("processes/endings.c"), "killed", status=-signal.SIGKILL,
                               env=TINY_RING)


def copy(trace, dwell, pattern):
    """A copy of the trace, and its one file that matches."""
    path = dwell.directory / "damaged.trace"
    shutil.rmtree(path, ignore_errors=True)
    shutil.copytree(trace, path)
    (file,) = path.glob(pattern)
    return harness.Trace(path), file


def flip_bit(file, offset, bit=0):
    content = bytearray(file.read_bytes())
    content[offset] ^= 1 << bit
    file.write_bytes(content)


def offsets_in(trace, pattern):
    """Places in a file: many in its header, its last byte, and some anywhere."""
    (file,) = trace.path.glob(pattern)
    size_bytes = file.stat().st_size
    return [*range(0, 128, 8), size_bytes - 1, *random.Random(1).sample(range(size_bytes), 20)]


def assert_not_whole(dwell, trace, damage):
    result = dwell.run("report", "--format", "json", trace, status=None)
    assert result.returncode in (0, 1) and result.stderr, damage
    if result.returncode == 0:
        assert not json.loads(result.stdout)["complete"], damage


@pytest.mark.parametrize("pattern", ["*.process", "*.elf"])
def test_truncated_file_is_noticed(whole, dwell, pattern):
    for offset in offsets_in(whole, pattern):
        trace, file = copy(whole, dwell, pattern)
        os.truncate(file, offset)
        assert_not_whole(dwell, trace, f"cut at {offset}")


@pytest.mark.parametrize("pattern", ["*.process", "*.elf"])
def test_one_changed_bit_is_noticed(whole, dwell, pattern):
    for offset in offsets_in(whole, pattern):
        trace, file = copy(whole, dwell, pattern)
        flip_bit(file, offset, offset % 8)
        assert_not_whole(dwell, trace, f"changed at {offset}")


def test_empty_process_file_may_be_that_of_a_child_killed_at_its_start(whole, dwell):
    trace, file = copy(whole, dwell, "*.process")
    file.with_name("f" * 8 + file.name[8:]).touch()
    messages = dwell.run("report", trace).stderr
    assert "killed as it started" in messages and "is damaged" not in messages


def test_damaged_rings_of_a_killed_process(killed, dwell):
    for offset in offsets_in(killed, "*.rings"):
        trace, file = copy(killed, dwell, "*.rings")
        flip_bit(file, offset, 7)
        assert_not_whole(dwell, trace, f"changed at {offset}")
        os.truncate(file, offset)
        assert_not_whole(dwell, trace, f"cut at {offset}")


def test_blocks_before_a_cut_are_reported(whole, dwell):
    trace, file = copy(whole, dwell, "*.process")
    os.truncate(file, file.stat().st_size * 3 // 4)
    assert STEPS // 4 < trace.report()["step"]["calls"] < STEPS
    assert_readers_warn(dwell, trace)


def test_blocks_after_a_changed_one_are_reported(whole, dwell):
    trace, file = copy(whole, dwell, "*.process")
    flip_bit(file, file.stat().st_size // 4)
    report = trace.report()
    assert report["step"]["calls"] > STEPS * 3 // 4
    assert report["worker"]["calls"] == 1
    assert_readers_warn(dwell, trace)


def test_bytes_cut_from_the_middle_are_noticed(whole, dwell):
    trace, file = copy(whole, dwell, "*.process")
    content = file.read_bytes()
    file.write_bytes(content[:len(content) // 3] + content[len(content) // 2:])
    assert_not_whole(dwell, trace, "cut from the middle")


def test_calls_are_counted_without_the_symbols(whole, dwell):
    trace, file = copy(whole, dwell, "*.elf")
    file.unlink()
    assert sorted(trace.report().calls().values()) == sorted(whole.report().calls().values())


def test_newer_format_is_refused_by_name(whole, dwell):
    trace, file = copy(whole, dwell, "*.process")
    with open(file, "r+b") as content:
        content.seek(VERSION_OFFSET)
        content.write(struct.pack("<I", 4711))
    message = dwell.run("report", trace, status=1).stderr
    assert "4711" in message and "format" in message
