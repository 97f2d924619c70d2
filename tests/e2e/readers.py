"""What every command that reads a trace must do when data is missing."""

READERS = ["report", "tree", "tune", "order --force", "replay --depth 2", "calls main",
           "export --format folded -o folded", "view -o page.html", "locks"]
# What a recording needs for all of them to read it.
FOR_READERS = {"DWELL_LOCKS": 1}


def assert_readers_warn(dwell, trace):
    assert trace.info()["problems"]
    for arguments in [*map(str.split, READERS), ["diff", trace]]:
        assert "incomplete" in dwell.run(*arguments, trace).stderr, arguments
