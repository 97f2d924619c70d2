"""`record --locks` and `dwell locks`. Each program waits until its waiter sleeps, so that the
answers do not depend on the machine's load."""

import csv
import io
import re

import pytest

import harness
from exports import export, read_perfetto, slices

HOLD_NS = 10_000_000
LOCKS = ["--locks"]

# The waiter, the holder and the number of waits.
KINDS = {
    "plain": ("want", "hold", 3),
    "local": ("want", "hold", 1),
    "cache.shards[1][2].lock": ("want", "hold", 1),
    "robust": ("want", "hold", 1),
    "inheriting": ("want", "hold", 1),
    "forked": ("want", "hold", 1),
    "nested": ("want", "hold_twice", 1),
    "wrapped": ("want_wrapped", "hold_wrapped", 2),
    "table": ("want_to_write", "hold_to_read", 1),
    "standard": ("want_standard", "hold_standard", 1),
    "timed": ("give_up", "outlast", 1),
    "guard": ("consume", "produce", 1),
    "mutex first waited for in want": ("want", "hold", 1),
}
GUARDS = {
    "shop::ledger()::lock": ("shop::audit", "shop::book", 1),
    "shop::doors[2].inner": ("shop::enter", "shop::sweep", 1),
    "shop::prices": ("shop::look", "shop::reprice", 1),
    "shop::till": ("shop::give_up", "shop::count", 1),
}


def names(shares):
    return " ".join(share["name"] for share in shares)


def by_name(rows):
    found = {re.sub(r" \(\S+:\d+\)$", "", row["lock"]): row for row in rows}
    assert len(found) == len(rows)
    return found


def answers(trace, *options):
    rows = trace.json("locks", *options)["rows"]
    assert [row["wait_ns"] for row in rows] == sorted((row["wait_ns"] for row in rows))[::-1]
    for row in rows:
        for side in ("waiters", "holders"):
            assert sum(share["wait_ns"] for share in row[side]) == row["wait_ns"]
    return {name: (names(row["waiters"]), names(row["holders"]), row["contended"])
            for name, row in by_name(rows).items()}


@pytest.fixture(scope="module")
def program(build):
    return build("locks/kinds.c", instrument=False)


@pytest.fixture(scope="module")
def kinds(module_dwell, program):
    return module_dwell.record(program, options=LOCKS)


def test_each_kind_of_lock_has_its_name_waiter_and_holder(kinds):
    assert answers(kinds) == KINDS


@pytest.mark.parametrize("options, how", [
    ([], {}),
    (["--libcalls"], {"instrument": False}),
    (["--no-patch", "--clock", "none"], {"instrument": False}),
    ([], {"instrument": False, "flags": ["-O0", "-no-pie", "-fno-plt"]}),
], ids=["hooks", "libcalls", "no traced function", "unoptimised"])
def test_every_way_of_tracing_gives_the_same_answers(build, dwell, options, how):
    trace = dwell.record(build("locks/kinds.c", **how), options=[*LOCKS, *options])
    assert answers(trace) == KINDS


@pytest.mark.parametrize("how", [{"flags": ["-O0"]}, {"compiler": "clang"}],
                         ids=["unoptimised", "inlined"])
def test_guards_and_wrappers_act_for_their_callers(build, dwell, how):
    flags = [*how.get("flags", ["-O2"]), "-std=c++17"]
    program = build("locks/guards.cc", instrument=False, **(how | {"flags": flags}))
    trace = dwell.record(program, preload=True, env={"DWELL_LOCKS": 1})
    assert answers(trace) == GUARDS
    (arrival,) = trace.json("locks")["conditions"]
    assert (arrival["condition"], names(arrival["waiters"])) == ("shop::arrival", "shop::serve")


