"""The only way for a test to be skipped: the machine lacks what no package can give it.

That is a privilege, a processor, or a feature of the kernel or of libc. `./dev test` counts any
other skip as a failure.
"""

import os
import platform

import pytest

import harness

LACKS = "this machine lacks: "
# A test program ends with this status when it was refused a privilege. See programs/scenario.h.
EXIT_SKIP = 77
EXIT_NOT_FOUND = 127

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason=LACKS + "x86-64")
root_only = pytest.mark.skipif(os.geteuid() != 0, reason=LACKS + "root")
with_run_delay = pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"),
                                    reason=LACKS + "/proc/self/schedstat")


def lacks(what):
    pytest.skip(LACKS + what)


def skip_if_refused(result):
    if result.returncode == EXIT_SKIP:
        lacks(result.stdout.strip())


def require(*command):
    """Skips the test unless `command` has the privilege to run another."""
    result = harness.run(*command, "true", status=None)
    assert result.returncode != EXIT_NOT_FOUND, result.stderr
    if result.returncode != 0:
        lacks(result.stderr.strip())


def require_setuid(directory):
    if os.statvfs(directory).f_flag & os.ST_NOSUID:
        lacks("a mount that honours setuid")
