"""Under --paused, a new program starts as its parent is, not as its parent began."""


def test_only_those_started_while_recording_are_recorded(build, dwell, preload):
    parent = build("demanding/resuming_parent.c", flags=["-O0"])
    trace = dwell.record(parent, env={"DWELL_PAUSED": "1"}, preload=preload)
    assert trace.report()["in_child"]["calls"] == 2
