import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, and so on its own demur.db, with none of the user's settings."""
    for name in [name for name in os.environ if name.startswith("DEMUR_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DEMUR_REVIEWER", "ada")
    monkeypatch.setenv("DEMUR_SPOOL", str(tmp_path / ".spool"))
    monkeypatch.chdir(tmp_path)
