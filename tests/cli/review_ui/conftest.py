import pytest

from cli.review_ui.scene import declare
from demur import Client
from demur_cli.review_ui import saving


@pytest.fixture(autouse=True)
def _patient_triage(monkeypatch):
    """On a busy machine, `g` and `G` would otherwise stop waiting for the answers before them."""
    monkeypatch.setattr(saving, "_ON_SCREEN_WAIT_SECONDS", 60)


@pytest.fixture
def store():
    with Client() as client:
        yield client


@pytest.fixture
def threads(store):
    return declare(store)
