"""A container in which systemd is process 1. It has this machine's /usr, read-only, and no network.
"""

import contextlib
import os
import signal
import uuid
from pathlib import Path

import harness
import machine
from mounts import await_true

PASSWD = "root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/home/user:/bin/sh\n"
GROUP = "root:x:0:\nuser:x:1000:\n"
CGROUP_MOUNTS = {"": ["/sys/fs/cgroup", "/sys/fs/cgroup/unified"],
                 "name=systemd": ["/sys/fs/cgroup/systemd"]}
# nspawn would leave folders in the machine's /run.
PREPARE = """
for group in $CGROUPS; do echo $$ > "$group/cgroup.procs"; done
mount -t tmpfs tmpfs /run
exec "$@"
"""


class Container:
    """`root` is its root directory, as this machine sees it."""

    def __init__(self, root, pid):
        self.root = root
        self._enter = ["nsenter", f"--target={pid}", "--mount", "--pid", "--net", "--uts", "--ipc",
                       "env", "-i", "PATH=/usr/local/bin:/usr/sbin:/usr/bin"]

    def run(self, *command, **options):
        return harness.run(*self._enter, *command, **options)


def _make_root(root):
    for folder in ("usr", "etc/systemd/system", "var/lib", "home/user", "local"):
        (root / folder).mkdir(parents=True)
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    os.chown(root / "home/user", 1000, 1000)
    files = {"os-release": Path("/etc/os-release").read_text(), "passwd": PASSWD, "group": GROUP,
             "machine-id": f"{uuid.uuid4().hex}\n"}
    for name, text in files.items():
        (root / "etc" / name).write_text(text)


@contextlib.contextmanager
def _cgroups():
    """systemd manages the groups below its own, so it gets new ones."""
    made = []
    try:
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, own = line.split(":", 2)
            for mount in CGROUP_MOUNTS.get(controllers, []):
                if Path(mount, "cgroup.procs").exists():
                    group = Path(mount + own, f"dwell-check-{os.getpid()}")
                    try:
                        group.mkdir()
                    except OSError as error:
                        machine.lacks(f"a control group of its own: {error}")
                    made.append(group)
        yield made
    finally:
        for group in made:
            for folder, _, _ in os.walk(group, topdown=False):
                os.rmdir(folder)


def _init_of(pid):
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with contextlib.suppress(OSError):
            if Path(f"/proc/{child}/root/run/systemd/private").exists() and (
                    Path(f"/proc/{child}/comm").read_text() == "systemd\n"):
                return int(child)
    return None


@contextlib.contextmanager
def booted(root):
    """Its /usr/local is the folder `local` of the root."""
    machine.require("unshare", "--pid", "--mount", "--net", "--fork")
    _make_root(root)
    log = root.with_suffix(".log")
    with _cgroups() as groups, open(log, "w") as output, harness.start(
            "unshare", "--mount", "sh", "-ec", PREPARE, "-", "systemd-nspawn",
            f"--directory={root}", "--register=no", "--keep-unit",
            "--private-network", "--link-journal=no", "--resolv-conf=off", "--timezone=off",
            "--bind-ro=/usr", f"--bind-ro={root}/local:/usr/local", "--console=read-only", "--boot",
            "systemd.unit=basic.target", env={"CGROUPS": " ".join(map(str, groups))},
            stdout=output, stderr=output) as nspawn:
        try:
            await_true(lambda: nspawn.poll() is not None or _init_of(nspawn.pid))
            assert nspawn.poll() is None, log.read_text()
            container = Container(root, _init_of(nspawn.pid))
            container.run("systemctl", "start", "basic.target")
            yield container
        finally:
            # The kernel ends the rest of the container with its first process.
            if nspawn.poll() is None:
                os.kill(_init_of(nspawn.pid) or nspawn.pid, signal.SIGKILL)
