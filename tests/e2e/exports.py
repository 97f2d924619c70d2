"""Strict readers of what `dwell export` writes, and the traces that its tests share."""

import gzip
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

import pytest

MARKUP = '</script><img src=x> &amp; "q" \\N'
HOSTILE_NAMES = [MARKUP, "semi;colon\\x0aline\\x09\\x1b[2J", "bad\\xff utf \\uffff 日本",
                 "frame 7", "(1) vector<int>::at(x)"]
THREAD_NAME = 'w"<o>\\rk'
PERFETTO_DEPTH = 255


@pytest.fixture(scope="module")
def program(build):
    return build("export/sample.cc", flags=["-O0"])


@pytest.fixture(scope="module")
def sample(module_dwell, program):
    return module_dwell.record(program)


def export(dwell, name, *arguments):
    """Exports in the format that the file's name implies, and gives its path and stderr."""
    return dwell.directory / name, dwell.run("export", "-o", name, *arguments).stderr


def sums(report, *keys):
    """The values of each row, in an order that does not depend on how it is labelled."""
    return sorted(tuple(row[key] for key in keys) for row in report["rows"])


@dataclass
class Slice:
    name: str
    category: str
    depth: int
    start: int
    cpu_start: int
    end: int = None
    cpu_end: int = None
    source: tuple = field(default=None, compare=False)
    ending: str = field(default=None, compare=False)
    values: dict = field(default=None, compare=False)


@dataclass
class Thread:
    """Checks, as events are added, that they are in order and nest."""
    pid: int
    tid: int
    name: str
    process: str
    slices: list = field(default_factory=list)
    marks: list = field(default_factory=list)
    locks: "Thread" = None  # Its track of waits for locks.
    flows: dict = field(default_factory=dict)  # By id: the name and time of an end of an arrow.
    stack: list = field(default_factory=list)
    clocks: tuple = (0, 0)

    def advance(self, wall, cpu):
        assert wall >= self.clocks[0] and (cpu or 0) >= self.clocks[1]
        self.clocks = (wall, cpu or 0)

    def begin(self, name, category, wall, cpu):
        self.advance(wall, cpu)
        self.stack.append(Slice(name, category, len(self.stack), wall, cpu))
        self.slices.append(self.stack[-1])
        return self.stack[-1]

    def end(self, wall, cpu):
        self.advance(wall, cpu)
        self.stack[-1].end, self.stack[-1].cpu_end = wall, cpu
        return self.stack.pop()

    def mark(self, name, wall, cpu):
        self.advance(wall, cpu)
        self.marks.append((name, wall))


def slices(threads, name=None):
    return [one for thread in threads for one in thread.slices if name in (None, one.name)]


def _finished(threads):
    assert not any(thread.stack for thread in threads)
    assert len({thread.tid for thread in threads}) == len(threads)
    return threads


def _nanoseconds(microseconds):
    assert microseconds is None or microseconds * 1000 % 1 == 0
    return None if microseconds is None else int(microseconds * 1000)


def read_chrome(path):
    processes, threads = {}, {}
    for event in json.loads(path.read_text("utf-8"), parse_float=Decimal)["traceEvents"]:
        pid, tid, name = event["pid"], event["tid"], event["name"]
        times = _nanoseconds(event.get("ts")), _nanoseconds(event.get("tts"))
        if event["ph"] == "M" and name == "process_name":
            assert pid not in processes
            processes[pid] = event["args"]["name"]
        elif event["ph"] == "M":
            assert name == "thread_name" and (pid, tid) not in threads
            threads[pid, tid] = Thread(pid, tid, event["args"]["name"], processes[pid])
        elif event["ph"] == "B":
            threads[pid, tid].begin(name, event.get("cat", "function"), *times)
        elif event["ph"] == "E":
            ended = threads[pid, tid].end(*times)
            ended.values = event.get("args", {})
            assert ended.name == name
        else:
            assert event["ph"] == "i"
            threads[pid, tid].mark(name, *times)
    return _finished(list(threads.values()))


