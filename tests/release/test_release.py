"""The last commit installs by each route of docs/installing.md. Run by `./dev release-check`."""

import os
import platform
import re
import shutil
from pathlib import Path

import pytest

import harness
import manual

ROOTS = Path(os.environ.get("DWELL_RELEASE_DIR", harness.ROOT / "build-release")).resolve()
TIMEOUT_S = 3600
OWN_RELEASE = platform.freedesktop_os_release().get("VERSION_CODENAME")
DEBIAN_RELEASES = ["trixie", "sid"]

# The mounts live in a namespace of their own, and so end with the command. After a mere chroot,
# the kernel would refuse the user namespaces that some tests need.
ENTER_ROOT = """
root=$1 directory=$2; shift 2
mount --bind "$root" "$root"
mount --rbind /dev "$root/dev"
mount --rbind /sys "$root/sys"
mount -t proc proc "$root/proc"
cd "$root"
pivot_root . .
umount --lazy .
exec env -i -C "$directory" HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin \\
    ${http_proxy:+"http_proxy=$http_proxy"} "$@"
"""

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")
in_each_release = pytest.mark.parametrize("release", dict.fromkeys([OWN_RELEASE, *DEBIAN_RELEASES]))


def clone(directory):
    shutil.rmtree(directory, ignore_errors=True)
    harness.run("git", "clone", harness.ROOT.as_uri(), directory)
    return directory


def follow(heading, source, **env):
    harness.run("sh", "-ec", manual.recipe("installing.md", heading), cwd=source, env=env,
                timeout=TIMEOUT_S)


def install_and_use(source, home):
    follow("From a checkout", source, HOME=home)
    shutil.rmtree(source)
    for path in ["lib/libdwell.so", "include/dwell.h", "lib/pkgconfig/dwell.pc",
                 "share/man/man1/dwell.1"]:
        assert (home / ".local" / path).is_file()
    manual.check_main_job(home / ".local/bin/dwell", home)


def mirrors(release):
    """Where this machine's apt would find the release. With none, debootstrap takes its default."""
    choice = "Label: Debian" if release in DEBIAN_RELEASES else f"Codename: {release}"
    return harness.run("apt-get", "indextargets", "--format", "$(REPO_URI)", choice,
                       "Component: main").stdout.split()


def minimal_root(release, name):
    """A root with only the essential packages and apt, made once."""
    root, unfinished = ROOTS / name, ROOTS / f"{name}.unfinished"
    if not root.exists():
        ROOTS.mkdir(parents=True, exist_ok=True)
        harness.run("unshare", "--mount", "debootstrap", "--variant=minbase", release, unfinished,
                    *mirrors(release)[:1], timeout=TIMEOUT_S)
        # The root uses this machine's mirror, so it needs the same settings for that.
        (unfinished / "etc/apt/apt.conf.d/90mirror").write_text(harness.run(
            "apt-config", "dump", "Acquire::http", "Acquire::Check-Date",
            "Acquire::Check-Valid-Until").stdout)
        unfinished.rename(root)
    return root


def inside(root, directory):
    return ["unshare", "--mount", "sh", "-ec", ENTER_ROOT, "-", root, directory]


def dev_in_minimal_root(release, command):
    root = minimal_root(release, release)
    clone(root / "root/dwell")
    result = harness.run(*inside(root, "/root/dwell"), "./dev", command, status=None,
                         timeout=TIMEOUT_S)
    assert result.returncode == 0, result.stdout[-20000:] + result.stderr[-5000:]
    return result.stdout


def test_clone(tmp_path):
    install_and_use(clone(tmp_path / "my cöde"), tmp_path)


def test_tarball(tmp_path):
    checkout = clone(tmp_path / "checkout")
    follow("From a tarball", checkout)
    [tarball] = checkout.glob("build-dist/meson-dist/*.tar.xz")
    harness.run("tar", "-xf", tarball, cwd=tmp_path)
    shutil.rmtree(checkout)
    install_and_use(tmp_path / tarball.name.removesuffix(".tar.xz"), tmp_path)


@needs_root
def test_package(tmp_path):
    follow("As a Debian package", clone(tmp_path / "checkout"))
    [package] = tmp_path.glob("dwell_*.deb")
    root = minimal_root(OWN_RELEASE, "package")
    shutil.copy(package, root / "tmp")
    launcher = inside(root, "/tmp")
    harness.run(*launcher, "apt-get", "update", timeout=TIMEOUT_S)
    harness.run(*launcher, "apt-get", "install", "-y", "--reinstall", "--no-install-recommends",
                f"./{package.name}", timeout=TIMEOUT_S)
    assert package.name.split("_")[1] in harness.run(*launcher, "dwell", "--version").stdout.split()
    manual.check_main_job("dwell", root / "tmp", launcher)


@needs_root
@in_each_release
def test_bare_demo(release):
    lines = dev_in_minimal_root(release, "demo").splitlines()
    assert any("find_word" in line and "faster" in line for line in lines)


@needs_root
@in_each_release
def test_bare_suite(release):
    tally = dev_in_minimal_root(release, "test").splitlines()[-1]
    assert re.match(r"\d+ passed, 0 failed", tally)
