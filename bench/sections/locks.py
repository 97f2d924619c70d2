"""The cost of recording locks."""

from ..lab import Lab
from ..programs import Workload
from ..table import at_most, duration, print_table


def run(lab: Lab) -> None:
    program = Workload("Locks", "locks.c").build("-pthread")
    rounds = lab.size(100_000_000, 200_000)
    rows = []
    for title, kind, threads in [("Mutex, in a process with one thread", "mutex", 0),
                                 ("Mutex, uncontended", "mutex", 1),
                                 ("Read-write lock, uncontended", "rwlock", 1),
                                 ("Mutex, 8 threads in a tight loop", "mutex", 8)]:
        pairs = rounds // 10 if threads > 1 else rounds
        command = [program, kind, pairs // max(threads, 1), threads]
        costs = lab.race({"plain": [*lab.dwell(), *command],
                          "locks": [*lab.dwell("--locks"), *command]}, rounds=7)
        added_s = (costs["locks"] - costs["plain"]).wall_s / pairs
        rows.append([title, duration(costs["plain"].wall_s / pairs), duration(added_s),
                     at_most(added_s / 10e-9, 1) if threads <= 1 else ""])
    print_table("Wall time of a lock and an unlock",
                ["", "Recorded without --locks", "Added by --locks", "Of 10 ns (at most 1x)"], rows)
