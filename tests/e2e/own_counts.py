"""Reads the counts that the programs in programs/exact/ keep of their own calls."""

import struct

# As in programs/exact/own_counts.h.
FUNCTIONS = ["leaf", "branch", "descend", "thrower", "first_plugin", "second_plugin"]


def differences(directory, report):
    """The functions whose calls in the report are not what the program says, with both numbers."""
    doubtful, *own = struct.unpack(f"{len(FUNCTIONS) + 1}Q", (directory / "counts").read_bytes())
    calls = report.calls()
    return {name: (calls.get(name, 0), count) for name, count in zip(FUNCTIONS, own)
            if not count <= calls.get(name, 0) <= count + doubtful}
