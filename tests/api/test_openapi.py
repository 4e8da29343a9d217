"""The OpenAPI document: its names, its free-form objects, and Schemathesis against a running server."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from demur import Client
from support.api import THREADS, decision
from support.command import demur
from support.server import Served
from support.shared import ROOT

# Real names, so that requests get past "not found" and into the store.
CONFIGURATION = """
[parameters]
"path.name" = "threads"
"query.id" = "d"
"""
# Making up a request costs far more than serving it, so each one goes to a server on either database.
HOOKS = """
import os
import requests
import schemathesis

schemathesis.checks.load_all_checks()
CHECKS = schemathesis.checks.CHECKS.get_by_names(os.environ["CHECKS"].split(","))

@schemathesis.hook
def map_body(context, body):
    if isinstance(body, dict) and len(repr(body)) % 2:
        real = {"decision": "d", "item": "t1", "ticket": os.environ["TICKET"], "did": "skip"}
        return body | {name: real[name] for name in real if type(body.get(name)) is str}
    return body

other_server = requests.Session()

@schemathesis.check
def on_postgresql_too(context, response, case):
    request = response.request.copy()
    request.url = os.environ["OTHER_URL"] + request.path_url
    reply = schemathesis.Response.from_requests(other_server.send(request), verify=False)
    for check in CHECKS:
        check(context, reply, case)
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


def run_schemathesis(url, key, env):
    Path("schemathesis.toml").write_text(CONFIGURATION)
    Path("hooks.py").write_text(HOOKS)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {key}", "--checks", f"{CHECKS},on_postgresql_too"]
    command += ["--phases", "coverage,fuzzing", "--max-examples", "25", "--seed", "1"]
    command += ["--suppress-health-check", "all", "--generation-database", "none", "--no-color"]
    env = {"SCHEMATHESIS_HOOKS": "hooks", "PYTHONPATH": ".", "LANG": "C.UTF-8", "CHECKS": CHECKS, **env}
    return subprocess.run(command, env=env, capture_output=True, text=True)


@pytest.mark.timeout(1200)
def test_no_request_gives_a_server_error_or_an_undocumented_reply(document, postgres_url):
    with Client() as client:
        threads = client.feature("threads", **THREADS)
        threads.record(**decision())
        threads.answer("d", "t2", "disagreed", expected="comment", reviewer="bo")
        ticket = threads.ticket("d", viewer="v", show_hidden=True)
    key = demur("key", "create", "admin", "--role", "admin").stdout.strip()
    demur("backup", "demur.db", "--restore", "--url", postgres_url)

    flags = ["--widget-rate", 10**6, "--prune-every", "never"]
    with Served(None, *flags) as on_sqlite, Served(postgres_url, *flags) as on_postgresql:
        done = run_schemathesis(on_sqlite.url, key, {"TICKET": ticket, "OTHER_URL": on_postgresql.url})
        postgresql_log = on_postgresql.log
    assert done.returncode == 0, done.stdout + done.stderr
    # It passes over the route that it read the document from.
    operation_count = sum(map(len, document["paths"].values())) - 1
    assert f"Tested: {operation_count}" in done.stdout, done.stdout
    assert postgresql_log.count("/decisions 201 ") > 1
