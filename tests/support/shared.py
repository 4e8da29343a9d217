"""Things that tests need from outside the repository. In CI a missing one fails instead of skipping."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# The folder of the public data sets, which tests/README.md describes. The name cannot start with DEMUR_,
# because each test clears those variables. A relative path starts from the top of the repository.
DATA_VARIABLE = "PUBLIC_DATA_DIR"


def missing(what):
    """Skip the running test because it lacks `what`, or fail it in CI."""
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def find_data(relative):
    """Return the path of a file of the public data sets, or None if it is not there."""
    folder = os.environ.get(DATA_VARIABLE)
    if not folder:
        return None
    path = ROOT / folder / relative
    if not path.exists():
        return None
    return path


def shared_data(relative):
    """Return the path of a file of the public data sets, without which the test cannot run."""
    path = find_data(relative)
    if path is None:
        missing(f"{relative} in the folder that {DATA_VARIABLE} names (see tests/README.md)")
    return path
