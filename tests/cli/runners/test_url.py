"""Calling a feature over HTTP."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cli.runners.replaying import RIGHT, replay
from support.case_lines import day, verdict_case, write_lines
from support.command import demur


@pytest.fixture
def endpoint():
    """Serve a feature that behaves as each input's context says, and note each request in `seen`."""
    test_is_over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            input = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append(
                (self.path, self.headers["Authorization"], self.headers["Demur-Replay"], input)
            )
            if input["context"] == "hang":
                test_is_over.wait()
            elif input["context"] != "drop":
                self.send_response({"down": 503, "moved": 307}.get(input["context"], 200))
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(b"<html>" if input["context"] == "page" else json.dumps(RIGHT).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}/judge"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        test_is_over.set()
        server.shutdown()


@pytest.mark.system
def test_a_url_gets_each_input_with_the_headers_and_a_failed_one_twice_more(endpoint):
    days = ["fine", "down", "moved", "page", "drop", "hang"]
    got = replay(
        days, "--endpoint", endpoint.url, "--header", "Authorization: Bearer k", "--timeout", 1, code=1
    )
    words = [
        "passed",
        "HTTP 503",
        "HTTP 307",
        "The reply is not one JSON value",
        "The request failed",
        "Timed out",
    ]
    assert all(map(str.startswith, got, words)), got
    seen = sorted(endpoint.seen, key=lambda request: request[3]["context"])
    assert seen == [("/judge", "Bearer k", "1", day(name)) for name in sorted(days + days[1:] * 2)]


def test_a_bad_url_or_header_is_refused_without_repeating_the_secret(endpoint):
    file = write_lines(verdict_case(day("a")))
    assert "is not a URL" in demur("check", file, "--endpoint", "judge", code=2).stderr
    refusal = demur("check", file, "--endpoint", endpoint.url, "--header", "Bearer s3cret", code=2).stderr
    assert "Name: value" in refusal
    assert "s3cret" not in refusal
    assert not endpoint.seen
