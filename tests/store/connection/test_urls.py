"""Database URLs: what `psql` reads, and what is refused."""

from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from demur import Client, InputError, UnavailableError
from demur.store.connection.database import Database
from support.api import rows
from support.command import demur
from support.postgres import Postgres
from support.server import free_port


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://demur@127.0.0.1:{closed},127.0.0.1:{port}/postgres",
        "postgres://demur:p%40ss@127.0.0.1:{closed},127.0.0.1:{port}/postgres?target_session_attrs=any",
        "postgresql://demur@[::1]:{closed},127.0.0.1:{port}/postgres",
        "postgresql://demur@127.0.0.1,127.0.0.1/postgres?port={port}",
        "postgresql:///postgres?host=127.0.0.1,127.0.0.1&port={closed},{port}&user=demur",
        "postgresql+psycopg2://demur:50%25%2Foff@127.0.0.1:{port}/postgres",
    ],
)
def test_a_url_reaches_the_server_that_answers(postgres, template):
    url = template.format(port=postgres.port, closed=free_port())
    assert rows(url, "SELECT inet_server_port()") == [(postgres.port,)]


@pytest.mark.system
def test_an_encoded_socket_folder():
    server = Postgres()
    server.command[server.command.index("-k") + 1] = server.folder
    with server:
        url = f"postgresql://demur@{quote(str(server.folder), safe='')}:{server.port}/postgres"
        assert rows(url, "SELECT inet_server_addr()") == [(None,)]


def test_ssl_true_requires_tls_as_it_does_in_psql(postgres):
    url = f"{postgres.url()}?ssl=true"
    with pytest.raises(psycopg.OperationalError, match="SSL was required"):
        psycopg.connect(url)
    with pytest.raises(UnavailableError, match="SSL was required"):
        rows(url, "SELECT 1")


def test_a_wrong_url_or_file_is_named():
    wrong_urls = [
        "demur.db",
        "mysql://host/demur",
        "sqlite://",
        "sqlite:///:memory:",
        "sqlite://demur.db",
        "http://",
    ]
    for url in wrong_urls:
        with pytest.raises(InputError):
            Client(url).features()
    Path("notes.txt").write_text("Not a database, and not to be touched.")
    assert "not a database" in demur("prune", "--url", "sqlite:///notes.txt", code=3).stderr
    assert Path("notes.txt").read_text() == "Not a database, and not to be touched."


def test_an_error_does_not_show_the_password(postgres):
    url = postgres.url("missing")
    with_password = url.replace("demur@", "demur:hunter2@")
    two_hosts = with_password.replace("@", f"@127.0.0.1:{postgres.port},")
    for variant in (with_password, two_hosts, f"{url}?password=hunter2"):
        message = demur("prune", "--url", variant, code=3).stderr
        assert "does not exist" in message
        assert "hunter2" not in message


@pytest.mark.parametrize("password", ["hunter2%zz", "1/hunter2", "p@hunter2", "1/a?hunter2"])
def test_a_password_that_needs_escaping_is_refused_and_not_quoted(password):
    with pytest.raises(InputError, match="as %40") as refusal:
        Database(f"postgresql://demur:{password}@127.0.0.1:1/demur")
    assert "hunter2" not in str(refusal.value)
