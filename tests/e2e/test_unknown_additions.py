"""A reader passes over the records, streams and ops that a later dwell may add to the format."""

import ctypes
import struct

import pytest

HEADER_BYTES, OUTCOME, OUTCOME_CHECKSUM, FILE_BYTES = 88, slice(16, 64), 64, 24
RECORD = struct.Struct("<IIIIQQ")
RECORD_MAGIC, BLOCK, UNKNOWN = 0xd3e11ec0, 3, 900
ARGS_SIZES = 136  # Where a block's head has those of its last stream.
XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
XXH3.argtypes, XXH3.restype = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64], ctypes.c_uint64


def checksum(seed, data):
    return XXH3(data, len(data), seed)


def record(kind, head, body):
    fields = RECORD.pack(RECORD_MAGIC, kind, len(head), len(body), checksum(0, body), 0)[:-8]
    return fields + struct.pack("<Q", checksum(checksum(0, fields), head)) + head + body


def rewrite(trace, change):
    (path,) = trace.path.glob("*.process")
    old, at = path.read_bytes(), HEADER_BYTES
    new = bytearray(old[:at])
    while at < len(old):
        _, kind, head_bytes, body_bytes, _, _ = RECORD.unpack_from(old, at)
        head, at = at + RECORD.size, at + RECORD.size + head_bytes + body_bytes
        new += change(kind, old[head:head + head_bytes], old[head + head_bytes:at])
    struct.pack_into("<Q", new, FILE_BYTES, len(new))
    struct.pack_into("<Q", new, OUTCOME_CHECKSUM, checksum(0, bytes(new[OUTCOME])))
    path.write_bytes(new)


def add_records(kind, head, body):
    return record(kind, head, body) + (record(UNKNOWN, b"head", b"body") if kind == BLOCK else b"")


def add_stream(kind, head, body):
    if kind == BLOCK:
        return record(kind, head + struct.pack("<III", UNKNOWN, 5, 5), body + b"extra")
    return record(kind, head + b"more", body)


def make_mark_an_unknown_op(kind, head, body):
    if kind == BLOCK and b"\x06second" in body:
        size = struct.unpack_from("<I", head, ARGS_SIZES)[0] + 1
        head = head[:ARGS_SIZES] + struct.pack("<II", size, size)
        body = body.replace(b"\x06second", b"\x86\x12second")
    return record(kind, head, body)


@pytest.mark.parametrize(("change", "marks"), [(add_records, ["first", "second", "third"]),
                                               (add_stream, ["first", "second", "third"]),
                                               (make_mark_an_unknown_op, ["first", "third"])])
def test_what_is_known_reads_as_before(build, dwell, change, marks):
    trace = dwell.record(build("storage/family.c"), "makes_marks")
    before = trace.report()
    rewrite(trace, change)
    assert trace.report()["complete"] and trace.report()["rows"] == before["rows"]
    replay = dwell.run("replay", trace).stdout
    assert [mark for mark in ("first", "second", "third") if mark in replay] == marks
