"""The tools that Demur exports to, and Streamlit: each pinned, in its own environment under .cache/.

An environment is made when a test first needs it. `python -m support.tools` in tests/ makes them all.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from support.shared import ROOT, missing

CACHE = ROOT / ".cache" / "tools"
PINS = {
    "promptfoo": "promptfoo@0.126.0",
    "inspect": "inspect-ai==0.3.298",
    "pydantic-evals": "pydantic-evals==2.82.0",
    "digline": "digline==0.34.0",
}
_ALL_PINS = {**PINS, "streamlit": "streamlit==1.69.0"}
QUIET = {
    "DO_NOT_TRACK": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "OTEL_SDK_DISABLED": "true",
    "npm_config_update_notifier": "false",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
}


def _run(*command, folders=()):
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    subprocess.run(list(map(str, command)), check=True, env={**os.environ, **QUIET, "PATH": path})


def _version(program):
    try:
        text = subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout
        return tuple(int(part) for part in text.split()[-1].lstrip("v").split(".")[:2])
    except (OSError, ValueError, subprocess.CalledProcessError):
        return ()


def _program(names, least, package, home):
    """A program of at least this version from the machine, or else from conda-forge."""
    for name in names:
        if (found := shutil.which(name)) and _version(found) >= least:
            return Path(found)
    if not shutil.which("micromamba"):
        missing(f"{package}, or micromamba to install it")
    _run("micromamba", "create", "-q", "-y", "-p", home / "conda", "-c", "conda-forge", package)
    return home / "conda" / "bin" / names[-1]


def _install(tool, home):
    pythons = [sys.executable, "python3.13", "python3.12", "python3"]
    python = _program(pythons, (3, 12) if tool == "digline" else (3, 11), "python=3.12", home)
    _run(python, "-m", "venv", home)
    if tool == "promptfoo":
        node = _program(["node"], (22, 22), "nodejs=24", home)
        (home / "bin" / "node").symlink_to(node)
        _run("npm", "install", "--prefix", home, "--ignore-scripts", _ALL_PINS[tool], folders=[node.parent])
        (home / "bin" / "promptfoo").symlink_to(home / "node_modules" / ".bin" / "promptfoo")
    else:
        _run(home / "bin" / "pip", "install", "-q", "--disable-pip-version-check", _ALL_PINS[tool])


@cache
def environment(tool):
    """The folder whose bin/ holds the tool and its Python."""
    home = CACHE / _ALL_PINS[tool].replace("==", "-").replace("@", "-")
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{tool}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "ready").exists():
            shutil.rmtree(home, ignore_errors=True)
            _install(tool, home)
            (home / "ready").touch()
    return home


@cache
def _offline():
    for prefix in (["unshare", "-n"], ["unshare", "-rn"]):
        if shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
            return prefix
    return missing("`unshare -n`, to run the tools without a network")


def run_gate(tool, command, **env):
    """Run a shell command in the tool's environment, with telemetry off and no network."""
    home = Path.cwd() / ".home"
    home.mkdir(exist_ok=True)
    path = os.pathsep.join([str(environment(tool) / "bin"), os.defpath])
    return subprocess.run(
        [*_offline(), "sh", "-c", command],
        env={"PATH": path, "HOME": str(home), "LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1"}
        | QUIET
        | env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=600,
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or _ALL_PINS:
        print(environment(name))
