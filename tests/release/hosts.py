"""Hosts for one check: namespaces on a network that reaches nothing else.

Each has its own name, address, shared memory, boot id and monotonic clock. They share the files.
The namespaces have no names, so they and their interfaces end with their last process.
"""

import contextlib
import os
import signal
import uuid
from pathlib import Path

import harness
import machine
from mounts import await_true

UNSHARE = ("unshare", "--net", "--uts", "--ipc", "--mount", "--time", "--fork")
BOOT = """
hostname "$1"
mount --bind hosts /etc/hosts
mount --bind "$1.boot" /proc/sys/kernel/random/boot_id
mount -t tmpfs tmpfs /dev/shm
mount -t sysfs sysfs /sys
ip link set lo up
echo $$
exec cat
"""
UPTIME_STEP_S = 100_000


def address(number):
    return f"10.0.0.{number}"


class Host:
    def __init__(self, name, pid):
        self.name, self.pid = name, pid
        self.enter = ["nsenter", f"--target={pid}", "--net", "--uts", "--ipc", "--mount", "--time"]
        self._network = os.readlink(f"/proc/{pid}/ns/net")

    def run(self, *command, cwd="/", **options):
        return harness.run(*self.enter, f"--wdns={cwd}", *command, **options)

    def start(self, *command, cwd="/", **options):
        return harness.start(*self.enter, f"--wdns={cwd}", *command, **options)

    def processes(self):
        """Only the check can have started a process in its namespace."""
        found = []
        for link in Path("/proc").glob("[0-9]*/ns/net"):
            with contextlib.suppress(OSError):
                if os.readlink(link) == self._network:
                    found.append(int(link.parts[2]))
        return found

    def shared_memory(self):
        """Leaves out the empty files that a killed `record` leaves. They expire in an hour."""
        return sorted(path.name for path in Path(f"/proc/{self.pid}/root/dev/shm").glob("dwell-*")
                      if path.suffix != ".ending")

    def kill_all(self):
        """Says whether none was left."""
        pids = self.processes()
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not pids


@contextlib.contextmanager
def _booted(name, number, directory):
    (directory / f"{name}.boot").write_text(f"{uuid.uuid4()}\n")
    with harness.start(*UNSHARE, f"--monotonic={number * UPTIME_STEP_S}", "sh", "-ec", BOOT, "-",
                       name, cwd=directory) as holder:
        pid = holder.stdout.readline()
        assert pid, holder.stderr.read()
        host = Host(name, int(pid))
        try:
            yield host
        finally:
            await_true(host.kill_all)


def _connect(hosts):
    first = hosts[0]
    first.run("ip", "link", "add", "eth0", "type", "bridge")
    for host in hosts[1:]:
        first.run("ip", "link", "add", host.name, "up", "master", "eth0", "type", "veth",
                  "peer", "eth0", "netns", host.pid)
    for number, host in enumerate(hosts, 1):
        host.run("ip", "address", "add", f"{address(number)}/24", "dev", "eth0")
        host.run("ip", "link", "set", "eth0", "up")
    await_true(lambda: all(" state UP " in host.run("ip", "link", "show", "eth0").stdout
                           for host in hosts))


@contextlib.contextmanager
def cluster(count, directory):
    """Gives hosts named node1 and so on. The script `rsh` in `directory` runs a command on one."""
    machine.require(*UNSHARE)
    names = {number: f"node{number}" for number in range(1, count + 1)}
    (directory / "hosts").write_text("127.0.0.1 localhost\n" + "".join(
        f"{address(number)} {name}\n" for number, name in names.items()))
    with contextlib.ExitStack() as stack:
        hosts = [stack.enter_context(_booted(name, number, directory))
                 for number, name in names.items()]
        _connect(hosts)
        cases = "".join(f'{host.name}) shift; exec {" ".join(host.enter)} sh -c "$*";;\n'
                        for host in hosts)
        (directory / "rsh").write_text(f"#!/bin/sh\ncase $1 in\n{cases}esac\nexit 255\n")
        (directory / "rsh").chmod(0o755)
        yield hosts
