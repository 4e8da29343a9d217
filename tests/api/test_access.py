"""Every route against every role, a limited key, a link, a ticket and no key at all.

The routes come from the app itself, so a new one is covered as soon as it is declared.
"""

import json

import pytest

from demur import Client, ForbiddenError, UnauthorizedError
from demur.api.app import ROUTE_GROUPS
from demur.client.spool import SpoolEntry
from demur.domain import clock
from demur.store import keys
from demur.store.migrate import open_database
from support.api import FEATURE, THREADS, Clock, decision, dump, request, widget
from support.command import demur

ITEM = {"decision": "d", "item": "t1"}
# What docs/api.md promises, written out apart from the routes themselves. An admin may do everything.
PROMISED = [
    ("GET", "/api/v1/features", None, "record review"),
    ("GET", FEATURE, None, "record review"),
    ("PUT", FEATURE, THREADS, "record"),
    ("POST", f"{FEATURE}/decisions", decision("new"), "record"),
    ("POST", f"{FEATURE}/decisions/batch", {"decisions": [decision("more")]}, "record"),
    ("POST", f"{FEATURE}/actions", {**ITEM, "did": "skip"}, "record"),
    ("POST", f"{FEATURE}/actions/batch", {"actions": [{**ITEM, "did": "upvote"}]}, "record"),
    ("POST", f"{FEATURE}/tickets", {"decision": "d", "viewer": "v"}, "record"),
    ("GET", f"{FEATURE}/decision?id=d", None, "review"),
    ("GET", f"{FEATURE}/queue", None, "review"),
    ("POST", f"{FEATURE}/answers", {**ITEM, "answer": "agreed"}, "review"),
    ("POST", f"{FEATURE}/answers/batch", {"answers": [{**ITEM, "item": "t2"}]}, "review"),
    ("POST", f"{FEATURE}/answers/set", {**ITEM, "answer": "agreed"}, "review"),
    ("POST", f"{FEATURE}/losses", {"id": "l", "kind": "lost", "reason": "The spool was full."}, "record"),
    ("POST", f"{FEATURE}/pins", {**ITEM, "shape": "ordinary day"}, "review"),
    ("POST", f"{FEATURE}/pins/remove", ITEM, "review"),
    ("POST", f"{FEATURE}/answers/retract", ITEM, "review"),
    ("GET", f"{FEATURE}/cases", None, "review"),
    ("GET", f"{FEATURE}/cases/summary", None, "review"),
    ("GET", f"{FEATURE}/judged", None, "review"),
    ("GET", f"{FEATURE}/traffic", None, "review"),
    ("GET", f"{FEATURE}/counts", None, "review"),
    ("POST", f"{FEATURE}/prune", None, "review"),
    ("POST", "/api/v1/erase", {"subject": "nobody"}, ""),
]
PUBLIC_PATHS = {"/health", "/openapi.json", "/widget.js", "/review", "/review.js"}
# These name no feature, so each must keep to a limited key's features itself, and has a test below.
ACROSS_FEATURES = {"/api/v1/features", "/api/v1/erase"}
ALL_ROUTES = [route for group in ROUTE_GROUPS for route in group.all]
OTHER = "other-tenant"


def keyed_requests():
    """A request for each route that needs a key. One that is not in the table above gets an empty body."""
    requests = list(PROMISED)
    promised = {(method, path.partition("?")[0]) for method, path, _, _ in PROMISED}
    for route in ALL_ROUTES:
        path = route.path.replace("<name>", "threads")
        if route.access and (route.method, path) not in promised:
            requests.append((route.method, path, None, " ".join(route.access)))
    return requests


