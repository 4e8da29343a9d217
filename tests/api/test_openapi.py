"""Schemathesis against the OpenAPI document of a running server."""

import subprocess
import sys
from pathlib import Path

from demur import Client
from support.api import THREADS, decision, request

# Real names, so that requests get past "not found" and into the store.
CONFIGURATION = """
[parameters]
"path.name" = "threads"
"query.id" = "d"
"""
HOOKS = """
import schemathesis

@schemathesis.hook
def map_body(context, body):
    if isinstance(body, dict) and len(repr(body)) % 2:
        real = {"decision": "d", "item": "t1", "ticket": TICKET, "did": "skip"}
        return body | {name: real[name] for name in real if type(body.get(name)) is str}
    return body
"""
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_request_gives_a_server_error_or_an_undocumented_reply(served):
    with Client(served.url, served.key()) as client:
        threads = client.feature("threads", **THREADS)
        threads.record(**decision())
        threads.answer("d", "t2", "disagreed", expected="comment", reviewer="bo")
        ticket = threads.ticket("d", viewer="v", show_hidden=True)
    Path("schemathesis.toml").write_text(CONFIGURATION)
    Path("hooks.py").write_text(f"TICKET = {ticket!r}\n{HOOKS}")
    options = ["--checks", CHECKS, "--phases", "coverage,fuzzing", "--max-examples", "25", "--seed", "1"]
    options += ["--suppress-health-check", "all", "--generation-database", "none", "--no-color"]
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{served.url}/openapi.json"]
    done = subprocess.run(
        [*command, "--header", f"Authorization: Bearer {served.key()}", *options],
        env={"SCHEMATHESIS_HOOKS": "hooks", "PYTHONPATH": ".", "LANG": "C.UTF-8"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    paths = request(served.url, "GET", "/openapi.json").json["paths"]
    # It passes over the route that it read the document from.
    assert f"Tested: {sum(map(len, paths.values())) - 1}" in done.stdout, done.stdout