def _varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def packed(data):
    values, at = [], 0
    while at < len(data):
        value, at = _varint(data, at)
        values.append(value)
    return values


class Message(defaultdict):
    """A protocol buffer's values, in lists by field name. Any other field is an error."""

    def __init__(self, data, **numbers):
        super().__init__(list)
        names, at = {number: name for name, number in numbers.items()}, 0
        while at < len(data):
            key, at = _varint(data, at)
            if key & 7 == 1:
                value, at = int.from_bytes(data[at:at + 8], "little"), at + 8
            else:
                value, at = _varint(data, at)
            assert key & 7 in (0, 1, 2)
            if key & 7 == 2:
                assert at + value <= len(data)
                value, at = data[at:at + value], at + value
            self[names[key >> 3]].append(value)

    def one(self, name):
        (value,) = self[name]
        return value

    def text(self, name):
        return self.one(name).decode("utf-8")


class _PerfettoSequence:
    def __init__(self, packet):
        assert packet.one("flags") == 1 and packet.one("first") == 1
        defaults = Message(packet.one("defaults"), event=11, clock=58)
        self.defaults = Message(defaults.one("event"), track=11, counter=31)
        clocks = [Message(clock, id=1, time=2, incremental=3)
                  for clock in Message(packet.one("snapshot"), clock=1)["clock"]]
        assert [(clock.one("id"), clock.one("incremental")) for clock in clocks] == [
            (6, 0), (defaults.one("clock"), 1)]
        assert 64 <= defaults.one("clock") < 128
        self.wall, self.cpu = clocks[0].one("time"), 0
        self.interned = {"category": {}, "name": {}, "source": {}}

    def intern(self, data):
        for table, entries in Message(data, category=1, name=2, source=4).items():
            for entry in (Message(entry, iid=1, text=2, line=4) for entry in entries):
                assert entry.one("iid") > 0 and entry.one("iid") not in self.interned[table]
                self.interned[table][entry.one("iid")] = (entry.text("text"), *entry["line"])

    def take_event(self, packet, tracks):
        assert packet.one("flags") == 2
        event = Message(packet.one("event"), category_iid=3, annotation=4, type=9, name_iid=10,
                        cpu=12, category=22, name=23, source_iid=34, flow=47, ending_flow=48)
        thread = tracks[self.defaults.one("track")]
        assert [tracks[uuid] for uuid in self.defaults["counter"]] == [
            ("cpu", self.defaults.one("track")) for _ in event["cpu"]]
        self.wall += packet.one("timestamp")
        self.cpu += sum(event["cpu"])
        times = self.wall, self.cpu if event["cpu"] else None
        for flow in event["flow"] + event["ending_flow"]:
            assert flow != 0 and flow not in thread.flows
            thread.flows[flow] = (event.text("name"), self.wall)
        if event.one("type") == 1 and event["name"]:
            thread.begin(event.text("name"), event.text("category"), *times)
        elif event.one("type") == 1:
            (name,) = self.interned["name"][event.one("name_iid")]
            (category,) = self.interned["category"][event.one("category_iid")]
            begun = thread.begin(name, category, *times)
            assert begun.depth < PERFETTO_DEPTH
            for iid in event["source_iid"]:
                begun.source = self.interned["source"][iid]
        elif event.one("type") == 2:
            ended = thread.end(*times)
            annotations = [Message(each, value=6, name=10) for each in event["annotation"]]
            ended.values = {each.text("name"): each.text("value") for each in annotations}
            ended.ending = ended.values.pop("ending", None)
        else:
            assert event.one("type") == 3
            thread.mark(event.text("name"), *times)


