"""Tracing the library calls of a whole build."""

from ..lab import DWELL, Lab, calls_in, dwell_json, remove
from ..measure import CommandFailed, TimedOut, cost_of, file_bytes
from ..programs import ROOT
from ..table import duration, megabytes, print_table, times

PATIENCE = 6


def run(lab: Lab) -> None:
    directory = lab.scratch / "build"
    cost_of(["meson", "setup", "--buildtype=plain", directory, ROOT])
    ninja = ["ninja", "-C", directory, lab.size("tools/dwell", "runtime/libdwell.so")]
    plain = cost_of(ninja)
    rows = [["None", duration(plain.wall_s), "", "", "", ""]]
    ours = lab.dwell("--libcalls", "--user-sys", "--no-patch")
    tracers = {"`dwell record --libcalls --user-sys`": ours,
               "`uftrace record --force`": lab.uftrace(libcalls=True)}
    for name, tracer in tracers.items():
        cost_of(["ninja", "-C", directory, "clean"])
        try:
            cost = cost_of([*tracer, *ninja], timeout_s=PATIENCE * plain.wall_s)
        except CommandFailed as error:
            if tracer[0] == DWELL:
                raise
            outcome = f"stopped at {PATIENCE}x" if isinstance(error, TimedOut) else "failed"
            rows.append([name, outcome, "", "", "", ""])
        else:
            rows.append([name, duration(cost.wall_s), times(cost.wall_s / plain.wall_s),
                         megabytes(file_bytes(lab.output)), "", ""])
            if tracer[0] == DWELL:
                rows[-1][-2:] = [f"{dwell_json('report', lab.output)['processes']:,}",
                                 f"{calls_in(lab.output):,}"]
        remove(lab.output)
    print_table("Building dwell without optimisation, once each",
                ["Tracer", "Time", "Of the plain build", "Trace", "Processes", "Calls"], rows,
                "uftrace traces the calls that programs make; dwell also those between libraries.")
