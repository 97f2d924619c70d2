"""A frame that alloca() has grown is not taken for one on another stack."""

import pytest


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_frame_that_grows_to_where_a_jump_left_the_same_call(dwell, build, compiler, level):
    trace = dwell.record(build("sideways/growing.c", compiler=compiler, flags=[level]))
    folded = dwell.run("export", "--format", "folded", "--metric", "calls", trace)

    assert sorted(folded.stdout.splitlines()) == [
        "main 1", "main;call 10", "main;call;grow 10", "main;call;other_large 5",
        "main;large 10", "main;large;call 10", "main;large;call;grow 10"]
    assert trace.info()["warnings"] == []
