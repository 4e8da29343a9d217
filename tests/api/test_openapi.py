"""The OpenAPI document: its names, its free-form objects, and Schemathesis against a running server."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from demur import Client
from support.api import THREADS, decision, request
from support.shared import ROOT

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


@pytest.fixture
def document():
    with Client() as client:
        return client.wsgi_app().test_client().get("/openapi.json").json


def objects_in(schema):
    """Yield every part of the document that describes a JSON object."""
    if isinstance(schema, dict):
        if schema.get("type") in ("object", ["object", "null"]):
            yield schema
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from objects_in(part)


def test_the_names_that_generated_clients_use_are_kept(document):
    released = json.loads((ROOT / "tests/released/0.1.0/openapi-names.json").read_text("utf-8"))
    operations = {}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            operations[operation["operationId"]] = f"{method.upper()} {path}"
    assert released["operations"].items() <= operations.items()
    assert set(released["components"]) <= set(document["components"]["schemas"])


def test_a_free_form_object_allows_any_key(document):
    without_fields = [schema for schema in objects_in(document) if "properties" not in schema]
    assert without_fields
    assert all(schema.get("additionalProperties") for schema in without_fields)
    input = document["components"]["schemas"]["Decision"]["properties"]["input"]
    assert [schema["additionalProperties"] for schema in objects_in(input)] == [True, True]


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
