"""`demur serve` as an operator meets it."""

import gzip
import json
import os
import signal
import socket

import psutil
import pytest

import demur_widget
from demur import Client
from support.api import FEATURE, THREADS, decision, request, rows, widget
from support.command import demur
from support.server import Served, wait_for

pytestmark = pytest.mark.system  # these start servers

VIEW = "/widget/v1/view"


def sealed_ticket(served, viewer="v"):
    with Client(served.url, served.key()) as client:
        return client.feature("threads", **THREADS).seal(**decision(), viewer=viewer)


@pytest.fixture(scope="module")
def default_server(tmp_path_factory):
    """One server with two workers and otherwise no flag, for the tests that leave it running."""
    with Served(f"sqlite:///{tmp_path_factory.mktemp('default') / 'demur.db'}", "--workers", 2) as served:
        yield served


def test_it_listens_on_loopback_and_refuses_a_port_in_use(default_server):
    parent = psutil.Process(default_server.process.pid)
    addresses = set()
    for process in (parent, *parent.children()):
        addresses.update(connection.laddr.ip for connection in process.net_connections())
    assert addresses == {"127.0.0.1"}
    assert "already in use" in demur("serve", "--port", default_server.port, code=2).stderr
    assert default_server.url in default_server.log


def test_a_database_that_cannot_be_opened_stops_the_start():
    assert "unable to open" in demur("serve", "--port", 0, "--url", "sqlite:///no/such.db", code=3).stderr
    assert "needs a database URL" in demur("serve", "--port", 0, "--url", "http://localhost", code=2).stderr


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_finishes_the_request_in_hand_before_it_stops(stop):
    with Served() as served:
        sealed_ticket(served)
        body = json.dumps(decision()).encode()
        head = f"POST {FEATURE}/decisions HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {served.key()}\r\n"
        with socket.create_connection(("127.0.0.1", served.port), timeout=60) as connection:
            connection.sendall(f"{head}Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode())
            assert b" 100 " in connection.recv(1_000)  # the app has begun to read it
            served.process.send_signal(stop)
            wait_for(lambda: served.health() is None, "new requests to be refused")
            os.killpg(served.process.pid, stop)  # as Ctrl-C and systemd do
            connection.sendall(body)
            assert b" 201 " in connection.recv(1_000)
        assert served.process.wait(60) == 0
    assert rows(served.database, "SELECT id FROM decisions") == [("d",)]


def test_workers_do_not_outlive_a_killed_parent():
    with Served() as served:
        served.process.kill()
        assert wait_for(lambda: served.health() is None, "the worker to stop")


def test_it_prunes_on_a_schedule():
    with Served(None, "--prune-every", "1s") as served, Client(served.url, served.key()) as client:
        threads = client.feature("threads", **THREADS, keep_days=0)
        threads.record(**decision())
        wait_for(lambda: "Pruned 1 " in served.log, "a prune")
        assert threads.queue()["items"] == []


def test_the_log_has_requests_but_no_key_ticket_or_content(default_server):
    url, key = default_server.url, default_server.key()
    ticket = sealed_ticket(default_server, viewer="marker")
    request(url, "POST", f"{FEATURE}/decisions", decision("marker", "marker"), key)
    request(url, "POST", f"{FEATURE}/decisions", {"marker": "marker"}, key)
    request(url, "GET", f"{FEATURE}/decision?id=marker", key=key)
    request(url, "POST", f"{VIEW}?ticket={ticket}", {"ticket": ticket})
    request(url, "GET", f"/{key}", key=key)
    request(url, "GET", f"/api/v1/features/{key}", key=key)
    request(url, "OPTIONS", f"{FEATURE}marker", key=key)

    log = default_server.log
    assert f"POST {FEATURE}/decisions 201 " in log
    assert f"POST {VIEW} 200 " in log
    assert not any(secret in log for secret in ("marker", key, ticket[:20]))


def test_it_works_under_a_prefix_and_limits_the_address_that_the_proxy_names():
    with Served(None, "--prefix", "/tools/demur/", "--proxies", 1, "--widget-rate", 3) as served:
        under = f"{served.url}/tools/demur"
        with Client(f"{under}/", served.key()) as client:
            ticket = client.feature("threads", **THREADS).seal(**decision(), viewer="v")
        assert request(under, "GET", "/openapi.json").json["servers"] == [{"url": "/tools/demur"}]

        def view(forwarded):
            return request(under, "POST", VIEW, {"ticket": ticket}, headers={"X-Forwarded-For": forwarded})

        replies = [view(f"forged-{n}, 192.0.2.1") for n in range(4)]
        assert [reply.status for reply in replies] == [200, 200, 200, 429]
        assert 0 < int(replies[3].headers["Retry-After"]) <= 61
        assert replies[3].headers["Access-Control-Allow-Origin"] == "*"
        assert view("192.0.2.2").status == 200


def test_one_ticket_is_rate_limited_without_stopping_others():
    with Client() as client:
        threads = client.feature("threads", **THREADS)
        busy = threads.seal(**decision(), viewer="v")
        other = threads.seal(**decision(), viewer="v")
        statuses = [widget(client, "view", busy).status for _ in range(121)]
        assert statuses == [200] * 120 + [429]
        assert widget(client, "view", other).status == 200


def test_the_widget_routes_allow_any_origin_without_credentials(default_server):
    origin = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
    preflight = request(default_server.url, "OPTIONS", VIEW, headers=origin).headers
    assert (preflight["Access-Control-Allow-Origin"], preflight["Access-Control-Allow-Headers"]) == (
        "*",
        "Content-Type",
    )
    refusal = request(default_server.url, "POST", VIEW, b"{", headers=origin)
    assert (refusal.status, refusal.headers["Access-Control-Allow-Origin"]) == (400, "*")
    assert not {"Access-Control-Allow-Credentials", "Set-Cookie"} & {name.title() for name in refusal.headers}
    assert (
        "Access-Control-Allow-Origin"
        not in request(default_server.url, "OPTIONS", FEATURE, headers=origin).headers
    )


def test_allow_origin_narrows_them():
    with Served(None, "--allow-origin", "https://App.example:443/") as served:
        body = {"ticket": sealed_ticket(served), "item": "t1", "answer": "disagreed", "expected": "skip"}

        def answer(origin):
            reply = request(served.url, "POST", "/widget/v1/answers", body, headers={"Origin": origin})
            return reply.status, reply.headers.get("Access-Control-Allow-Origin"), reply.headers["Vary"]

        assert answer("https://other.example") == (403, None, "Origin")
        assert rows(served.database, "SELECT id FROM decisions") == []
        assert answer("https://app.example") == (200, "https://app.example", "Origin")
    assert "not an origin" in demur("serve", "--allow-origin", "app.example/page", code=2).stderr


def test_the_widget_is_served_compressed_and_cacheable(default_server):
    plain = request(default_server.url, "GET", "/widget.js?v=2")
    small = request(default_server.url, "GET", "/widget.js", headers={"Accept-Encoding": "gzip"})
    assert plain.data == gzip.decompress(small.data) == demur_widget.script()
    assert (small.headers["Vary"], "max-age" in small.headers["Cache-Control"]) == ("Accept-Encoding", True)
    again = request(default_server.url, "GET", "/widget.js", headers={"If-None-Match": plain.headers["ETag"]})
    assert (again.status, again.data) == (304, b"")
