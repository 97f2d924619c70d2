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

# The mounts live in a namespace of their own, and so end with the command.
ENTER_ROOT = """
root=$1 directory=$2; shift 2
mount --bind "$root" "$root"
mount --rbind /dev "$root/dev"
mount --rbind /sys "$root/sys"
mount -t proc proc "$root/proc"
exec chroot "$root" env -i -C "$directory" HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin \\
    ${http_proxy:+"http_proxy=$http_proxy"} "$@"
"""

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")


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


def minimal_root(name):
    """A root of this machine's release with only the essential packages and apt, made once."""
    pristine, root = ROOTS / "pristine", ROOTS / name
    if not pristine.exists():
        release = platform.freedesktop_os_release()["VERSION_CODENAME"]
        mirror = harness.run("apt-get", "indextargets", "--format", "$(REPO_URI)",
                             f"Codename: {release}", "Component: main").stdout.split()[0]
        ROOTS.mkdir(parents=True, exist_ok=True)
        harness.run("debootstrap", "--variant=minbase", release, ROOTS / "unfinished", mirror,
                    timeout=TIMEOUT_S)
        (ROOTS / "unfinished").rename(pristine)
    if not root.exists():
        harness.run("cp", "--archive", pristine, root)
    return root


def inside(root, directory):
    return ["unshare", "--mount", "sh", "-ec", ENTER_ROOT, "-", root, directory]


def dev_in_minimal_root(command):
    root = minimal_root("dev")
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
    root = minimal_root("package")
    shutil.copy(package, root / "tmp")
    launcher = inside(root, "/tmp")
    harness.run(*launcher, "apt-get", "update", timeout=TIMEOUT_S)
    harness.run(*launcher, "apt-get", "install", "-y", "--reinstall", "--no-install-recommends",
                f"./{package.name}", timeout=TIMEOUT_S)
    assert package.name.split("_")[1] in harness.run(*launcher, "dwell", "--version").stdout.split()
    manual.check_main_job("dwell", root / "tmp", launcher)


@needs_root
def test_bare_demo():
    lines = dev_in_minimal_root("demo").splitlines()
    assert any("find_word" in line and "faster" in line for line in lines)


@needs_root
def test_bare_suite():
    assert re.match(r"\d+ passed, 0 failed", dev_in_minimal_root("test").splitlines()[-1])
