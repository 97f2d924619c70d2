"""File systems for one test, in a mount namespace that ends with it."""

import contextlib
import os
import time
from pathlib import Path

import harness
import machine

# Each mounts one on ./disk. All but overlayfs need root.
LOOP = "truncate -s 128M image && mkfs.{} -q {} image >&2 && mount -o loop image disk"
MOUNTS = {
    "overlay": "mkdir l u w && mount -t overlay -o lowerdir=l,upperdir=u,workdir=w overlay disk",
    # It refuses shared mappings, like uncached virtiofs and 9p.
    # With FUSE 3, bindfs has an option of its own for that.
    "fuse": "option=$(ldd $(command -v bindfs) | grep -q fuse3 && echo --direct-io) "
            "|| option=-odirect_io; "
            "mkdir under && { bindfs -f $option under disk & echo $! > daemon; } && "
            "while ! mountpoint -q disk; do kill -0 $! || exit; sleep 0.01; done",
    "btrfs": LOOP.format("btrfs", "--mixed"),
    "ext4": LOOP.format("ext4", ""),
}
# A container has its own processes and shared memory, and both end with its first process.
CONTAINER = ("unshare", "--pid", "--fork", "--kill-child", "--mount", "--mount-proc", "sh", "-c",
             'mount -t tmpfs tmpfs /dev/shm && exec "$@"', "sh")


@contextlib.contextmanager
def mounted(kind, directory):
    """Gives the words that run a command in `directory`, where ./disk is of that kind."""
    script = f"mkdir disk && {MOUNTS[kind]} && echo mounted && cat; umount -l disk"
    with harness.start("unshare", "--mount", "sh", "-c", script, cwd=directory) as holder:
        if holder.stdout.readline() != "mounted\n":
            reason = holder.communicate()[1].strip()
            assert "not found" not in reason.replace("device not found", ""), reason
            machine.lacks(reason)
        try:
            yield ["nsenter", f"--target={holder.pid}", "--mount", f"--wdns={directory}"]
        finally:
            holder.communicate(timeout=harness.TIMEOUT_S)


def await_true(condition):
    deadline = time.monotonic() + harness.TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def child_of(pid):
    """The oldest one: for `record`, the program."""
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])


def shared_files(trace):
    """What the runs of a trace have in shared memory."""
    runs = {name[:16] for name in os.listdir(trace) if name.endswith(".process")}
    return [path for run in runs for path in Path("/dev/shm").glob(f"dwell-{run}*")]


def obey(process, digits):
    """Has storage/service.c make its calls."""
    process.stdin.write(digits)
    process.stdin.flush()
    assert process.stdout.read(len(digits)) == digits
