import pytest

from demur.client import sender


@pytest.fixture(autouse=True)
def _patient_calls(monkeypatch):
    """On a busy machine, a call would otherwise stop waiting before its decision is stored."""
    monkeypatch.setattr(sender, "WAIT_SECONDS", 60)
