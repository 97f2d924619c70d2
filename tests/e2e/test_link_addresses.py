"""A module is read wherever it was linked to lie, and wherever it came to lie."""

import pytest


@pytest.mark.parametrize("address", ["0x10000000", "0x7ffffff00000", "0xffffffffff700000"],
                         ids=["low", "high", "negative"])
@pytest.mark.parametrize("options", [[], ["--libcalls"]], ids=["hooks", "libcalls"])
def test_libraries_linked_for_one_address(build, dwell, address, options):
    """Only one can have it. gVisor's vDSO is linked for the negative one."""
    libraries = [build("plugins/plugin.c", shared=True,
                       flags=[f"-DWORK={work}", f"-Wl,-Ttext-segment={address}"])
                 for work in ("work_a", "work_b")]
    trace = dwell.record(build("plugins/host.c"), "two_libraries_of_one_name", *libraries,
                         options=options)
    calls = trace.report().calls()
    assert (calls["work_a"], calls["work_b"], calls["plugin_run"]) == (1, 1, 2)
