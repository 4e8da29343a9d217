"""Stand-ins on loopback for a store that is down, slow or hung."""

import socket
import threading
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import pytest

from demur import Client
from demur.client import sender, transport
from support.api import THREADS
from support.command import demur


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *_):
        pass


class ThreadedServer(ThreadingMixIn, WSGIServer):
    request_queue_size = 256

    def handle_error(self, *_):
        pass  # clients that stop waiting are the point


class Gateway:
    """The real app on ./demur.db, behind a door that a test can shut or hold.

    `store` reads the feature `threads` directly, and `paths` lists the requests that have come.
    """

    def __init__(self, direct, key):
        self.store = direct.feature("threads", **THREADS)
        self.key = key
        self.is_down = False
        self.may_reply = threading.Event()  # while clear, requests are carried out but not answered
        self.may_reply.set()
        self.paths = []
        self._app = direct.wsgi_app()
        self.server = ThreadedServer(("127.0.0.1", 0), QuietHandler)
        self.server.set_app(self._serve)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def _serve(self, environ, start_response):
        self.paths.append(environ["PATH_INFO"])
        if self.is_down:
            environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"] or 0))
            start_response("502 Bad Gateway", [])
            return [b"down"]
        reply = self._app(environ, start_response)
        self.may_reply.wait()
        return reply

    def client(self, **options):
        return Client(self.url, self.key, **options)

    def decision_count(self):
        return sum(row["count"] for row in self.store.counts()["decisions"])


@pytest.fixture
def gateway(monkeypatch):
    monkeypatch.setattr(transport, "_RETRY_PAUSES", ())
    with Client() as direct:
        gateway = Gateway(direct, demur("key", "create", "ada", "--role", "admin").stdout.strip())
        with gateway.server:
            threading.Thread(target=gateway.server.serve_forever, args=(0.01,)).start()
            yield gateway
            gateway.may_reply.set()
            gateway.server.shutdown()


@pytest.fixture
def product(gateway):
    """The feature `threads`, as a product reaches it through the gateway."""
    with gateway.client(timeout=60) as client:
        feature = client.feature("threads", **THREADS)
        feature.describe()  # on a busy machine, declaring may have been left for later
        yield feature


@pytest.fixture
def no_retries(monkeypatch):
    """Keep the sender from trying the spool again by itself."""
    monkeypatch.setattr(sender, "_RETRY_SECONDS", 3_600)


@pytest.fixture
def silent_port():
    """A port that accepts connections and never replies."""
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        yield listener.getsockname()[1]
