"""The commands that summarise a trace, as the sections on reading run them."""

from pathlib import Path

from .lab import DWELL, Lab, dwell_json
from .measure import Command

EXPORTS = ["perfetto", "chrome", "speedscope", "pprof", "callgrind", "folded", "svg", "dot"]


def busiest_function(trace: Path) -> str:
    return str(dwell_json("report", "--sort", "calls", trace)["rows"][0]["symbol"])


def readers(lab: Lab, trace: Path) -> dict[str, Command]:
    function = busiest_function(trace)
    arguments: dict[str, Command] = {
        "info": ["info"],
        "report": ["report"],
        "diff": ["diff", trace],
        "tree": ["tree"],
        "tree --callers": ["tree", "--callers", function],
        "calls": ["calls", function],
        "order": ["order"],
        "tune": ["tune", "-o", lab.output],
        "view": ["view", "-o", lab.output],
    }
    arguments |= {f"export {name}": ["export", "--format", name, "-o", lab.output]
                  for name in EXPORTS}
    return {name: [DWELL, *words, trace] for name, words in arguments.items()}
