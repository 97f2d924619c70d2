"""Takes recipes from the manual, so that tests run what readers will copy."""

import json
import re
import shutil

import harness

EXAMPLE = harness.ROOT / "docs" / "example" / "words.c"


def recipe(page, heading):
    """The first code block under a heading of a page in docs/."""
    text = (harness.ROOT / "docs" / page).read_text()
    section = text.split(f"## {heading}\n")[1].split("\n##")[0]
    return re.search(r"^```\w*\n(.*?)^```", section, re.MULTILINE | re.DOTALL)[1]


def check_main_job(dwell, directory, launcher=()):
    """Records, rebuilds in place, records again, reports and diffs, with an installed `dwell`.

    `launcher` goes before each dwell command, and has to leave it in `directory`.
    """
    def run(*arguments):
        return harness.run(*launcher, dwell, *arguments, cwd=directory).stdout

    for trace, flags in [("über vorher.trace", ["-O2"]), ("après.trace", ["-O2", "-DBUCKETS=999"])]:
        shutil.copy(harness.build(EXAMPLE, flags=flags), directory / "my wörds")
        assert run("record", "-o", trace, "--", "./my wörds").startswith("4061 different words")

    report = harness.Report(json.loads(run("report", "--format", "json", "über vorher.trace")))
    assert report["complete"]
    assert (report["find_word"]["calls"], report["find_word"]["module"]) == (20000, "my wörds")

    diff = json.loads(run("diff", "--format", "json", "--metric", "self-cpu", "über vorher.trace",
                          "après.trace"))
    largest = diff["rows"][0]
    assert largest["name"] == "find_word"
    assert largest["after"]["cpu_self_ns"] < largest["before"]["cpu_self_ns"]
