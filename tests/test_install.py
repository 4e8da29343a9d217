"""Demur installed outside the checkout, from a git URL and from a wheel."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.shared import ROOT

PACKAGES = ("server", "cli_prompt", "web_widget")
LEFT_OUT = shutil.ignore_patterns("node_modules", "__pycache__", "package-lock.json")
SCRIPT = "import demur, demur_widget; print(demur.__file__, len(demur_widget.script()))"


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def shipped(folder):
    files = (path for path in folder.glob("demur*/**/*") if path.is_file() and path.suffix != ".pyc")
    return {str(path.relative_to(folder)) for path in files if ".dist-info" not in str(path)}


@pytest.mark.system
@pytest.mark.timeout(900)
def test_it_installs_whole_and_works_without_the_checkout():
    source = Path("source").absolute()
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=LEFT_OUT)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    expected = set().union(*(shipped(source / name) for name in PACKAGES))
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        run(*git, *arguments)

    run(sys.executable, "-m", "venv", "--without-pip", "env")
    install = [sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-compile"]
    (site,) = Path("env").absolute().glob("lib/*/site-packages")
    run(*install, f"git+{source.as_uri()}")
    assert shipped(site) == expected
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", source)
    run(*install, "--force-reinstall", "--no-deps", *Path().glob("demur-*.whl"))
    assert shipped(site) == expected
    shutil.rmtree(source)

    assert run("env/bin/python", "-c", SCRIPT).startswith(str(site))
    assert "skip → comment" in run("env/bin/demur", "demo")
    refusal = subprocess.run(
        ["env/bin/demur", "prune", "--url", "postgresql:///none"], capture_output=True, text=True
    )
    assert (refusal.returncode, "[postgres]" in refusal.stderr) == (2, True)
