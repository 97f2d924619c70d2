"""A signal handler may come anywhere in a hook just as a pause ends."""

import pytest

from call_paths import tree_paths

PLAIN = ["spin", "spin/outer", "spin/outer/in_outer", "spin/outer/inner",
         "spin/outer/inner/in_inner"]
HANDLED = [f"{path}handler{leaf}"
           for path in ["", *(f"{path}/" for path in PLAIN)] for leaf in ("", "/in_handler")]


@pytest.mark.parametrize("options", [[], ["--call-sites"], ["--exclude", "main"]],
                         ids=["plain", "call_sites", "filtered"])
def test_every_call_is_under_its_caller(build, dwell, options):
    trace = dwell.record(build("signals/pausing.c"), options=options)
    paths = tree_paths(trace, "--no-fold", "--idle").keys() - {"main"}
    assert set(PLAIN) < paths <= {*PLAIN, *HANDLED}
    assert trace.report()["warnings"] == []