class Tenants:
    """A store with the features `threads` and `other-tenant`, which have the same ids and subject."""

    def __init__(self, client):
        self.client = client
        self.threads = client.feature("threads", **THREADS)
        self.other = client.feature(OTHER, **THREADS)
        for feature in (self.threads, self.other):
            feature.record(**decision(), subject="sam")

    def key(self, role, *features):
        with open_database(self.client.url) as database:
            return keys.create(database, f"{role} {features}", role, features)

    def link(self, reviewer="ana"):
        with open_database(self.client.url) as database:
            return keys.create_link(database, "threads", reviewer, clock.DAY).secret

    def send(self, key, method, path, body=None):
        headers = {"Origin": "https://app.example", "Demur.Local": "x"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        data = None if method == "GET" else json.dumps(body or {})
        http = self.client.wsgi_app().test_client()
        return http.open(path, method=method, data=data, headers=headers, buffered=True)

    def dump(self):
        return dump(self.client.url)


@pytest.fixture
def tenants(database_url):
    with Client(database_url) as client:
        yield Tenants(client)


@pytest.fixture
def threads(served):
    with Client(served.url, served.key()) as client:
        threads = client.feature("threads", **THREADS)
        threads.record(**decision())
        yield threads


def test_only_the_known_routes_are_public_or_span_features():
    for route in ALL_ROUTES:
        if not route.access:
            assert route.path in PUBLIC_PATHS or route.path.startswith("/widget/v1/")
        elif "<name>" not in route.path:
            assert route.path in ACROSS_FEATURES


@pytest.mark.parametrize("holder", [*keys.ROLES, *(f"limited {role}" for role in keys.ROLES), "link"])
def test_a_key_reaches_the_routes_of_its_role_and_features_and_no_others(tenants, holder):
    role = holder.removeprefix("limited ").replace("link", "review")
    if holder == "link":
        key = tenants.link()
    elif holder == role:
        key = tenants.key(role)
    else:
        key = tenants.key(role, "threads")
    before = tenants.dump()
    for method, path, body, roles in keyed_requests():
        allowed = role in f"{roles} admin"
        if role == "read":
            allowed = method == "GET" and "review" in roles
        if holder != role and FEATURE in path:
            existing = tenants.send(key, method, path.replace("threads", OTHER), body)
            absent = tenants.send(key, method, path.replace("threads", "absent"), body)
            assert existing.status_code == 403, path
            assert existing.text.replace(OTHER, "absent") == absent.text
        reply = tenants.send(key, method, path, body)
        if not allowed:
            assert reply.status_code == 403, (path, reply.text)
        elif (method, path, body, roles) in PROMISED:
            assert reply.status_code in (200, 201), (path, reply.text)
        else:
            assert reply.status_code in (200, 422), (path, reply.text)
        assert "Access-Control-Allow-Origin" not in reply.headers
        assert holder == role or OTHER not in reply.text
        assert role != "record" or "Title of" not in reply.text
        after = tenants.dump()
        if method == "GET" or not allowed:
            assert after == before, path
        before = after


def test_no_key_a_wrong_key_a_ticket_and_an_expired_link_reach_no_keyed_route(tenants, monkeypatch):
    ticket = tenants.threads.ticket("d", viewer="v", show_hidden=True)
    link = tenants.link()
    Clock(monkeypatch).advance(days=1)
    before = tenants.dump()
    for key in (None, "demur_" + "0" * 64, ticket, "é", link):
        for method, path, body, _ in keyed_requests():
            reply = tenants.send(key, method, path, body and {**body, "ticket": ticket})
            assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer"), path
    assert tenants.send(None, "GET", "/api/v1/features/unknown").status_code == 401
    assert tenants.send(link, "GET", FEATURE).json["code"] == "link_expired"
    assert tenants.dump() == before


def test_a_limited_key_lists_and_declares_only_its_own_features(tenants):
    key = tenants.key("record", "threads", "later")
    missing = tenants.send(key, "GET", "/api/v1/features/later")
    assert missing.json["detail"].endswith("use one of: threads.")
    assert tenants.send(key, "PUT", "/api/v1/features/later", THREADS).status_code == 200
    listed = tenants.send(key, "GET", "/api/v1/features").json["features"]
    assert [feature["name"] for feature in listed] == ["later", "threads"]


def test_a_limited_key_erases_blocks_and_voids_only_in_its_own_features(tenants):
    earlier = clock.to_text(clock.now())
    own_ticket = tenants.threads.ticket(decision("sealed"), viewer="sam")
    other_ticket = tenants.other.ticket(decision("sealed"), viewer="sam")

    key = tenants.key("admin", "threads", "later")
    erased = tenants.send(key, "POST", "/api/v1/erase", {"subject": "sam"})

    assert erased.json == {
        "decisions": 1,
        "answers": 0,
        "cases": 0,
        "without_subject": 0,
        "features": ["later", "threads"],
    }
    assert tenants.other.queue()["items"]
    assert widget(tenants.client, "view", own_ticket).status == 410
    assert widget(tenants.client, "view", other_ticket).status == 200
    tenants.client.feature("later", **THREADS)
    late_copy = {**decision("late"), "subject": "sam", "at": earlier}
    admin = tenants.key("admin")
    for name, status in {"threads": 409, "later": 409, OTHER: 201}.items():
        reply = tenants.send(admin, "POST", f"/api/v1/features/{name}/decisions", late_copy)
        assert reply.status_code == status


def test_a_limited_erasure_leaves_the_spooled_decisions_of_other_features(served):
    with open_database(served.database) as database:
        key = keys.create(database, "tenant", "admin", ["threads"])
    with Client(served.url, key) as client:
        spool = client.spool
        for name in ("threads", OTHER):
            spool.add([SpoolEntry(name, "decisions", b"{}", "d", "sam")])
        client.erase("sam")
        assert spool.read("threads") == []
        assert len(spool.read(OTHER)) == 1


def test_a_link_answers_only_as_its_reviewer(tenants):
    link = tenants.link("ana")
    assert tenants.send(link, "GET", f"{FEATURE}/queue").json["reviewer"] == "ana"
    refused = [
        ("GET", "queue?reviewer=bo", None),
        ("POST", "answers", {**ITEM, "reviewer": "bo"}),
        ("POST", "answers", {**ITEM, "answer": "agreed", "ruling": True}),
        ("POST", "answers/retract", {**ITEM, "reviewer": "bo"}),
    ]
    for method, path, body in refused:
        assert tenants.send(link, method, f"{FEATURE}/{path}", body).status_code == 403
    tenants.send(link, "POST", f"{FEATURE}/answers", ITEM)
    assert len(tenants.threads.queue(deferred=True, reviewer="ana")["items"]) == 1


def test_links_are_printed_alone_listed_and_revoked_like_keys(tenants):
    def run(*arguments, code=0):
        return demur(*arguments, "--url", tenants.client.url, code=code)

    def link(feature):
        printed = run("link", feature, "--reviewer", "ana", "--base", "https://app.example/demur/").stdout
        address, _, secret = printed.removesuffix("\n").partition("#")
        assert address == "https://app.example/demur/review"
        return secret

    def working(*secrets):
        return [tenants.send(secret, "GET", "/api/v1/features").status_code == 200 for secret in secrets]

    first, second, other = link("threads"), link("threads"), link(OTHER)
    key = run("key", "create", "ana", "--role", "read", "--feature", "threads").stdout.strip()
    assert working(first, second, other, key) == [True, True, True, True]
    listed = run("key", "list").stdout
    assert listed.count("threads/ana") == 2
    assert "ana  (only threads)" in listed
    assert "2 links" in run("key", "revoke", "threads/ana").stdout
    assert working(first, second, other, key) == [False, False, True, True]
    run("key", "revoke", "ana")
    assert working(other, key) == [False, False]

    assert "--reviewer" in run("link", "threads", code=2).stderr
    assert "no feature" in run("link", "thread", "--reviewer", "ana", code=2).stderr
    for flags in (
        ["--expires", "all"],
        ["--expires", "0d"],
        ["--base", "app.example"],
        ["--base", "http://["],
    ):
        assert "Write it like" in run("link", "threads", "--reviewer", "ana", *flags, code=2).stderr
    assert (
        "cannot name a feature" in run("key", "create", "k", "--role", "read", "--feature", "", code=2).stderr
    )


def test_a_key_is_no_ticket(served, threads):
    for route, body in {"view": {}, "answers": {}, "answers/retract": {}, "actions": {"did": "skip"}}.items():
        body = {"ticket": served.key(), "item": "t1", **body}
        reply = request(served.url, "POST", f"/widget/v1/{route}", body, served.key())
        assert (reply.status, reply.json["code"]) == (403, "ticket_invalid")
        assert request(served.url, "GET", f"/widget/v1/{route}").status == 405


def test_a_reviewer_is_the_keys_name_and_cannot_rule(served, threads):
    with Client(served.url, served.key("review", "bo")) as client:
        as_bo = client.feature("threads")
        assert as_bo.queue()["reviewer"] == "bo"
        as_bo.answer("d", "t1", reviewer="bo")
        refused = [
            lambda: as_bo.answer("d", "t1", reviewer="ada"),
            lambda: as_bo.retract("d", "t1", reviewer="ada"),
            lambda: as_bo.queue(reviewer="ada"),
            lambda: as_bo.answer("d", "t1", "agreed", ruling=True),
        ]
        for call in refused:
            with pytest.raises(ForbiddenError):
                call()
        entries = [{**ITEM, "answer": "agreed", **extra} for extra in ({"ruling": True}, {"reviewer": "ada"})]
        assert [result["error"]["status"] for result in as_bo.answer_many(entries)] == [403, 403]
    with Client(served.url, served.key(), reviewer="bo") as admin:
        assert len(admin.feature("threads").queue(deferred=True)["items"]) == 1


def test_a_key_is_printed_once_stored_hashed_and_revoked_at_once(served):
    def key(*arguments, code=0):
        return demur("key", *arguments, "--url", served.database, code=code)

    secret = key("create", "cy", "--role", "review").stdout.removesuffix("\n")
    assert secret.removeprefix("demur_") not in str(dump(served.database))
    assert "already has a key" in key("create", "cy", "--role", "admin", code=2).stderr
    with Client(served.url, secret) as client:
        assert client.features() == []
        key("revoke", "cy")
        key("create", "cy", "--role", "review")
        with pytest.raises(UnauthorizedError, match="revoked"):
            client.features()
    listed = [entry for entry in key("list", "--json").json()["keys"] if entry["name"] == "cy"]
    assert [bool(entry["revoked"]) for entry in listed] == [True, False]
    assert "no key in use" in key("revoke", "nobody", code=2).stderr
    assert "needs a database URL" in demur("key", "list", "--url", served.url, code=2).stderr
