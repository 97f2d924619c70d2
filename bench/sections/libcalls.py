"""The cost of tracing a library call."""

from ..lab import Lab, report_rows
from ..programs import Workload
from ..table import at_most, duration, print_table


def run(lab: Lab) -> None:
    program = Workload("Library calls", "library_calls.c").build("-fno-builtin")
    calls = lab.size(10_000_000, 100_000)
    traced = [*lab.dwell("--libcalls", "--no-patch"), program, calls]
    if report_rows(lab.trace(traced))["labs"]["calls"] != calls:
        raise ValueError("the trace does not hold every call")
    few = calls // 1000
    costs = lab.race({"plain": [program, calls], "dwell": traced,
                      "uftrace": [*lab.uftrace(libcalls=True), program, calls],
                      "few": [program, few],
                      "ltrace": ["ltrace", "-c", "-o", lab.output, program, few]},
                     rounds=7, slow=["uftrace", "ltrace"])
    ours, theirs = ((costs[name] - costs["plain"]).wall_s / calls for name in ("dwell", "uftrace"))
    print_table("Added wall time per call of `labs`",
                ["dwell", "uftrace", "ltrace -c", "Of uftrace (at most 0.33x)"],
                [[duration(ours), duration(theirs),
                  duration((costs["ltrace"] - costs["few"]).wall_s / few),
                  at_most(ours / theirs, 1 / 3)]])
