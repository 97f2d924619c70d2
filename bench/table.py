"""Markdown tables, and the cells that judge a figure against its target."""

import math
from collections import Counter
from collections.abc import Sequence

verdicts: Counter[str] = Counter()


def print_table(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]],
                note: str = "") -> None:
    print(f"### {title}\n")
    for row in [columns, ["---", *["--:"] * (len(columns) - 1)], *rows]:
        print(f"| {' | '.join(map(str, row))} |")
    print(f"\n{note}\n" if note else "", flush=True)


def judge(text: str, met: bool) -> str:
    verdict = "met" if met else "missed"
    verdicts[verdict] += 1
    return f"{text} (met)" if met else f"{text} (**missed**)"


def at_most(value: float, limit: float, unit: str = "x") -> str:
    return judge(number(value) + unit, value <= limit)


def at_least(value: float, limit: float, unit: str = "x") -> str:
    return judge(number(value) + unit, value >= limit)


def ratio_of(added: float, base: float) -> float:
    """Noise can make a difference of two times negative. A ratio to that meets no target."""
    return added / base if base > 0 else math.nan


def number(value: float) -> str:
    """Three significant digits, without an exponent."""
    size = abs(value)
    return f"{value:,.{0 if size >= 100 else 1 if size >= 10 else 2 if size >= 0.1 else 3}f}"


def times(ratio: float) -> str:
    return f"{number(ratio)}x"


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def duration(seconds: float) -> str:
    scale, unit = next((scale, unit) for scale, unit in
                       [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
                       if abs(seconds) >= scale or unit == "ns")
    return f"{number(seconds / scale)} {unit}"


def megabytes(size_bytes: float) -> str:
    return f"{number(size_bytes / 1e6)} MB"
