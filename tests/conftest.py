import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from demur import Client
from support.postgres import Postgres
from support.server import Served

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


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'demur.db'}"
    return request.getfixturevalue("postgres_url")


@pytest.fixture(params=["mounted", "http"])
def client(request, database_url):
    """An admin named ada, on each kind of database and by each way in."""
    with ExitStack() as stack:
        if request.param == "mounted":
            yield stack.enter_context(Client(database_url))
        else:
            served = stack.enter_context(Served(database_url))
            yield stack.enter_context(Client(served.url, key=served.key("admin", "ada")))
