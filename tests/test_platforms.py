"""The decisions that Demur makes on platforms where these tests do not run."""

import subprocess
import sys
import tomllib

import psutil
import pytest
from packaging.requirements import Requirement

from support.command import demur
from support.server import wait_for
from support.shared import ROOT

LINUX = {"sys_platform": "linux", "platform_machine": "x86_64"}
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}
ARM_MAC = {"sys_platform": "darwin", "platform_machine": "arm64"}
WINDOWS = {"sys_platform": "win32", "platform_machine": "AMD64"}
ARM_WINDOWS = {"sys_platform": "win32", "platform_machine": "ARM64"}


def requirements(name, platform):
    """Return the requirements on one package that apply on a platform, with the extra for PostgreSQL."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    applying = []
    for line in project["dependencies"] + project["optional-dependencies"]["postgres"]:
        requirement = Requirement(line)
        if requirement.name == name and (not requirement.marker or requirement.marker.evaluate(platform)):
            applying.append(requirement)
    return applying


@pytest.mark.parametrize("platform", [LINUX, INTEL_MAC, ARM_MAC, WINDOWS, ARM_WINDOWS])
def test_nothing_is_required_where_it_has_no_wheel(platform):
    cryptography = requirements("cryptography", platform)
    assert all("48.0.1" in requirement.specifier for requirement in cryptography)
    assert all("49.0.0" in requirement.specifier for requirement in cryptography) == (platform != INTEL_MAC)

    assert bool(requirements("granian", platform)) == (platform != ARM_WINDOWS)

    psycopg = requirements("psycopg", platform)
    assert psycopg
    assert any("binary" in requirement.extras for requirement in psycopg) == (platform != ARM_WINDOWS)


def test_without_granian_serve_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "granian", None)
    message = demur("serve", "--port", 0, code=2).stderr
    assert "pip install granian" in message
    assert "wsgi_app()" in message


# As on Windows: the worker is spawned, there is no sigwait, and the parent's id outlives the parent.
LIKE_WINDOWS = """
import multiprocessing, os, signal, time
from demur.api import server

def work():
    del signal.sigwait
    parent_id = os.getppid()
    os.getppid = lambda: parent_id
    server.watch_for_stop()
    print(os.getpid(), flush=True)
    time.sleep(200)

if __name__ == "__main__":
    multiprocessing.get_context("spawn").Process(target=work).start()
"""


@pytest.mark.system
def test_a_worker_ends_with_its_parent_on_windows(tmp_path):
    (tmp_path / "parent.py").write_text(LIKE_WINDOWS)
    with subprocess.Popen([sys.executable, "parent.py"], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def has_ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_for(has_ended, "the worker to end")
