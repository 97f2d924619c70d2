"""Prints the closing line of `./dev test`, and fails if anything did.

Usage: tally.py CHECKS_PASSED CHECKS_FAILED [JUNIT_FILE...]

A runner that dies before it writes its file has already been counted as a failed check. A skipped
test has failed too, unless e2e/machine.py skipped it.
"""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

LACKS = "this machine lacks: "


def main(passed: int, failed: int, reports: list[Path]) -> int:
    excuses: Counter[str] = Counter()
    for report in filter(Path.exists, reports):
        for case in ElementTree.parse(report).iter("testcase"):
            outcomes = {child.tag: child.get("message", "") for child in case}
            if outcomes.keys() & {"failure", "error"}:
                failed += 1
            elif "skipped" not in outcomes:
                passed += 1
            elif outcomes["skipped"].startswith(LACKS):
                excuses[outcomes["skipped"]] += 1
            else:
                print(f"FAILED: {case.get('name')} should have run: {outcomes['skipped']}")
                failed += 1
    for reason, count in excuses.items():
        print(f"{count} skipped, since {reason}")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), [Path(name) for name in sys.argv[3:]]))
