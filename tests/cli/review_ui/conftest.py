import pytest

from cli.review_ui.scene import declare
from demur import Client


@pytest.fixture
def store():
    with Client() as client:
        yield client


@pytest.fixture
def threads(store):
    return declare(store)
