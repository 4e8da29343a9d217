"""The npm package's client, run by Node against a real server."""

import json
import os
import shutil
import subprocess
import threading

import pytest
import urllib3
from flask import Flask, Response, request

from demur.version import __version__
from support.browser import site
from support.shared import ROOT, missing
from widget.host import answers

pytestmark = pytest.mark.system

PACKAGE = ROOT / "web_widget"
PRELUDE = """
import { Client, DemurError } from "demur";
const declaration = { verdicts: ["billing", "sso"], rule: "Choose the team." };
const call = { input: { items: [{ id: "1", title: "No login" }] }, output: { verdicts: { 1: "billing" } } };
const name = process.env.FEATURE;
const print = (value) => console.log(JSON.stringify(value));
const failure = (reply) => reply.catch((error) => [error instanceof DemurError, error.code, error.status]);
"""


@pytest.fixture
def name(request):
    return request.node.originalname[-40:].strip("_")


@pytest.fixture
def node(server, name):
    """Give a function that runs a script with a `record` key, and returns the values that it prints."""
    program = shutil.which("node") or missing("Node")

    def run(script, url=server.url):
        env = {**os.environ, "DEMUR_URL": url, "DEMUR_KEY": server.key("record", "node"), "FEATURE": name}
        command = [program, "--input-type=module", "--eval", PRELUDE + script]
        printed = subprocess.check_output(command, cwd=PACKAGE, env=env, encoding="utf-8")
        return [json.loads(line) for line in printed.splitlines()]

    return run


def proxy(server, change_reply):
    """Serve a proxy that passes each request on, and replies with `change_reply(reply)`."""
    app = Flask(__name__)

    @app.route("/<path:path>", methods=["PUT", "POST"])
    def forward(path):
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type")}
        with urllib3.PoolManager() as http:
            reply = http.request(request.method, f"{server.url}/{path}", body=request.data, headers=headers)
        return change_reply(Response(reply.data, reply.status))

    return site(app)


def test_the_package_has_demurs_version_and_no_dependencies():
    package = json.loads((PACKAGE / "package.json").read_text(encoding="utf-8"))
    assert (package["name"], package["version"]) == ("demur", __version__)
    assert not {"dependencies", "peerDependencies"} & package.keys()


def test_without_an_address_it_loads_as_in_a_build_and_refuses_the_first_call(node):
    script = "print(await new Client().feature(name).record(call).catch((error) => error.message))"
    assert "DEMUR_URL" in node(script, url="")[0]


def test_it_declares_records_reports_actions_and_gets_tickets(node, admin, server, name):
    decision, differs, tickets = node("""
        const feature = new Client().feature(name, declaration);
        const recording = feature.record({ ...call, id: 7, at: new Date("2026-01-02"), domain: "eu" });
        call.input.items[0].title = "Changed while the request waits";
        print(await recording);
        print([await feature.acted(7, 1, "billing"), await feature.acted(7, 1, "sso")]);
        print([await feature.ticket(7, { viewer: 42 }), await feature.seal({ ...call, viewer: 42 })]);
    """)
    assert decision == {"id": "7", "status": "ok", "problems": [], "repeat": False}
    assert differs == [False, True]
    stored = admin.feature(name).decision(7)
    assert (stored["at"], stored["domain"]) == ("2026-01-02T00:00:00Z", "eu")
    assert answers(admin.feature(name)) == []
    with urllib3.PoolManager() as http:
        views = [http.request("POST", f"{server.url}/widget/v1/view", json={"ticket": t}) for t in tickets]
    titles = [view.json()["items"][0]["title"] for view in views]
    assert titles == ["No login", "Changed while the request waits"]


def test_it_records_under_the_version_that_it_declared(node, admin, name):
    node("""
        const older = new Client().feature(name, declaration);
        await older.declare();
        await new Client().feature(name, { ...declaration, rule: "Another rule." }).declare();
        await older.record({ ...call, id: "old" });
        await new Client().feature(name).record({ ...call, id: "latest" });
    """)
    assert [admin.feature(name).decision(id)["version"] for id in ("old", "latest")] == [1, 2]


def test_a_retry_after_a_lost_reply_is_a_repeat(node, server):
    bodies = []

    def lose_the_first(reply):
        if request.method == "POST":
            bodies.append(request.json)
        return Response("Bad gateway", 502) if len(bodies) == 1 else reply

    with proxy(server, lose_the_first) as url:
        [decision] = node(
            "print(await new Client({ timeout: 60 }).feature(name, declaration).record(call))", url
        )
    assert decision["repeat"]
    first, second = bodies
    assert first == second
    assert {"id", "at"} <= first.keys()


def test_it_declares_again_for_a_store_that_lost_the_version(node, server):
    methods = []

    def claim_a_later_version(reply):
        methods.append(request.method)
        return {**json.loads(reply.data), "version": 9} if len(methods) == 1 else reply

    with proxy(server, claim_a_later_version) as url:
        [decision] = node("print(await new Client().feature(name, declaration).record(call))", url)
    assert (decision["status"], methods) == ("ok", ["PUT", "POST", "PUT", "POST"])


def test_a_call_ends_at_its_time_limit(node, server):
    finished = threading.Event()

    def hang(reply):
        finished.wait()
        return reply

    with proxy(server, hang) as url:
        script = (
            "print(await failure(new Client().feature(name, declaration).record({ ...call, timeout: 0.2 })))"
        )
        try:
            assert node(script, url) == [[True, "unavailable", 0]]
        finally:
            finished.set()


def test_a_refusal_has_its_code_and_is_not_retried(node, server):
    statuses = []

    def note(reply):
        statuses.append(reply.status_code)
        return "<p>Please sign in.</p>" if request.path.endswith("tickets") else reply

    with proxy(server, note) as url:
        script = """
            const feature = new Client().feature(name, declaration);
            const input = { items: [{}] };
            print(await feature.record({ ...call, input }).catch((error) => error.errors[0].field));
            print(await failure(new Client({ key: "wrong" }).feature(name).record(call)));
            print(await failure(feature.seal({ ...call, viewer: "v" })));
        """
        printed = node(script, url)
    assert printed == ["input.items[0].id", [True, "unauthorized", 401], [True, "not_demur", 200]]
    assert statuses == [200, 422, 401, 200]


def test_bad_options_name_their_fix(node):
    messages = node("""
        for (const options of [{ url: "sqlite:///demur.db" }, { key: "se\\ncret" }, { timeout: 0 }, "url"]) {
          try { new Client(options) } catch (error) { print(error.message) }
        }
    """)
    for message, words in zip(messages, ["demur serve", "Copy it again", "above 0", "{ url,"], strict=True):
        assert words in message


def test_the_widget_can_be_imported_and_defined_on_a_server(node):
    assert node("""
        const widget = await import("demur/widget");
        widget.defineWidget({ server: "/demur" });
        print([Object.keys(widget), typeof HTMLElement]);
    """) == [[["defineWidget"], "undefined"]]
