"""A store, and a feature with two verdicts."""

import pytest

from demur import Client


@pytest.fixture
def client():
    """A client of SQLite alone, since reading a log is the same for every store."""
    with Client() as client:
        yield client


@pytest.fixture
def feature(client):
    return client.feature("f", verdicts=["keep", "drop"], rule="Keep real faults.")
