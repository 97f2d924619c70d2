"""The whole of what `./dev test --all` samples. Run by `./dev release-check`."""

import sys

import harness

TIMEOUT_S = 3 * 3600
FUZZING_S = 120


def check(*command):
    result = harness.run(*command, cwd=harness.ROOT, status=None, timeout=TIMEOUT_S)
    assert result.returncode == 0, result.stdout[-20000:] + result.stderr[-5000:]


def test_full_matrix():
    check("env", "PYTEST_ADDOPTS=--full-matrix", "./dev", "test", "--all")


def test_firefox():
    check("./dev", "build")
    check("env", "DWELL_BROWSER=firefox", f"DWELL_BUILD={harness.ROOT / 'build'}", sys.executable,
          "-m", "pytest", "-q", *sorted(harness.ROOT.glob("tests/e2e/test_page*.py")))


def test_fuzzing():
    check("./dev", "fuzz", FUZZING_S)
