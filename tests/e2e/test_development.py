"""The benchmark driver and the test tally tell the truth."""

import sys

import harness


def bench(*arguments, build=harness.BUILD, **run_options):
    return harness.run(sys.executable, "-m", "bench", "--quick", *arguments, cwd=harness.ROOT,
                       env={"DWELL_BUILD": build, "DWELL_BENCH_CACHE": harness.BUILD / "bench"},
                       **run_options)


def test_a_benchmark_section_judges_its_targets():
    lines = bench("order").stdout.splitlines()
    assert any(line.startswith("| 0 (met) | yes (met) |") for line in lines)
    assert lines[-1] == "Targets: 2 met, 0 missed."


def test_a_failing_benchmark_section_does_not_stop_the_next(tmp_path):
    result = bench("libcalls", "processes", build=tmp_path, status=1)
    assert result.stdout.splitlines()[-1] == "Sections that failed: libcalls, processes."


def test_the_tally_adds_checks_to_tests_and_fails_with_them(tmp_path):
    report = tmp_path / "junit.xml"
    report.write_text("<testsuite><testcase/><testcase><failure/></testcase>"
                      "<testcase><error/></testcase><testcase><skipped/></testcase></testsuite>")
    tally = [sys.executable, harness.ROOT / "tests" / "tally.py"]
    assert harness.run(*tally, 3, 0, report, status=1).stdout == "4 passed, 2 failed, 1 skipped\n"
    assert harness.run(*tally, 3, 1, status=1).stdout == "3 passed, 1 failed\n"
    assert harness.run(*tally, 3, 0).stdout == "3 passed, 0 failed\n"
