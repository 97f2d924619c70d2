"""A server that starts paused and forks its workers."""

from call_paths import tree_calls


def test_idle_worker_is_resumed_and_knows_its_callers(build, dwell):
    server = build("demanding/paused_workers.c", flags=["-O0"])
    with dwell.running(server, options=["--paused"]) as (process, trace):
        assert process.stdout.readline() == "ready\n"
        dwell.run("resume", trace)
        process.stdin.write("abc")
    assert tree_calls(trace)["main/start_worker/answer"] == 3
