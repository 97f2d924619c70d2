"""Reads the data out of a page that `dwell view` wrote. tools/output/page/data.js describes it."""

import base64
import itertools
import json
import re
import zlib

HOSTILE_NAME = "</script><img src=x>"


def write_page(dwell, *arguments):
    path = dwell.directory / f"{len(list(dwell.directory.glob('*.html')))}.html"
    dwell.run("view", "-o", path, *arguments)
    return path


def unpack(path):
    packed = re.search(r'<script id="data" type="text/plain">(.*?)</script>', path.read_text())
    return json.loads(zlib.decompress(base64.b64decode(packed[1])))


def repack(path, data):
    """Writes a copy of a page with other data."""
    packed = base64.b64encode(zlib.compress(json.dumps(data).encode())).decode()
    copy = path.with_suffix(".changed.html")
    copy.write_text(re.sub(r'(?<=type="text/plain">)[^<]*', packed, path.read_text()))
    return copy


def rows(table):
    return [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]


def spans(table):
    """Rows of the timeline, whose starts are written as differences."""
    starts = list(itertools.accumulate(table.get("start_ns", [])))
    return [row | {"start_ns": start, "end_ns": start + row["length_ns"]}
            for row, start in zip(rows(table), starts)]
