"""`dwell locks` on leveldb's db_bench. Run by `./dev release-check hot_lock`."""

import re

import harness
from bench import debian


def test_locks_names_the_mutex_of_the_database_and_its_holder(tmp_path):
    trace = harness.Dwell(tmp_path).record(
        debian.leveldb(), f"--db={tmp_path / 'db'}", "--benchmarks=fillrandom,readrandom",
        "--threads=4", "--num=200000", options=["--locks"], timeout=600)
    result = trace.json("locks")
    hot = result["rows"][0]
    assert result["complete"] and "readrandom" in trace.result.stdout
    # The mutex is a member of an object on the heap, so a line that takes it names it.
    line = re.fullmatch(r"mutex first waited for in leveldb::DB.* \(db_impl.cc:(\d+)\)",
                        hot["lock"])
    source = (debian.leveldb().parent / "db" / "db_impl.cc").read_text().splitlines()
    assert line and "mutex_" in source[int(line[1]) - 1]
    assert hot["contended"] >= 100
    for side in (hot["waiters"], hot["holders"]):
        assert side[0]["name"] in ("leveldb::DBImpl::Get", "leveldb::DBImpl::Write")
        own_ns = sum(one["wait_ns"] for one in side if one["name"].startswith("leveldb::DB"))
        assert own_ns >= 0.9 * hot["wait_ns"]
        assert not [one for one in side if re.search("std::|Mutex|CondVar", one["name"])]
    # Writers queue on conditions of their own, which must not count as contention.
    assert any(waiter["name"] == "leveldb::DBImpl::Write"
               for row in result["conditions"] for waiter in row["waiters"])
