"""Prints the closing line of `./dev test`, and fails if anything did.

Usage: tally.py CHECKS_PASSED CHECKS_FAILED [JUNIT_FILE...]

A runner that dies before it writes its file has already been counted as a failed check.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree


def main(passed: int, failed: int, reports: list[Path]) -> int:
    skipped = 0
    for report in filter(Path.exists, reports):
        for case in ElementTree.parse(report).iter("testcase"):
            outcomes = {child.tag for child in case}
            if outcomes & {"failure", "error"}:
                failed += 1
            elif "skipped" in outcomes:
                skipped += 1
            else:
                passed += 1
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), [Path(name) for name in sys.argv[3:]]))
