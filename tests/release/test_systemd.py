"""The manual's recipe for a service, under a real systemd. Run by `./dev release-check systemd`."""

import json
import shutil
from pathlib import Path

import pytest

import container
import harness
import manual
from mounts import await_true

DAEMON = Path(__file__).parent / "programs" / "daemon.c"
TRACE = "/var/lib/app/dwell.trace"
USUAL_SANDBOX = """
DynamicUser=yes
ProtectSystem=strict
ProtectHome=yes
ProtectProc=invisible
ProcSubset=pid
ProtectKernelTunables=yes
ProtectControlGroups=yes
PrivateTmp=yes
PrivateDevices=yes
PrivateNetwork=yes
PrivateUsers=yes
NoNewPrivileges=yes
CapabilityBoundingSet=
LockPersonality=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictAddressFamilies=AF_UNIX
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallFilter=~@privileged @resources
UMask=0077
"""
SANDBOXES = {
    "none": "",
    "no_exec": "User=user\nNoExecPaths=/\n"
               "ExecPaths=/usr/lib /usr/local/bin /usr/local/lib/libdwell.so",
    "usual": USUAL_SANDBOX,
}

each_build = pytest.mark.parametrize("build", ["release", "hooks"])


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    with container.booted(tmp_path_factory.mktemp("systemd") / "root") as booted:
        local = booted.root / "local"
        for folder in ("bin", "lib"):
            (local / folder).mkdir()
        shutil.copy(harness.DWELL, local / "bin")
        shutil.copy(harness.RUNTIME, local / "lib")
        for build in ("release", "hooks"):
            shutil.copy(harness.build(DAEMON, instrument=build == "hooks"), local / "bin" / build)
        yield booted


class Service:
    def __init__(self, system):
        self.system = system

    def install(self, build, kind="simple", settings=""):
        """The recipe goes where `systemctl edit app` would put it."""
        units = self.system.root / "etc/systemd/system"
        (units / "app.service").write_text(
            f"[Unit]\nStartLimitIntervalSec=0\n[Service]\nType={kind}\n"
            f"ExecStart=/usr/local/bin/{build} {kind}\n{settings}\n")
        (units / "app.service.d").mkdir(exist_ok=True)
        (units / "app.service.d/override.conf").write_text(
            manual.recipe("building.md", "A systemd service"))
        self.system.run("systemctl", "daemon-reload")

    def control(self, *arguments):
        return self.system.run("systemctl", *arguments, "app").stdout.strip()

    def show(self, name):
        return self.control("show", "--value", f"--property={name}")

    def journal(self):
        self.system.run("journalctl", "--sync")
        return self.system.run("journalctl", "--output=cat", "--unit=app",
                               f"--after-cursor={self.cursor}").stdout

    def report(self):
        result = self.system.run("dwell", "report", "--format", "json", TRACE, status=None)
        return harness.Report(json.loads(result.stdout or '{"rows": []}'))

    def await_served(self, count):
        """Reads the trace while the service runs."""
        def has_served():
            assert self.show("ActiveState") == "active", self.journal()
            return self.report().calls().get("serve", 0) >= count
        await_true(has_served)
        assert self.report()["serve"]["calls"] == count

    def check(self, runs, served):
        report = self.report()
        assert (report["runs"], report["serve"]["calls"], report["lost_events"]) == (
            runs, served, 0)
        assert report["warnings"] == [] and "dwell:" not in self.journal()
        assert [text for text in report["problems"] if " was killed" not in text] == []
        return report


@pytest.fixture
def service(system):
    one = Service(system)
    one.cursor = system.run("journalctl", "--lines=0", "--show-cursor").stdout.split()[-1]
    yield one
    one.control("stop")
    system.run("systemctl", "reset-failed")
    system.run("rm", "-rf", "/var/lib/app", "/var/lib/private/app")


@each_build
@pytest.mark.parametrize("kind", ["simple", "notify", "forking"])
@pytest.mark.parametrize("settings", SANDBOXES.values(), ids=SANDBOXES)
def test_start_restart_and_stop(settings, kind, build, service):
    service.install(build, kind, settings)
    service.control("start")
    service.await_served(100)
    service.control("kill", "--signal=HUP")
    service.await_served(200)
    service.control("restart")
    service.await_served(300)
    service.control("stop")
    assert service.show("Result") == "success"
    assert service.check(runs=2, served=300)["complete"] == (kind == "notify")


@each_build
@pytest.mark.parametrize("settings", SANDBOXES.values(), ids=SANDBOXES)
def test_a_kill_loses_no_call(settings, build, service):
    service.install(build, "notify", settings)
    service.control("start")
    service.control("kill", "--signal=USR1")
    await_true(lambda: service.show("ActiveState") == "failed")
    service.check(runs=1, served=200)


@each_build
def test_commands_around_the_service(build, service):
    service.install(build, "notify", "User=user\nStateDirectory=app/dwell.trace\n"
                                     f"ExecStartPre=+/usr/local/bin/{build} oneshot\n"
                                     "ExecReload=/bin/kill -HUP $MAINPID")
    for served in (300, 600):
        service.control("start")
        service.control("reload")
        service.await_served(served)
        service.control("stop")
    assert service.check(runs=2 * 3, served=600)["complete"]


def test_hooks_need_no_writable_code(service):
    service.install("hooks", "notify", USUAL_SANDBOX + "MemoryDenyWriteExecute=yes")
    service.control("start")
    service.control("stop")
    assert service.check(runs=1, served=100)["complete"]


def test_a_release_build_runs_and_dwell_says_why_it_has_no_calls(service):
    service.install("release", "notify", USUAL_SANDBOX + "MemoryDenyWriteExecute=yes")
    service.control("start")
    service.control("stop")
    assert service.show("Result") == "success"
    assert "the process may not change or make code" in service.journal()
    assert service.report()["rows"] == []
