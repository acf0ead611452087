"""A lab leaves nothing behind however it ends, and says what to do when it cannot start."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from routekeeper.errors import RoutekeeperError
from routekeeper.lab import eventually, programs

DEMO = [sys.executable, "-m", "routekeeper", "demo"]


def programs_of(parent):
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            name, _, rest = stat.read_text().partition("(")[2].rpartition(")")
        except OSError:
            continue
        if int(rest.split()[1]) == parent:
            found[name] = stat
    return found


def has_ended(stat):
    try:
        return stat.read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM, signal.SIGSEGV])
def test_nothing_outlives_the_lab(number, tmp_path):
    programs.install()
    resolver = Path("/etc/resolv.conf").read_text()
    # A shell's background jobs inherit an ignored SIGINT.
    command = ["env", "--default-signal=INT", *DEMO]
    demo = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path)
    try:
        eventually(lambda: {"etcd", "coredns", "kube-apiserver"} <= programs_of(demo.pid).keys())
        started = programs_of(demo.pid).values()
        data = Path(next(iter(started)).with_name("cmdline").read_text().split("\0")[1].partition("=")[2])
        demo.send_signal(number)
        assert "Traceback" not in demo.communicate(timeout=60)[1]
    finally:
        demo.kill()
    assert demo.returncode != 0
    eventually(lambda: all(map(has_ended, started)), "the lab's programs to end")
    assert data.name == "etcd"
    assert not data.parent.exists()
    assert Path("/etc/resolv.conf").read_text() == resolver


def test_it_says_what_to_do_where_namespaces_are_not_allowed():
    # The limit is set in a user namespace of the script's own, and binds nothing else.
    script = """
from routekeeper.lab import sandbox
sandbox._become_root()
with open("/proc/sys/user/max_net_namespaces", "w") as limit:
    limit.write("0")
from routekeeper.cli.main import main
main()
"""
    programs.install()
    result = subprocess.run([sys.executable, "-c", script, "demo"], capture_output=True, text=True)
    assert result.returncode == 2
    [line] = result.stderr.splitlines()
    assert "sudo sysctl" in line


def test_it_says_what_to_do_on_another_kind_of_machine(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "riscv64")
    with pytest.raises(RoutekeeperError, match=r"needs Linux on x86-64.*virtual machine"):
        programs.install()


def test_a_failed_download_is_one_line_and_leaves_no_half_install(lab, tmp_path):
    mirror = lab.upstream(tls=False)
    environment = os.environ | {
        "XDG_CACHE_HOME": str(tmp_path),
        "ROUTEKEEPER_LAB_CHANNEL": f"{mirror.url}/forge",
    }
    result = subprocess.run(DEMO, capture_output=True, text=True, env=environment)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("routekeeper: cannot install base from conda-forge")
    assert mirror.requests
    assert not list(tmp_path.rglob(".complete"))
