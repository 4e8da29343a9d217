"""Things that tests need from outside the repository. In CI a missing one fails instead of skipping."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def shared_data(relative):
    """A file of the public data sets, which belong to others and are not in the repository."""
    path = SHARED / "data" / relative
    if not path.exists():
        missing(f"../shared/data/{relative}")
    return path
