"""Every route against every role, a revoked key, a ticket and no key at all."""

import pytest

from demur import Client, ForbiddenError, UnauthorizedError
from support.api import FEATURE, THREADS, decision, dump, request
from support.command import demur

ITEM = {"decision": "d", "item": "t1"}
# What docs/api.md promises, written out apart from the routes themselves. An admin may do everything.
ROUTES = [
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
    ("POST", f"{FEATURE}/pins", {**ITEM, "shape": "ordinary day"}, "review"),
    ("POST", f"{FEATURE}/pins/remove", ITEM, "review"),
    ("POST", f"{FEATURE}/answers/retract", ITEM, "review"),
    ("GET", f"{FEATURE}/cases", None, "review"),
    ("GET", f"{FEATURE}/cases/summary", None, "review"),
    ("GET", f"{FEATURE}/judged", None, "review"),
    ("GET", f"{FEATURE}/counts", None, "review"),
    ("POST", f"{FEATURE}/prune", None, "review"),
    ("POST", "/api/v1/erase", {"subject": "nobody"}, ""),
]
PUBLIC_PATHS = {"/health", "/openapi.json", "/widget.js"}


@pytest.fixture
def threads(served):
    with Client(served.url, served.key()) as client:
        threads = client.feature("threads", **THREADS)
        threads.record(**decision())
        yield threads


def test_the_table_above_has_every_keyed_route(served):
    paths = request(served.url, "GET", "/openapi.json").json["paths"]
    keyed = {
        (method.upper(), path.replace("{name}", "threads"))
        for path, methods in paths.items()
        for method in methods
        if path not in PUBLIC_PATHS and not path.startswith("/widget/v1/")
    }
    assert keyed == {(method, path.partition("?")[0]) for method, path, *_ in ROUTES}


@pytest.mark.parametrize("role", ["record", "review", "admin"])
def test_a_role_reaches_its_routes_and_no_others(served, threads, role):
    key = served.key(role)
    before = dump(served.database)
    for method, path, body, roles in ROUTES:
        reply = request(served.url, method, path, body, key, {"Origin": "https://app.example"})
        allowed = role in f"{roles} admin"
        if allowed:
            assert reply.status in (200, 201), (path, reply.data)
        else:
            assert reply.status == 403, (path, reply.data)
        assert "Access-Control-Allow-Origin" not in reply.headers
        after = dump(served.database)
        if method == "GET" or not allowed:
            assert after == before, path
        before = after
        if role == "record":
            assert b"Title of" not in reply.data


def test_no_key_a_wrong_key_and_a_ticket_reach_no_keyed_route(served, threads):
    ticket = threads.ticket("d", viewer="v", show_hidden=True)
    before = dump(served.database)
    for key in (None, "demur_" + "0" * 64, ticket, "é"):
        for method, path, body, _ in ROUTES:
            reply = request(
                served.url, method, path, body and {**body, "ticket": ticket}, key, {"Demur.Local": "x"}
            )
            assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer"), path
    assert request(served.url, "GET", "/api/v1/features/unknown").status == 401
    assert dump(served.database) == before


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
