"""Ordering the functions of a huge library."""

import mmap
from pathlib import Path

from ..generated import caller_of, library_objects, link_library, names_in_call_order
from ..lab import DWELL, Lab
from ..measure import cost_of, output_of
from ..programs import INSTRUMENT
from ..table import duration, judge, print_table, times


def pages_holding(library: Path, names: list[str]) -> int:
    wanted = set(names)
    pages = set()
    for name, _, *place in map(str.split, output_of(["nm", "--portability", library]).splitlines()):
        if name in wanted:
            start, size = (int(field, 16) for field in place)
            pages |= {start // mmap.PAGESIZE, (start + size - 1) // mmap.PAGESIZE}
    return len(pages)


def run(lab: Lab) -> None:
    count = lab.size(100_000, 2000)
    at_start = count // 20
    expected = names_in_call_order(count)
    program = caller_of(link_library(library_objects(count, INSTRUMENT)))

    trace = lab.trace([*lab.dwell("--clock=none"), program, count])
    order_file = lab.scratch / "order.txt"
    cost = cost_of([DWELL, "order", "-o", order_file, trace])
    listed = order_file.read_text().split()
    missing = len(set(expected) - set(listed))
    print_table(f"First calls of {count:,} functions",
                ["Missed (none)", "In the order of the calls", "`order` takes"],
                [[judge(str(missing), missing == 0),
                  judge("yes" if listed == expected else "no", listed == expected),
                  duration(cost.wall_s)]])

    objects = library_objects(count)
    libraries = {"As compiled": link_library(objects), "Ordered": link_library(objects, order_file)}
    costs = lab.race({name: [caller_of(library), at_start] for name, library in libraries.items()})
    pages = {name: pages_holding(library, expected[:at_start])
             for name, library in libraries.items()}
    print_table(f"A start-up that calls {at_start:,} of them, linked by lld",
                ["Library", "Pages of code touched", "Fewer by", "Page faults of the process"],
                [[name, f"{pages[name]:,}", times(pages["As compiled"] / pages[name]),
                  f"{costs[name].page_faults:,.0f}"] for name in libraries])