def test_waits_last_as_long_as_the_holds(kinds):
    result = kinds.json("locks")
    rows = by_name(result["rows"])
    plain = rows["plain"]
    assert HOLD_NS <= plain["min_ns"] <= plain["median_ns"] <= plain["max_ns"] == plain["p99_ns"]
    assert plain["wait_ns"] == plain["min_ns"] + plain["median_ns"] + plain["max_ns"]
    assert rows["nested"]["wait_ns"] >= 2 * HOLD_NS and rows["guard"]["wait_ns"] >= HOLD_NS
    assert [name for name, row in rows.items() if row["timed_out"]] == ["timed"]
    assert rows["table"]["kind"] == "rwlock"
    (ready,) = result["conditions"]
    assert (ready["condition"], ready["waits"], names(ready["waiters"])) == ("ready", 1, "consume")
    # The one call of consume() holds both of its waits, which do not overlap.
    whole_ns = kinds.report("--raw")["consume"]["wall_total_ns"]
    assert 2 * HOLD_NS <= ready["wait_ns"] + rows["guard"]["wait_ns"] <= whole_ns


def test_filters_choose_waits_and_keep_their_holders(kinds):
    assert answers(kinds, "--function", "want_*") == {
        name: KINDS[name] for name in ("wrapped", "table", "standard")}
    assert answers(kinds, "--under", "consume") == {"guard": KINDS["guard"]}
    assert answers(kinds, "--under", "run_waiter") == KINDS
    child = max(kinds.info()["processes"], key=lambda process: process["start_ns"])
    assert answers(kinds, "--process", child["pid"]) == {"forked": KINDS["forked"]}
    assert answers(kinds, "--hide", "hold_twice")["nested"] == ("want", "main", 1)


def test_under_follows_timed_calls(build, dwell):
    trace = dwell.record(build("locks/callers.c", instrument=False),
                         options=[*LOCKS, "--time", "*"])
    assert answers(trace, "--under", "by_call") == {"lock": ("called", "main", 1)}
    assert answers(trace, "--under", "by_*")["lock"][2] == 2
    assert "leave no wait for a lock. The whole trace has 2 waits" in dwell.run(
        "locks", "--under", "main", trace).stdout


def test_under_needs_no_timed_call_for_inlined_code(build, dwell):
    trace = dwell.record(build("locks/callers.c", instrument=False), options=[*LOCKS, "--no-patch"])
    for function in "by_inlining", "inlined":
        assert answers(trace, "--under", function) == {"lock": ("inlined", "main", 1)}


@pytest.fixture(scope="module")
def threads(module_dwell, kinds):
    return read_perfetto(export(module_dwell, "x.pftrace", kinds)[0])


def test_a_range_cuts_the_waits(kinds, threads):
    def waits_ns(*options):
        return {name: row["wait_ns"]
                for name, row in by_name(kinds.json("locks", *options)["rows"]).items()}

    (wait,) = slices(threads, "wait for table")
    middle = f"{wait.start + 1000}ns"
    before, after = waits_ns("--to", middle), waits_ns("--from", middle)
    assert before["table"] == 1000 and "forked" not in before and "nested" not in after
    assert {name: before.get(name, 0) + after.get(name, 0) for name in KINDS} == waits_ns()


def test_the_table_and_csv_say_the_same(dwell, kinds):
    text = dwell.run("locks", "--limit", 0, kinds).stdout
    assert re.search(r"rwlock +table\n.* 1 +waiter +want_to_write\n.* holder +hold_to_read\n", text)
    assert re.search(r"mutex +0x\w+\n +first wait +want \(kinds.c:\d+\)\n", text)
    assert re.search(r"not contention:\n.*condition +ready\n", text, re.DOTALL)
    assert "And 3 more" in dwell.run("locks", kinds).stdout
    rows = by_name(list(csv.DictReader(io.StringIO(
        dwell.run("locks", "--format", "csv", kinds).stdout))))
    assert rows.pop("ready")["kind"] == "condition"
    assert {name: (row["waiter"], row["holder"], int(row["contended"]))
            for name, row in rows.items()} == KINDS


def test_perfetto_has_an_arrow_from_the_release_to_the_waiter(threads):
    tracks = [thread for thread in threads if thread.name == "locks"]
    (waiter,) = [track for track in tracks if track.slices and "table" in track.slices[0].name]
    ((arrow, (name, acquired_ns)),) = waiter.flows.items()
    (holder,) = [track for track in tracks if arrow in track.flows and track is not waiter]
    (wait,) = waiter.slices
    assert (wait.name, name, holder.flows[arrow][0]) == (
        "wait for table", "acquire table", "release table")
    assert wait.start + HOLD_NS <= holder.flows[arrow][1] <= acquired_ns == wait.end
    (call,) = [one for thread in threads if thread.locks is holder for one in thread.slices
               if one.name == "hold_to_read"]
    assert call.start < wait.start < holder.flows[arrow][1] <= call.end


