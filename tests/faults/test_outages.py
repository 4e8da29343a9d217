"""Nothing acknowledged is lost: kill -9, a database that restarts, a full disk, a reply that goes astray."""

import itertools
import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from demur import Client, InputError, UnavailableError
from support.api import FEATURE, THREADS, decision, request, rows
from support.command import demur
from support.load import Load
from support.postgres import Postgres
from support.server import Served, wait_for

pytestmark = pytest.mark.system  # these start servers


def test_kill_9_during_load(database_url):
    with Served(database_url, "--workers", 2) as served, Load([served]) as load:
        for _ in range(2):
            load.wait_for(30)
            served.kill()
            served.launch().wait()
        load.wait_for(10)
    load.assert_nothing_lost(database_url)


def test_a_restart_of_postgresql_is_a_503_and_then_nothing():
    with Postgres() as postgres, Served(postgres.new_database()) as served:
        with Load([served]) as load:
            load.wait_for(30)
            postgres.stop()
            reply = request(served.url, "POST", f"{FEATURE}/decisions", decision(), served.key())
            assert (reply.status, reply.headers["Retry-After"], served.health()) == (503, "1", 503)
            assert b"127.0.0.1" not in reply.data
            assert "database" in demur("feature", "--url", served.url, "--key", served.key(), code=3).stderr
            postgres.start()
            load.wait_for(30)
        assert served.health() == 200
        load.assert_nothing_lost(served.database)


def test_a_full_disk_is_a_503_and_the_server_recovers_by_itself():
    """A limit on file size makes writes fail as a full disk does, and needs no privilege."""
    with Served(None, "--quiet") as served:
        with Load([served]) as load:
            load.wait_for(10)
            workers = psutil.Process(served.process.pid).children()
            for worker in workers:
                worker.rlimit(resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
            wait_for(lambda: load.failures, "a write to fail")
            assert request(served.url, "POST", f"{FEATURE}/decisions", decision(), served.key()).status == 503
            assert request(served.url, "GET", f"{FEATURE}/cases", key=served.key()).status == 200
            for worker in workers:
                worker.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
            load.wait_for(10)
        served.kill()
    load.assert_nothing_lost(served.database)


@contextmanager
def proxy(served, spoil):
    """Pass requests on, and let `spoil` change the reply's status, headers and body, or drop it."""

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = request(served.url, self.command, self.path, body, served.key())
            headers = {"Demur-Lines": reply.headers.get("Demur-Lines", "")}
            spoiled = spoil(reply._replace(headers=headers))
            if spoiled:
                self.send_response(spoiled.status)
                for name, value in spoiled.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(spoiled.data)

        do_GET = do_POST = do_PUT = relay

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            with Client(f"http://127.0.0.1:{server.server_port}") as client:
                yield client.feature("threads")
        finally:
            server.shutdown()


@pytest.fixture
def threads(served):
    with Client(served.url, served.key()) as client:
        yield client.feature("threads", **THREADS)


def test_a_lost_reply_is_retried_without_a_second_record(served, threads):
    def drop(reply):
        return None

    def replace_with_an_error(reply):
        return reply._replace(status=502, data=b"<html>")

    def deliver(reply):
        return reply

    fates = itertools.cycle([drop, replace_with_an_error, deliver])
    with proxy(served, lambda reply: next(fates)(reply)) as through:
        recorded = through.record(**{**decision(), "id": None})
        through.answer(recorded.id, "t1", "disagreed", expected="skip")
    assert recorded.repeat
    assert rows(served.database, "SELECT count(*) FROM decisions, answers, cases") == [(1,)]


def test_a_reply_that_is_not_demurs_is_never_taken_for_success(served, threads):
    for id in "ab":
        threads.record(**decision(id, id))
        threads.answer(id, "t1", "disagreed", expected="skip")
    with proxy(served, lambda reply: reply._replace(data=reply.data.splitlines(True)[0])) as through:  # noqa: SIM117
        with pytest.raises(UnavailableError, match="cut short"):
            list(through.cases())
    with proxy(served, lambda reply: reply._replace(data=b"<html>Sign in</html>")) as through:  # noqa: SIM117
        with pytest.raises(UnavailableError, match="not Demur's"):
            through.answer("a", "t2")
    moved = {"status": 301, "headers": {"Location": "https://demur.example/"}, "data": b""}
    with proxy(served, lambda reply: reply._replace(**moved)) as through:  # noqa: SIM117
        with pytest.raises(InputError, match=r"pointing to https://demur\.example"):
            through.describe()


def test_a_proxys_refusal_is_spooled(served, threads):
    with proxy(served, lambda reply: reply._replace(status=400, data=b"<html>")) as through:
        through.client.feature("threads", **THREADS).recorded(lambda input: "output")(
            decision("marker", "marker")["input"]
        )
    assert any(b"marker" in path.read_bytes() for path in Path(".spool").glob("*.db"))


def test_a_large_import_leaves_room_for_live_traffic(database_url):
    with Served(database_url) as served, Load([served], clients=2) as load, Client(database_url) as importer:
        threads, progress = importer.feature("threads"), []

        def watched(entries):
            for entry in entries:
                progress.append(len(load.answered))
                yield entry

        with ThreadPoolExecutor(1) as pool:
            entries = watched(decision(n, "x" * 5_000) for n in range(5_000))
            results = pool.submit(threads.record_many, entries).result()
    assert [result["status"] for result in results] == ["ok"] * 5_000
    assert (load.failures, len(set(progress)) > 3) == ([], True)
    load.assert_nothing_lost(database_url)