def _describe_track(data, tracks, processes):
    track = Message(data, uuid=1, name=2, process=3, thread=4, parent=5, counter=8)
    uuid = track.one("uuid")
    assert uuid != 0 and uuid not in tracks
    if track["process"]:
        process = Message(track.one("process"), pid=1, name=6)
        assert process.one("pid") not in processes
        tracks[uuid] = processes[process.one("pid")] = process.text("name")
    elif track["thread"]:
        thread = Message(track.one("thread"), pid=1, tid=2, name=5)
        tracks[uuid] = Thread(thread.one("pid"), thread.one("tid"), thread.text("name"),
                              processes[thread.one("pid")])
    elif track["name"]:
        parent = tracks[track.one("parent")]
        parent.locks = Thread(parent.pid, -parent.tid, track.text("name"), parent.process)
        tracks[uuid] = parent.locks
    else:
        assert Message(track.one("counter"), type=1, incremental=5) == {
            "type": [1], "incremental": [1]}
        tracks[uuid] = ("cpu", track.one("parent"))


def read_perfetto(path):
    sequences, tracks, processes = {}, {}, {}
    for data in Message(path.read_bytes(), packet=1)["packet"]:
        packet = Message(data, snapshot=6, timestamp=8, sequence=10, event=11, interned=12,
                         flags=13, defaults=59, track=60, first=87)
        number = packet.one("sequence")
        assert number != 0 and len(packet["snapshot"] + packet["event"] + packet["track"]) == 1
        assert len(packet["timestamp"]) == len(packet["event"])
        if number not in sequences:
            sequences[number] = _PerfettoSequence(packet)
        elif packet["track"]:
            _describe_track(packet.one("track"), tracks, processes)
        else:
            for interned in packet["interned"]:
                sequences[number].intern(interned)
            sequences[number].take_event(packet, tracks)
    return _finished([track for track in tracks.values() if isinstance(track, Thread)])


def read_pprof(path):
    """Gives, by sample type, the value of each stack, root first."""
    profile = Message(gzip.decompress(path.read_bytes()), type=1, sample=2, mapping=3, location=4,
                      function=5, string=6, time=9, duration=10, period_type=11, period=12,
                      comment=13, default=14)
    strings = [string.decode("utf-8") for string in profile["string"]]
    assert strings[0] == ""
    functions, names = {}, {}
    for data in profile["function"]:
        function = Message(data, id=1, name=2, symbol=3, file=4, line=5)
        functions[function.one("id")] = strings[function.one("name")]
    for data in profile["location"]:
        location = Message(data, id=1, mapping=2, address=3, line=4)
        line = Message(location.one("line"), function=1, line=2)
        names[location.one("id")] = functions[line.one("function")]
    stacks = {strings[Message(data, name=1, unit=2).one("name")]: Counter()
              for data in profile["type"]}
    for sample in (Message(data, locations=1, values=2) for data in profile["sample"]):
        stack = tuple(names[id] for id in reversed(packed(sample.one("locations"))))
        for values, value in zip(stacks.values(), packed(sample.one("values")), strict=True):
            values[stack] += value
    return stacks


def read_folded(path):
    stacks = Counter()
    for line in path.read_text("utf-8").split("\n")[:-1]:
        stack, value = line.rsplit(" ", 1)
        assert not stack.rsplit(" ", 1)[-1].isdigit()
        stacks[tuple(stack.split(";"))] += int(value)
    return stacks


def read_speedscope(path):
    """Gives, by profile, the self value of each stack."""
    document, profiles = json.loads(path.read_text("utf-8")), {}
    for profile in document["profiles"]:
        stacks, stack, at = profiles.setdefault(profile["name"], Counter()), [], 0
        for event in profile["events"]:
            assert event["at"] >= at and (stack or event["at"] == at)
            stacks[tuple(stack)] += event["at"] - at
            at, name = event["at"], document["shared"]["frames"][event["frame"]]["name"]
            if event["type"] == "O":
                stack.append(name)
            else:
                assert stack.pop() == name
        assert not stack and at <= profile["endValue"]
    return profiles


def self_and_total(stacks):
    """As sums() gives them, for the functions that have any."""
    own, total = Counter(), Counter()
    for stack, value in (+stacks).items():
        own[stack[-1]] += value
        total.update(dict.fromkeys(stack, value))
    return sorted((own[name], total[name]) for name in total)
