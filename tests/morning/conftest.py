import pytest

from demur import Client
from morning.scene import declare


@pytest.fixture
def store():
    with Client() as client:
        yield client


@pytest.fixture
def threads(store):
    return declare(store)
