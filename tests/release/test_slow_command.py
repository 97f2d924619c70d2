"""One `dwell calls` names the slow command of Redis, among a million quick ones.

Run by `./dev release-check slow_command`.
"""

import json

import harness
from bench import redis

NAME = "c->cmd->fullname"
QUICK_COMMANDS = 1_000_000
# Each letter of each key is compared with all of these.
SLOW_PATTERN = "*[" + "x" * 300 + "]"


def test_the_slow_command_is_named(tmp_path):
    trace = harness.Trace(tmp_path / "redis.trace")
    with redis.redis_server(harness.launcher(trace, ["--args", f"call:{NAME}"])) as socket:
        redis.requests_per_second(socket, QUICK_COMMANDS // 2, pipeline=16)
        redis.send(socket, "keys", SLOW_PATTERN)
        redis.requests_per_second(socket, QUICK_COMMANDS // 2, pipeline=16)

    row, = trace.json("calls", "call")["rows"]
    slowest = row["slowest"][0]
    assert row["calls"] > QUICK_COMMANDS and row["untimed_calls"] == 0
    assert (slowest[f"arg_{NAME}"], slowest["path"][:2]) == ("keys", ["call", "keysCommand"])
    assert row["usual"][f"arg_{NAME}"] in ("get", "set")
    assert f'{NAME}="keys"' in harness.run(harness.DWELL, "calls", "call", trace).stdout

    replayed = harness.run("sh", "-c", f"{slowest['replay']} --format json").stdout
    commands = {line["name"] for line in json.loads(replayed)["rows"]}
    assert commands & {"getCommand", "setCommand", "keysCommand"} == {"keysCommand"}

    values = {value[f"arg_{NAME}"]: value
              for value in trace.json("calls", "call", "--by", NAME)["rows"]}
    assert values["get"]["calls"] + values["set"]["calls"] >= QUICK_COMMANDS
    assert (values["keys"]["calls"], values["keys"]["max_ns"]) == (1, slowest["wall_ns"])
