import functools
import os
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from demur import Client
from demur.client import sender
from demur.store import tables
from demur.store.connection.database import Database
from support import stores
from support.api import BRIEF, THREADS
from support.postgres import Postgres
from support.server import Served

# What `make test-system` runs: the tests that use these fixtures, and those in these folders.
SYSTEM_FIXTURES = {"postgres", "served", "browser"}
SYSTEM_FOLDERS = {"faults", "widget", "browser_review"}
ABOUT_MAKING_STORES = {"test_schema.py", "test_migrate.py", "test_backup.py", "test_released.py"}

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Under nohup or `&`, the commands that tests start would inherit an ignored signal, but not a handler.
for _number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM):
    if signal.getsignal(_number) == signal.SIG_IGN:
        signal.signal(_number, lambda *_: None)


def pytest_make_parametrize_id(val, argname):
    """Name bytes by their argument. A gzip file holds the time, and the workers must agree on ids."""
    return argname if isinstance(val, bytes) else None


def pytest_generate_tests(metafunc):
    """Choose the stores that a test runs on.

    Behaviour is tested once, on SQLite and in process. The store's own tests also run on PostgreSQL, and a
    test marked `over_http` also runs against a server.
    """
    stores = ["sqlite"]
    if _folder(metafunc.definition) == "store" or metafunc.definition.get_closest_marker("on_postgresql"):
        stores.append("postgresql")
    ways_in = list(stores)
    if metafunc.definition.get_closest_marker("over_http"):
        ways_in.append("http-sqlite")

    own_parameters = {
        name.strip()
        for marker in metafunc.definition.iter_markers("parametrize")
        for name in (marker.args[0].split(",") if isinstance(marker.args[0], str) else marker.args[0])
    }
    choices = {"client": ways_in, "served": stores, "database_url": ["sqlite", "postgresql"]}
    for name, values in choices.items():
        if name in metafunc.fixturenames and name not in own_parameters and len(values) > 1:
            metafunc.parametrize(name, values, indirect=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark as `system` every test that needs PostgreSQL, a running server or a browser, or causes faults."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        stores = {parameters.get(name) for name in ("client", "database_url")}
        needs_programs = stores - {None, "sqlite"} or SYSTEM_FIXTURES.intersection(item.fixturenames)
        if needs_programs or _folder(item) in SYSTEM_FOLDERS:
            item.add_marker(pytest.mark.system)


def _folder(test):
    return test.path.relative_to(Path(__file__).parent).parts[0]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, and so on its own demur.db, with none of the user's settings."""
    for name in [name for name in os.environ if name.startswith("DEMUR_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DEMUR_URL", "sqlite:///demur.db")
    monkeypatch.setenv("DEMUR_REVIEWER", "ada")
    monkeypatch.setenv("DEMUR_SPOOL", str(tmp_path / ".spool"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _patient_calls(monkeypatch):
    """On a busy machine, a decorated call would otherwise stop waiting before its decision is stored."""
    monkeypatch.setattr(sender, "WAIT_SECONDS", 60)


@pytest.fixture(autouse=True)
def _retries_without_pauses(monkeypatch):
    monkeypatch.setattr("demur.replay.engine.RETRY_PAUSES", (0, 0))


@pytest.fixture(scope="session")
def _empty_store(tmp_path_factory):
    return stores.empty_store_bytes(tmp_path_factory.mktemp("empty"))


@pytest.fixture
def real_store_creation():
    """Ask for this where making or migrating a SQLite store is the point. Other tests get a copy of one."""


@pytest.fixture(autouse=True)
def _quick_stores(request, monkeypatch):
    if "real_store_creation" not in request.fixturenames and request.path.name not in ABOUT_MAKING_STORES:
        stores.copy_instead_of_migrating(monkeypatch, request.getfixturevalue("_empty_store"))


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'demur.db'}"
    return request.getfixturevalue("postgres_url")


@pytest.fixture(scope="session")
def _lasting_server(request, tmp_path_factory):
    """One server on each kind of database, since starting one takes longer than most tests."""
    with ExitStack() as stack:

        @functools.cache
        def server(kind):
            url = f"sqlite:///{tmp_path_factory.mktemp('served') / 'demur.db'}"
            if kind == "postgresql":
                url = request.getfixturevalue("postgres").new_database()
            return stack.enter_context(
                Served(url, "--quiet", "--widget-rate", 10**6, "--prune-every", "never")
            )

        yield server


def _emptied(served):
    with Database(served.database) as database, database.write() as connection:
        for table in reversed(tables.metadata.sorted_tables):
            if table is not tables.keys:
                connection.execute(table.delete())
    return served


@pytest.fixture
def served(request, _lasting_server):
    """A running server whose store is empty, but for its keys."""
    return _emptied(_lasting_server(getattr(request, "param", "sqlite")))


@pytest.fixture
def client(request, _lasting_server):
    """An admin named ada."""
    way_in = getattr(request, "param", "sqlite")
    if way_in.startswith("http-"):
        served = _emptied(_lasting_server(way_in.removeprefix("http-")))
        arguments = (served.url, served.key("admin", "ada"))
    else:
        arguments = [] if way_in == "sqlite" else [request.getfixturevalue("postgres_url")]
    with Client(*arguments) as client:
        yield client


@pytest.fixture
def threads(client):
    return client.feature("threads", **THREADS)


@pytest.fixture
def brief(client):
    return client.feature("brief", **BRIEF)