def test_results_do_not_change(build, dwell):
    program = build("locks/results.c", instrument=False)
    untraced = harness.run(program).stdout
    trace = dwell.record(program, options=LOCKS)
    assert trace.result.stdout == untraced and "pthread_mutex_lock(&mutex) = 131" in untraced
    cancelled = trace.json("locks", "--function", "wait_for_ever")["conditions"]
    assert [(row["waits"], row["unfinished"]) for row in cancelled] == [(1, 1)]


def test_a_wait_that_never_ends_is_shown(dwell, program):
    trace = dwell.record(program, "killed", options=LOCKS, status=None)
    assert answers(trace) == {"plain": ("want", "(unknown)", 1)}
    assert trace.json("locks")["rows"][0]["unfinished"] == 1


def test_a_library_is_followed_each_time_that_it_is_loaded(build, dwell):
    library = build("locks/plugin.c", shared=True, instrument=False)
    trace = dwell.record(build("locks/plugin.c", instrument=False), library, library,
                         options=[*LOCKS, "--no-patch"])
    assert answers(trace) == {"plugin_lock": ("plugin_want", "plugin_hold", 2)}
    assert "see 'dwell locks'" in trace.result.stderr


def test_without_debug_data_a_member_is_named_by_its_offset(build, dwell):
    program = build("locks/kinds.c", instrument=False, flags=["-O2", "-g0"])
    found = answers(dwell.record(program, options=LOCKS))
    (member,) = set(found) - set(KINDS)
    assert re.fullmatch(r"cache\+\d+", member) and found["plain"] == KINDS["plain"]


def test_a_stripped_program_has_offsets_for_names(build, dwell):
    program = build("locks/kinds.c", instrument=False, flags=["-O2", "-s"])
    rows = dwell.record(program, options=LOCKS).json("locks")["rows"]
    assert len(rows) == len(KINDS)
    for row in rows:
        assert re.fullmatch(r"\w+ first waited for in kinds\+0x\w+", row["lock"])
        assert names(row["waiters"]) != names(row["holders"])


def test_another_implementation_of_locks_is_left_alone(build, dwell):
    program = build(harness.WORKLOADS / "locks.c", instrument=False,
                    link=["-Wl,--defsym=mtx_lock=main,--export-dynamic-symbol=mtx_lock"])
    trace = dwell.record(program, "mutex", 1000, 2, options=LOCKS)
    assert trace.result.stdout == "2000\n"
    assert "locks cannot be recorded: the program has its own mtx_lock" in trace.result.stderr
    assert "this trace has no locks" in dwell.run("locks", trace, status=None).stderr


@pytest.fixture(scope="module")
def hammer(build):
    return build(harness.WORKLOADS / "locks.c", instrument=False)


@pytest.mark.parametrize("kind", ["mutex", "rwlock"])
def test_an_uncontended_lock_writes_nothing(dwell, hammer, kind):
    trace = dwell.record(hammer, kind, 100_000, 1, options=[*LOCKS, "--no-patch"])
    assert trace.result.stdout == "100000\n" and trace.info()["threads"] == 0
    assert "No lock was contended" in dwell.run("locks", trace).stdout


def test_a_lock_in_a_tight_loop_still_excludes(dwell, hammer):
    trace = dwell.record(hammer, "mutex", 200_000, 4, options=LOCKS)
    assert trace.result.stdout == "800000\n"
    for waiters, holders, _ in answers(trace).values():
        assert waiters == "use_mutex" and set(holders.split()) <= {"use_mutex", "(unknown)"}


def test_a_trace_without_locks_says_how_to_get_them(dwell, hammer):
    trace = dwell.record(hammer, "mutex", 1, 1)
    assert "record it with --locks" in dwell.run("locks", trace, status=None).stderr
