"""Measuring other tools at Demur's job. `tests/benchmarks/README.md` says how to install them.

Each peer has its own Python environment, and a driver here that says how it records, answers and exports.
`measure` runs in that environment, and puts every driver through the same steps.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import megabytes

NAMES = ("phoenix", "mlflow", "labelstudio")


def installed_in(folder):
    """List the peers that have an environment in `folder`."""
    return [name for name in NAMES if (folder / name / "bin" / "python").exists()]


def measure_peer(name, folder, decisions):
    """Run a peer's driver on a new database, and return its best figure for each measure."""
    programs = folder.absolute() / name / "bin"
    with tempfile.TemporaryDirectory() as scratch:
        # The peer gets none of the user's settings, and a home folder that is thrown away.
        env = {
            "PATH": f"{programs}{os.pathsep}{os.defpath}",
            "HOME": scratch,
            "PYTHONPATH": str(Path(__file__).resolve().parents[1]),
        }
        command = [programs / "python", "-m", "peers.measure", name, str(decisions)]
        done = subprocess.run(command, env=env, cwd=scratch, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"The driver of {name} failed.\n{done.stdout}{done.stderr}")
        figures = json.loads(Path(scratch, "figures.json").read_text())
    return {**figures, "install, MB": megabytes(folder / name)}
