import pytest

from support.api import BRIEF, THREADS


@pytest.fixture
def threads(client):
    return client.feature("threads", **THREADS)


@pytest.fixture
def brief(client):
    return client.feature("brief", **BRIEF)
