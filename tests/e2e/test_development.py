"""The benchmark driver and the test tally tell the truth."""

import sys

import harness
import machine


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


def tally(*arguments, status=0):
    return harness.run(sys.executable, harness.ROOT / "tests" / "tally.py", *arguments,
                       status=status).stdout.splitlines()


def test_the_tally_adds_checks_to_tests_and_fails_with_them(tmp_path):
    report = tmp_path / "junit.xml"
    report.write_text("<testsuite><testcase/><testcase><failure/></testcase>"
                      "<testcase><error/></testcase></testsuite>")
    assert tally(3, 0, report, status=1) == ["4 passed, 2 failed"]
    assert tally(3, 1, status=1) == ["3 passed, 1 failed"]
    assert tally(3, 0) == ["3 passed, 0 failed"]


def test_a_skip_fails_unless_the_machine_is_the_cause(tmp_path):
    tests, report = tmp_path / "test_skips.py", tmp_path / "junit.xml"
    tests.write_text("import machine, pytest\n"
                     "def test_excused(): machine.lacks('wings')\n"
                     "def test_forgotten(): pytest.skip('needs a package')\n")
    harness.run(sys.executable, "-m", "pytest", "--junit-xml", report, tests,
                env={"PYTHONPATH": harness.ROOT / "tests" / "e2e"})
    assert tally(0, 0, report, status=1) == [
        "FAILED: test_forgotten should have run: needs a package",
        f"1 skipped, since {machine.LACKS}wings", "0 passed, 1 failed"]
